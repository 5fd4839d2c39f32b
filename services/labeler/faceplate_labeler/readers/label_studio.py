"""Label Studio's JSON export: https://labelstud.io/guide/task_format."""

import math
from collections.abc import Iterator

import msgspec

from faceplate.media.names import is_photo
from faceplate_labeler.readers.documents import Document
from faceplate_labeler.readers.source import Labels, Region, Source

_KEYS = {"data", "annotations", "result"}


class _Value(msgspec.Struct):
    """In percent of the picture. A rectangle turns clockwise about its first corner."""

    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    rotation: float = 0
    points: list[tuple[float, float]] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    labels: list[str] = []


class _Result(msgspec.Struct):
    type: str = ""
    value: _Value = msgspec.field(default_factory=_Value)
    original_width: float = 0
    original_height: float = 0


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False


class _Task(msgspec.Struct):
    data: dict[str, object]
    annotations: list[_Annotation] = []


def label_files(source: Source) -> list[int]:
    """The tasks that we export have no annotations, so they may stay beside their corrections."""
    return [index for index, _ in source.files(".json") if source.json_keys(index, _KEYS) == _KEYS]


def read(source: Source, files: list[int]) -> Iterator[Labels]:
    for index in files:
        document = Document(source, index)
        for where, task in document.entries("task", document.decode(msgspec.Raw) or msgspec.Raw(b"[]"), _Task):
            answers = [annotation for annotation in task.annotations if not annotation.was_cancelled]
            if not answers:
                continue  # Nobody has looked at this photo, so it has no labels.
            if answers[1:]:
                source.note("Photos annotated more than once, of which the last counts", where)
            urls = [value for value in task.data.values() if isinstance(value, str)]
            url = task.data.get("image") or next(filter(is_photo, urls), "of this task")
            regions = [region for result in answers[-1].result if (region := _region(source, result, where))]
            if (photo := source.photo(str(url), document.path, where)) is not None:
                yield Labels(photo, where, regions)


def _region(source: Source, result: _Result, where: str) -> Region | None:
    value = result.value
    labels = value.rectanglelabels or value.polygonlabels or value.labels
    if not labels or not (value.points or value.width):
        source.note("Results that are not labelled rectangles or polygons, left out", where)
        return None
    source.classes[labels[0]] = None
    corners = value.points
    if not corners:
        aspect = (result.original_width or 1) / (result.original_height or 1)
        cos, sin = math.cos(math.radians(value.rotation)), math.sin(math.radians(value.rotation))
        corners = [
            (value.x + across * cos - down * sin / aspect, value.y + across * sin * aspect + down * cos)
            for across in (0, value.width)
            for down in (0, value.height)
        ]
    xs, ys = zip(*corners, strict=True)
    return Region(labels[0], min(xs) / 100, min(ys) / 100, max(xs) / 100, max(ys) / 100, where, relative=True)
