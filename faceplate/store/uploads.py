"""Trees of files that clients send, kept under the name of the item that they are for."""

import functools
import itertools
import re
import tempfile
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from faceplate.errors import InvalidInput, NotFound, OverLimit, Unavailable
from faceplate.parallel import map_ahead
from faceplate.settings import GIB, MIB, Settings
from faceplate.store.base import Store
from faceplate.store.items import check_name, find_item
from faceplate.v1.uploads_pb2 import UploadedFile, UploadedTree, UploadRequest

CHUNK_BYTES = 4 * MIB
ABANDONED_SECONDS = 24 * 3600


def check_tree_size(files: int, size: int, limits: Settings) -> None:
    if files > limits.max_archive_files:
        raise OverLimit(
            f"These are over the limit of {limits.max_archive_files:,} files (FACEPLATE_MAX_ARCHIVE_FILES)."
        )
    if size > limits.max_archive_bytes:
        raise OverLimit(
            f"These files are over the limit of {limits.max_archive_bytes / GIB:g} GiB (FACEPLATE_MAX_ARCHIVE_BYTES)."
        )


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
        return b"".join(self._pieces(index, at_most))

    @contextmanager
    def laid_out(self) -> Iterator[Path]:
        """Give a private temporary folder that holds the tree, as plain files and nothing else."""
        with tempfile.TemporaryDirectory(prefix="faceplate-") as folder:
            for index, path in enumerate(self.paths):
                try:
                    Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                    with Path(folder, path).open("xb") as file:
                        file.writelines(self._pieces(index))
                except (FileExistsError, NotADirectoryError):
                    raise InvalidInput(f"Two of the files are named {path}. Rename one.") from None
                except OSError as error:
                    raise Unavailable(f"{path} cannot be unpacked in {folder}: {error.strerror}.") from None
            yield Path(folder)

    def _pieces(self, index: int, at_most: int | None = None) -> Iterator[memoryview]:
        position, end = self._starts[index : index + 2]
        end = min(end, position + at_most) if at_most else end
        while position < end:
            number, offset = divmod(position, CHUNK_BYTES)
            piece = memoryview(self._chunk(number))[offset : offset + end - position]
            position += len(piece)
            yield piece


class Uploads:
    """What one service has been sent. Deleting an item deletes its uploads."""

    def __init__(self, store: Store, service: str) -> None:
        self._store = store
        self._service = service

    def receive(self, requests: Iterator[UploadRequest], limits: Settings) -> str:
        first = next(requests, UploadRequest())
        folder, tree = self._folder(first.name), UploadedTree()
        self._sweep()
        self._store.put(f"{folder}/begun", b"%d" % time.time())
        try:
            chunks = _chunks(itertools.chain([first], requests), tree, limits)
            for key in map_ahead(lambda chunk: self._store.save(folder, "", chunk), chunks, 2):
                tree.chunks.append(key.rpartition("/")[2])
        except BaseException:
            self.discard_unclaimed(first.name)
            raise
        return Path(self._store.save(folder, ".tree", tree.SerializeToString())).stem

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

    def _sweep(self) -> None:
        for key in list(self._store.keys("uploads")):
            begun = key.endswith(f"/{self._service}/begun") and self._store.find(key)
            if begun and time.time() - int(begun) > ABANDONED_SECONDS:
                self.discard_unclaimed(key.split("/")[1])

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
