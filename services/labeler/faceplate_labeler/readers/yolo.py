"""YOLO's text files, as Darknet, Ultralytics, Roboflow, CVAT and Label Studio lay them out."""

import posixpath
import re
from collections.abc import Iterator

from faceplate.exports.layout import YOLO_EXTRAS
from faceplate.media.names import is_photo
from faceplate.v1.labeler_pb2 import SPLIT_UNSPECIFIED
from faceplate_labeler.readers import coco
from faceplate_labeler.readers.source import Labels, Region, Source, split_of_folder
from faceplate_labeler.readers.yolo_layout import Layout, is_names_file

# Boxes may stick out of the picture a little. Past this, the numbers are not shares of it.
MAX_COORDINATE = 2


def label_files(source: Source) -> list[int]:
    """A text file holds labels if it is named as a photo is, or lies in a folder named `labels`."""
    return [
        index
        for index, path in source.files(".txt")
        if not is_names_file(path) and ("/labels/" in f"/{path.lower()}" or source.photos.has_stem(_photo_name(path)))
    ]


def read(source: Source, files: list[int]) -> Iterator[Labels]:
    layout = Layout(source, files)
    extras = {
        labels.photo: labels
        for index, path in source.files(".json")
        if posixpath.basename(path) == YOLO_EXTRAS
        for labels in coco.read(source, [index])
    }
    for index in files:
        path = source.paths[index]
        names = layout.names_for(path)
        regions = list(_regions(source, index, names)) if names else []
        photo = source.photo(_photo_name(path), path, path)
        splits = {split_of_folder(each) for each in (path, path if photo is None else source.paths[photo])}
        if len(splits - {SPLIT_UNSPECIFIED}) > 1:
            source.fault(path, "its photo is missing, and the one of that name is in another split.")
        elif photo is not None:
            labels = extras.pop(photo, None) or Labels(photo, path, classes=list(names.values()))
            labels.where, labels.regions, labels.split = path, regions + labels.regions, layout.split_of(photo)
            yield labels


def _photo_name(label_file: str) -> str:
    stem = re.sub(r"(?i)(^|.*/)labels/", r"\1images/", label_file[: -len(".txt")])
    return stem if is_photo(stem) else f"{stem}.jpg"


def _regions(source: Source, index: int, names: dict[int, str]) -> Iterator[Region]:
    for number, line in enumerate((source.text(index) or "").splitlines(), 1):
        where = f"{source.paths[index]} line {number}"
        if line.strip(" \t,;\xa0\x1a") and not line.lstrip().startswith("#"):
            try:
                yield _region(line, names, where)
            except ValueError as error:
                source.fault(where, str(error))


def _region(line: str, names: dict[int, str], where: str) -> Region:
    fields = line.replace(";", " ").split()
    if len(fields) < 5 or "." in line:  # Commas part the numbers, and are not decimal commas.
        fields = re.findall(r"[^\s,;]+", line)
    try:
        class_id, *values = (float(field.replace(",", ".")) for field in fields)
    except ValueError:
        raise ValueError(f"{line.strip()[:60]!r} is not a class number and then x, y, width and height.") from None
    if class_id not in names:
        raise ValueError(f"the class is {fields[0]}, but the class names run from {min(names)} to {max(names)}.")
    if not (len(values) in (4, 5) or (len(values) >= 6 and len(values) % 2 == 0)):
        raise ValueError(f"there are {len(values)} numbers after the class. A box has 4, and a polygon 2 a corner.")
    is_box = len(values) < 6
    if (largest := max(values, key=abs)) > MAX_COORDINATE:
        what = ("x", "y", "the width", "the height", "the score")[values.index(largest)] if is_box else "a corner"
        raise ValueError(f"{what} is {largest}, but YOLO coordinates run from 0 to 1. Are these pixels?")
    if is_box:
        x, y, width, height = values[:4]
        edges = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    else:
        edges = min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2])
    return Region(names[int(class_id)], *edges, where, relative=True, score=values[4] if len(values) == 5 else 0)
