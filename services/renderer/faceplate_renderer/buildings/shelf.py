"""The buildings in the store."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.base import Store
from faceplate.store.items import Items, find_item
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import Building, BuildingOrder
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.children import isolated


class Buildings:
    def __init__(self, store: Store, uploads: Uploads, limits: Settings) -> None:
        self._store, self._uploads, self._limits = store, uploads, limits
        self._items = Items(store, "building", Building)
        self.get = self._items.get

    def add(self, order: BuildingOrder, job: Job) -> Building:
        """The name is claimed only once the files have been read. They are kept, for copies with new fixtures."""
        try:
            if find_item(self._store, order.name):
                self._items.claim(order.name, order)
            return self._items.find(order.name) or self._make(order, job)
        finally:
            self._uploads.discard_unclaimed(order.name)

    def site(self, name: str) -> Site:
        building = self.get(name)
        return Site(building, self._store.load(building.mesh))

    def lay_out(self, name: str, folder: Path) -> Path:
        """Fill a new folder for `Site.load`."""
        building = self.get(name)
        folder.mkdir()
        (folder / "building").write_bytes(building.SerializeToString())
        (folder / "mesh").write_bytes(self._store.load(building.mesh))
        return folder

    def _make(self, order: BuildingOrder, job: Job) -> Building:
        upload = self._uploads.open(order.name, order.upload)
        job.report("reading the model")
        with upload.laid_out() as folder:
            arguments = folder, upload.paths, order, self._limits
            building, mesh = isolated(_merge, *arguments, what=" or ".join(upload.paths), check=job.check)
        self._items.claim(order.name, order)
        building.mesh = self._store.save(f"assets/{order.name}", ".npz", mesh)
        counts = Counter(fixture.label for fixture in building.fixtures)
        summary = [f"{len(building.rooms)} rooms", *(f"{count} {label}" for label, count in counts.most_common())]
        return self._items.publish(order.name, building, ", ".join(summary))


def _merge(folder: Path, paths: Sequence[str], order: BuildingOrder, limits: Settings) -> tuple[Building, bytes]:
    from faceplate_renderer.buildings.merging import merge_building  # Only the child loads ifcopenshell.

    return merge_building(folder, paths, order, limits)
