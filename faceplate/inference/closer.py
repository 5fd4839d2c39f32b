"""A closer look at each thing that a search has found. Few false alarms look like a fixture at every size."""

from collections.abc import Sequence

import cv2
import numpy as np

from faceplate.boxes import Floats, long_sides, overlaps
from faceplate.inference.detections import SAME_BOX_OVERLAP, Detections
from faceplate.inference.search import LOWEST_SCORE, SAME_OBJECT_OVERLAP, Forward, search
from faceplate.media.photos import PADDING_GREY, Photo, Rgb, resize

# Each look's side, the long side at which it shows the thing, and whether it is mirrored.
LOOKS = ((192, 64, True),)
LEAST_SCORE = 0.15
MOST_THINGS = 16
# A look can at most double a score, so a search may pass over what has under half of the score that is wanted.
GREATEST_GAIN = 2
# A thing that is longer, in the pixels of the search's largest pass, has been seen at enough sizes.
LONGEST_SIDE = 160


def search_closely(forward: Forward, photo: Photo, sizes: Sequence[int], lowest: float = LOWEST_SCORE) -> Detections:
    """Like `search`, but a small thing's score is the mean of its first one and those of the closer looks."""
    found = search(forward, photo, sizes, max(lowest / GREATEST_GAIN, min(lowest, LOWEST_SCORE)))
    small = long_sides(found.boxes) * sizes[0] <= LONGEST_SIDE * max(photo.width, photo.height)
    scores = found.scores.copy()
    for box in found[small & (scores >= LEAST_SCORE)].one_class_each().boxes[:MOST_THINGS]:
        rows = overlaps(box[None], found.boxes)[0] > SAME_BOX_OVERLAP
        first, class_ids = found.scores[rows], found.class_ids[rows]
        votes = [_look(forward, photo, box, *look)[class_ids] for look in LOOKS]
        scores[rows] = np.minimum(np.mean([first, *votes], axis=0), GREATEST_GAIN * first)
    return Detections(found.boxes, scores, found.class_ids)[scores >= lowest].best_first()


def _look(forward: Forward, photo: Photo, box: Floats, side: int, shown_side: int, mirrored: bool) -> Floats:
    """Return each class's best score for a box."""
    scale = shown_side / long_sides(box[None])[0]
    pixels = _cut(photo, (box[:2] + box[2:]) / 2, scale, side)
    boxes, scores = forward(np.ascontiguousarray(pixels[:, ::-1]) if mirrored else pixels)
    halves = (box[2:] - box[:2]) * scale / 2
    same = overlaps(np.hstack([side / 2 - halves, side / 2 + halves])[None], boxes)[0] > SAME_OBJECT_OVERLAP
    return np.asarray(scores[same].max(axis=0, initial=0))


def _cut(photo: Photo, centre: Floats, scale: float, side: int) -> Rgb:
    """Return a square round a point of the full-size photo, at `scale` times that size."""
    reduction = photo.pixels.shape[1] / photo.width
    cut = max(1, round(side / scale * reduction))
    x, y = cut / 2 - centre * reduction
    shift = np.array([[1, 0, x], [0, 1, y]])
    square = cv2.warpAffine(photo.pixels, shift, (cut, cut), flags=cv2.INTER_NEAREST, borderValue=(PADDING_GREY,) * 3)
    return resize(np.asarray(square, np.uint8), side, side)
