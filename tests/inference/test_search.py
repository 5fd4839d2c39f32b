import numpy as np
import pytest

from faceplate.inference.detections import Detections
from faceplate.inference.search import photo_sizes, search
from faceplate.media.photos import Photo

PHOTO = Photo(np.zeros((500, 1000, 3), np.uint8), 4000, 2000)


def network(*sightings):
    """Each sighting is a box in the photo, scores for two classes, and the sizes at which it is seen."""

    def forward(pixels):
        seen = [(box, scores) for box, scores, sizes in sightings if pixels.shape[1] in sizes]
        boxes = np.array([box for box, _ in seen], np.float32).reshape(-1, 4) * (pixels.shape[1] / 4000)
        return boxes, np.array([scores for _, scores in seen], np.float32).reshape(-1, 2)

    return forward


@pytest.mark.parametrize("sizes", [[1000], [1000, 500]])
def test_empty_picture_has_no_detection(sizes):
    assert not len(search(network(), PHOTO, sizes))


def test_boxes_are_in_full_size_pixels_and_inside_the_photo():
    sightings = [((-50, 100, 200, 300), (0.9, 0), [500]), ((4100, 0, 4200, 90), (0.9, 0), [500])]
    assert search(network(*sightings), PHOTO, [500]).boxes.tolist() == [[0, 100, 200, 300]]


def test_neighbours_stay_and_repeats_go():
    boxes = [(0, 0, 200, 200), (8, 0, 208, 200), (200, 0, 400, 200)]
    found = search(network(*[(box, (0.9 - n / 10, 0), [1000]) for n, box in enumerate(boxes)]), PHOTO, [1000])
    assert found.boxes[:, 0].tolist() == [0, 200]


def test_one_plate_is_not_reported_as_two_classes():
    found = search(network(((0, 0, 200, 200), (0.55, 0.6), [1000])), PHOTO, [1000], lowest=0.3)
    assert found.class_ids.tolist() == [1, 0]
    assert found.one_class_each().class_ids.tolist() == [1]


def test_tiny_and_huge_fixtures_keep_their_scores_and_a_fluke_at_one_size_does_not():
    tiny = (0, 0, 64, 64), (0.9, 0), [1000]
    huge = (700, 0, 4000, 2000), (0, 0.8), [250]
    fluke = (200, 200, 600, 600), (0.9, 0), [500]
    found = search(network(tiny, huge, fluke), PHOTO, [1000, 500, 250], lowest=0.5)
    assert found.scores == pytest.approx([0.9, 0.8], abs=0.03)


@pytest.mark.parametrize("long_side", [1, 100, 416, 1024, 16320])
def test_default_sizes_are_bounded_and_reach_down_to_a_fixture_that_fills_the_frame(long_side):
    assert 32 <= min(photo_sizes(long_side)) <= 256
    assert max(photo_sizes(long_side)) <= 2560


def test_thing_found_with_and_without_its_shadow_is_one_box():
    alone, with_shadow, beside, part = (10, 10, 50, 40), (10, 10, 85, 45), (52, 50, 90, 80), (55, 55, 65, 65)
    boxes = np.float32([alone, with_shadow, beside, part, part])
    found = Detections(boxes, np.float32([0.9, 0.8, 0.7, 0.6, 0.5]), np.array([0, 0, 0, 0, 1]))
    assert found.one_box_each().scores.tolist() == pytest.approx([0.9, 0.7, 0.5])
    assert not found[:0].one_box_each()
