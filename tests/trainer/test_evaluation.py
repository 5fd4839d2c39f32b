from contextlib import nullcontext

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from faceplate.boxes import to_box
from faceplate.errors import Refused
from faceplate.inference.detections import Detections
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.evaluation import Results
from faceplate_trainer.promotion import check_promotion

BOX = (0, 0, 10, 10)


def sample(*boxes, labelled=("socket",)):
    return Sample(labelled_classes=labelled, annotations=[Annotation(label="socket", box=to_box(box)) for box in boxes])


def answer(boxes=(), scores=()):
    return Detections(np.float32(boxes).reshape(-1, 4), np.float32(scores), np.zeros(len(scores), np.intp))


def xywh(box):
    return [float(value) for value in (box[0], box[1], box[2] - box[0], box[3] - box[1])]


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_pycocotools(seed):
    rng, samples, answers, annotations, results = np.random.default_rng(seed), [], [], [], []
    for image in range(30):
        corners, sides = rng.uniform(0, 120, (rng.integers(6), 2)), np.exp(rng.uniform(2.5, 5.2, 2))
        truth = np.float32(np.hstack([corners, corners + sides]))
        found = np.repeat(truth, rng.integers(0, 4, len(truth)), axis=0)
        found = np.float32(found + rng.normal(0, 0.09, found.shape) * np.tile(sides, 2))
        samples.append(sample(*truth))
        answers.append(answer(found, np.sort(rng.random(len(found)))[::-1]))
        for box, annotation in zip(truth, samples[-1].annotations, strict=True):
            annotation.ignore = bool(rng.random() < 0.2)
            entry = {"bbox": xywh(box), "area": sides.prod(), "iscrowd": int(annotation.ignore)}
            annotations.append({"id": len(annotations) + 1, "image_id": image, "category_id": 1, **entry})
        for box, score in zip(found, answers[-1].scores, strict=True):
            results.append({"image_id": image, "category_id": 1, "bbox": xywh(box), "score": float(score)})
    coco = COCO()
    coco.dataset = {"images": [{"id": n} for n in range(30)], "categories": [{"id": 1}], "annotations": annotations}
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    (ours,) = Results(["socket"], samples, answers).evaluation("m", {"socket": 0.5}).classes
    scores = [ours.ap, ours.ap50, ours.ap_small, ours.ap_medium, ours.ap_large]
    assert scores == pytest.approx(100 * theirs.stats[[0, 1, 3, 4, 5]].clip(0), abs=0.01)


def test_photo_that_does_not_label_a_class_raises_no_false_alarm_of_it():
    samples = [sample(BOX), sample(labelled=["radiator"])]
    evaluation = Results(["socket"], samples, [answer([BOX], [0.6]), answer([BOX], [0.9])]).evaluation(
        "m", {"socket": 0.5}
    )
    assert (evaluation.classes[0].ap50, evaluation.classes[0].precision) == (100, 100)
    assert evaluation.unknown_classes == ["radiator"]


def test_mistakes_are_misses_and_false_alarms_at_the_threshold():
    answers = [answer([BOX], [0.3]), answer([BOX, (20, 0, 30, 10)], [0.9, 0.8])]
    evaluation = Results(["socket"], [sample(BOX)] * 2, answers).evaluation("m", {"socket": 0.5})
    assert [(mistake.missed, round(mistake.score, 1)) for mistake in evaluation.mistakes] == [(True, 0.3), (False, 0.8)]
    assert (evaluation.classes[0].precision, evaluation.classes[0].recall) == (50, 50)


def test_threshold_parts_right_from_wrong_but_only_with_boxes_enough():
    found = answer([BOX, (50, 50, 60, 60)], [0.7, 0.5])
    assert Results(["socket"], [sample(BOX)] * 19, [found] * 19).thresholds() == {}
    assert 0.55 < Results(["socket"], [sample(BOX)] * 20, [found] * 20).thresholds()["socket"] < 0.65


@pytest.mark.parametrize(("photos", "threshold"), [(19, 0.5), (40, 0.75)])
def test_threshold_rises_until_few_empty_photos_raise_an_alarm(photos, threshold):
    empty = [Sample(image=str(number), labelled_classes=["socket"]) for number in range(photos)]
    answers = [answer([BOX], [score]) for score in (0.9, 0.8, 0.705, 0.6)] + [answer()] * (photos - 4)
    assert Results(["socket"], empty, answers).quietened({"socket": 0.5}) == {"socket": threshold}


@pytest.mark.parametrize(("misses", "refused"), [(0, False), (1, False), (10, True)])
def test_only_a_clear_loss_stops_a_promotion(misses, refused):
    answers = {"old": [answer([BOX], [0.9])] * 20}
    answers["new"] = [answer()] * misses + answers["old"][misses:]
    rivals = [Model(name=name, classes=["socket"]) for name in ("new", "old")]
    with pytest.raises(Refused, match=r"clearly worse .* at socket") if refused else nullcontext():
        check_promotion(*rivals, [sample(BOX)] * 20, lambda model, on: Results(["socket"], on, answers[model.name]))
