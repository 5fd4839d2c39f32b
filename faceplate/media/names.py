"""Finds the photo that a label file means, whatever machine the label file was written on."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from faceplate.media.photos import PHOTO_SUFFIXES


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def is_photo(path: str) -> bool:
    return suffix_of(path) in PHOTO_SUFFIXES


def folded(name: str) -> str:
    """Make equal the spellings that file systems treat as one. macOS stores an accent apart from its letter."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


class PhotoIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        """Photos are known by their place among these paths."""
        self._by_path: dict[str, int] = {}
        self._by_stem: dict[str, tuple[str, ...]] = {}
        for index, path in enumerate(paths):
            if is_photo(path):
                stem = stem_of(path)
                self._by_path[path] = index
                self._by_stem[stem] = (*self._by_stem.get(stem, ()), path)

    def find(self, name: str, label_file: str) -> list[int]:
        """Return the photo that fits best, or all that fit equally well."""
        name = name.strip().replace("\\", "/")
        if "?d=" in name or "://" in name:  # Label Studio's local files, and addresses.
            name = unquote(name.rpartition("?d=")[2].partition("?")[0])
        for path in (posixpath.normpath(posixpath.join(posixpath.dirname(label_file), name)), name):
            if path in self._by_path:
                return [self._by_path[path]]
        paths = self._with_stem(name)
        if len(paths) > 1:
            fits = {path: _fit(path, name, label_file) for path in paths}
            best = max(fits.values())
            paths = tuple(path for path in paths if fits[path] == best)
        return [self._by_path[path] for path in paths]

    def has_stem(self, name: str) -> bool:
        return bool(self._with_stem(name))

    def _with_stem(self, name: str) -> tuple[str, ...]:
        stem = stem_of(name)
        # Label Studio puts eight hex digits before the name of an uploaded photo.
        return self._by_stem.get(stem) or self._by_stem.get(re.sub("^[0-9a-f]{8}(-|__)", "", unquote(stem)), ())


def stem_of(path: str) -> str:
    name = folded(path.rpartition("/")[2])
    return name.rpartition(".")[0] if is_photo(name) else name


def _fit(path: str, name: str, label_file: str) -> tuple[int, int, bool, bool]:
    """Rank by the folders that the name ends with, the words shared with the label file's path, then spelling."""
    folders = [folded(text).split("/")[-2::-1] for text in (path, name)]
    words = [set(re.split(r"[\W_]+", folded(text))) for text in (posixpath.dirname(path), label_file)]
    same_ending = next(
        (depth for depth, (ours, theirs) in enumerate(zip(*folders, strict=False)) if ours != theirs),
        min(map(len, folders)),
    )
    same_spelling = posixpath.basename(path) == posixpath.basename(name)
    return same_ending, len(words[0] & words[1]), suffix_of(path) == suffix_of(name), same_spelling
