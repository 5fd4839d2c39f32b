"""Recognises a fixture by what lies round it, since the fixtures themselves all look alike."""

import cv2
import numpy as np

from faceplate.boxes import Floats, long_sides, to_array, to_box
from faceplate.media.photos import Photo
from faceplate.v1.survey_pb2 import Surroundings
from faceplate_detector.survey.motion import small_grey

SIDE = 512
POINTS_KEPT = 250
FEWEST_MATCHES = 8


class Landmarks:
    """A frame's SIFT features, without those on fixtures."""

    def __init__(self, photo: Photo, fixtures: Floats) -> None:
        grey = small_grey(photo, SIDE)
        mask = np.full_like(grey, 255)
        for left, top, right, bottom in (fixtures * SIDE + (-3, -3, 3, 3)).clip(0).astype(int):
            mask[top:bottom, left:right] = 0
        keypoints, descriptors = cv2.SIFT.create(800, contrastThreshold=0.015).detectAndCompute(grey, mask)
        self._points = np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2) / SIDE
        self._descriptors = np.array(descriptors if keypoints else [], np.uint8).reshape(-1, 128)

    def round(self, box: Floats) -> Surroundings:
        nearest = np.argsort(np.linalg.norm(self._points - (box[:2] + box[2:]) / 2, axis=1))[:POINTS_KEPT]
        return Surroundings(
            box=to_box(box), points=self._points[nearest].tobytes(), descriptors=self._descriptors[nearest].tobytes()
        )


def likeness(one: Surroundings, other: Surroundings) -> int:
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
