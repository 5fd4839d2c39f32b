"""The user's own textures, HDRIs and furniture, which a recipe names and the client uploads."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
from numpy.typing import NDArray

from faceplate.errors import InvalidInput, OverLimit
from faceplate.media.names import PHOTO_SUFFIXES
from faceplate.media.photos import decode_photo, resize
from faceplate.parallel import map_ahead
from faceplate.settings import GIB, Settings
from faceplate_renderer.dice import Dice
from faceplate_renderer.scene import Part, Picture, Surface, bounds, moved, scale, shift

_SUFFIXES: dict[str, Collection[str]] = {
    "textures": PHOTO_SUFFIXES,
    "hdris": (".exr", ".hdr"),
    "furniture": (".obj", ".gltf", ".glb"),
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

    @classmethod
    def at(cls, root: Path) -> "Library":
        def usable(key: str) -> tuple[Path, ...]:
            paths = sorted(path for path in (root / key).rglob("*") if path.suffix.lower() in _SUFFIXES[key])
            return tuple(path for path in paths if key != "textures" or not _DATA_MAP.search(path.stem))

        return cls(root, usable("textures"), usable("hdris"), usable("furniture"))

    def check(self, named: Collection[str], limits: Settings) -> None:
        """Read every file now, so that a bad one stops the order and not a run that is half done."""
        readers: dict[str, Callable[[Path], object]] = {
            "textures": lambda path: decode_photo(path.read_bytes(), 64, limits),
            "hdris": _panorama,
            "furniture": lambda path: _furniture(path, self.root),
        }

        def read(path: Path) -> None:
            key, _, *name = path.relative_to(self.root).parts
            try:
                if path.stat().st_size > limits.max_3d_file_bytes:
                    raise OverLimit(f"It is over {limits.max_3d_file_bytes / GIB:g} GiB (FACEPLATE_MAX_3D_FILE_BYTES).")
                readers[key](path)
            except (InvalidInput, OverLimit) as error:
                raise type(error)(f"Recipe key {key}: {'/'.join(name)}: {error}") from None

        for key in named:
            if not getattr(self, key):
                kinds = ", ".join(sorted(_SUFFIXES[key]))
                raise InvalidInput(f"Recipe key {key}: no usable file was sent. It takes {kinds}.")
        list(map_ahead(read, (*self.textures, *self.hdris, *self.furniture), limits.cores))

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
        return [_furniture(path, self.root) for path in dice.sample(self.furniture, count)]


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
def _furniture(path: Path, root: Path) -> list[Part]:
    """Return a model with y up in metres, centred on x, on the floor and with its back on z = 0."""
    from faceplate_renderer.importing import read_mesh  # trimesh takes a second to load.

    parts = read_mesh(path, root)
    low, high = bounds(parts)
    longest = float((high - low).max())
    unit = next((unit for unit in (1, 0.01, 0.001) if longest * unit <= _LARGEST_FURNITURE_M), None)
    if unit is None:
        raise InvalidInput(
            f"It is {longest:g} units long, which is no furniture in metres, centimetres or millimetres."
        )
    return moved(parts, scale(unit) @ shift(-(low[0] + high[0]) / 2, -low[1], -low[2]))
