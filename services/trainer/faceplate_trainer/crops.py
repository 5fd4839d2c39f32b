"""Cuts training crops from labelled pictures, at the sizes at which objects will be served."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from faceplate.boxes import Floats, areas, clipped, long_sides, to_array, to_box
from faceplate.inference.search import PHOTO_SIZE
from faceplate.media.photos import PADDING_GREY, Photo, Rgb, resize
from faceplate.v1.labeler_pb2 import Annotation, Sample

# The long sides that an object is shown at, in the crop's pixels.
OBJECT_SIDES = (13, 230)
SMALLEST_SIDE = 9
LEAST_VISIBLE = 0.45


@dataclass(frozen=True)
class Crop:
    pixels: Rgb
    annotations: list[Annotation]
    labelled_classes: Sequence[str]


def cut_crop(photo: Photo, sample: Sample, subject: Annotation | None, side: int, rng: Generator) -> Crop:
    """Cut round the subject, or anywhere if there is none."""
    size = np.array([sample.width, sample.height], np.float32)
    if subject:
        box = to_array([subject.box])
        scale = _subject_scale(float(long_sides(box)[0]), sample, rng)
        slack = np.maximum(side / scale - (box[0, 2:] - box[0, :2]), 0) / 2 + 4 / scale
        centre = (box[0, :2] + box[0, 2:]) / 2 + rng.uniform(-1, 1, 2) * slack
    else:
        scale = _log_uniform(0.25, 1.1, rng) * min(PHOTO_SIZE / size.max(), 1.5)
        centre = rng.uniform(0, 1, 2) * size
    # Stay inside the picture where it is large enough, but for a margin like that of a served picture's padding.
    reach = np.minimum((side / 2 - 8) / scale, size / 2)
    matrix = _crop_matrix(centre.clip(reach, size - reach), scale, side, rng)
    return Crop(_warp(photo, matrix, scale, side), _move(sample.annotations, matrix, side), sample.labelled_classes)


def _subject_scale(side: float, sample: Sample, rng: Generator) -> float:
    served = min(PHOTO_SIZE / max(sample.width, sample.height), 1.5)
    # A tiny object in a large photo is shown from its native pixels.
    largest = min(OBJECT_SIDES[1] / side, max(1.5 * served, min(48 / side, 2)))
    smallest = min(max(OBJECT_SIDES[0] / side, largest / 5), largest)
    return _log_uniform(smallest, largest, rng)


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(max(low, high))))


def _crop_matrix(centre: Floats, scale: float, side: int, rng: Generator) -> Floats:
    """Map the picture's coordinates to the crop's. Only slight turns, since a turned box is no longer tight."""
    angle, stretch = rng.normal(0, 0.025), math.exp(rng.normal(0, 0.08))
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = np.diag([rng.choice([-1, 1]) * scale * stretch, scale / stretch]) @ turn
    return np.column_stack([linear, side / 2 - linear @ centre]).astype(np.float32)


def _warp(photo: Photo, matrix: Floats, scale: float, side: int) -> Rgb:
    pixels = photo.pixels
    while scale * photo.width / pixels.shape[1] < 0.55 and min(pixels.shape[:2]) > 1:
        pixels = resize(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
    linear = matrix[:, :2] * (photo.width / pixels.shape[1], photo.height / pixels.shape[0])
    # OpenCV counts from pixels' centres, and boxes from their corners.
    shift = matrix[:, 2] + linear.sum(axis=1) / 2 - 0.5
    warped = cv2.warpAffine(pixels, np.column_stack([linear, shift]), (side, side), borderValue=(PADDING_GREY,) * 3)
    return np.asarray(warped, np.uint8)


def _move(annotations: Sequence[Annotation], matrix: Floats, side: int) -> list[Annotation]:
    """What the crop cuts or shrinks too much becomes an ignore region."""
    boxes = to_array(annotation.box for annotation in annotations)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    halves = (boxes[:, 2:] - boxes[:, :2]) / 2 @ np.abs(matrix[:, :2].T)
    whole = np.hstack([centres - halves, centres + halves])
    seen = clipped(whole, side, side)
    unclear = (areas(seen) < LEAST_VISIBLE * areas(whole)) | (long_sides(seen) < SMALLEST_SIDE)
    return [
        Annotation(label=annotation.label, box=to_box(box), ignore=annotation.ignore or bool(ignore))
        for annotation, box, ignore, area in zip(annotations, seen, unclear, areas(seen), strict=True)
        if area > 1
    ]
