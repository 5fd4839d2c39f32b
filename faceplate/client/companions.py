"""Finds the materials and textures that a 3D file refers to."""

import re
from pathlib import Path
from urllib.parse import quote

from faceplate.client.files import LocalFile
from faceplate.media.models import IFC_SUFFIXES, suffix_of
from faceplate.media.names import PHOTO_SUFFIXES, is_junk

_SUFFIXES = {".mtl", ".bin", ".tga", ".gif", *PHOTO_SUFFIXES}
_TEXTURE_FOLDERS = re.compile(r"tex|maps?|images?|materials?", re.IGNORECASE)


def with_companions(model: Path) -> list[LocalFile]:
    """List a 3D file, and the files near it whose names it or its material files hold. That needs no parser."""
    found = [model]
    if suffix_of(model.name) not in (*IFC_SUFFIXES, ".stl"):
        folders = [folder for folder in model.parent.iterdir() if folder.is_dir()]
        for referrer in found:  # It grows as material files turn up.
            if referrer is model or suffix_of(referrer.name) == ".mtl":
                text = referrer.read_bytes().lower()
                named = [each for each in folders if _TEXTURE_FOLDERS.match(each.name) or _names(text, each.name)]
                nearby = [*model.parent.iterdir(), *(path for folder in named for path in folder.rglob("*"))]
                usable = [path for path in nearby if path not in found and _is_usable(path)]
                found += sorted(path for path in usable if _is_named(path, text) or _is_unpacked(path, model))
    return [LocalFile.on_disk(path.relative_to(model.parent).as_posix(), path) for path in found]


def _is_usable(path: Path) -> bool:
    return suffix_of(path.name) in _SUFFIXES and not is_junk(path.name) and path.is_file()


def _is_unpacked(path: Path, model: Path) -> bool:
    """A .blend file may be compressed, and then shows no names. This is where Blender puts its textures."""
    return suffix_of(model.name) == ".blend" and path.parent == model.parent / "textures"


def _is_named(path: Path, text: bytes) -> bool:
    # Where an OBJ's material file is lost, its texture is often named after the material.
    return any(_names(text, name) for name in (path.name, quote(path.name), f"usemtl {path.stem}"))


def _names(text: bytes, name: str) -> bool:
    word = re.escape(name.encode(errors="replace").lower())
    return re.search(word + rb"(?<![\w-]" + word + rb")(?![\w-])", text) is not None
