"""Tells the surveyor what would improve the answers."""

import cv2
import numpy as np

from faceplate.boxes import long_sides
from faceplate.inference.detections import Detections
from faceplate.media.photos import Photo, Rgb
from faceplate.v1 import detector_pb2 as pb

THUMBNAIL = 320
DARK_MEAN = 45
BLURRED_SHARPNESS = 0.305
# Below this long side in the network's pixels, a socket and a switch look the same.
SMALL_SIDE = 18
# Root mean square difference in grey levels, under which a picture is a bare wall whose blur cannot be told.
FEATURELESS = 4


def advise(photo: Photo, found: Detections, searched_size: int) -> list[pb.Advice.ValueType]:
    grey = thumbnail(photo.pixels)
    advice = []
    if (long_sides(found.boxes) * min(1, searched_size / max(photo.width, photo.height)) < SMALL_SIDE).any():
        advice.append(pb.ADVICE_MOVE_CLOSER)
    if sharpness(grey) < BLURRED_SHARPNESS:
        advice.append(pb.ADVICE_HOLD_STILL)
    if cv2.mean(grey)[0] < DARK_MEAN:
        advice.append(pb.ADVICE_ADD_LIGHT)
    return advice


def thumbnail(pixels: Rgb) -> Rgb:
    """Sample every few pixels, unsmoothed: smoothing would hide what `sharpness` looks for, and cost more."""
    scale = THUMBNAIL / max(pixels.shape[:2])
    size = (max(8, round(pixels.shape[1] * scale)), max(8, round(pixels.shape[0] * scale)))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST if scale < 1 else cv2.INTER_LINEAR)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)


def sharpness(grey: Rgb) -> float:
    """Compare differences at one pixel with those at four, in the worse direction.

    Sharp edges give 0.5 and smeared ones 0.25, whatever their number and contrast.
    """
    ratios = [1.0]
    for near, far, base in ((grey[:, 1:-3], grey[:, 4:], grey[:, :-4]), (grey[1:-3], grey[4:], grey[:-4])):
        if (wide := cv2.norm(far, base)) > FEATURELESS * base.size**0.5:
            ratios.append(cv2.norm(near, base) / wide)
    return min(ratios)
