import pytest

from faceplate.errors import Corrupt
from faceplate.inference.closer import search_closely
from faceplate.inference.judge import SHOWN_SIDE, SIDE
from faceplate.inference.runtime import open_session
from faceplate.media.photos import Photo
from faceplate.settings import Settings
from faceplate.store.folder import FolderStore
from faceplate.store.models import Models
from faceplate.v1.trainer_pb2 import Model
from tests.red_finder import picture, red_finder, red_judge

FILLED = (SHOWN_SIDE / SIDE) ** 2


def session_of(folder, judge, judged):
    store = FolderStore(folder)
    onnx, judge = (store.save("models/red", ".onnx", data) for data in (red_finder(), judge))
    return open_session(Models(store), Model(onnx=onnx, judge=judge, judged=judged), Settings(threads=1))


@pytest.mark.parametrize(
    ("box", "judged", "score"),
    [
        ((300, 200, 330, 230), [], 0.9),
        ((300, 200, 330, 230), ["grey"], 0.9),
        ((300, 200, 330, 230), ["red"], (0.9 + 0.9 + FILLED) / 3),
        ((0, 0, 15, 60), ["red"], (0.9 + 0.9 + FILLED / 4) / 3),
        ((100, 100, 500, 300), ["red"], (0.9 + FILLED / 2) / 2),  # Too large for a look.
    ],
)
def test_score_is_the_mean_of_the_opinions_that_are_heard(tmp_path, box, judged, score):
    session = session_of(tmp_path, red_judge(), judged)
    found = search_closely(session, Photo(picture(box=box), 1280, 960), [640], 0.3, judge=session.judge)
    assert found.scores == pytest.approx([score], abs=0.015)


def test_judge_that_cannot_run_is_named(tmp_path):
    with pytest.raises(Corrupt, match="judge"):
        session_of(tmp_path, b"no network", ["red"])
