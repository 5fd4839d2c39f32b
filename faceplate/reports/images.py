"""The page about an image set or a dataset: what it holds, real beside synthetic."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceplate.media.drawing import GREY, Mark, class_colour, draw_marks
from faceplate.media.masks import mask_from_runs
from faceplate.media.photos import Photo, decode_photo, resize
from faceplate.reports.census import Census, Shown
from faceplate.reports.page import chart_uri, new_chart, picture_uri, write_page
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.shared_pb2 import Box

if TYPE_CHECKING:
    from faceplate.client.outputs import OutputVerbs

KIND_COLOURS = {"real": "#1f6fb2", "drafted": "#7a8794", "synthetic": "#e08a1e"}
MAX_CLASSES, MAX_BARS = 20, 14
PICTURE_PX, CLOSE_UP_PX = 560, 200


def write_images_report(client: "OutputVerbs", name: str, path: Path) -> Path:
    contents, census = client.contents(name), Census()
    for split in contents.sizes:
        for sample in client.samples(name, split):
            census.add(split or "", sample)
    by_kind = {kind: Counter[str]() for _, kind in census.galleries}
    for (_, kind), boxes in census.boxes.items():
        by_kind[kind].update(boxes)
    commonest = [label for label, _ in sum(by_kind.values(), Counter[str]()).most_common(MAX_CLASSES)]
    charts = [_bars("Boxes by class", commonest, by_kind)]
    charts += [_histogram(measure, counts) for measure, counts in census.measures.items()]
    charts += [
        _bars(f"Boxes by {attribute}", [text for text, _ in counts.most_common(MAX_BARS)], {"synthetic": counts})
        for attribute, counts in sorted(census.attributes.items())
    ]
    return write_page(
        path,
        "images.html",
        title=name,
        item=client.item(name),
        contents=contents,
        census=census,
        classes=commonest,
        kinds=[kind for kind in KIND_COLOURS if kind in by_kind],
        charts=charts if commonest else [],
        whole=lambda shown: _whole(shown.sample, client.picture(shown.sample.image)),
        close_up=lambda shown: _close_up(shown, client.picture(shown.sample.image)),
    )


def _bars(title: str, names: list[str], counts: dict[str, Counter[str]]) -> tuple[str, str]:
    axes, height = new_chart(title), 0.8 / len(counts)
    for offset, (kind, values) in enumerate(counts.items()):
        rows = np.arange(len(names)) - 0.4 + (offset + 0.5) * height
        axes.barh(rows, [values[name] for name in names], height, color=KIND_COLOURS[kind], label=kind)
    axes.set_yticks(range(len(names)), [name[:24] for name in names])
    axes.invert_yaxis()
    if len(counts) > 1:
        axes.legend(frameon=False)
    return title, chart_uri(axes)


def _histogram(title: str, counts: dict[str, Counter[int]]) -> tuple[str, str]:
    axes = new_chart(title, y_label="percent of boxes")
    for kind, bins in counts.items():
        steps = range(min(bins), max(bins) + 1)
        shares = [100 * bins[step] / bins.total() for step in steps]
        edges = [2 ** (step / 2) for step in (*steps, steps.stop)]
        axes.stairs(shares, edges, fill=True, alpha=0.55, color=KIND_COLOURS[kind], label=kind)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False)
    return title, chart_uri(axes)


def _mark(annotation: Annotation) -> Mark:
    if annotation.ignore:
        return Mark(annotation.box, "", GREY)
    score = f" {annotation.score:.2f}" if annotation.score else ""
    return Mark(annotation.box, annotation.label + score, class_colour(annotation.label))


def _whole(sample: Sample, jpeg: bytes) -> str:
    masked = [annotation for annotation in sample.annotations if annotation.mask]
    photo = decode_photo(jpeg, None if masked else PICTURE_PX)
    pixels = photo.pixels.copy()
    for annotation in masked:
        mask = mask_from_runs(annotation.mask, sample.width, sample.height)
        pixels[mask] = 0.6 * pixels[mask] + 0.4 * np.array(_mark(annotation).colour)
    return picture_uri(draw_marks(Photo(pixels, photo.width, photo.height), map(_mark, sample.annotations), PICTURE_PX))


def _close_up(shown: Shown, jpeg: bytes) -> str:
    """Show a square round the box, twice its size."""
    assert shown.annotation
    sample, box = shown.sample, shown.annotation.box
    side = min(max(2 * (box.right - box.left), 2 * (box.bottom - box.top), 24), sample.width, sample.height)
    left = min(max(0, (box.left + box.right - side) / 2), sample.width - side)
    top = min(max(0, (box.top + box.bottom - side) / 2), sample.height - side)
    pixels = decode_photo(jpeg, round(max(sample.width, sample.height) * CLOSE_UP_PX / side)).pixels
    scale, zoom = pixels.shape[1] / sample.width, CLOSE_UP_PX / side
    rows, columns = (slice(round(start * scale), round((start + side) * scale)) for start in (top, left))
    square = Photo(resize(pixels[rows, columns], CLOSE_UP_PX, CLOSE_UP_PX), CLOSE_UP_PX, CLOSE_UP_PX)
    inside = Box(
        left=(box.left - left) * zoom,
        top=(box.top - top) * zoom,
        right=(box.right - left) * zoom,
        bottom=(box.bottom - top) * zoom,
    )
    return picture_uri(draw_marks(square, [Mark(inside, "", class_colour(shown.annotation.label))]))
