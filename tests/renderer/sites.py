"""Buildings, made without a service."""

from faceplate.settings import Settings
from faceplate.v1.bim_pb2 import BuildingOrder
from faceplate_renderer.buildings.merging import merge_building
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.library import Library


def merged(*paths, corrections=()):
    order = BuildingOrder(name="site", corrections=corrections)
    return merge_building(paths[0].parent, [path.name for path in paths], order, Settings(threads=1))


def site_of(*paths, **keywords):
    return Site(*merged(*paths, **keywords))


def library_of(folder, building, mesh):
    folder.mkdir(exist_ok=True)
    (folder / "building").write_bytes(building.SerializeToString())
    (folder / "mesh").write_bytes(mesh)
    return Library(building=folder)
