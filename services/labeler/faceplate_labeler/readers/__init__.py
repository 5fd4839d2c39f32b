"""A module for each label format, with `label_files` to find its files and `read` to read them."""

from collections.abc import Iterator

from faceplate.errors import InvalidInput
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.readers import coco, label_studio, open_images, voc, yolo
from faceplate_labeler.readers.source import Labels, Source

_READERS = {
    pb.LABEL_FORMAT_COCO: ("coco", coco.label_files, coco.read),
    pb.LABEL_FORMAT_YOLO: ("yolo", yolo.label_files, yolo.read),
    pb.LABEL_FORMAT_VOC: ("voc", voc.label_files, voc.read),
    pb.LABEL_FORMAT_OPEN_IMAGES: ("open-images", open_images.label_files, open_images.read),
    pb.LABEL_FORMAT_LABEL_STUDIO: ("label-studio", label_studio.label_files, label_studio.read),
}


def read_labels(source: Source, label_format: pb.LabelFormat.ValueType) -> Iterator[Labels]:
    """Read the labels in the format given, or else in the one that the source has."""
    found = [
        (name, read, files)
        for key, (name, find, read) in _READERS.items()
        if label_format in (key, pb.LABEL_FORMAT_UNSPECIFIED) and (files := find(source))
    ]
    if len(found) > 1:
        kinds = " and ".join(f"{name} ({source.paths[files[0]]})" for name, _, files in found)
        raise InvalidInput(f"There are labels in several formats: {kinds}. Choose one with --format.")
    for _, read, files in found:
        yield from read(source, files)
