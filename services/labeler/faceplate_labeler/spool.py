"""A list of byte strings on disk, so that memory does not grow with the number of images."""

import os
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts = array("Q", [0])

    def append(self, data: bytes) -> None:
        self._starts.append(self._starts[-1] + self._file.write(data))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, index: int) -> bytes:
        self._file.flush()
        return os.pread(self._file.fileno(), self._starts[index + 1] - self._starts[index], self._starts[index])


@contextmanager
def open_spool() -> Iterator[Spool]:
    with tempfile.TemporaryFile(prefix="faceplate-") as file:
        yield Spool(file)
