"""YOLO's text files, as Ultralytics lays them out."""

from collections.abc import Iterable

import yaml

from faceplate.exports.coco import CocoFile
from faceplate.exports.layout import SPLIT_NAMES, YOLO_EXTRAS, Folder
from faceplate.v1 import labeler_pb2 as pb


def write_yolo(folder: Folder, classes: list[str], examples: Iterable[pb.Example], is_dataset: bool) -> list[str]:
    class_ids = {label: number for number, label in enumerate(classes)}
    splits, ignored, partly_labelled = set(), 0, 0
    with CocoFile(folder.root / YOLO_EXTRAS, classes) as extras:
        for example in examples:
            sample = example.sample
            split = SPLIT_NAMES.get(sample.split, "train")
            path = f"{split}/{folder.new_stem(sample)}"
            lines = [_line(class_ids[box.label], box, sample) for box in sample.annotations if not box.ignore]
            folder.write(f"images/{path}.jpg", example.jpeg)
            folder.write(f"labels/{path}.txt", "".join(lines).encode())
            if len(lines) < len(sample.annotations) or extras.extras(sample):
                extras.add(f"images/{path}.jpg", sample, [box for box in sample.annotations if box.ignore])
            splits.add(split)
            ignored += len(sample.annotations) - len(lines)
            partly_labelled += len(sample.labelled_classes) < len(classes)
    folders = {split: f"images/{split}" if split in splits else None for split in SPLIT_NAMES.values()}
    settings = folders | {"names": dict(enumerate(classes))}
    folder.write("data.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())
    losses = {"Ignore regions": ignored, "Images in which some classes were not labelled": partly_labelled}
    return [
        f"{what}: {count}. YOLO cannot say so, and teaches those as background. {YOLO_EXTRAS} keeps them for import."
        for what, count in losses.items()
        if count
    ]


def _line(class_id: int, annotation: pb.Annotation, sample: pb.Sample) -> str:
    box, width, height = annotation.box, sample.width, sample.height
    left, top, right, bottom = box.left / width, box.top / height, box.right / width, box.bottom / height
    return f"{class_id} {(left + right) / 2:.7f} {(top + bottom) / 2:.7f} {right - left:.7f} {bottom - top:.7f}\n"
