"""Chooses which images go to which split. Everything here is a pure function of its arguments."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from faceplate_labeler.duplicates import joined

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]

MIN_IMAGES_TO_HOLD_OUT = 25
MAX_RENDERS_HELD_OUT = 500


def stable_number(text: str) -> int:
    """Return a positive number that looks random, and is the same in every release and on every machine."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest()) + 1


def sample_rows(lots: Numbers, count: int) -> Numbers:
    """Take the rows with the lowest lots, so that a sample holds every smaller one."""
    return np.sort(np.argsort(lots, kind="stable")[:count])


def join_places(groups: Numbers, places: Numbers) -> Numbers:
    """Merge the groups that share a place. Place 0 is unknown."""
    known = np.flatnonzero(places)
    order = known[np.argsort(places[known], kind="stable")]
    same = places[order[1:]] == places[order[:-1]]
    return joined(groups, order[1:][same], order[:-1][same])


def hold_out(groups: Numbers, lots: Numbers, wanted: int) -> Flags:
    """Take whole groups in the order of their lots, each if it brings the total nearer to what is wanted."""
    order = np.argsort(lots, kind="stable")
    names, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    taken, total = [], 0
    for group in np.argsort(firsts):
        if abs(total + sizes[group] - wanted) < abs(total - wanted):
            taken.append(names[group])
            total += sizes[group]
    return np.isin(groups, taken)


def leaking(groups: Numbers, splits: Numbers) -> Flags:
    """Flag each row that has a duplicate in a later split: training yields to validation, and both to test."""
    latest = np.zeros(len(groups), np.int64)
    np.maximum.at(latest, groups, splits)
    return np.asarray(splits < latest[groups])
