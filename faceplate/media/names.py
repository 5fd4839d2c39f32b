"""Tells photos by their names, and finds the one that a label file from any machine means."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".tif", ".tiff", ".bmp"}
# Past this many photos of one name, ranking them all for each label would take quadratic time.
_FEW = 8


def is_junk(path: str) -> bool:
    """Tell what operating systems leave beside photos, given a path within the user's folder."""
    return any(part.startswith(".") or part.lower() in ("__macosx", "thumbs.db") for part in path.split("/"))


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :].lower() if "." in path else ""


def is_photo(path: str) -> bool:
    return suffix_of(path) in PHOTO_SUFFIXES


def folded(name: str) -> str:
    """Make equal the spellings that file systems treat as one. macOS stores an accent apart from its letter."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


class PhotoIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        """Photos are known by their place among these paths."""
        self._by_path = {path: index for index, path in enumerate(paths) if is_photo(path)}
        # By how many folders are kept before the stem. Each is made when it is first needed.
        self._by_ending: dict[int, dict[str, list[str]]] = {}

    def find(self, name: str, label_file: str) -> list[int]:
        """Return the photo that fits best, or all that fit equally well."""
        name = name.strip().replace("\\", "/")
        if "?d=" in name or "://" in name:  # Label Studio's local files, and addresses.
            name = unquote(name.rpartition("?d=")[2].partition("?")[0])
        for path in (posixpath.normpath(posixpath.join(posixpath.dirname(label_file), name)), name):
            if path in self._by_path:
                return [self._by_path[path]]
        paths = self._with_stem(name)
        for folders in range(1, name.count("/") + 1):
            if len(paths) > _FEW:
                paths = self._endings(folders).get(_ending(name, folders), paths)
        if len(paths) > 1:
            fits = {path: _fit(path, name, label_file) for path in paths}
            best = max(fits.values())
            paths = [path for path in paths if fits[path] == best]
        return [self._by_path[path] for path in paths]

    def has_stem(self, name: str) -> bool:
        return name in self._by_path or bool(self._with_stem(name))

    def _with_stem(self, name: str) -> list[str]:
        stem, by_stem = stem_of(name), self._endings(0)
        # Label Studio puts eight hex digits before the name of an uploaded photo.
        return by_stem.get(stem) or by_stem.get(re.sub("^[0-9a-f]{8}(-|__)", "", unquote(stem)), [])

    def _endings(self, folders: int) -> dict[str, list[str]]:
        if folders not in self._by_ending:
            self._by_ending[folders] = {}
            for path in self._by_path:
                self._by_ending[folders].setdefault(_ending(path, folders), []).append(path)
        return self._by_ending[folders]


def stem_of(path: str) -> str:
    name = folded(path.rpartition("/")[2])
    return name.rpartition(".")[0] if is_photo(name) else name


def _ending(path: str, folders: int) -> str:
    return "/".join([*folded(path).split("/")[-1 - folders : -1], stem_of(path)])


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
