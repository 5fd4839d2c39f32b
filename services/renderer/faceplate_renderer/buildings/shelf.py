"""The buildings in the store."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from faceplate.errors import InvalidInput, blamed
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.base import Store
from faceplate.store.items import Items, find_item
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import (
    Building,
    BuildingOrder,
    MatchSurveyRequest,
    MatchSurveyResponse,
    ModelFixture,
    ModelUpdate,
    UpdateModelRequest,
)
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

    def match(self, request: MatchSurveyRequest) -> MatchSurveyResponse:
        from faceplate_renderer.buildings.matching import match_survey  # SciPy takes a while to load.

        return match_survey(self._site(request.building), request)

    def update(self, request: UpdateModelRequest, job: Job) -> tuple[ModelUpdate, bytes]:
        """Return a copy of one of a building's files, with the findings that are new to it."""
        from faceplate_renderer.buildings.matching import new_fixtures

        job.report("placing the fixtures")
        site = self._site(request.building)
        files = Counter(room.file for room in site.rooms.all)
        if request.file and request.file not in files:
            raise InvalidInput(f"--file must be one that holds rooms: {', '.join(files)}.")
        new, left_out = new_fixtures(site, request.findings)
        rooms = {fixture.id: site.rooms.get(fixture.room) for fixture in new}
        file = request.file or (Counter(room.file for room in rooms.values()) or files).most_common(1)[0][0]
        left_out |= {row: f"its room is in {room.file} (--file)" for row, room in rooms.items() if room.file != file}
        evidence = {finding.id: dict(finding.evidence) for finding in request.findings}
        additions = [(each, rooms[each.id].global_id, evidence[each.id]) for each in new if each.id not in left_out]
        job.report(f"writing {file}")
        with self._uploads.open(request.building, site.building.upload).laid_out() as folder, blamed(file):
            added, copy = isolated(_write, folder / file, additions, self._limits, what="It", check=job.check)
        return ModelUpdate(file=file, added=added, left_out=left_out), copy

    def _site(self, name: str) -> Site:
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


def _write(
    path: Path, additions: Sequence[tuple[ModelFixture, str, dict[str, str]]], limits: Settings
) -> tuple[dict[str, str], bytes]:
    from faceplate_renderer.buildings.writing import Writer

    writer = Writer(path, limits)
    added = {fixture.id: writer.add(fixture, space, evidence) for fixture, space, evidence in additions}
    return added, writer.file.to_string().encode()
