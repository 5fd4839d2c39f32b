"""Finds the kinds of fixture that a model misses more often than others of their class."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np

from faceplate.boxes import Floats, to_array
from faceplate.inference.search import PHOTO_SIZE
from faceplate.media.photos import Photo, decode_photo
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Slice
from faceplate_trainer.evaluation import Results

RENDERED_ATTRIBUTES = ("style", "colour", "orientation", "distance", "light", "room")
FEWEST_BOXES = 5
LEAST_GAP = 0.1
# How many standard errors a gap must be. Dozens of slices are tried, and one fixture shows in several frames.
LEAST_SURPRISE = 2.5


def slices_of(results: Results, read: Callable[[str], bytes]) -> Iterator[Slice]:
    photo = functools.lru_cache(1)(lambda key: decode_photo(read(key), PHOTO_SIZE))
    for label in sorted(label for label, matches in results.matches.items() if matches.boxes):
        outcomes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for sample, annotation, found in results.findings(label):
            traits = _rendered(annotation) if sample.synthetic else _measured(photo(sample.image), sample, annotation)
            for attribute, value in traits.items():
                outcomes[attribute][value].append(found)
        for attribute, by_value in outcomes.items():
            for value, own in sorted(by_value.items()):
                if rest := [found for other, theirs in by_value.items() if other != value for found in theirs]:
                    yield Slice(
                        label=label,
                        attribute=attribute,
                        value=value,
                        boxes=len(own),
                        recall=100 * fmean(own),
                        recall_of_rest=100 * fmean(rest),
                        weak=_is_weak(own, rest),
                    )


def _is_weak(own: list[bool], rest: list[bool]) -> bool:
    gap, overall = fmean(rest) - fmean(own), fmean(own + rest)
    error = math.sqrt(overall * (1 - overall) * (1 / len(own) + 1 / len(rest)))
    return min(len(own), len(rest)) >= FEWEST_BOXES and gap >= max(LEAST_GAP, LEAST_SURPRISE * error)


def _rendered(annotation: Annotation) -> dict[str, str]:
    known = {name: annotation.attributes[name] for name in RENDERED_ATTRIBUTES if annotation.attributes.get(name)}
    return known | {"occlusion": "partly hidden" if annotation.visible_share < 0.8 else "clear"}


def _measured(photo: Photo, sample: Sample, annotation: Annotation) -> dict[str, str]:
    (box,) = to_array([annotation.box])
    size = box[2:] - box[:2]
    inside, with_surroundings = (_levels(photo, box + np.hstack([-size, size]) * margin) for margin in (0, 0.5))
    around = (with_surroundings.sum() - inside.sum()) / max(1, with_surroundings.size - inside.size)
    return {
        "size": _band(size.max() * PHOTO_SIZE / max(sample.width, sample.height), "small", 28, "medium", 96, "large"),
        "aspect": _band(size[0] / size[1], "tall", 0.83, "square", 1.2, "wide"),
        "brightness": _band(inside.mean(), "dark", 80, "medium", 190, "bright"),
        "contrast": _band(abs(inside.mean() - around), "low", 10, "medium", 40, "high"),
    }


def _levels(photo: Photo, box: Floats) -> Floats:
    """Return the grey levels in a box, and at least one."""
    height, width = photo.pixels.shape[:2]
    left, top, right, bottom = (box * width / photo.width).astype(int).clip(0, [width - 1, height - 1] * 2)
    return np.asarray(photo.pixels[top : bottom + 1, left : right + 1].mean(axis=2), np.float32)


def _band(value: float, below: str, low: float, between: str, high: float, above: str) -> str:
    return below if value < low else between if value <= high else above
