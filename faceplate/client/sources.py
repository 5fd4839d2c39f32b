"""Gathers what an import needs from the user's disk: label files, and the photos that they refer to."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from faceplate.client import open_images
from faceplate.client.files import LocalFile, folder_files, tree_at
from faceplate.errors import InvalidInput
from faceplate.media.names import PhotoIndex, is_photo, suffix_of
from faceplate.settings import Settings
from faceplate.v1 import labeler_pb2 as pb

_YOLO_SUFFIXES = {".txt", ".names", ".labels", ".data", ".yaml", ".yml"}
_LABEL_SUFFIXES = {*_YOLO_SUFFIXES, ".json", ".xml", ".csv"}
_LABEL_FOLDERS = {"annotations", "annotation", "labels"}


@dataclass
class Gathered:
    labels: list[LocalFile]
    photos: list[LocalFile]
    format: pb.LabelFormat.ValueType = pb.LABEL_FORMAT_UNSPECIFIED
    notes: list[str] = field(default_factory=list)


@contextmanager
def gather(path: Path, classes: Iterable[str], limits: Settings) -> Iterator[Gathered]:
    """`classes` are those to take from Open Images' tables."""
    path.stat()
    if path.is_dir() or path.suffix.lower() == ".zip":
        with tree_at(path, limits) as files:
            yield _filtered(_sorted_out(files), classes)
    else:
        yield _filtered(_around(path.absolute()), classes)


def _sorted_out(
    files: list[LocalFile], label_format: pb.LabelFormat.ValueType = pb.LABEL_FORMAT_UNSPECIFIED
) -> Gathered:
    gathered = Gathered([], [], label_format)
    others: list[LocalFile] = []
    for file in files:
        suffix = suffix_of(file.path)
        (gathered.photos if is_photo(file.path) else gathered.labels if suffix in _LABEL_SUFFIXES else others).append(
            file
        )
    if others:
        more = f" and {len(others) - 1} more" if others[1:] else ""
        gathered.notes.append(f"Files that are neither photos nor labels, passed over: {others[0].path}{more}.")
    return gathered


def _filtered(gathered: Gathered, classes: Iterable[str]) -> Gathered:
    tables = [file for file in gathered.labels if suffix_of(file.path) == ".csv"]
    gathered.labels = [file for file in gathered.labels if suffix_of(file.path) != ".csv"]
    if cut := open_images.cut_down(tables, gathered.photos, list(classes), gathered.notes):
        gathered.labels += cut.tables
        gathered.photos = cut.photos
    return gathered


def _around(path: Path) -> Gathered:
    """Gather for one annotation file."""
    suffix = path.suffix.lower()
    if suffix not in _LABEL_SUFFIXES:
        raise InvalidInput(f"{path.name} is not a folder, a zip or an annotation file (JSON, XML, CSV or YOLO's).")
    if suffix in (".yaml", ".yml") and (root := _yolo_root(path)):
        files = [file for file in folder_files(root) if suffix_of(file.path) not in (".yaml", ".yml")]
        return _sorted_out([LocalFile.on_disk(path.name, path), *files], pb.LABEL_FORMAT_YOLO)

    names = _photo_names(path) if suffix == ".json" else [path.stem]
    apart = path.parent.name.lower() in _LABEL_FOLDERS or any(name.startswith("..") for name in names)
    root = path.resolve().parent.parent if apart else path.resolve().parent
    chosen = LocalFile.on_disk(path.resolve().relative_to(root).as_posix(), path)
    nearby = _sorted_out(folder_files(root), pb.LABEL_FORMAT_YOLO)
    if suffix in _YOLO_SUFFIXES:
        return nearby
    if suffix == ".csv":
        class_tables = [file for file in nearby.labels if open_images.is_class_table(file)]
        return Gathered([chosen, *class_tables], nearby.photos, pb.LABEL_FORMAT_OPEN_IMAGES)
    index = PhotoIndex(file.path for file in nearby.photos)
    named = sorted({number for name in names for number in index.find(name, chosen.path)})
    return Gathered([chosen], [nearby.photos[number] for number in named])


class _Image(msgspec.Struct):
    file_name: str = ""


class _Coco(msgspec.Struct):
    images: list[_Image] = []


class _Task(msgspec.Struct):
    data: dict[str, object] = {}


def _photo_names(path: Path) -> list[str]:
    """A file that cannot be read names none, and the labeler says what is wrong with it."""
    with suppress(ValueError, msgspec.DecodeError):
        document = msgspec.json.decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), type=_Coco | list[_Task])
        if isinstance(document, _Coco):
            return [image.file_name for image in document.images]
        return [value for task in document for value in task.data.values() if isinstance(value, str)]
    return []


def _yolo_root(path: Path) -> Path | None:
    """Return the folder that holds a data.yaml's splits, which its `path` may put anywhere."""
    try:
        settings = yaml.safe_load(path.read_bytes())
        base = path.parent / Path(str(settings.get("path") or "").replace("\\", "/")).expanduser()
        entries = [settings.get(split) or [] for split in ("train", "val", "test")]
        splits = [
            (base / part).resolve() for entry in entries for part in ([entry] if isinstance(entry, str) else entry)
        ]
    except (yaml.YAMLError, AttributeError, TypeError):
        return None
    # Each split's labels are beside the folder named "images".
    tops = [
        next((up.parent for up in (split, *split.parents[:2]) if up.name == "images"), split.parent)
        for split in splits
        if split.exists()
    ]
    if all(top.is_relative_to(path.resolve().parent) for top in tops):
        return path.parent
    return Path(os.path.commonpath(tops))
