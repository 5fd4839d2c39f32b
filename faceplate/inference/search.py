"""Runs a network over a photo at one or more sizes, and merges what it finds."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from faceplate.boxes import Floats, areas, clipped, long_sides, overlaps, shares_inside
from faceplate.inference.detections import PART_SHARE, Detections
from faceplate.media.photos import Photo, Rgb, resize

# Takes one picture, and gives a box and a score for each class at every location.
Forward = Callable[[Rgb], tuple[Floats, Floats]]

PHOTO_SIZE = 1280
STREAM_SIZE = 1024
LOWEST_SCORE = 0.01
MAX_CANDIDATES = 1000
MAX_DETECTIONS = 100
SAME_OBJECT_OVERLAP = 0.5
# A pass that gives an object less than this share of its best score has not seen it.
WEAKEST_VOTE = 0.2
# The long sides, in the network's pixels, at which it judges an object well.
TRUSTED_SIDES = (22, 256)


def photo_sizes(long_side: int) -> list[int]:
    """Large enough for a socket across a room, down to small enough for one that fills the frame."""
    sizes = [min(PHOTO_SIZE, round(1.5 * long_side))]
    while sizes[-1] > 240:
        sizes.append(sizes[-1] // 2)
    return [max(32, size) for size in sizes]


def stream_sizes(long_side: int) -> list[int]:
    return [min(STREAM_SIZE, long_side), 256] if long_side > 384 else [max(32, long_side)]


def search(forward: Forward, photo: Photo, sizes: Sequence[int], lowest: float = LOWEST_SCORE) -> Detections:
    """Return detections that score `lowest` or more, best first. `sizes` are long sides, largest first."""
    passes, pixels = [], photo.pixels
    scales = np.array(sizes, np.float32) / max(photo.width, photo.height)
    # A merged score is a mean, to which weaker detections contribute.
    floor = lowest if len(sizes) == 1 else max(LOWEST_SCORE, WEAKEST_VOTE * lowest)
    for scale in scales.tolist():
        source = pixels if pixels.shape[1] <= photo.pixels.shape[1] else photo.pixels  # Never an enlargement.
        pixels = resize(source, max(1, round(photo.width * scale)), max(1, round(photo.height * scale)))
        passes.append(_one_pass(forward, pixels, photo, floor))
    found = _lower_parts(passes[0] if len(passes) == 1 else _merge(passes, scales))
    return found[found.scores >= lowest][:MAX_DETECTIONS]


def _one_pass(forward: Forward, pixels: Rgb, photo: Photo, floor: float) -> Detections:
    boxes, scores = forward(pixels)
    flat = np.flatnonzero(scores >= floor)
    if len(flat) > MAX_CANDIDATES:
        flat = flat[np.argpartition(-scores.ravel()[flat], MAX_CANDIDATES)[:MAX_CANDIDATES]]
    rows, class_ids = np.divmod(flat, scores.shape[1])
    to_photo = np.array([photo.width / pixels.shape[1], photo.height / pixels.shape[0]] * 2, np.float32)
    found = Detections(clipped(boxes[rows] * to_photo, photo.width, photo.height), scores[rows, class_ids], class_ids)
    return _suppress(found[areas(found.boxes) > 0])


def _suppress(found: Detections) -> Detections:
    """Keep the best of each group of overlapping boxes of one class, best first."""
    if len(found) < 2:
        return found
    xywh = np.hstack([found.boxes[:, :2], found.boxes[:, 2:] - found.boxes[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxesBatched(xywh, found.scores.tolist(), found.class_ids.tolist(), 0, SAME_OBJECT_OVERLAP)
    return found[np.asarray(kept, np.intp)[: 2 * MAX_DETECTIONS]]


def _merge(passes: list[Detections], scales: Floats) -> Detections:
    """Score each object by the mean of the passes that saw it at a good size. Few false alarms survive two."""
    everything = Detections.joined(passes)
    leaders = _suppress(everything)
    if not len(leaders):
        return leaders
    sides = long_sides(leaders.boxes)[:, None] * scales
    octaves_off = np.abs(np.log2(sides / sides.clip(*TRUSTED_SIDES)))
    trust = np.exp(-6 * (octaves_off - octaves_off.min(axis=1, keepdims=True)))
    same = overlaps(leaders.boxes, everything.boxes) > SAME_OBJECT_OVERLAP
    same &= everything.scores >= WEAKEST_VOTE * leaders.scores[:, None]
    votes = (same & (leaders.class_ids[:, None] == everything.class_ids)) * everything.scores
    origin = np.repeat(np.arange(len(passes)), [len(found) for found in passes])
    by_pass = np.stack([(votes * (origin == index)).max(axis=1) for index in range(len(passes))], axis=1)
    scores = (by_pass * trust).sum(axis=1) / trust.sum(axis=1)
    weights = votes**2 * trust[:, origin]
    total = weights.sum(axis=1, keepdims=True)
    boxes = np.where(total > 1e-20, weights @ everything.boxes / np.maximum(total, 1e-20), leaders.boxes)
    return Detections(boxes.astype(np.float32), scores.astype(np.float32), leaders.class_ids).best_first()


def _lower_parts(found: Detections) -> Detections:
    """Lower the score of a box inside a better one of its class, such as one outlet of a double socket."""
    if len(found) < 2:
        return found
    parts = np.tril(shares_inside(found.boxes, found.boxes) > PART_SHARE, -1) & (
        found.class_ids[:, None] == found.class_ids
    )
    return Detections(
        found.boxes, found.scores * (1 - (parts * found.scores).max(axis=1)), found.class_ids
    ).best_first()
