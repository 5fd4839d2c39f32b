"""Trees of files that clients send, kept under the name of the item that they are for."""

import functools
import io
import itertools
import re
import tempfile
import threading
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from faceplate.errors import FaceplateError, InvalidInput, NotFound, Unavailable
from faceplate.limits import check_tree_size
from faceplate.parallel import map_ahead
from faceplate.settings import MIB, Settings
from faceplate.store.base import Store
from faceplate.store.items import check_name, find_item
from faceplate.v1.uploads_pb2 import UploadedFile, UploadedTree, UploadRequest

CHUNK_BYTES = 4 * MIB
# How long a finished upload waits for its request: any upload, and one that is only read once.
ABANDONED_SECONDS = 24 * 3600
UNREAD_SECONDS = 600
# How long an upload outlasts a service that was killed while holding it.
LEASE_SECONDS = 30


class Upload:
    """A stored tree. Reading its files in order fetches each chunk once."""

    def __init__(self, store: Store, folder: str, tree: UploadedTree) -> None:
        self.paths = [file.path for file in tree.files]
        self._starts = array("Q", itertools.accumulate((file.size for file in tree.files), initial=0))
        chunks = list(tree.chunks)
        self._chunk = functools.lru_cache(2)(lambda number: store.load(f"{folder}/{chunks[number]}"))

    def size(self, index: int) -> int:
        """`index` is a file's place in `paths`."""
        return self._starts[index + 1] - self._starts[index]

    def read(self, index: int, at_most: int | None = None) -> bytes:
        whole = io.BytesIO()  # Joining would hold a large file twice.
        whole.writelines(self.pieces(index, at_most))
        return whole.getvalue()

    @contextmanager
    def laid_out(self) -> Iterator[Path]:
        """Give a private temporary folder that holds the tree, as plain files and nothing else."""
        with tempfile.TemporaryDirectory(prefix="faceplate-") as folder:
            for index, path in enumerate(self.paths):
                try:
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    with Path(folder, path).open("xb") as file:
                        file.writelines(self.pieces(index))
                except (FileExistsError, NotADirectoryError):
                    raise InvalidInput(f"Two of the files are named {path}. Rename one.") from None
                except OSError as error:
                    raise Unavailable(f"{path} cannot be unpacked in {folder}: {error.strerror}.") from None
            yield Path(folder)

    def pieces(self, index: int, at_most: int | None = None) -> Iterator[memoryview]:
        position, end = self._starts[index : index + 2]
        end = min(end, position + at_most) if at_most else end
        while position < end:
            number, offset = divmod(position, CHUNK_BYTES)
            piece = memoryview(self._chunk(number))[offset : offset + end - position]
            position += len(piece)
            yield piece


class Uploads:
    """What one service has been sent. Deleting an item deletes its uploads."""

    def __init__(self, store: Store, service: str, read_once: bool = False) -> None:
        """Uploads that are `read_once` belong to no item, so they are swept even if their name is claimed."""
        self._store = store
        self._service = service
        self._read_once = read_once

    def receive(self, requests: Iterator[UploadRequest], limits: Settings) -> str:
        first = next(requests, UploadRequest())
        folder, tree = self._folder(first.name), UploadedTree()
        save = functools.partial(self._store.save, folder, durable=not self._read_once)
        try:
            with self.held(first.name):
                chunks = _chunks(itertools.chain([first], requests), tree, limits)
                for key in map_ahead(lambda chunk: save("", chunk), chunks, 2):
                    tree.chunks.append(key.rpartition("/")[2])
                checksum = Path(save(".tree", tree.SerializeToString())).stem
        except BaseException:
            self.discard_unclaimed(first.name)
            raise
        self._keep(first.name, UNREAD_SECONDS if self._read_once else ABANDONED_SECONDS)
        return checksum

    @contextmanager
    def held(self, name: str) -> Iterator[None]:
        """Keep every replica from sweeping a name's uploads, for as long as this block and this process last."""
        released = threading.Event()

        def renew() -> None:
            while not released.wait(LEASE_SECONDS / 6):
                with suppress(FaceplateError):
                    self._keep(name, LEASE_SECONDS)

        self._keep(name, LEASE_SECONDS)
        renewing = threading.Thread(target=renew, daemon=True)
        renewing.start()
        try:
            yield
        finally:
            released.set()
            renewing.join()

    def open(self, name: str, upload: str) -> Upload:
        """`upload` is the checksum that `receive` returned for this name."""
        if not re.fullmatch("[0-9a-f]{64}", upload):
            raise InvalidInput("The request must name an upload by the checksum that Upload returned.")
        try:
            tree = UploadedTree.FromString(self._store.load(f"{self._folder(name)}/{upload}.tree"))
        except NotFound:
            raise NotFound(f"The files for {name} are not there. Repeat the command to send them.") from None
        return Upload(self._store, self._folder(name), tree)

    def discard(self, name: str) -> None:
        self._store.clear(self._folder(name))

    def discard_unclaimed(self, name: str) -> None:
        """Discard what was sent for a request that was refused, unless an item holds the name and may need it."""
        if find_item(self._store, name) is None:
            self.discard(name)

    def sweep(self) -> None:
        """Discard the uploads whose time is up."""
        for key in [key for key in self._store.keys("uploads") if key.endswith(f"/{self._service}/expires")]:
            expires, name = self._store.find(key), key.split("/")[1]
            if expires is None or (expires.isdigit() and time.time() < int(expires)):
                continue
            if self._read_once or find_item(self._store, name) is None:
                self.discard(name)
            else:
                self._store.delete(key)  # It is its item's now.

    def _keep(self, name: str, seconds: float) -> None:
        self._store.put(f"{self._folder(name)}/expires", b"%d" % (time.time() + seconds))

    def _folder(self, name: str) -> str:
        return f"uploads/{check_name(name)}/{self._service}"


def _chunks(requests: Iterable[UploadRequest], tree: UploadedTree, limits: Settings) -> Iterator[bytes]:
    """Cut the contents at fixed places, however they were sent, and list the files in the tree."""
    held, listed, received = b"", 0, 0
    for request in requests:
        tree.files.extend(map(_checked, request.files))
        listed += sum(file.size for file in request.files)
        check_tree_size(len(tree.files), listed, limits)
        data = request.data
        held, received = held + data, received + len(data)
        if received > listed:
            break
        while len(held) >= CHUNK_BYTES:
            yield held[:CHUNK_BYTES]
            held = held[CHUNK_BYTES:]
    if received != listed:
        raise InvalidInput(f"The upload lists {listed} bytes, but {received} came. Did a file change meanwhile?")
    if held:
        yield held


def _checked(file: UploadedFile) -> UploadedFile:
    if re.search(r"(^|/)\.{0,2}(/|$)|[\\\0]", file.path) or len(file.path) > 1024:
        raise InvalidInput(f"{file.path[:200]!r} is not a plain path inside the upload.")
    return file
