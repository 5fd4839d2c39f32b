"""What every reader returns, and the one way in which a reader gets at other files."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from PIL import Image

from faceplate_renderer.scene import Part, Picture, Surface

_TEXTURE_SIDE = 1024
_METALS = re.compile(r"chrom|steel|stahl|inox|nickel|brass|screw", re.IGNORECASE)
PLAIN = Surface((0.8, 0.8, 0.8), "gloss")
CLEAR_BELOW = 0.45
"""What is less opaque is glass, which is left out so that what is behind it shows."""


class Solid(NamedTuple):
    """One object of a file."""

    name: str
    parts: Sequence[Part]
    is_structure: bool = False


@dataclass
class ModelFile:
    """A file's objects, in its own numbers and axes, and what it says of them."""

    solids: list[Solid]
    unit_m: float | None = None
    up: str = ""
    is_bim: bool = False
    """Its unit is seldom wrong, and its solids are whole products."""
    is_library: bool = False
    """Its solids are alternatives, wherever they lie."""
    notes: list[str] = field(default_factory=list)


class Files:
    """Finds what a model refers to by name, among the files of its upload and nowhere else."""

    def __init__(self, model: Path, root: Path) -> None:
        self._model, self.root = model, root.resolve()
        self._paths = sorted(path for path in root.rglob("*") if path.is_file())
        self._pictures: dict[Path | bytes, Picture | None] = {}
        self.missing: set[str] = set()

    def find(self, written: str) -> Path | None:
        # Exporters write the path that a file had on their own machine, where letter case did not matter.
        wanted = PureWindowsPath(unquote(written.strip().strip('"')))
        exact = Path(os.path.normpath(self._model.parent / wanted.as_posix()))
        named = [path for path in self._paths if path.name.casefold() == wanted.name.casefold()]
        if not named:
            self.missing.add(wanted.name)
        return min(named, key=lambda path: (path != exact, not path.is_relative_to(self._model.parent)), default=None)

    def surface(self, name: str, colour: Sequence[float], texture: str | bytes = "") -> Surface:
        """Return a material, given its sRGB colour and the path or contents of its texture."""
        source = self.find(texture) if isinstance(texture, str) and texture else texture
        if not texture and self.missing:
            beside = (path for path in self._paths if path.parent == self._model.parent and path != self._model)
            source = next((path for path in beside if path.stem == name), None)
        if isinstance(source, Path | bytes) and (picture := self._picture(source, name)) is not None:
            return Surface(finish="gloss", picture=picture)
        red, green, blue = np.clip(colour[:3], 0, 1).tolist()
        return Surface((red, green, blue), "metal" if _METALS.search(name) else "gloss")

    def _picture(self, source: Path | bytes, material: str) -> Picture | None:
        if source not in self._pictures:
            try:
                with Image.open(source if isinstance(source, Path) else io.BytesIO(source)) as image:
                    image.thumbnail((_TEXTURE_SIDE, _TEXTURE_SIDE))
                    self._pictures[source] = np.asarray(image.convert("RGB"))
            except (OSError, Image.DecompressionBombError):
                self._pictures[source] = None
                self.missing.add(f"a readable texture for {material}")
        return self._pictures[source]
