"""Tells labels that deserve a second look, from their geometry alone."""

from collections.abc import Iterator

from faceplate.boxes import overlaps, to_array
from faceplate.v1.labeler_pb2 import Annotation, Sample

MIN_LONG_SIDE_PX = 5
MAX_ASPECT = 8
MAX_PICTURE_SHARE = 0.95
MAX_OVERLAP = 0.7


def suspect_labels(sample: Sample) -> Iterator[tuple[Annotation, str]]:
    """Yield each doubtful box of a real photo, with the reason."""
    boxes = [] if sample.synthetic else [annotation for annotation in sample.annotations if not annotation.ignore]
    edges = to_array(annotation.box for annotation in boxes)
    for index, annotation in enumerate(boxes):
        box = annotation.box
        short, long = sorted((box.right - box.left, box.bottom - box.top))
        if long < MIN_LONG_SIDE_PX:
            yield annotation, f"only {long:.0f} px long"
        elif long > MAX_ASPECT * short:
            yield annotation, f"{long / short:.0f} times as long as it is wide"
        elif short * long > MAX_PICTURE_SHARE * sample.width * sample.height:
            yield annotation, "covers the whole photo"
        elif index and (overlap := overlaps(edges[index : index + 1], edges[:index])[0]).max() > MAX_OVERLAP:
            yield annotation, f"in the same place as a box of {boxes[overlap.argmax()].label}"
