"""COCO's JSON: https://cocodataset.org/#format-data."""

import posixpath
from array import array
from collections.abc import Iterator
from typing import Any

import msgspec

from faceplate.exports.layout import YOLO_EXTRAS
from faceplate_labeler.readers.documents import Document, is_empty
from faceplate_labeler.readers.source import Labels, Region, Source, split_of_file, split_of_folder
from faceplate_labeler.spool import Spool, open_spool

Id = int | float | str
_NULL = msgspec.Raw(b"null")
_MISSING = -1


class _File(msgspec.Struct):
    """Its lists are left as they are in the file."""

    images: msgspec.Raw
    annotations: msgspec.Raw = _NULL
    categories: msgspec.Raw = msgspec.Raw(b"[]")


class _Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: str | None = None


class _Image(msgspec.Struct):
    id: Id
    file_name: str
    width: float | None = None
    height: float | None = None
    # These are our own.
    place: str | int | None = None
    synthetic: bool = False
    labelled_classes: list[str] | None = None


class _Annotation(msgspec.Struct):
    image_id: Id
    category_id: Id
    bbox: list[float] | None = None
    segmentation: list[list[float] | float] | dict[str, Any] | None = None
    iscrowd: bool | float | None = None
    ignore: bool | float | None = None
    score: float | None = None


def label_files(source: Source) -> list[int]:
    files = [index for index, path in source.files(".json") if posixpath.basename(path) != YOLO_EXTRAS]
    return [index for index in files if _holds_boxes(source, index)]


def _holds_boxes(source: Source, index: int) -> bool:
    keys = source.json_keys(index, {"images", "file_name", "caption", "category_id"})
    return {"images", "file_name"} <= keys and ("category_id" in keys or "caption" not in keys)


def read(source: Source, files: list[int]) -> Iterator[Labels]:
    for index in files:
        with open_spool() as spool:
            yield from _read_file(source, index, spool)


def _read_file(source: Source, index: int, spool: Spool) -> Iterator[Labels]:
    document = Document(source, index)
    file = document.decode(_File)
    if file is None:
        return
    if file.annotations == _NULL or (is_empty(file.annotations) and is_empty(file.categories)):
        source.note("COCO files that only list photos, passed over", document.path)
        return
    categories: dict[str, _Category] = {}
    for where, category in document.entries("categories", file.categories, _Category):
        if categories.setdefault(_key(category.id), category).name != category.name:
            source.fault(where, f"the id {category.id} is also that of {categories[_key(category.id)].name}.")
    # An image's annotations may be anywhere in the file, so all wait on disk, the images first. Each entry there
    # leads to the image's previous annotation: an image to its last one, and its first one back to the image.
    images, used = _images(source, document, file, spool), set()
    count = len(spool)
    previous = array("l", range(count))
    for where, annotation in document.entries("annotations", file.annotations, _Annotation):
        image_id, category_id = _key(annotation.image_id), _key(annotation.category_id)
        if image_id not in images:
            source.fault(where, f"no image has the id {image_id}.")
        elif category_id not in categories:
            source.fault(where, f"no category has the id {category_id}.")
        elif (region := _region(annotation, str(categories[category_id].name), where)) is None:
            source.fault(where, "it needs a bbox of four numbers, or a polygon.")
        elif (image := images[image_id]) != _MISSING:
            previous.append(previous[image])
            previous[image] = len(spool)
            spool.append(msgspec.msgpack.encode(region))
            used.add(category_id)
    # Roboflow lists the project as a category, with the real ones under it.
    parents = {category.supercategory for category in categories.values() if category.supercategory != category.name}
    classes = [
        str(category.name) for key, category in categories.items() if key in used or category.name not in parents
    ]
    source.classes.update(dict.fromkeys(classes))
    for image in range(count):
        labels, entry = msgspec.msgpack.decode(spool[image], type=Labels), image
        labels.classes = classes or None if labels.classes is None else labels.classes
        while (entry := previous[entry]) != image:
            labels.regions.append(msgspec.msgpack.decode(spool[entry], type=Region))
        labels.regions.reverse()
        yield labels


def _key(identifier: Id) -> str:
    return str(identifier).removesuffix(".0")


def _images(source: Source, document: Document, file: _File, spool: Spool) -> dict[str, int]:
    """Spool each image's `Labels`, and return their places by id."""
    images: dict[str, int] = {}
    file_split = split_of_file(document.path)
    for where, image in document.entries("images", file.images, _Image):
        if _key(image.id) in images:
            source.fault(where, f"another image has the id {image.id} too.")
        photo = source.photo(image.file_name, document.path, where)
        images[_key(image.id)] = _MISSING if photo is None else len(spool)
        if photo is not None:
            labels = Labels(
                photo,
                where,
                split=file_split or split_of_folder(source.paths[photo]),
                width=image.width or 0,
                height=image.height or 0,
                place="" if image.place is None else str(image.place),
                synthetic=image.synthetic,
                classes=image.labelled_classes,
            )
            spool.append(msgspec.msgpack.encode(labels))
    return images


def _region(annotation: _Annotation, label: str, where: str) -> Region | None:
    outline = annotation.segmentation
    if annotation.bbox and len(annotation.bbox) == 4:
        left, top, width, height = annotation.bbox
        edges = left, top, left + width, top + height
    elif not annotation.bbox and isinstance(outline, list):
        points = [value for part in outline for value in (part if isinstance(part, list) else [part])]
        if len(points) < 6 or len(points) % 2:
            return None
        edges = min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])
    else:
        return None
    runs = outline.get("counts") if isinstance(outline, dict) else None
    is_mask = isinstance(runs, list) and all(isinstance(run, int) and 0 <= run < 2**32 for run in runs)
    ignore = bool(annotation.iscrowd or annotation.ignore)
    return Region(label, *edges, where, ignore, score=annotation.score or 0, mask=runs if runs and is_mask else [])
