"""Recognises a fixture by what lies round it, since the fixtures themselves all look alike."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from faceplate.boxes import Floats, long_sides, to_array, to_box
from faceplate.media.photos import Photo, encode_jpeg
from faceplate.v1.survey_pb2 import Surroundings
from faceplate_detector.survey import outlines
from faceplate_detector.survey.motion import shrunk, small_grey

SIDE = 512
POINTS_KEPT = 250
REACH = 2.5  # How far a descriptor sees, in its feature's diameters.
FEWEST_MATCHES, SURE_MATCHES = 8, 12


class Match(NamedTuple):
    view: int
    sure: bool


class Landmarks:
    """A frame's SIFT features, but for those that take in a fixture, and a thumbnail of it."""

    def __init__(self, photo: Photo, fixtures: Floats) -> None:
        grey, sift = small_grey(photo, SIDE), cv2.SIFT.create(800, contrastThreshold=0.015)
        keypoints, descriptors = sift.detectAndCompute(grey, np.ones_like(grey))
        found = np.array([(*keypoint.pt, keypoint.size) for keypoint in keypoints], np.float32).reshape(-1, 3) / SIDE
        outside = np.maximum(fixtures[:, :2] - found[:, None, :2], found[:, None, :2] - fixtures[:, 2:]).max(axis=2)
        kept = outside.min(axis=1) > REACH * found[:, 2]
        self._points = found[kept, :2]
        self._descriptors = np.array(descriptors if keypoints else [], np.uint8).reshape(-1, 128)[kept]
        self._thumbnail, self._fixtures = encode_jpeg(shrunk(photo, outlines.SIDE), 95), fixtures

    def round(self, box: Floats) -> Surroundings:
        nearest = np.argsort(np.linalg.norm(self._points - (box[:2] + box[2:]) / 2, axis=1))[:POINTS_KEPT]
        return Surroundings(
            box=to_box(box),
            points=self._points[nearest].tobytes(),
            descriptors=self._descriptors[nearest].tobytes(),
            thumbnail=self._thumbnail,
            fixtures=map(to_box, self._fixtures),
        )


def recognise(view: Surroundings, earlier: Sequence[Surroundings]) -> Match | None:
    """Find the earlier view that shows the same place, by landmarks or else by outlines."""
    counts = [_likeness(other, view) for other in earlier]
    if any(counts):
        return Match(int(np.argmax(counts)), max(counts) >= SURE_MATCHES)
    best = outlines.best_match(view, earlier)
    return None if best is None else Match(best, False)


def _likeness(one: Surroundings, other: Surroundings) -> int:
    """Return how many landmarks agree on a mapping that takes one's fixture onto the other's, or 0."""
    (starts, ours), (ends, theirs) = _arrays(one), _arrays(other)
    if min(len(starts), len(ends)) < FEWEST_MATCHES:
        return 0
    distances = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    best, second = np.partition(distances, 1, axis=1)[:, :2].T
    partner = distances.argmin(axis=1)
    # The ratio test also drops tiles, which match anywhere.
    sure = (best < 0.8**2 * second) & (distances.argmin(axis=0)[partner] == np.arange(len(partner)))
    if sure.sum() < FEWEST_MATCHES:
        return 0
    mapping, fitting = cv2.estimateAffine2D(starts[sure], ends[partner[sure]], ransacReprojThreshold=0.012)
    # SIFT gives one corner several times over, once for each direction.
    if mapping is None or (count := len(np.unique(starts[sure][fitting.ravel() == 1], axis=0))) < FEWEST_MATCHES:
        return 0
    boxes = to_array([one.box, other.box])
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, long_sides(boxes)
    off = np.linalg.norm(mapping @ np.append(centres[0], 1) - centres[1])
    growth = np.sqrt(max(0, np.linalg.det(mapping[:, :2]))) * sides[0] / sides[1]
    return count if off < 0.6 * sides[1] + 0.01 and 0.5 < growth < 2 else 0


def is_bare(view: Surroundings) -> bool:
    """Tell whether there is too little round a fixture to count on recognising it."""
    return len(view.descriptors) < 128 * POINTS_KEPT / 2


def _arrays(view: Surroundings) -> tuple[Floats, Floats]:
    descriptors = np.frombuffer(view.descriptors, np.uint8).reshape(-1, 128).astype(np.float32)
    return np.frombuffer(view.points, np.float32).reshape(-1, 2), descriptors
