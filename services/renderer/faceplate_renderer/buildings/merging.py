"""Merges the IFC files of a site into one building."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from ifcopenshell.util import element as elements

from faceplate.errors import InvalidInput, blamed
from faceplate.media.models import IFC_SUFFIXES, check_model
from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import Building, BuildingOrder, Product, Room
from faceplate_renderer.buildings.mapping import Mapping, ifc_class, is_equipment
from faceplate_renderer.buildings.placing import Found, place_fixture
from faceplate_renderer.buildings.rooms import Rooms, outline_of
from faceplate_renderer.meshes import pack
from faceplate_renderer.rays import Caster
from faceplate_renderer.reading.ifc import IfcModel, Shape, is_any, product_name
from faceplate_renderer.scene import Floats, Part, bounds, merged, moved, shift

_ROLES = {
    "wall": ("IfcWall", "IfcColumn"),
    "slab": ("IfcSlab", "IfcCovering", "IfcRoof", "IfcBeam"),
    "door": ("IfcDoor",),
    "joinery": ("IfcWindow", "IfcStair", "IfcStairFlight", "IfcRailing", "IfcMember"),
    "furniture": ("IfcFurnishingElement",),
}
_UNSEEN = ("IfcFeatureElement", "IfcVirtualElement", "IfcReinforcingElement", "IfcFooting", "IfcPile")
_ROOM_HEIGHTS_M = (1.5, 20)
_FARTHEST_M = 50


def merge_building(
    folder: Path, paths: Sequence[str], order: BuildingOrder, limits: Settings
) -> tuple[Building, bytes]:
    """Return the building and its packed geometry, in which each role and each fixture is a group."""
    merger = _Merger(Mapping(order.corrections))
    for path in paths:
        with blamed(path):
            check_model(path, (folder / path).stat().st_size, limits, IFC_SUFFIXES)
            merger.add(path, IfcModel(folder / path, limits), limits.cores)
    return merger.finish(Building(name=order.name, upload=order.upload))


class _Merger:
    """Holds no file open, so that only one is in memory at a time."""

    def __init__(self, mapping: Mapping) -> None:
        self._mapping = mapping
        self._rooms: list[list[Room]] = []
        self._groups: dict[str, list[Part]] = defaultdict(list)
        self._found: list[Found] = []
        self._products: Counter[tuple[str, str, str, str]] = Counter()
        self._extents: dict[str, tuple[Floats, Floats]] = {}
        self._global_ids: set[str] = set()
        self._files_at: dict[tuple[object, ...], str] = {}
        self._notes: list[str] = []

    def add(self, path: str, model: IfcModel, threads: int) -> None:
        products = [each for each in model.file.by_type("IfcElement") if not is_any(each, *_UNSEEN)]
        shapes = sorted(
            model.shapes([*model.file.by_type("IfcSpace"), *products], threads), key=lambda s: s.product.id()
        )
        if not shapes:
            raise InvalidInput(
                "Nothing in it has geometry, as in a COBie handover. Export the model with its geometry."
            )
        rooms, everything = [], []
        for shape in shapes:
            parts = moved(shape.parts, shape.pose)
            everything += parts
            if shape.product.is_a("IfcSpace"):
                rooms.append(_room(shape, parts, path))
            elif shape.product.GlobalId not in self._global_ids:
                self._sort(shape, parts, path)
        self._global_ids.update(shape.product.GlobalId for shape in shapes)
        self._extents[path] = bounds(everything)
        height = np.median([room.ceiling - room.floor for room in rooms] or [3])
        if not _ROOM_HEIGHTS_M[0] <= height <= _ROOM_HEIGHTS_M[1]:
            raise InvalidInput(f"Its rooms are {height:.3g} m high. Check its unit of length, and export it again.")
        self._rooms.append([room for room in rooms if room.outline])
        shapeless = sum(bool(product.Representation) for product in products) - (len(shapes) - len(rooms))
        notes = [*model.notes, *[f"{shapeless} of its elements have no usable geometry."] * (shapeless > 0)]
        self._notes += [f"{path}: {note}" for note in notes]

    def _sort(self, shape: Shape, parts: list[Part], path: str) -> None:
        product = shape.product
        low, high = bounds(shape.parts)
        label, reason = self._mapping.classify(product, (high - low) * np.linalg.norm(shape.pose[:3, :3], axis=0))
        if label and self._files_at.setdefault((label, *np.round(sum(bounds(parts)) / 2, 1)), path) != path:
            return  # Another discipline has modelled it too.
        if reason or is_equipment(product):
            self._products[label, product_name(product), ifc_class(product), reason] += 1
        if label:
            self._found.append(Found(label, product.GlobalId, shape.parts, shape.pose))
            return
        host = elements.get_aggregate(product) if product.is_a("IfcBuildingElementPart") else None
        role = next((role for role, classes in _ROLES.items() if is_any(host or product, *classes)), "other")
        for part in parts:
            self._groups["glass" if part.surface.finish == "glow" else role].append(part)

    def finish(self, building: Building) -> tuple[Building, bytes]:
        self._mapping.check_all_used()
        building.rooms.extend(_distinct(self._rooms))
        if not self._groups["wall"]:
            raise InvalidInput("These files hold no walls. Give the architectural model too.")
        if not building.rooms:
            raise InvalidInput("These files hold no rooms (IfcSpace) with geometry. Export the model with its spaces.")
        low, high = bounds(self._groups["wall"])
        for path, (near, far) in self._extents.items():
            if (gap := max(*(near - high), *(low - far))) > _FARTHEST_M:
                raise InvalidInput(
                    f"{path} lies {gap:,.0f} m from the walls. Export all files with the same coordinates."
                )
        origin, rooms = ((low + high) / 2).round(), Rooms(building.rooms)
        groups = {role: moved(parts, shift(*-origin)) for role, parts in self._groups.items()}
        structure = Caster([[*groups["wall"], *groups.get("slab", ())]])
        placed = [(place_fixture(found, structure, origin, rooms), found) for found in self._found]
        for number, (fixture, found) in enumerate(sorted(placed, key=lambda pair: (pair[0].room, pair[0].label)), 1):
            fixture.id = f"M{number}"
            building.fixtures.append(fixture)
            groups[fixture.id] = moved(found.parts, shift(*-origin) @ found.pose)
        for (label, name, kind, reason), count in sorted(self._products.items(), key=lambda row: (not row[0][0], row)):
            building.products.append(Product(name=name, ifc_class=kind, count=count, label=label, reason=reason))
        if homeless := sum(not fixture.room for fixture in building.fixtures):
            self._notes.append(f"{homeless} of the fixtures are in no room. Do the files line up?")
        building.MergeFrom(Building(origin=origin, notes=self._notes))
        return building, pack(groups)


def _room(shape: Shape, parts: Sequence[Part], path: str) -> Room:
    space, (vertices, triangles) = shape.product, merged(parts)
    patches = np.asarray(shapely.polygons(vertices[triangles][..., :2]))
    pieces = shapely.get_parts(shapely.union_all(patches[shapely.area(patches) > 1e-6], grid_size=1e-4))
    outline = max(pieces, key=lambda piece: piece.area, default=shapely.Polygon())
    edge = shapely.get_exterior_ring(shapely.orient_polygons(outline.simplify(0.005)))
    storey, number = elements.get_aggregate(space), (space.Name or "").strip()
    return Room(
        name=" ".join(dict.fromkeys(filter(None, [number, (space.LongName or "").strip()]))) or "Room",
        number=number,
        storey=(storey and storey.Name) or "",
        outline=shapely.get_coordinates(edge)[:-1].ravel(),
        floor=vertices[:, 2].min(),
        ceiling=vertices[:, 2].max(),
        global_id=space.GlobalId,
        file=path,
    )


def _distinct(rooms_by_file: Sequence[Sequence[Room]]) -> list[Room]:
    """Each discipline may model the same rooms. The file that has most is believed, and names are made unique."""
    kept: list[Room] = []
    for rooms in sorted(rooms_by_file, key=len, reverse=True):
        earlier = Rooms(kept)
        for room in rooms:
            inside = shapely.get_coordinates(outline_of(room).representative_point())[0]
            if not earlier.at(np.array([*inside, min(room.floor + 1, room.ceiling)])):
                kept.append(room)
    times: Counter[str] = Counter()
    for room in kept:
        times[room.name] += 1
        room.name += f" ({times[room.name]})" if times[room.name] > 1 else ""
    return sorted(kept, key=lambda room: room.name)
