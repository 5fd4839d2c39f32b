"""A store in a local folder."""

# ruff: noqa: PTH108, PTH123 - Making a Path takes longer than writing a small file.

import errno
import os
import shutil
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from faceplate.errors import Unavailable
from faceplate.parallel import map_ahead
from faceplate.store.base import Store

# The disk takes the waits of several threads together.
_FLUSHERS = 8
_ATTEMPTS = 10


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes, durable: bool = True) -> None:
        self._write(key, data, os.replace, durable)

    def create(self, key: str, data: bytes) -> bool:
        return self._write(key, data, os.link, durable=True)

    def flush(self, folder: str) -> None:
        with self._explained():
            for parent, _, names in os.walk(self.root / folder):
                shares = ([f"{parent}/{name}" for name in names[first::_FLUSHERS]] for first in range(_FLUSHERS))
                deque(map_ahead(lambda paths: _sync(*paths), shares, _FLUSHERS), 0)
                _sync(parent)

    def find(self, key: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError), open(f"{self.root}/{key}", "rb", buffering=0) as file:
            return file.readall()
        return None

    def keys(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self.root / folder):
            prefix = Path(parent).relative_to(self.root).as_posix()
            yield from (f"{prefix}/{name}" for name in names if not name.startswith("."))

    def delete(self, key: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            (self.root / key).unlink()
            _sync((self.root / key).parent)

    def clear(self, folder: str) -> None:
        def unless_raced(_function: object, _path: str, failure: Any) -> None:
            if failure[1].errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise failure[1]

        with self._explained():
            shutil.rmtree(self.root / folder, onerror=unless_raced)

    def _write(self, key: str, data: bytes, place: Callable[[str, str], None], durable: bool) -> bool:
        """Write beside the key's place, under a name that listings pass over, and then put it there."""
        path = f"{self.root}/{key}"
        folder = path.rpartition("/")[0]
        draft = f"{folder}/.{uuid.uuid4().hex}"
        with self._explained():
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    with open(draft, "wb") as file:
                        file.write(data)
                    if durable:
                        _sync(draft)
                    place(draft, path)
                    break
                except FileExistsError:
                    return False
                except FileNotFoundError:  # The folder is new, or a rival is clearing it.
                    if not attempts_left:
                        raise
                    with suppress(FileNotFoundError, FileExistsError):
                        self._make_folders(key)
                finally:
                    with suppress(FileNotFoundError):
                        os.unlink(draft)
            if durable:
                _sync(folder)
        return True

    def _make_folders(self, key: str) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # Photos of a site are private.
        (self.root / key).parent.mkdir(parents=True, exist_ok=True)
        _sync(*(self.root / parent for parent in Path(key).parents))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"The store at {self.root} cannot be used: {error.strerror}. Mend that, then repeat the command."
            ) from error


def _sync(*paths: str | Path) -> None:
    """Wait until these files or folders are on the disk."""
    for path in paths:
        with suppress(FileNotFoundError):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            except OSError as error:
                if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
                    raise
            finally:
                os.close(descriptor)
