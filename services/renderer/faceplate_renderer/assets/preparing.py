"""From a vendor's file to parts in metres, with x to the right, y up and the wall's face at z = 0."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceplate.errors import OverLimit
from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import Asset, AssetOrder
from faceplate_renderer.assets.choosing import Host, choose_product
from faceplate_renderer.assets.facing import AXES, orient
from faceplate_renderer.assets.sizing import choose_scale
from faceplate_renderer.kinds import Kind, class_named, kind_of, words_of
from faceplate_renderer.meshes import welded
from faceplate_renderer.reading.formats import read_model
from faceplate_renderer.scene import Floats, Part, bounds, moved, scale, shift, standing

MAX_TRIANGLES = 500_000
_OVERHEAD = re.compile(r"ceiling|sprinkler|downlight|\bspot|luminaire|diffuser|pendant")
_FURNITURE_M = 0.3
"""What is thicker than this stands on the floor."""


def prepare_asset(folder: Path, order: AssetOrder, limits: Settings) -> tuple[Asset, list[Part]]:
    model = read_model(folder / order.path, folder, limits)
    like = class_named(order.label)
    product, parts, host = choose_product(model, order.type, like)
    if (count := sum(len(part.triangles) for part in parts)) > MAX_TRIANGLES:
        raise OverLimit(f"It has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. Export a coarser one.")
    # A new class is of no known size or shape, unless its name or the file's tells what it is.
    names = f"{Path(order.path).stem} {product}"
    like = like or class_named(names)
    kind = kind_of(like, f"{order.label} {names}")
    low, high = bounds(parts)
    factor, unit = choose_scale(high - low, model, kind, order.unit, order.length)
    centre, sides = (low + high) / 2, (high - low) * factor
    parts = moved(welded(parts), scale(factor) @ shift(*-centre))

    mount = order.mount or _mount(kind, f"{order.label} {names}", sides, host, model.up)
    if kind.shape == "any" and np.sort(sides)[0] < 0.55 * np.sort(sides)[1]:
        kind = replace(kind, shape="plate" if sides.max() < 0.25 and mount == "wall" else "panel")
    # A product may be modelled on a floor wherever it belongs, so only a wall or a ceiling says where its front is.
    hosted = host.facing if host and host.facing != f"+{model.up}" and not order.up else ""
    up, front = orient(parts, kind, mount, model.up, order.up, order.front or hosted)
    parts = moved(parts, standing(AXES[up], AXES[front]).T)
    low, high = bounds(parts)
    wall_z = _plate_back(parts, 0.96 if kind.shape == "plate" else 0.6 if mount == "ceiling" else 0)
    if host and host.facing == front:
        wall_z = (host.offset - centre @ AXES[front]) * factor

    notes = [f"Unit: {unit}.", f"Front: {front}." if mount == "ceiling" else f"Up: {up}. Front: {front}."]
    if like and like != order.label:
        notes.insert(0, f"Taken to be like the built-in {like}.")
    if wall_z - low[2] > 0.002:
        notes.append(f"Its rear {(wall_z - low[2]) * 1000:.0f} mm are recessed.")
    size = (high - low).round(4)
    asset = Asset(name=order.name, label=order.label, size=size, mount=mount, like=like, notes=notes + model.notes)
    return asset, moved(parts, shift(z=-wall_z))


def _mount(kind: Kind, names: str, sides_m: Floats, host: Host | None, file_up: str) -> str:
    if host and host.facing == f"-{file_up}":
        return "ceiling"
    if kind.mount:
        return kind.mount
    if _OVERHEAD.search(words_of(names)) and not host:
        return "ceiling"
    return "floor" if sides_m.min() > _FURNITURE_M else "wall"


def _plate_back(parts: Sequence[Part], share: float) -> float:
    """Return the rearmost z at which a centred model has this share of both its width and its height."""
    vertices = np.concatenate([part.vertices for part in parts])
    outermost = np.abs(vertices[:, :2]) >= share * vertices[:, :2].max(axis=0)
    back = max(vertices[outermost[:, axis], 2].min() for axis in (0, 1))
    # What widens all the way to its face has no plate.
    return float(back if back < vertices[:, 2].max() - 0.0005 else vertices[:, 2].min())
