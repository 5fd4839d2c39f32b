import numpy as np
import pytest

from faceplate.boxes import to_array, to_box
from faceplate.media.photos import Photo, encode_jpeg
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Rehearsal
from faceplate_trainer.crops import cut_crop
from faceplate_trainer.sampling import Sampler
from tests.red_finder import picture

BOX = (96, 64, 192, 128)
JPEG = encode_jpeg(picture())


def sample(*labels, size=(640, 480), box=BOX, **fields):
    annotations = [Annotation(label=label, box=to_box(box)) for label in labels]
    return Sample(width=size[0], height=size[1], annotations=annotations, labelled_classes=labels, **fields)


@pytest.mark.parametrize(
    ("size", "box"), [((640, 480), BOX), ((4000, 3000), (3900, 20, 3920, 44)), ((300, 900), (20, 40, 280, 860))]
)
def test_crop_shows_its_subject_where_its_box_says(size, box):
    photo, labelled = Photo(picture(*size, box), *size), sample("socket", size=size, box=box)
    for seed in range(20):
        crop = cut_crop(photo, labelled, labelled.annotations[0], 256, np.random.default_rng(seed))
        rows, columns = np.nonzero(crop.pixels[..., 0].astype(int) - crop.pixels[..., 1] > 105)
        (annotation,) = crop.annotations
        assert not annotation.ignore
        seen = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert to_array([annotation.box])[0] == pytest.approx(seen, abs=1.5)


@pytest.mark.parametrize(("photos", "least", "most"), [(0, 0, 0), (10, 0.08, 0.25), (112, 0.3, 0.5)])
def test_few_real_photos_are_not_drowned_by_renders(photos, least, most):
    samples = [sample("rendered", synthetic=True)] * 5000 + [sample("real")] * photos
    crops = Sampler(samples, lambda _: JPEG, Rehearsal(), 256).batch(400, 0.5, np.random.default_rng(0))
    assert least <= np.mean(["real" in crop.labelled_classes for crop in crops]) <= most


def test_parents_other_classes_are_rehearsed_and_a_retaught_one_is_not():
    rng = np.random.default_rng(0)
    left = Sampler([sample("socket", "radiator")], lambda _: JPEG, Rehearsal(), 256).rehearsal(rng)
    child = Sampler([sample("socket")], lambda _: JPEG, left, 256)
    rehearsed = [crop for crop in child.batch(100, 0.5, rng) if "radiator" in crop.labelled_classes]
    assert 10 < len(rehearsed) < 45
    assert {annotation.label for crop in rehearsed for annotation in crop.annotations} == {"radiator"}
    assert all(list(crop.labelled_classes) == ["radiator"] for crop in rehearsed)
    grandchild = Sampler([sample("socket")], lambda _: JPEG, child.rehearsal(rng), 256)
    assert any("radiator" in crop.labelled_classes for crop in grandchild.batch(40, 0.5, rng))
