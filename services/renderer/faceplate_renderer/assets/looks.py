"""An asset as a style of the catalogue: where it goes, and how its copies differ."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from faceplate.classes import class_key
from faceplate.v1.bim_pb2 import Asset
from faceplate_renderer.catalogue import STYLES
from faceplate_renderer.catalogue.style import Model, Style, Zone
from faceplate_renderer.dice import Dice
from faceplate_renderer.kinds import KINDS, UNKNOWN
from faceplate_renderer.scene import Part, Surface, area_vectors, bounds, moved, scale, shift, turn
from faceplate_renderer.shapes import patch

_ZONES: dict[str, dict[Zone, float]] = {
    "wall": {"reach": 4, "eye": 3, "worktop": 1, "low": 1, "high": 1},
    "ceiling": {"ceiling": 1},
    "floor": {"floor": 1},
}
_PALE = {"white": 6.0, "ivory": 2, "grey": 2, "metal": 1}
_DARK = 0.33
_RECESS_M = 0.0015
_SHADOW = Surface((0.05, 0.05, 0.05))


def asset_style(asset: Asset, parts: Sequence[Part]) -> Style:
    kind = KINDS.get(asset.like, UNKNOWN)
    relative = next((style for style in STYLES if style.label == asset.like), None)
    parts = out_of_the_wall(parts)
    body = max(parts, key=_area_in_front).surface
    colours: Mapping[str, float] = {_colour_name(body): 1}
    if _is_pale(body):
        colours = relative.colours if relative and (kind.shape != "bottle" or len(parts) == 1) else _PALE
    if kind.shape == "plate":
        # Holes that go right through a plate show its back box, not the wall.
        parts.append(patch(_SHADOW, asset.size[0] * 0.68, asset.size[1] * 0.68).at(z=-0.0002))
    return Style(
        asset.label,
        class_key(asset.name),
        partial(_copy, parts, body, kind.shape == "bottle"),
        relative.zones if relative and kind.mount == asset.mount else _ZONES[asset.mount],
        colours=colours,
        horizontal_share=relative.horizontal_share if relative else 0,
    )


def out_of_the_wall(parts: Sequence[Part]) -> list[Part]:
    """Walls have no holes, so what is recessed is pressed flat in front of one. A socket's well then still shows."""
    low, high = bounds(parts)
    if low[2] > -1e-5:
        return list(parts)
    depths = ((low[2], 0, high[2]), (0, _RECESS_M, high[2] + _RECESS_M))
    return [
        part._replace(vertices=np.column_stack([part.vertices[:, :2], np.interp(part.vertices[:, 2], *depths)]))
        for part in parts
    ]


def _area_in_front(part: Part) -> float:
    return float(np.abs(area_vectors(part)[part.vertices[part.triangles, 2].max(axis=1) > _RECESS_M, 2]).sum())


def _is_pale(surface: Surface) -> bool:
    """Say whether it has the white or grey that BIM objects come in, whatever the product's colour."""
    _, saturation, value = colorsys.rgb_to_hsv(*surface.colour)
    return surface.picture is None and saturation < 0.15 and value > 0.45


def _colour_name(surface: Surface) -> str:
    mean = surface.colour if surface.picture is None else surface.picture.mean(axis=(0, 1)) / 255
    hue, saturation, value = colorsys.rgb_to_hsv(*mean)
    if value < _DARK or saturation < 0.2:
        return "black" if value < _DARK else "grey" if value < 0.7 else "white"
    return "red" if min(hue, 1 - hue) < 0.06 else "coloured"


def _copy(parts: Sequence[Part], body: Surface, spins: bool, dice: Dice, paint: Surface) -> Model:
    fade, shade, hue = dice.uniform(0.85, 1.02), dice.uniform(0.68, 1), dice.spread(0.015)

    def dressed(surface: Surface) -> Surface:
        if _is_pale(body) and _is_pale(surface) and (surface is body or surface.finish != "metal"):
            return paint.shaded(min(1.05, max(surface.colour) / max(body.colour)))
        if surface.picture is None and max(surface.colour) < _DARK:
            return replace(surface, roughness=dice.uniform(0.4, 0.7))
        h, s, v = colorsys.rgb_to_hsv(*surface.colour)
        colour = colorsys.hsv_to_rgb((h + hue) % 1, min(1, s * fade), v * (shade if s > 0.15 else shade**0.4))
        return replace(surface, colour=colour, roughness=dice.uniform(0.15, 0.5))

    pose = scale(1000 * dice.uniform(0.94, 1.06))
    copy = moved([part._replace(surface=dressed(part.surface)) for part in parts], pose)
    if spins:
        copy = moved(copy, turn("y", dice.gauss(0, 40)))
        low, high = bounds(copy)
        copy = moved(copy, shift(-(low[0] + high[0]) / 2, 0, 5 - low[2]))
    return Model(copy)
