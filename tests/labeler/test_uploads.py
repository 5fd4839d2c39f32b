import os
import time

import pytest

from faceplate.client.files import LocalFile, folder_files
from faceplate.client.uploads import upload
from faceplate.errors import InvalidInput, NotFound, OverLimit
from faceplate.settings import Settings
from faceplate.store import open_store
from faceplate.store.items import Items
from faceplate.store.uploads import Uploads
from faceplate.v1.labeler_pb2 import ImageSet
from faceplate.v1.uploads_pb2 import UploadedFile, UploadRequest
from tests.labeler.sources import write
from tests.processes import wait_for

LIMITS = Settings()


@pytest.fixture
def store(tmp_path):
    return open_store(Settings(store=str(tmp_path / "store")))


def send(store, name, files, piece=10**9, limits=LIMITS):
    data = b"".join(files.values())
    listing = UploadRequest(name=name, files=[UploadedFile(path=path, size=len(data)) for path, data in files.items()])
    pieces = [UploadRequest(data=data[start : start + piece]) for start in range(0, len(data), piece)]
    return Uploads(store, "labeler").receive(iter([listing, *pieces]), limits)


def test_a_tree_over_grpcs_default_limit_is_laid_out_as_it_was_sent(client, store_folder, tmp_path, name):
    files = {"a/big.bin": os.urandom(9_000_000), "a/empty": b"", "b/c/é x.txt": b"text"}
    checksum = upload(client, "labeler", name, folder_files(write(tmp_path, files)))
    with Uploads(open_store(Settings(store=str(store_folder))), "labeler").open(name, checksum).laid_out() as folder:
        assert {file.path: file.read() for file in folder_files(folder)} == files
        assert folder.stat().st_mode & 0o077 == 0
    assert not folder.exists()


def test_the_checksum_depends_on_paths_and_contents_alone(store):
    files = {"a": os.urandom(5_000_000), "b": b"2"}
    checksum = send(store, "one", files)
    assert send(store, "two", files, piece=999_999) == checksum
    assert checksum not in (send(store, "one", files | {"b": b"3"}), send(store, "one", {"a": files["a"], "c": b"2"}))


@pytest.mark.parametrize("path", ["", "/etc/x", "../x", "a/../../x", "a//b", "a/", "./a", "a\\..\\b", "a\0b"])
def test_a_path_that_could_leave_the_tree_is_refused(store, path):
    with pytest.raises(InvalidInput, match="not a plain path"):
        send(store, "x", {path: b"1"})
    assert not list(store.keys("uploads"))


def test_a_file_that_is_also_a_folder_is_refused(store):
    tree = Uploads(store, "labeler").open("x", send(store, "x", {"a": b"1", "a/b/c": b"2"}))
    with pytest.raises(InvalidInput, match="Two of the files"), tree.laid_out():
        pass


def test_limits_are_kept(store):
    with pytest.raises(OverLimit, match="MAX_ARCHIVE_FILES"):
        send(store, "x", {"a": b"", "b": b""}, limits=Settings(max_archive_files=1))
    with pytest.raises(OverLimit, match="MAX_ARCHIVE_BYTES"):
        send(store, "x", {"a": b"123"}, limits=Settings(max_archive_bytes=2))


def test_a_file_that_shrinks_or_vanishes_is_reported(client, store_folder, tmp_path, name):
    big = LocalFile.in_memory("big", bytes(9_000_000))
    with pytest.raises(InvalidInput, match="Did a file change"):
        upload(client, "labeler", name, [big, LocalFile("a", 10, b"short")])
    assert not list(store_folder.glob(f"uploads/{name}/*/*"))
    with pytest.raises(FileNotFoundError):
        upload(client, "labeler", name, [LocalFile("a", 10, str(tmp_path / "gone"))])


@pytest.mark.parametrize(("read_once", "kept"), [(False, {"claimed", "fresh", "held"}), (True, {"fresh", "held"})])
def test_an_upload_is_swept_when_its_time_is_up_unless_its_item_needs_it(store, monkeypatch, read_once, kept):
    def expire(name):
        store.put(f"uploads/{name}/labeler/expires", b"%d" % (time.time() - 1))

    monkeypatch.setattr("faceplate.store.uploads.LEASE_SECONDS", 3)
    checksums = {name: send(store, name, {"a": b"1"}) for name in ("abandoned", "claimed", "fresh", "held")}
    Items(store, "image set", ImageSet).claim("claimed", ImageSet())
    uploads = Uploads(store, "labeler", read_once)
    with uploads.held("held"):
        for name in ("abandoned", "claimed", "held"):
            expire(name)
        wait_for(lambda: int(store.get("uploads/held/labeler/expires")) > time.time())
        uploads.sweep()
    assert {key.split("/")[1] for key in store.keys("uploads")} == kept
    with pytest.raises(NotFound, match="Repeat the command"):
        uploads.open("abandoned", checksums["abandoned"])


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"set/a.txt": "", "elsewhere/b.jpg": ""})
    (tmp_path / "set/images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    assert [file.path for file in folder_files(tmp_path / "set")] == ["a.txt", "images/b.jpg"]
