"""Cuts a square round a box, to show a network one thing at a chosen size."""

import cv2
import numpy as np

from faceplate.boxes import Floats, long_sides
from faceplate.media.photos import PADDING_GREY, Photo, Rgb, resize


def square_round(photo: Photo, box: Floats, length: float, side: int) -> Rgb:
    """Return a square of `side` pixels, with the box in its middle and `length` pixels long."""
    reduction = photo.pixels.shape[1] / photo.width
    cut = max(1, round(side * float(long_sides(box[None])[0]) / length * reduction))
    x, y = cut / 2 - (box[:2] + box[2:]) / 2 * reduction
    shift = np.array([[1, 0, x], [0, 1, y]])
    square = cv2.warpAffine(photo.pixels, shift, (cut, cut), flags=cv2.INTER_NEAREST, borderValue=(PADDING_GREY,) * 3)
    return resize(np.asarray(square, np.uint8), side, side)
