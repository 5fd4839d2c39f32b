"""What the files around YOLO's labels say: the names of the classes, and which photo is in which split."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

import yaml

from faceplate.media.names import folded, is_photo, suffix_of
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.readers.source import Source, split_of_file, split_of_folder

_NAMES_FILES = {"classes.txt", "_classes.txt", "labels.txt", "names.txt", "obj.names.txt", "predefined_classes.txt"}


def is_names_file(path: str) -> bool:
    return posixpath.basename(path).lower() in _NAMES_FILES or suffix_of(path) in (".names", ".labels")


class Layout:
    def __init__(self, source: Source, label_files: list[int]) -> None:
        self._source = source
        # By folder: the file that gives the classes, and their names by number.
        self._names: dict[str, tuple[str, dict[int, str]]] = {}
        self._folder_splits: dict[str, int] = {}
        self._photo_splits: dict[int, int] = {}
        self._complained = False
        for index, path in source.files(".yaml", ".yml", ".data"):
            self._read_settings(path, source.text(index) or "")
        labels = set(label_files)
        for index, path in source.files(".txt", ".names", ".labels"):
            if is_names_file(path):
                self._read_names(path, source.text(index) or "")
            elif index not in labels:
                self._read_list(index, path)

    def names_for(self, label_file: str) -> dict[int, str]:
        """Return the names given in the nearest folder above a label file, or else the only ones there are."""
        folder = label_file
        while folder:
            folder = posixpath.dirname(folder)
            if folder in self._names:
                return self._names[folder][1]
        choices = list(self._names.values())
        if choices and all(names == choices[0][1] for _, names in choices):
            return choices[0][1]
        if not self._complained:
            self._source.fault(label_file, "no classes.txt, obj.names or data.yaml above it names its classes.")
        self._complained = True
        return {}

    def split_of(self, photo: int) -> int:
        if photo in self._photo_splits:
            return self._photo_splits[photo]
        path = self._source.paths[photo]
        # The settings may come from another machine, so the folder whose path ends most alike is the one meant.
        folders = folded(path).split("/")[:-1]
        for length in range(len(folders), 0, -1):
            for start in range(len(folders) - length, -1, -1):
                if split := self._folder_splits.get("/".join(folders[start : start + length])):
                    return split
        return split_of_folder(path)

    def _read_settings(self, path: str, text: str) -> None:
        """Read Ultralytics' data.yaml or Darknet's obj.data."""
        settings: Any = {key.lower(): value for key, value in re.findall(r"(?m)^\s*(\w+)\s*=\s*(.*?)\s*$", text)}
        if suffix_of(path) != ".data":
            try:
                # This loader leaves every value as text, so a class may be named "on" or "no".
                settings = yaml.load(text.replace("\t", " "), yaml.BaseLoader)
            except yaml.YAMLError as error:
                mark = getattr(error, "problem_mark", None)
                self._source.fault(f"{path} line {mark.line + 1}" if mark else path, "this is not valid YAML.")
                return
            if not isinstance(settings, dict) or "names" not in settings:
                return
            self._add_yaml_names(path, settings["names"])
        if "kpt_shape" in settings:
            self._source.fault(path, "these labels are poses (kpt_shape). Export them as boxes or polygons.")
        owners: dict[str, set[int]] = {}
        for split, entry in _split_entries(settings):
            parts = [part for part in folded(entry).replace("\\", "/").split("/") if part not in ("", ".", "..")]
            for start in range(len(parts)):
                owners.setdefault("/".join(parts[start:]), set()).add(split)
        self._folder_splits |= {ending: splits.pop() for ending, splits in owners.items() if len(splits) == 1}
        self._folder_splits.pop("images", None)

    def _add_yaml_names(self, path: str, names: object) -> None:
        pairs = enumerate(names) if isinstance(names, list) else names.items() if isinstance(names, dict) else ()
        numbered = {str(number): name for number, name in pairs}
        if numbered and all(number.isdecimal() and isinstance(name, str) for number, name in numbered.items()):
            self._add_names(path, dict(sorted((int(number), name) for number, name in numbered.items())))
        else:
            self._source.fault(path, "`names` must list the classes, or give each one's number.")

    def _read_names(self, path: str, text: str) -> None:
        self._add_names(path, dict(enumerate(line.strip() for line in text.splitlines() if line.strip())))

    def _add_names(self, path: str, names: dict[int, str]) -> None:
        if not names:
            self._source.fault(path, "it names no class.")
        other, others = self._names.setdefault(posixpath.dirname(path), (path, names))
        if others != names:
            self._source.fault(path, f"its classes are not those of {other}. Keep one of the two.")
        self._source.classes.update(dict.fromkeys(names.values()))

    def _read_list(self, index: int, path: str) -> None:
        """Read a list of photos such as train.txt."""
        first = next(iter(self._source.head(index).strip().splitlines()), "").strip()
        if re.fullmatch(r"\d+(\s+[-\d.e]+){4,}", first):
            self._source.fault(
                path, "these are labels, but their photo is missing. Put it beside them, or remove them."
            )
        split = self._folder_splits.get(folded(posixpath.basename(path))) or split_of_file(path)
        if split and is_photo(first):
            for name in (self._source.text(index) or "").splitlines():
                for photo in self._source.photos.find(name, path):
                    if self._photo_splits.setdefault(photo, split) != split:
                        self._photo_splits[photo] = max(split, self._photo_splits[photo])
                        self._source.note("Photos listed in two splits, kept out of train", name.strip())


def _split_entries(settings: dict[str, object]) -> Iterator[tuple[int, str]]:
    splits = {"train": pb.SPLIT_TRAIN, "val": pb.SPLIT_VAL, "valid": pb.SPLIT_VAL, "test": pb.SPLIT_TEST}
    for key, split in splits.items():
        entries = settings.get(key, [])
        yield from ((split, str(entry)) for entry in (entries if isinstance(entries, list) else [entries]))
