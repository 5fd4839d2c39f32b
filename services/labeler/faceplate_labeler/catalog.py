"""Image sets and datasets in the store. A manifest lists pages of samples, and a sample names its picture."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from faceplate.errors import Corrupt, InvalidInput, NotFound
from faceplate.exports.layout import SPLIT_NAMES
from faceplate.parallel import map_ahead
from faceplate.store import Store
from faceplate.store.items import Items, get_item
from faceplate.v1 import labeler_pb2 as pb

PAGE_BYTES = 2**19
# Threads that wait for the store, besides those that compute. A distant one takes tens of milliseconds a call.
WAITERS = 6


class Catalog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.image_sets = Items(store, "image set", pb.ImageSet)
        self.datasets = Items(store, "dataset", pb.Dataset)

    def pages(self, name: str, split: pb.Split.ValueType) -> list[str]:
        """Return the pages of an image set, or of a dataset's split."""
        if split in SPLIT_NAMES:
            return list(getattr(self.datasets.get(name), SPLIT_NAMES[split]).pages)
        if get_item(self.store, name).kind == "dataset":
            raise InvalidInput(f"{name} is a dataset. Name one of its splits: train, val or test.")
        return list(self.image_sets.get(name).pages)

    def read_page(self, key: str) -> pb.SamplePage:
        return pb.SamplePage.FromString(self.store.load(key))

    def samples(self, pages: Iterable[str]) -> Iterator[pb.Sample]:
        return itertools.chain.from_iterable(self.read_page(key).samples for key in pages)

    def picture(self, key: str) -> bytes:
        if not re.fullmatch(r"(renders|datasets)/\w[\w.-]*/files/[0-9a-f]{64}\.jpg", key, re.ASCII):
            raise InvalidInput("This does not name a picture. Give a sample's `image`.")
        return self.store.load(key)

    def is_whole(self, pages: Iterable[str], check: Callable[[], object]) -> bool:
        """Say whether pages and their pictures can all be read. `check` raises if the answer is no longer wanted."""
        try:
            for _ in map_ahead(self.store.load, (sample.image for sample in self.samples(pages)), WAITERS):
                check()
        except (Corrupt, NotFound):
            return False
        return True

    def write_samples(self, name: str, samples: Iterable[pb.Sample]) -> pb.SplitCounts:
        counts, instances = pb.SplitCounts(), Counter[str]()
        for page in _paginate(samples):
            counts.pages.append(self.store.save(f"datasets/{name}/pages", ".pb", page.SerializeToString()))
            for sample in page.samples:
                counts.synthetic += sample.synthetic
                counts.real += not sample.synthetic
                counts.drafts += sample.draft
                instances.update([box.label for box in sample.annotations if not box.ignore])
        counts.instances.update(instances)
        return counts

    def publish_image_set(
        self, name: str, classes: Iterable[str], counts: pb.SplitCounts, notes: Iterable[str] = ()
    ) -> pb.ImageSet:
        image_set = pb.ImageSet(
            name=name,
            classes=classes,
            images=counts.real + counts.synthetic,
            instances=counts.instances,
            synthetic=not counts.real,
            draft=counts.drafts > 0,
            notes=notes,
            pages=counts.pages,
        )
        boxes = sum(counts.instances.values())
        return self.image_sets.publish(name, image_set, f"{describe(counts)}, {plural(boxes, 'box', 'boxes')}")


def describe(counts: pb.SplitCounts) -> str:
    kinds = {"photo": counts.real - counts.drafts, "drafted photo": counts.drafts, "render": counts.synthetic}
    return " + ".join(plural(count, kind) for kind, count in kinds.items() if count) or "none"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def _paginate(samples: Iterable[pb.Sample]) -> Iterator[pb.SamplePage]:
    page, size = pb.SamplePage(), 0
    for sample in samples:
        page.samples.append(sample)
        size += sample.ByteSize()
        if size >= PAGE_BYTES:
            yield page
            page, size = pb.SamplePage(), 0
    if size:
        yield page
