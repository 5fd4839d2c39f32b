"""Box arithmetic, against counting pixels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceplate import boxes
from faceplate.media.masks import mask_from_runs, mask_runs

SIDE = 12
span = st.lists(st.integers(0, SIDE), min_size=2, max_size=2).map(sorted)
some_boxes = st.lists(st.builds(lambda x, y: (x[0], y[0], x[1], y[1]), span, span), max_size=4).map(
    lambda rows: np.array(rows, np.float32).reshape(-1, 4)
)


def pixels(box):
    left, top, right, bottom = map(int, box)
    mask = np.zeros((SIDE, SIDE + 1), bool)
    mask[top:bottom, left:right] = True
    return mask


@given(some_boxes, some_boxes)
def test_overlaps_are_shares_of_pixels(rows, columns):
    overlaps, inside = boxes.overlaps(rows, columns), boxes.shares_inside(rows, columns)
    assert overlaps.shape == inside.shape == (len(rows), len(columns))
    for row, column in np.ndindex(overlaps.shape):
        one, other = pixels(rows[row]), pixels(columns[column])
        assert overlaps[row, column] == pytest.approx((one & other).sum() / max(1, (one | other).sum()))
        assert inside[row, column] == pytest.approx((one & other).sum() / max(1, one.sum()))


@given(some_boxes, st.integers(0, SIDE), st.integers(1, SIDE), st.integers(1, SIDE))
def test_clipping_keeps_exactly_the_pixels_inside_the_picture(rows, shift, width, height):
    inside = [pixels(box)[shift : shift + height, shift : shift + width].sum() for box in rows]
    assert boxes.areas(boxes.clipped(rows - shift, width, height)).tolist() == inside


@given(some_boxes)
def test_boxes_come_back_from_messages_and_masks_from_their_runs(rows):
    assert np.array_equal(boxes.to_array(map(boxes.to_box, rows)), rows)
    mask = np.any([pixels((0, 0, 0, 0)), *map(pixels, rows)], axis=0)
    assert np.array_equal(mask_from_runs(mask_runs(mask), SIDE + 1, SIDE), mask)
