"""Checks a source's labels against the photo that they are for."""

import math
from collections.abc import Callable

from faceplate.exports.layout import IGNORE_SUFFIX
from faceplate.v1.labeler_pb2 import Annotation
from faceplate.v1.shared_pb2 import Box
from faceplate_labeler.readers.source import Labels, Region, Source

# Rounding alone puts an edge this far outside, so it is not worth a note.
ROUNDING_PX = 1


def annotate_photo(
    source: Source, labels: Labels, width: int, height: int, rename: Callable[[str], str]
) -> list[Annotation]:
    stated = labels.width, labels.height
    if all(stated) and stated != (width, height):
        turned = stated == (height, width)
        cause = "Were they drawn on the photo lying on its side?" if turned else "Was it resized after labelling?"
        sizes = f"are for {stated[0]:g} x {stated[1]:g} pixels, but the upright photo has {width} x {height}"
        source.fault(labels.where, f"the labels of {source.paths[labels.photo]} {sizes}. {cause}")
        return []
    annotations = {}
    for region in labels.regions:
        label, ignore = rename(region.label), region.ignore or region.label.endswith(IGNORE_SUFFIX)
        if label and (edges := _fit(source, region, width, height)):
            if (label, edges, ignore) in annotations:
                source.note("Repeated boxes, kept once", region.where)
            annotations[label, edges, ignore] = Annotation(
                label=label,
                box=Box(left=edges[0], top=edges[1], right=edges[2], bottom=edges[3]),
                ignore=ignore,
                score=region.score,
                mask=region.mask if sum(region.mask) == width * height else None,
            )
    return list(annotations.values())


def _fit(source: Source, region: Region, width: int, height: int) -> tuple[float, ...] | None:
    """Return the part of a region that is inside the picture, in pixels."""
    x_scale, y_scale = (width, height) if region.relative else (1, 1)
    edges = region.left * x_scale, region.top * y_scale, region.right * x_scale, region.bottom * y_scale
    if not all(map(math.isfinite, edges)):
        source.fault(region.where, "a coordinate is not a number.")
        return None
    left, top, right, bottom = inside = tuple(
        round(min(max(edge, 0), limit), 2) for edge, limit in zip(edges, (width, height) * 2, strict=True)
    )
    if edges[2] <= edges[0] or edges[3] <= edges[1]:
        source.fault(region.where, "the box has no width or no height.")
    elif right <= left or bottom <= top:
        source.fault(region.where, f"the box lies outside the picture, which is {width} x {height} upright.")
    elif not region.relative and max(edges) <= 1:
        source.fault(region.where, "the box is within the first pixel. Do its coordinates run from 0 to 1?")
    else:
        if any(abs(edge - fitted) > ROUNDING_PX for edge, fitted in zip(edges, inside, strict=True)):
            source.note("Boxes cut at the picture's edge", region.where)
        return inside
    return None
