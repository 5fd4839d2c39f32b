import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from faceplate.errors import Corrupt, InvalidInput, NotFound, Refused, Unavailable
from faceplate.settings import Settings
from faceplate.store import open_store
from tests.processes import free_port


def test_empty_store_has_nothing(store):
    assert store.find("renders/a/x") is None
    assert list(store.keys("renders")) == []
    store.delete("renders/a/x")
    store.clear("renders/a")
    with pytest.raises(NotFound, match="renders/a/x"):
        store.get("renders/a/x")


@pytest.mark.parametrize("size", [0, 5, 6 * 2**20])
def test_put_replaces(store, size):
    store.put("renders/a/x", b"old")
    store.put("renders/a/x", b"n" * size)
    assert store.get("renders/a/x") == b"n" * size


def test_exactly_one_of_racing_writers_creates(store):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda writer: store.create("items/a/x", bytes([writer])), range(8)))
    assert sum(won) == 1
    assert store.get("items/a/x") == bytes([won.index(True)])


def test_folder_does_not_include_names_that_start_like_it(store):
    for key in ("renders/a/x", "renders/a/deep/y", "renders/ab/x", "models/a/x"):
        store.put(key, b"")
    assert sorted(store.keys("renders/a")) == ["renders/a/deep/y", "renders/a/x"]
    store.clear("renders/a")
    assert [*store.keys("renders"), *store.keys("models")] == ["renders/ab/x", "models/a/x"]


def test_listing_and_clearing_go_past_one_page(store):
    keys = {f"renders/a/{number}" for number in range(1005)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: store.put(key, b""), keys))
    assert set(store.keys("renders/a")) == keys
    store.clear("renders/a")
    assert not list(store.keys("renders/a"))


def test_writing_and_clearing_one_folder_at_once_fails_neither(tmp_path):
    store = open_store(Settings(store=str(tmp_path)))
    with ThreadPoolExecutor(3) as pool:
        writes = [pool.submit(store.put, f"uploads/a/b/{number}", b"", durable=False) for number in range(300)]
        while not writes[-1].done():
            store.clear("uploads/a")
            time.sleep(0.002)
        assert [write.exception() for write in writes] == [None] * 300


def test_changed_object_is_reported_as_damaged(store):
    key = store.save("models/a", ".bin", b"weights")
    assert store.load(key) == b"weights"
    store.put(key, b"weighty")
    with pytest.raises(Corrupt, match=key):
        store.load(key)


def test_wrong_key_names_the_settings(minio):
    store = open_store(Settings(**minio.settings() | {"store_secret_key": "wrong-secret"}))
    with pytest.raises(Refused, match="FACEPLATE_STORE_SECRET_KEY"):
        store.put("renders/a/x", b"")


def test_server_that_is_down_is_named(minio):
    address = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable, match=address):
        open_store(Settings(**minio.settings() | {"store": address})).find("renders/a/x")


def test_address_with_a_password_is_refused_without_quoting_it():
    with pytest.raises(InvalidInput) as refusal:
        open_store(Settings(store="http://me:hunter2@127.0.0.1:9"))
    assert "hunter2" not in str(refusal.value)
