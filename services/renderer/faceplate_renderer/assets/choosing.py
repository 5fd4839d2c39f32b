"""Picks one product out of a file, and drops the wall that came with it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceplate.errors import InvalidInput
from faceplate_renderer.kinds import class_named, is_namesake, words_of
from faceplate_renderer.reading.solids import ModelFile, Solid
from faceplate_renderer.scene import Floats, Part, bounds

_LISTED = 100
_SLAB_TRIANGLES = 100


class Host(NamedTuple):
    """The face of a wall or ceiling: the way that it faces, and how far that way it lies."""

    facing: str
    offset: float


class Choice(NamedTuple):
    name: str
    parts: list[Part]
    host: Host | None


def choose_product(model: ModelFile, wanted: str, like: str) -> Choice:
    hosts = [solid for solid in model.solids if solid.is_structure] or _lone_slab(model.solids)
    solids = [solid for solid in model.solids if all(solid is not host for host in hosts)]
    if not solids:
        solids, hosts = hosts, []
    names = list(dict.fromkeys(solid.name for solid in solids))
    several = model.is_bim and len(solids) > 1 and (model.is_library or not _lie_together(solids))
    if wanted or several:
        name = _pick(names, wanted, like)
        solids = [solid for solid in solids if solid.name == name][: 1 if model.is_bim else None]
        model.notes.append(f"Type: {name}, one of {len(names)} in the file.")
    parts = _parts_of(solids)
    if hosts:
        model.notes.append("The wall or ceiling that came with it was dropped.")
    host = _face_towards(hosts[0], parts) if len(hosts) == 1 else None
    return Choice(solids[0].name if model.is_bim else "", parts, host)


def _pick(names: Sequence[str], wanted: str, like: str) -> str:
    if wanted:
        fitting = [name for name in names if words_of(name) == words_of(wanted)]
        fitting = fitting[:1] or [name for name in names if words_of(wanted) in words_of(name)]
    else:
        fitting = [name for name in names if like and class_named(name) == like and not is_namesake(name, like)]
        fitting = fitting or list(names)
    if len(fitting) == 1:
        return fitting[0]
    cause = f"{len(fitting) or 'None'} of its types are named {wanted!r}" if wanted else "It holds several products"
    listed = sorted(fitting or names)
    more = [f"and {len(listed) - _LISTED} more"] * (len(listed) > _LISTED)
    raise InvalidInput("\n  ".join([f"{cause}. Choose one with --type:", *listed[:_LISTED], *more]))


def _parts_of(solids: Sequence[Solid]) -> list[Part]:
    return [part for solid in solids for part in solid.parts]


def _sides(solids: Sequence[Solid]) -> Floats:
    low, high = bounds(_parts_of(solids))
    return np.sort(high - low)


def _lie_together(solids: Sequence[Solid]) -> bool:
    """Say whether they are the pieces of one product, and not a row of alternatives."""
    return bool(_sides(solids)[2] < 1.5 * max(_sides([solid])[2] for solid in solids))


def _lone_slab(solids: Sequence[Solid]) -> list[Solid]:
    """Return a plain slab that dwarfs everything else, if there is one."""
    slab = max(solids, key=lambda solid: _sides([solid])[1])
    rest = [solid for solid in solids if solid is not slab]
    thickness, breadth, _ = _sides([slab])
    plain = sum(len(part.triangles) for part in slab.parts) <= _SLAB_TRIANGLES and thickness < breadth / 3
    # A toggle is dwarfed by its own plate too, but by less.
    times = 1.2 if re.match(r"(basic|host) wall|wall[ \d]*$", words_of(slab.name)) else 8
    return [slab] if plain and rest and breadth > times * _sides(rest)[2] else []


def _face_towards(host: Solid, parts: Sequence[Part]) -> Host | None:
    (low, high), (near, far) = bounds(host.parts), bounds(parts)
    axis = int((high - low).argmin())
    beyond = {1: far[axis] - high[axis], -1: low[axis] - near[axis]}
    sign = max(beyond, key=beyond.__getitem__)
    offset = high[axis] if sign > 0 else -low[axis]
    touches = 0 < beyond[sign] <= (far - near)[axis] * 1.001
    return Host(f"{'+' if sign > 0 else '-'}{'xyz'[axis]}", offset) if touches else None
