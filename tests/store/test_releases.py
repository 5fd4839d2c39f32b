"""Stores as releases wrote them, by write_release.py."""

import json
import zipfile

import pytest
from google.protobuf import json_format, symbol_database

from faceplate import Client
from faceplate.media.photos import decode_photo, encode_jpeg
from faceplate.store.folder import FolderStore
from faceplate.store.items import Items
from faceplate.store.records import FORMAT
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import Asset
from faceplate.v1.renderer_pb2 import ListFramesRequest
from faceplate.v1.renderer_pb2_grpc import RendererServiceStub
from faceplate_renderer.buildings.site import Site
from faceplate_renderer.meshes import unpack
from tests.labeler.sources import boxes_by_stem
from tests.red_finder import only_box, picture
from tests.store.write_release import RELEASES


@pytest.fixture(scope="module", params=range(1, FORMAT + 1))
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with zipfile.ZipFile(RELEASES / f"format-{request.param}.zip") as archive:
        archive.extractall(folder)
    return FolderStore(folder)


@pytest.fixture(scope="module")
def client(store):
    with Client(store=store.root) as client:
        yield client


def test_every_stored_field_is_still_known(store):
    """Readers pass over unknown fields, so one that was renamed would be lost without an error."""
    records = [json.loads(path.read_bytes())["records"] for path in store.root.rglob("*.json")]
    assert len(records) > 15
    for name, fields in (record for each in records for record in each.items()):
        json_format.ParseDict(fields, symbol_database.Default().GetSymbol(f"faceplate.v1.{name}")())


def test_items_are_listed_in_order(client):
    assert [(item.name, item.kind, item.finished, item.served) for item in client.list()][1:] == [
        ("plate", "asset", True, False),
        ("house", "building", True, False),
        ("rooms", "image set", True, False),
        ("unfinished", "image set", False, False),
        ("site", "image set", True, False),
        ("checks", "image set", True, False),
        ("mix", "dataset", True, False),
        ("red", "model", True, True),
    ]


def test_images_keep_their_pictures_and_labels(client):
    assert boxes_by_stem(client.samples("site")) == {
        "a": [("socket", 20, 10, 60, 70), ("switch", 100, 50, 200, 100, "ignore")],
        "b": [],
    }
    train, val = (next(client.batches("mix", split)).examples for split in ("train", "val"))
    assert [decode_photo(example.jpeg).width for example in (*train, *val)] == [200, 200, 96, 96, 200]
    rendered = [box for example in train if example.sample.synthetic for box in example.sample.annotations]
    assert {(box.label, sum(box.mask)) for box in rendered} == {("socket", 96 * 64)}
    assert client.dataset("mix", ["site", "rooms"], ["checks"]) == client.get_dataset("mix")
    assert client.dataset("anew", ["site"], ["checks"]).train.real == 2
    client.delete("anew")


def test_frames_assets_and_buildings_keep_their_geometry(client, store):
    frames = RendererServiceStub(client.channel("renderer")).ListFrames(ListFramesRequest(name="rooms"))
    assert [len(reply.frame.camera.camera_to_world) for reply in frames] == [16, 16]
    plate = Items(store, "asset", Asset).get("plate")
    assert plate.size == pytest.approx([0.07, 0.114, 0.059], abs=1e-3)
    assert unpack(store.load(plate.mesh))[""]
    house = client.building("house")
    assert (len(house.fixtures), len(Site(house, store.load(house.mesh)).rooms.all)) == (5, 2)
    assert Uploads(store, "renderer").open("house", house.upload).read(0).startswith(b"ISO-10303-21")


def test_the_promoted_model_is_served(client):
    answer = client.detect_photo(encode_jpeg(picture()))
    assert (answer.model, answer.detections[0].label) == ("red", "socket")
    assert only_box(answer) == pytest.approx([96, 64, 192, 128], abs=3)
