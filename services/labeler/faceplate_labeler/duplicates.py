"""Finds copies of a picture, resized or recompressed, in n log n time."""

import cv2
import numpy as np
from numpy.typing import NDArray

from faceplate.media.photos import Rgb

# The side of the thumbnail that a fingerprint is taken from.
THUMBNAIL_SIDE = 64
FINGERPRINT_BYTES = 32
# Of 256. Unrelated photos differ in about 128.
MAX_DIFFERING_BITS = 40
_SORTS, _NEIGHBOURS = 48, 6
_BITS_SET = np.unpackbits(np.arange(2**16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1, dtype=np.uint8)


def fingerprint(pixels: Rgb) -> bytes:
    """Say which of the 16 x 16 lowest spatial frequencies are above their median."""
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    frequencies = cv2.dct(grey.astype(np.float32))[:16, :16].ravel()
    return np.packbits(frequencies > np.sort(frequencies)[127]).tobytes()


def duplicate_groups(fingerprints: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Number each row, alike where rows are near duplicates, directly or through others.

    Rows are sorted by a few of their bytes, many times over, and only neighbours are compared. A near pair
    agrees on those bytes in some sort (Charikar 2002).
    """
    rng, halves = np.random.default_rng(0), fingerprints.view(np.uint16)
    groups = np.arange(len(fingerprints))
    for _ in range(_SORTS):
        keys = np.ascontiguousarray(fingerprints[:, rng.choice(FINGERPRINT_BYTES, 8, replace=False)])
        order = np.argsort(keys.view(">u8")[:, 0].astype(np.uint64))
        rows, starts = halves[order], halves[order, :4].T.copy()
        for step in range(1, _NEIGHBOURS + 1):
            # The first quarter rules out most pairs cheaply.
            rough = _BITS_SET.take(starts[:, step:] ^ starts[:, :-step]).sum(0, dtype=np.uint8)
            likely = np.flatnonzero(rough <= MAX_DIFFERING_BITS // 2)
            near = likely[_BITS_SET.take(rows[likely] ^ rows[likely + step]).sum(1) <= MAX_DIFFERING_BITS]
            groups = joined(groups, order[near], order[near + step])
    return groups


def joined(groups: NDArray[np.int64], left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.int64]:
    """Merge the groups of each pair of rows. A group's number is its first row."""
    while (groups[left] != groups[right]).any():
        ends = groups[left], groups[right]
        groups = groups.copy()
        np.minimum.at(groups, np.maximum(*ends), np.minimum(*ends))
        while (groups[groups] != groups).any():
            groups = groups[groups]
    return groups
