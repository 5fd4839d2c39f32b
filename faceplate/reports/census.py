"""Counts what an image set or a dataset holds, and draws examples, in one pass and in flat memory."""

import copy
import heapq
import math
import random
from collections import Counter, defaultdict
from typing import NamedTuple

from faceplate.reports.suspects import suspect_labels
from faceplate.v1.labeler_pb2 import Annotation, Sample

GALLERY_PICTURES, CLOSE_UPS, SUSPECTS = 24, 7, 28


class Shown(NamedTuple):
    sample: Sample
    annotation: Annotation | None
    remark: str


class Draw:
    """A fair draw of a few from a long series, the same each time."""

    def __init__(self, size: int) -> None:
        self.offered = 0
        self._size = size
        self._rng = random.Random(0)
        self._kept: list[tuple[float, int, Shown]] = []

    def offer(self, sample: Sample, annotation: Annotation | None = None, remark: str = "") -> None:
        self.offered += 1
        lot = self._rng.random()
        if len(self._kept) < self._size or lot > self._kept[0][0]:
            # A part of a message would keep its whole page in memory.
            shown = Shown(copy.deepcopy(sample), copy.deepcopy(annotation), remark)
            heapq.heappush(self._kept, (lot, self.offered, shown))
            if len(self._kept) > self._size:
                heapq.heappop(self._kept)

    def kept(self) -> list[Shown]:
        return [shown for _, _, shown in sorted(self._kept, key=lambda entry: entry[1])]


class Census:
    """A group is a split and a kind, which is "real", "drafted" or "synthetic"."""

    def __init__(self) -> None:
        self.galleries = defaultdict[tuple[str, str], Draw](lambda: Draw(GALLERY_PICTURES))
        self.boxes = defaultdict[tuple[str, str], Counter[str]](Counter)
        self.ignored = Counter[tuple[str, str]]()
        self.empty = Counter[tuple[str, str]]()
        # By class and kind.
        self.close_ups = defaultdict[tuple[str, str], Draw](lambda: Draw(CLOSE_UPS))
        # By measure and kind, how many boxes are in each half octave.
        self.measures = defaultdict[str, dict[str, Counter[int]]](lambda: defaultdict(Counter))
        self.attributes = defaultdict[str, Counter[str]](Counter)
        self.suspects = Draw(SUSPECTS)

    def add(self, split: str, sample: Sample) -> None:
        kind = "synthetic" if sample.synthetic else "drafted" if sample.draft else "real"
        boxes = [annotation for annotation in sample.annotations if not annotation.ignore]
        self.galleries[split, kind].offer(sample)
        self.ignored[split, kind] += len(sample.annotations) - len(boxes)
        self.empty[split, kind] += not boxes
        for annotation in boxes:
            self.boxes[split, kind][annotation.label] += 1
            self.close_ups[annotation.label, kind].offer(sample, annotation)
            for measure, value in _measures(sample, annotation).items():
                if value > 0:
                    self.measures[measure][kind][math.floor(2 * math.log2(value))] += 1
            for name, text in annotation.attributes.items():
                self.attributes[name][text] += 1
            if share := annotation.visible_share:
                band = "over 90%" if share > 0.9 else "50 to 90%" if share > 0.5 else "under 50%"
                self.attributes["visible share"][band] += 1
        for annotation, reason in suspect_labels(sample):
            self.suspects.offer(sample, annotation, reason)


def _measures(sample: Sample, annotation: Annotation) -> dict[str, float]:
    width, height = annotation.box.right - annotation.box.left, annotation.box.bottom - annotation.box.top
    return {
        "Box length in pixels": max(width, height),
        "Box length in percent of the picture's": 100 * max(width, height) / max(sample.width, sample.height),
        "Box width over height": width / height,
        "Distance in metres": annotation.distance,
    }
