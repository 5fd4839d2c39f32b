import cv2
import numpy as np
import onnxruntime
import pytest

from faceplate.boxes import to_box
from faceplate.inference.judge import Judge
from faceplate.inference.runtime import Session
from faceplate.media.photos import Photo, encode_jpeg
from faceplate.settings import Settings
from faceplate.store.folder import FolderStore
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.decoys import with_decoys
from faceplate_trainer.finds import finds_in
from faceplate_trainer.learning import judging
from faceplate_trainer.learning.calibration import Calibration
from tests.red_finder import picture, red_finder, red_judge

SQUARE, SLIVER = (100, 100, 140, 140), (100, 100, 112, 160)


def sample(image, *boxes, ignore=False):
    annotations = [Annotation(label="red", box=to_box(box), ignore=ignore) for box in boxes]
    return Sample(image=image, width=320, height=240, labelled_classes=["red"], annotations=annotations)


def test_find_is_right_wrong_or_left_out():
    shifted = np.add(SQUARE, (20, 0, 20, 0))
    samples = [sample("", SQUARE), sample(""), sample("", SQUARE, ignore=True), sample("", shifted)]
    finds = finds_in(samples, lambda _: encode_jpeg(picture(320, 240, SQUARE)), Session(red_finder(), 1))
    assert [(find.class_id, find.length) for find in finds] == [
        (class_id, pytest.approx(40, abs=1)) for class_id in (0, 1)
    ]


def test_decoys_cover_much_of_a_picture_but_no_fixture():
    before = picture(320, 240, SQUARE)
    changed = (with_decoys(before, np.float32([SQUARE]), np.random.default_rng(0)) != before).any(axis=2)
    assert changed.mean() > 0.2
    assert not changed[100:140, 100:140].any()


def test_exported_judge_has_learnt_to_tell_a_fixture_from_its_blank_twin(monkeypatch):
    monkeypatch.setattr(judging, "BATCH", 16)
    monkeypatch.setattr(judging, "CALIBRATION_SQUARES", 16)
    pictures = {"blank": picture(320, 240, SQUARE), "holed": picture(320, 240, SQUARE)}
    cv2.circle(pictures["holed"], (120, 120), 10, (255, 255, 255), -1)
    samples = [sample("blank"), sample("holed", SQUARE)]
    finds = list(finds_in(samples, lambda name: encode_jpeg(pictures[name]), Session(red_finder(), 1)))
    exported = judging.export_judge(judging.train_judge(finds, ["red"], 40, lambda *_: None), ["red"], finds)
    judge = Judge(onnxruntime.InferenceSession(exported), ["red"], ["red"])
    chances = [judge(Photo(pixels, 320, 240), np.float32([SQUARE]))[0, 0] for pixels in pictures.values()]
    assert chances == pytest.approx([0, 1], abs=0.25)


@pytest.mark.parametrize(
    ("true", "false", "photographed", "judged"),
    [
        (SQUARE, SLIVER, {"red"}, ["red"]),
        (SLIVER, SQUARE, set(), []),
        (None, SQUARE, {"red"}, []),
        (None, SQUARE, set(), ["red"]),
    ],
)
def test_tuned_model_keeps_the_judge_only_where_it_is_safe(tmp_path, true, false, photographed, judged):
    """This judge favours squares."""
    store = FolderStore(tmp_path)
    onnx, judge = (store.save("models/parent", ".onnx", data) for data in (red_finder(), red_judge()))
    model = Model(name="tuned", classes=["red"], onnx=onnx, judge=judge, judged=["red"])

    def stored(box):
        return store.save("datasets/photos", ".jpg", encode_jpeg(picture(320, 240, box)))

    validation = [*([sample(stored(true), true)] if true else []), sample(stored(false))]
    Calibration(model, store, Settings(threads=1), lambda *_: None).keep_judge_where_it_helps(photographed, validation)
    assert model.judged == judged
    assert model.judge.startswith("models/tuned/") == bool(judged)
