import json

import pytest

from faceplate.errors import Corrupt, InvalidInput, NameTaken, NotFound, Refused
from faceplate.store.folder import FolderStore
from faceplate.store.items import Items, delete_item, list_items
from faceplate.v1.labeler_pb2 import Dataset, ImageSet
from faceplate.v1.renderer_pb2 import RenderRun


@pytest.fixture
def sets(store):
    return Items(store, "image set", ImageSet)


def test_item_does_not_exist_until_it_is_published(store, sets):
    with pytest.raises(NotFound):
        sets.get("a")
    sets.claim("a", RenderRun(count=1))
    with pytest.raises(Refused, match="unfinished"):
        sets.get("a")
    assert [item.finished for item in list_items(store)] == [False]
    sets.publish("a", ImageSet(images=1), "1 image")
    assert sets.get("a").images == 1
    assert [(item.finished, item.summary) for item in list_items(store)] == [(True, "1 image")]


def test_name_belongs_to_one_request(store, sets):
    sets.claim("a", RenderRun(count=1, seed=0))
    sets.claim("a", RenderRun(count=1, seed=0))
    with pytest.raises(NameTaken, match="differs in seed"):
        sets.claim("a", RenderRun(count=1, seed=1))
    with pytest.raises(NameTaken, match="an image set"):
        Items(store, "dataset", Dataset).claim("a", Dataset())


def test_published_item_never_changes(sets):
    sets.claim("a", RenderRun())
    sets.publish("a", ImageSet(images=1), "")
    assert sets.publish("a", ImageSet(images=2), "").images == 1


@pytest.mark.parametrize("name", ["", "..", "a/b", "../a", ".hidden", "a b", "a\n", "x" * 101])
def test_name_that_is_no_safe_key_is_refused(tmp_path, name):
    with pytest.raises(InvalidInput):
        Items(FolderStore(tmp_path), "image set", ImageSet).claim(name, RenderRun())


def test_delete_frees_name_and_data_unless_another_item_needs_them(store, sets):
    sets.claim("a", RenderRun())
    store.put("renders/a/frame", b"")
    Items(store, "dataset", Dataset).claim("d", Dataset(), depends_on=["a"])
    with pytest.raises(Refused, match="used by d"):
        delete_item(store, "a")
    delete_item(store, "d")
    delete_item(store, "a")
    assert [*store.keys("items"), *store.keys("renders")] == []


def test_damaged_manifest_is_reported_and_can_be_deleted_though_it_is_used(store, sets):
    sets.claim("a", RenderRun())
    sets.publish("a", ImageSet(images=111), "")
    Items(store, "dataset", Dataset).claim("d", Dataset(), depends_on=["a"])
    key = "items/a/manifest.json"
    store.put(key, store.get(key).replace(b'"images": 111', b'"images": 112'))
    with pytest.raises(Corrupt):
        sets.get("a")
    assert [(item.kind, item.summary[:7]) for item in list_items(store)] == [("image set", "damaged"), ("dataset", "")]
    delete_item(store, "a")
    assert [item.name for item in list_items(store)] == ["d"]


def test_newer_format_asks_for_an_upgrade(store, sets):
    store.put("items/a/manifest.json", json.dumps({"format": 999}).encode())
    with pytest.raises(Refused, match="Upgrade"):
        sets.get("a")
