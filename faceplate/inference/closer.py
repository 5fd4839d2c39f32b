"""A closer look at each thing that a search has found. A false alarm often fades on one."""

from collections.abc import Sequence

import cv2
import numpy as np

from faceplate.boxes import Floats, long_sides, overlaps
from faceplate.inference.detections import SAME_BOX_OVERLAP, Detections
from faceplate.inference.search import LOWEST_SCORE, SAME_OBJECT_OVERLAP, Forward, search
from faceplate.media.photos import PADDING_GREY, Photo, Rgb, resize

# A look is a mirrored square of this side, which shows the thing this long.
SIDE, SHOWN_SIDE = 192, 64
LEAST_SCORE = 0.15
# How many things get a look. Each takes about a millisecond, which a stream can seldom spare.
PHOTO_LOOKS, STREAM_LOOKS = 16, 2
# A look can at most double a score, so a search may pass over what has under half of the score that is wanted.
GREATEST_GAIN = 2
# A thing that is longer, in the pixels of the search's largest pass, has been seen at enough sizes.
LONGEST_SIDE = 160


def search_closely(
    forward: Forward, photo: Photo, sizes: Sequence[int], lowest: float = LOWEST_SCORE, looks: int = PHOTO_LOOKS
) -> Detections:
    """Like `search`, but a small thing's score is the mean of its first one and that of a closer look."""
    found = search(forward, photo, sizes, max(lowest / GREATEST_GAIN, min(lowest, LOWEST_SCORE)))
    small = long_sides(found.boxes) * sizes[0] <= LONGEST_SIDE * max(photo.width, photo.height)
    scores = found.scores.copy()
    for box in found[small & (scores >= LEAST_SCORE)].one_class_each().boxes[:looks]:
        rows = overlaps(box[None], found.boxes)[0] > SAME_BOX_OVERLAP
        first, second = found.scores[rows], _look(forward, photo, box)[found.class_ids[rows]]
        scores[rows] = np.minimum((first + second) / 2, GREATEST_GAIN * first)
    return Detections(found.boxes, scores, found.class_ids)[scores >= lowest].best_first()


def _look(forward: Forward, photo: Photo, box: Floats) -> Floats:
    """Return each class's best score for a box."""
    scale = SHOWN_SIDE / long_sides(box[None])[0]
    boxes, scores = forward(np.ascontiguousarray(_cut(photo, (box[:2] + box[2:]) / 2, scale)[:, ::-1]))
    halves = (box[2:] - box[:2]) * scale / 2
    same = overlaps(np.hstack([SIDE / 2 - halves, SIDE / 2 + halves])[None], boxes)[0] > SAME_OBJECT_OVERLAP
    return np.asarray(scores[same].max(axis=0, initial=0))


def _cut(photo: Photo, centre: Floats, scale: float) -> Rgb:
    """Return a square round a point of the full-size photo, at `scale` times that size."""
    reduction = photo.pixels.shape[1] / photo.width
    cut = max(1, round(SIDE / scale * reduction))
    x, y = cut / 2 - centre * reduction
    shift = np.array([[1, 0, x], [0, 1, y]])
    square = cv2.warpAffine(photo.pixels, shift, (cut, cut), flags=cv2.INTER_NEAREST, borderValue=(PADDING_GREY,) * 3)
    return resize(np.asarray(square, np.uint8), SIDE, SIDE)
