"""A closer look at each thing that a search has found, and the judge's opinion. A false alarm often fades on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceplate.boxes import Floats, long_sides, overlaps
from faceplate.inference.detections import SAME_BOX_OVERLAP, Detections
from faceplate.inference.judge import Judge
from faceplate.inference.search import LOWEST_SCORE, SAME_OBJECT_OVERLAP, Forward, search
from faceplate.media.photos import Photo
from faceplate.media.squares import square_round

# A look is a mirrored square of this side, which shows the thing this long.
SIDE, SHOWN_SIDE = 192, 64
LEAST_SCORE = 0.15
# A score can at most double, so a search may pass over what has under half of the score that is wanted.
GREATEST_GAIN = 2
# A thing that is longer, in the pixels of the search's largest pass, has been seen at enough sizes.
LONGEST_SIDE = 160


class Effort(NamedTuple):
    """How many things get a look, and how many go to the judge. A stream has few milliseconds to spare."""

    looks: int
    judged: int


PHOTO_EFFORT, STREAM_EFFORT = Effort(16, 16), Effort(2, 12)


def search_closely(
    forward: Forward,
    photo: Photo,
    sizes: Sequence[int],
    lowest: float = LOWEST_SCORE,
    effort: Effort = PHOTO_EFFORT,
    judge: Judge | None = None,
) -> Detections:
    """Like `search`, but a score is the mean of the first one, the judge's, and a look's if the thing is small."""
    found = search(forward, photo, sizes, max(lowest / GREATEST_GAIN, min(lowest, LOWEST_SCORE)))
    small = long_sides(found.boxes) * sizes[0] <= LONGEST_SIDE * max(photo.width, photo.height)
    likely, sums, opinions = found.scores >= LEAST_SCORE, found.scores.copy(), np.ones_like(found.scores)
    for box in found[small & likely].one_class_each().boxes[: effort.looks]:
        rows = overlaps(box[None], found.boxes)[0] > SAME_BOX_OVERLAP
        sums[rows], opinions[rows] = found.scores[rows] + _look(forward, photo, box)[found.class_ids[rows]], 2
    if judge and (likely := likely & judge.judges[found.class_ids]).any():
        boxes = found[likely].one_class_each().boxes[: effort.judged]
        fits = overlaps(boxes, found.boxes)
        chances = judge(photo, boxes)[fits.argmax(axis=0), found.class_ids]
        heard = (fits.max(axis=0) > SAME_BOX_OVERLAP) & judge.judges[found.class_ids]
        sums, opinions = sums + heard * chances, opinions + heard
    scores = np.minimum(sums / opinions, GREATEST_GAIN * found.scores)
    return Detections(found.boxes, scores, found.class_ids)[scores >= lowest].best_first()


def _look(forward: Forward, photo: Photo, box: Floats) -> Floats:
    """Return each class's best score for a box."""
    boxes, scores = forward(np.ascontiguousarray(square_round(photo, box, SHOWN_SIDE, SIDE)[:, ::-1]))
    halves = (box[2:] - box[:2]) * SHOWN_SIDE / long_sides(box[None])[0] / 2
    same = overlaps(np.hstack([SIDE / 2 - halves, SIDE / 2 + halves])[None], boxes)[0] > SAME_OBJECT_OVERLAP
    return np.asarray(scores[same].max(axis=0, initial=0))
