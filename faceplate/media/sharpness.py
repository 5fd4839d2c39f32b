"""Measures blur, cheaply enough for every frame."""

import cv2
import numpy as np

from faceplate.media.photos import Rgb

THUMBNAIL = 320
# Root mean square difference in grey levels, under which a picture is a bare wall whose blur cannot be told.
FEATURELESS = 4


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
