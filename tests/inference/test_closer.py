import numpy as np
import pytest

from faceplate.inference.closer import search_closely
from faceplate.inference.runtime import Session
from faceplate.media.photos import Photo
from tests.red_finder import picture, red_finder

FINDER = Session(red_finder(), 1)


def only_at_first(pixels):
    boxes, scores = FINDER(pixels)
    return boxes, scores * (pixels.shape[1] == 640)


@pytest.mark.parametrize("box", [(300, 200, 312, 220), (0, 0, 30, 20), (600, 400, 640, 480), (20, 20, 600, 400)])
@pytest.mark.parametrize("full_size", [1, 4])
def test_fixture_that_is_there_at_every_size_keeps_its_score_and_box(box, full_size):
    found = search_closely(FINDER, Photo(picture(box=box), 640 * full_size, 480 * full_size), [640], 0.5)
    assert found.scores == pytest.approx([0.9])
    assert found.boxes[0] == pytest.approx(np.multiply(box, full_size))


def test_fluke_that_is_gone_on_a_closer_look_is_not_reported():
    photo = Photo(picture(box=(300, 200, 312, 220)), 640, 480)
    assert not len(search_closely(only_at_first, photo, [640], 0.5))
    assert 0 < search_closely(only_at_first, photo, [640]).scores[0] < 0.5


def test_faint_fixture_that_a_closer_look_confirms_scores_the_same_whatever_is_asked_for():
    def faint_at_first(pixels):
        boxes, scores = FINDER(pixels)
        return boxes, scores / (3 if pixels.shape[1] == 640 else 1)

    photo = Photo(picture(box=(300, 200, 312, 220)), 640, 480)
    assert [search_closely(faint_at_first, photo, [640], lowest).scores[0] for lowest in (0.01, 0.55)] == pytest.approx(
        [0.6, 0.6]
    )
