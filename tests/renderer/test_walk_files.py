import numpy as np
import pytest

from faceplate.errors import Refused, Unavailable
from faceplate.media.photos import encode_jpeg
from faceplate.surveys.walks import write_walk
from faceplate.v1.renderer_pb2 import ListFramesResponse

FRAME = ListFramesResponse(
    frame={"camera": {"intrinsics": [50, 50, 32, 24], "camera_to_world": np.eye(4).ravel()}},
    jpeg=encode_jpeg(np.zeros((48, 64, 3), np.uint8)),
)


@pytest.mark.parametrize("name", ["tour.mp4", "poses.jsonl", "fixtures.json"])
def test_walk_replaces_no_file_of_the_users(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(Refused, match=name):
        write_walk(tmp_path, "tour", [FRAME], 0)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_broken_off_walk_can_be_repeated_but_not_replaced_by_another(tmp_path):
    def broken_off():
        yield FRAME
        raise Unavailable("The renderer has gone.")

    with pytest.raises(Unavailable):
        write_walk(tmp_path, "tour", broken_off(), 0)
    assert write_walk(tmp_path, "tour", [FRAME], 0).frames == 1
    with pytest.raises(Refused, match=r"poses\.jsonl"):
        write_walk(tmp_path, "other", [FRAME], 0)
