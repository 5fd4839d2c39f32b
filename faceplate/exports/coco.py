"""COCO's JSON, for training code and for CVAT."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import msgspec

from faceplate.exports.layout import SPLIT_NAMES, Folder, tool_label, tool_labels
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.shared_pb2 import Box


class CocoFile:
    """Written an entry at a time, so that memory stays flat. Ids count from 1."""

    def __init__(self, path: Path, classes: list[str]) -> None:
        self._path, self._classes = path, classes
        self._class_ids = {label: number for number, label in enumerate(classes, 1)}
        self._images = self._boxes = 0

    def __enter__(self) -> Self:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file, self._annotations = self._path.open("wb"), tempfile.TemporaryFile(dir=self._path.parent)
        categories = [{"id": number, "name": label, "supercategory": ""} for label, number in self._class_ids.items()]
        self._file.write(b'{"info":{},"licenses":[],"categories":%b,"images":[' % msgspec.json.encode(categories))
        return self

    def __exit__(self, *_: object) -> None:
        with self._file, self._annotations:
            self._file.write(b'\n],"annotations":[')
            self._annotations.seek(0)
            shutil.copyfileobj(self._annotations, self._file)
            self._file.write(b"\n]}\n")

    def add(self, file_name: str, sample: pb.Sample, annotations: Iterable[pb.Annotation]) -> None:
        self._images += 1
        image = {"id": self._images, "file_name": file_name, "width": sample.width, "height": sample.height}
        self._file.write(_entry(self._images, image | self.extras(sample)))
        for annotation in annotations:
            self._boxes += 1
            ids = {"id": self._boxes, "image_id": self._images, "category_id": self._class_ids[annotation.label]}
            self._annotations.write(_entry(self._boxes, ids | _shape(annotation, sample)))

    def extras(self, sample: pb.Sample) -> dict[str, Any]:
        """Return what import reads of an image besides COCO's own keys."""
        extras: dict[str, Any] = {key: value for key in ("place", "synthetic") if (value := getattr(sample, key))}
        if len(sample.labelled_classes) < len(self._classes):
            extras["labelled_classes"] = list(sample.labelled_classes)
        return extras


def write_coco(folder: Folder, classes: list[str], examples: Iterable[pb.Example], is_dataset: bool) -> None:
    """An image set is annotations.json and images/. A dataset has a folder like that for each split."""
    with ExitStack() as cleanup:
        files: dict[str, CocoFile] = {}
        for example in examples:
            sample = example.sample
            split = f"{SPLIT_NAMES[sample.split]}/" if sample.split else ""
            top, inner = (split, "") if is_dataset else ("", split)
            if top not in files:
                files[top] = cleanup.enter_context(CocoFile(folder.root / top / "annotations.json", classes))
            file_name = f"images/{inner}{folder.new_stem(sample)}.jpg"
            folder.write(top + file_name, example.jpeg)
            files[top].add(file_name, sample, sample.annotations)


def write_cvat(folder: Folder, classes: list[str], examples: Iterable[pb.Example], is_dataset: bool) -> None:
    """Write what CVAT calls COCO 1.0, with boxes only, and a subset for each split."""
    with ExitStack() as cleanup:
        files: dict[str, CocoFile] = {}
        for example in examples:
            sample = example.sample
            subset, file_name = SPLIT_NAMES.get(sample.split, "default"), f"{folder.new_stem(sample)}.jpg"
            if subset not in files:
                path = folder.root / "annotations" / f"instances_{subset}.json"
                files[subset] = cleanup.enter_context(CocoFile(path, tool_labels(classes)))
            folder.write(f"images/{subset}/{file_name}", example.jpeg)
            boxes = [pb.Annotation(label=tool_label(box), box=box.box) for box in sample.annotations]
            sample.labelled_classes[:] = tool_labels(classes)  # Whoever corrects it is shown every class.
            files[subset].add(file_name, sample, boxes)


def coco_bbox(box: Box) -> list[float]:
    return [round(box.left, 2), round(box.top, 2), round(box.right - box.left, 2), round(box.bottom - box.top, 2)]


def _entry(number: int, fields: dict[str, Any]) -> bytes:
    return (b",\n" if number > 1 else b"\n") + msgspec.json.encode(fields)


def _shape(annotation: pb.Annotation, sample: pb.Sample) -> dict[str, Any]:
    bbox, runs = coco_bbox(annotation.box), list(annotation.mask)
    shape = {
        "bbox": bbox,
        "area": sum(runs[1::2]) or round(bbox[2] * bbox[3], 2),
        "iscrowd": int(annotation.ignore),
        "segmentation": {"size": [sample.height, sample.width], "counts": runs} if runs else [],
    }
    return shape | {"score": round(annotation.score, 3)} if annotation.score else shape
