"""The user's own material for a run: assets, a building, and the textures, HDRIs and furniture of its recipe."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
from numpy.typing import NDArray

from faceplate.errors import InvalidInput, blamed
from faceplate.media.models import MODEL_SUFFIXES, check_size
from faceplate.media.names import PHOTO_SUFFIXES
from faceplate.media.photos import decode_photo, resize
from faceplate.parallel import map_ahead
from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import Asset
from faceplate_renderer.assets.looks import asset_style
from faceplate_renderer.catalogue import STYLES
from faceplate_renderer.catalogue.style import Style
from faceplate_renderer.children import isolated
from faceplate_renderer.dice import Dice
from faceplate_renderer.meshes import pack, unpack, welded
from faceplate_renderer.scene import Part, Picture, Surface, bounds, moved, scale, shift, turn

_SUFFIXES: dict[str, Collection[str]] = {
    "textures": PHOTO_SUFFIXES,
    "hdris": (".exr", ".hdr"),
    "furniture": MODEL_SUFFIXES,
}
# How texture sites name the maps that are not colour.
_DATA_MAP = re.compile(
    r"[-_ .](nor|nrm|normal(gl|dx)?|rough(ness)?|gloss(iness)?|spec(ular)?|metal(lic|ness)|arm|orm|ao|ambientocclusion"
    r"|disp(lacement)?|height|bump|opacity|mask)([-_ .](gl|dx|\d+k|\d+))*$",
    re.IGNORECASE,
)
_TEXTURE_SIDE = 1024
_TEXTURE_SHARE = 0.5
_HDRI_SHARE = 0.7
_PIECES_PER_ROOM = 3
_LARGEST_FURNITURE_M = 4


@dataclass(frozen=True)
class Library:
    """Files under `root`, as KEY/PLACE_IN_THE_RECIPE'S_LIST/PATH. The empty library adds nothing to a room."""

    root: Path = Path()
    textures: tuple[Path, ...] = ()
    hdris: tuple[Path, ...] = ()
    furniture: tuple[Path, ...] = ()
    assets: tuple[tuple[Asset, Path], ...] = ()
    only_assets: bool = False
    building: Path | None = None
    """A folder that `Site.load` reads."""
    rooms: tuple[str, ...] = ()

    @classmethod
    def at(cls, root: Path, limits: Settings) -> "Library":
        def usable(key: str) -> tuple[Path, ...]:
            paths = sorted(path for path in (root / key).rglob("*") if path.suffix.lower() in _SUFFIXES[key])
            return tuple(path for path in paths if key != "textures" or not _DATA_MAP.search(path.stem))

        library = cls(root, usable("textures"), usable("hdris"), usable("furniture"))
        if library.furniture:
            isolated(_convert_furniture, library, limits, what="Recipe key furniture: one of the files")
        return library

    def check(self, named: Collection[str], limits: Settings) -> None:
        """Read every file now, so that a bad one stops the order and not a run that is half done."""

        def read(path: Path) -> object:
            with blamed(_entry(path.relative_to(self.root))):
                check_size(path.stat().st_size, limits)
                return _panorama(path) if path in self.hdris else decode_photo(path.read_bytes(), 64, limits)

        for key in named:
            if not getattr(self, key):
                kinds = ", ".join(sorted(_SUFFIXES[key]))
                raise InvalidInput(f"Recipe key {key}: no usable file was sent. It takes {kinds}.")
        list(map_ahead(read, (*self.textures, *self.hdris), limits.cores))

    def catalogue(self) -> list[Style]:
        """Return every style. Together, the assets of a class weigh as much as its built-in styles."""
        own = [_style(asset.SerializeToString(), mesh) for asset, mesh in self.assets]
        counts = Counter(style.label for style in own)
        built_in = [style for style in STYLES if not (self.only_assets and style.label in counts)]
        totals = {label: sum(style.weight for style in built_in if style.label == label) or 1 for label in counts}
        return [*built_in, *(replace(style, weight=totals[style.label] / counts[style.label]) for style in own)]

    def surface(self, dice: Dice, built_in: Surface) -> Surface:
        """Return one of the user's textures, or the surface that was going to be used."""
        if not self.textures or not dice.chance(_TEXTURE_SHARE):
            return built_in
        picture = _texture(dice.choice(self.textures))
        return Surface(finish=built_in.finish, picture=picture, repeat_m=dice.uniform(0.8, 2))

    def surroundings(self, dice: Dice) -> NDArray[np.float32] | None:
        if not self.hdris or not dice.chance(_HDRI_SHARE):
            return None
        panorama = _panorama(dice.choice(self.hdris))
        return np.roll(panorama, dice.randrange(panorama.shape[1]), axis=1)

    def pieces(self, dice: Dice) -> list[list[Part]]:
        count = min(len(self.furniture), _PIECES_PER_ROOM)
        return [_furniture(path) for path in dice.sample(self.furniture, count)]


@lru_cache(64)
def _panorama(path: Path) -> NDArray[np.float32]:
    """Return an HDRI's light, small and with a mean of 1."""
    try:
        if path.suffix.lower() == ".hdr":
            pixels = cv2.cvtColor(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), cv2.COLOR_BGR2RGB)
        else:
            channels = OpenEXR.File(str(path)).channels()
            pixels = channels["RGB" if "RGB" in channels else "RGBA"].pixels[..., :3]
    except (cv2.error, RuntimeError, KeyError, ValueError):
        raise InvalidInput("It cannot be read as an RGB HDRI.") from None
    finite = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(min=0)
    small = cv2.resize(finite, (64, 32), interpolation=cv2.INTER_AREA)
    if not small.any():
        raise InvalidInput("It is all black.")
    # A sun that few rays find would only add noise.
    small = small.clip(max=small.mean() * 8)
    return np.asarray(small / small.mean(), np.float32)


@lru_cache(16)
def _texture(path: Path) -> Picture:
    pixels = decode_photo(path.read_bytes(), _TEXTURE_SIDE).pixels
    return resize(pixels, min(pixels.shape[1], _TEXTURE_SIDE), min(pixels.shape[0], _TEXTURE_SIDE))


@lru_cache(16)
def _furniture(path: Path) -> list[Part]:
    return unpack(Path(f"{path}.npz").read_bytes())[""]


@lru_cache(256)
def _style(asset: bytes, mesh: Path) -> Style:
    return asset_style(Asset.FromString(asset), unpack(mesh.read_bytes())[""])


def _convert_furniture(library: Library, limits: Settings) -> None:
    """Leave each model beside its file: in metres with y up, centred on x, on the floor and with its back on z = 0."""
    from faceplate_renderer.reading.formats import read_model

    for path in library.furniture:
        with blamed(_entry(path.relative_to(library.root))):
            model = read_model(path, library.root, limits)
            parts = welded([part for solid in model.solids for part in solid.parts])
            parts = moved(parts, turn("x", -90 if model.up == "z" else 0))
            low, high = bounds(parts)
            longest, units = float((high - low).max()), (model.unit_m or 1, 0.01, 0.001)
            unit = next((unit for unit in units if longest * unit <= _LARGEST_FURNITURE_M), None)
            if unit is None:
                raise InvalidInput(
                    f"It is {longest:g} units long, which is no furniture in metres, centimetres or millimetres."
                )
        placed = moved(parts, scale(unit) @ shift(-(low[0] + high[0]) / 2, -low[1], -low[2]))
        Path(f"{path}.npz").write_bytes(pack({"": placed}))


def _entry(path: Path) -> str:
    key, _, *name = path.parts
    return f"Recipe key {key}: {'/'.join(name)}"
