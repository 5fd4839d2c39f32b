"""Tells the surveyor what would improve the answers."""

import cv2

from faceplate.boxes import long_sides
from faceplate.inference.detections import Detections
from faceplate.media.photos import Photo
from faceplate.media.sharpness import sharpness, thumbnail
from faceplate.v1 import detector_pb2 as pb

DARK_MEAN = 45
BLURRED_SHARPNESS = 0.305
# Below this long side in the network's pixels, a socket and a switch look the same.
SMALL_SIDE = 18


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
