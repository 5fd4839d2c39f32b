"""From a view's light to a photo: where to spend samples, and how to expose the result."""

import numpy as np
from numpy.typing import NDArray

from faceplate_renderer.scene import Camera, Picture, Scene
from faceplate_renderer.truth import Truth

Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

_DETAIL_SIDES_PX = (7, 110)
"""Smaller things have no detail to save, and larger ones have pixels enough."""
_MARGIN_PX = 6
_MOST_LOOKALIKES = 10
_LEVELS = np.linspace(0, 4, 16384)
# Linear up to a shoulder that rolls the highlights off, as a camera's curve does.
_SHOULDER = np.where(_LEVELS < 0.55, _LEVELS, 0.55 + 0.45 * np.tanh((_LEVELS - 0.55) / 0.45))
_SRGB = np.where(_SHOULDER < 0.0031308, 12.92 * _SHOULDER, 1.055 * _SHOULDER ** (1 / 2.4) - 0.055)
_TONE_CURVE = np.rint(_SRGB * 255).astype(np.uint8)


def detail_regions(scene: Scene, camera: Camera, truth: Truth) -> list[Region]:
    """Return the surroundings of small fixtures, and of some look-alikes, so that crispness gives nothing away."""
    frame = np.array([camera.width, camera.height])
    fixtures = [scene.fixtures[instance - 1] for instance in truth.unoccluded_areas]
    regions: list[Region] = []
    for things, most in ((fixtures, len(fixtures)), (scene.lookalikes, _MOST_LOOKALIKES)):
        found: list[Region] = []
        for thing in things:
            pixels, depths = camera.project(thing.corners)
            low, high = pixels.min(axis=0), pixels.max(axis=0)
            left, top = np.clip(low - _MARGIN_PX, 0, frame).astype(int).tolist()
            right, bottom = np.clip(high + _MARGIN_PX + 1, 0, frame).astype(int).tolist()
            sized = _DETAIL_SIDES_PX[0] <= (high - low).max() <= _DETAIL_SIDES_PX[1]
            in_frame = min(right - left, bottom - top) > 2 * _MARGIN_PX
            if sized and in_frame and truth.depth_mm[top:bottom, left:right].max() >= depths.min() * 1000:
                found.append((left, top, right, bottom))
        regions += found[:: len(found) // (most + 1) + 1]
    return regions


def develop(radiance: NDArray[np.float32], brightness: float, fixtures: NDArray[np.bool_]) -> Picture:
    """Expose for an average sRGB brightness, but not so far that the fixtures or much of the frame burn out."""
    luminance = radiance[::4, ::4].mean(axis=2) + 1e-5
    metered = np.minimum(luminance, np.percentile(luminance, 92))
    gain = min((brightness / np.mean(metered ** (1 / 2.2))) ** 2.2, 0.85 / np.percentile(luminance, 85))
    if fixtures.any():
        gain = max(gain / 4, min(gain, 1.5 * brightness / (np.percentile(radiance[fixtures], 85) + 1e-5)))
    levels = np.clip(radiance * np.float32(gain / _LEVELS[1]) + 0.5, 0, len(_LEVELS) - 1)
    return np.asarray(_TONE_CURVE.take(levels.astype(np.uint16)))
