"""A store in a local folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from faceplate.errors import Unavailable
from faceplate.store.base import Store


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, key: str, data: bytes) -> None:
        with self._draft(key, data) as draft:
            draft.replace(self.root / key)

    def create(self, key: str, data: bytes) -> bool:
        with self._draft(key, data) as draft:
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            try:
                os.link(draft, self.root / key)
            except FileExistsError:
                return False
            return True

    def find(self, key: str) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return (self.root / key).read_bytes()
        return None

    def keys(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self.root / folder):
            prefix = Path(parent).relative_to(self.root).as_posix()
            yield from (f"{prefix}/{name}" for name in names if not name.startswith("."))

    def delete(self, key: str) -> None:
        with self._explained():
            (self.root / key).unlink(missing_ok=True)

    def clear(self, folder: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            shutil.rmtree(self.root / folder)

    @contextmanager
    def _draft(self, key: str, data: bytes) -> Iterator[Path]:
        """Write beside the key's place, under a name that listings pass over."""
        draft = (self.root / key).with_name(f".{uuid.uuid4().hex}")
        with self._explained():
            try:
                if not draft.parent.is_dir():
                    self.root.mkdir(mode=0o700, parents=True, exist_ok=True)  # Photos of a site are private.
                    draft.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(data)
                yield draft
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"The store at {self.root} cannot be used: {error.strerror}. Mend that, then repeat the command."
            ) from error
