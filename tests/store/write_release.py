"""Writes a small store, which every later release must open: python -m tests.store.write_release

Run it once for each format version, and never change an archive that has been released. All that it holds is made here.
"""

import shutil
import tempfile
from pathlib import Path

from faceplate import Client
from faceplate.store.folder import FolderStore
from faceplate.store.records import FORMAT
from tests.labeler.sources import coco, photo, photo_set, write
from tests.red_finder import publish
from tests.renderer.ifc_files import SOCKET, Ifc

RELEASES = Path(__file__).with_name("releases")
RECIPE = "width = 96\nheight = 64\nviews_per_room = 2\nempty_share = 0"
BOXES = {"a.jpg": [("socket", 20, 10, 60, 70), ("switch", 100, 50, 200, 100, "crowd")], "b.jpg": []}


def write_store(client, inputs):
    plate = Ifc()
    plate.add("IfcOutlet", "Socket", SOCKET, front=(0, -1, 0))
    client.add_asset(plate.write(inputs / "plate.ifc"), "socket")
    client.add_building("house", Ifc().add_rooms().add_sockets().write(inputs / "house.ifc"))
    recipe = write(inputs, {"small.toml": RECIPE}) / "small.toml"
    client.render("rooms", 2, recipe=recipe, classes=["socket"])
    client.render_shard("unfinished", 4, (0, 2), recipe=recipe, classes=["socket"])
    client.import_photos("site", write_site(inputs / "site"))
    client.import_photos("checks", write(inputs / "checks", photo_set([2])))
    client.dataset("mix", ["site", "rooms"], ["checks"])
    publish(FolderStore(client.settings.store_folder), "red", label="socket")


def write_site(folder):
    return write(folder, {"a.jpg": photo(0), "b.jpg": photo(1), "labels.json": coco(BOXES)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Client(store=Path(scratch, "store")) as client:
        write_store(client, Path(scratch))
        print(shutil.make_archive(RELEASES / f"format-{FORMAT}", "zip", Path(scratch, "store")))
