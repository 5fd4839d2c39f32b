"""What the judge learns from: all that a model finds in labelled pictures, rightly or not."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from faceplate.boxes import long_sides, overlaps, to_array
from faceplate.inference.closer import LEAST_SCORE
from faceplate.inference.judge import SHOWN_SIDE, SIDE
from faceplate.inference.runtime import Session
from faceplate.inference.search import SAME_OBJECT_OVERLAP, search
from faceplate.media.photos import Rgb, decode_photo, encode_jpeg, resize
from faceplate.media.squares import square_round
from faceplate.v1.labeler_pb2 import Sample
from faceplate_trainer.camera_effects import photograph, shake
from faceplate_trainer.decoys import with_decoys

# A find is kept at its own size between these, with this many times its length round it.
KEPT_SIDES = (11, 64)
SURROUND = 1.5
# One that overlaps a fixture by more than this, yet is not that fixture, teaches nothing.
STRAY_OVERLAP = 0.25
SHAKEN_SHARE = 0.35
SHRUNK_SHARE = 0.45
LEAST_SHRUNK_SIDE = 18


class Find(NamedTuple):
    pixels: Rgb
    length: float
    class_id: int  # One past the last class, if it is none of them.
    weight: float


def finds_in(samples: Iterable[Sample], read: Callable[[str], bytes], session: Session) -> Iterator[Find]:
    for sample in samples:
        photo = decode_photo(read(sample.image))
        found = search(session, photo, [round(1.25 * max(photo.width, photo.height)), 256], LEAST_SCORE)
        found = found[long_sides(found.boxes) >= KEPT_SIDES[0]].one_class_each()
        fits = overlaps(found.boxes, to_array(annotation.box for annotation in sample.annotations))
        for box, side, score, fit in zip(found.boxes, long_sides(found.boxes), found.scores, fits, strict=True):
            if fit.max(initial=0) < STRAY_OVERLAP:
                class_id, weight = len(session.classes), min(1, score / 0.45) ** 1.5  # Faint false alarms matter less.
            elif fit.max() > SAME_OBJECT_OVERLAP and not (truth := sample.annotations[int(fit.argmax())]).ignore:
                class_id, weight = session.classes.index(truth.label), 1
            else:
                continue
            length = min(float(side), KEPT_SIDES[1])
            pixels = square_round(photo, box, length, round(SURROUND * length))
            yield Find(pixels, length, class_id, weight * min(1, length / 22) ** 2)


def decoys_in(samples: Iterable[Sample], read: Callable[[str], bytes], session: Session) -> Iterator[Find]:
    """Yield the false alarms in pictures that have had decoys printed over them."""
    rng = np.random.default_rng(0)
    for sample in samples:
        fixtures = to_array(annotation.box for annotation in sample.annotations)
        printed = encode_jpeg(with_decoys(decode_photo(read(sample.image)).pixels, fixtures, rng), 95)
        finds = finds_in([sample], {sample.image: printed}.__getitem__, session)
        yield from (find for find in finds if find.class_id == len(session.classes))


def filmed(find: Find, rng: Generator) -> Rgb:
    """Return a find as the judge might be shown it. The camera's faults come before the enlargement."""
    side = len(find.pixels)
    if find.length > LEAST_SHRUNK_SIDE and rng.random() < SHRUNK_SHARE:
        side = round(side * (LEAST_SHRUNK_SIDE / find.length) ** rng.random())
    pixels = resize(find.pixels, side, side)
    pixels = photograph(shake(pixels, rng) if rng.random() < SHAKEN_SHARE else pixels, rng)
    angle, zoom, stretch = rng.normal(0, 0.06, 3)
    scale = SHOWN_SIDE / find.length * len(find.pixels) / side * math.exp(zoom)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = scale * np.diag([rng.choice([-1, 1]) * math.exp(stretch), math.exp(-stretch)]) @ turn
    shift = (SIDE - 1) / 2 - linear @ np.full(2, (side - 1) / 2) + rng.normal(0, 1.2, 2)
    warped = cv2.warpAffine(pixels, np.column_stack([linear, shift]), (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.uint8)
