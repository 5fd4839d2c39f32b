"""What a camera and its software do to a picture. Renders are stored clean, so that each use gets other faults."""

import functools

import cv2
import numpy as np
import simplejpeg
from numpy.random import Generator
from numpy.typing import NDArray

from faceplate.media.photos import Rgb, encode_jpeg

_LUMA = np.array([0.299, 0.587, 0.114])
_NOISE_SIDE = 512


def photograph(pixels: Rgb, rng: Generator) -> Rgb:
    picture: cv2.typing.MatLike = _develop(_soften(pixels, rng), rng)
    if rng.random() < 0.6:
        top, left = rng.integers(0, _NOISE_SIDE - np.array(pixels.shape[:2]))
        noise = _noise(int(rng.integers(2)))[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        strength = min(rng.exponential(3), 14) / 32
        picture = cv2.addWeighted(picture, 1, noise, strength, -128 * strength)
    if rng.random() < 0.35:  # Phones sharpen, and estate agents' software raises local contrast.
        amount, side = rng.uniform(0.3, 1.2), int(rng.choice([3, 5, 15]))
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (side, side)), -amount, 0)
    if rng.random() < 0.6:
        picture = simplejpeg.decode_jpeg(encode_jpeg(np.asarray(picture, np.uint8), int(rng.integers(35, 95))))
    return np.asarray(picture, np.uint8)


def shake(pixels: Rgb, rng: Generator) -> Rgb:
    """Smear as a walking camera does, mostly sideways."""
    length, angle = rng.uniform(2, 5.5), rng.normal(0, 0.8)
    places = np.outer(np.linspace(-0.5, 0.5, 33) * length, (np.sin(angle), np.cos(angle))).round().astype(int)
    streak = np.zeros((7, 7), np.float32)
    np.add.at(streak, tuple(places.T + 3), 1 / len(places))
    return np.asarray(cv2.filter2D(pixels, -1, streak), np.uint8)


def _soften(pixels: Rgb, rng: Generator) -> cv2.typing.MatLike:
    choice = rng.random()
    if choice < 0.25:
        return cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.4, 1.1))
    return shake(pixels, rng) if choice < 0.33 else pixels


def _develop(picture: cv2.typing.MatLike, rng: Generator) -> cv2.typing.MatLike:
    """Vary saturation, white balance, exposure, gamma and contrast."""
    saturation = rng.uniform(0.55, 1.45)
    picture = cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) * _LUMA)
    warmth, tint = rng.normal(0.02, 0.07), rng.normal(0, 0.025)
    exposure = rng.uniform(-1.2, -0.3) if rng.random() < 0.12 else rng.normal(0, 0.18)
    gains = np.exp(np.array([warmth, tint, -warmth]) + exposure)
    levels = (np.linspace(0, 1, 256)[:, None] * gains).clip(0, 1) ** np.exp(rng.normal(0, 0.22))
    levels += rng.uniform(-0.3, 0.6) * (levels * levels * (3 - 2 * levels) - levels)
    return cv2.LUT(picture, (255 * levels).round().clip(0, 255).astype(np.uint8)[:, None])


@functools.cache
def _noise(coloured: int) -> NDArray[np.uint8]:
    """A sheet to cut noise from, round 128 with a deviation of 32. Drawing it afresh would cost more than the rest."""
    noise = np.random.default_rng(0).normal(128, 32, (_NOISE_SIDE, _NOISE_SIDE, 3 if coloured else 1))
    return np.broadcast_to(noise, (_NOISE_SIDE, _NOISE_SIDE, 3)).clip(0, 255).astype(np.uint8, order="C")
