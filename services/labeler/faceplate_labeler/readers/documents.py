"""Reads JSON into typed records, naming the line of each one that does not fit."""

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from faceplate_labeler.readers.source import Source

T = TypeVar("T")
_BETWEEN_OBJECTS = re.compile(rb"}\s*(,)\s*{")


class Document:
    def __init__(self, source: Source, index: int) -> None:
        self.path = source.paths[index]
        self._source = source
        self._data = source.utf8(index)

    def decode(self, kind: type[T]) -> T | None:
        if self._data is None:
            return None
        try:
            return msgspec.json.decode(self._data, type=kind, strict=False)
        except msgspec.ValidationError as error:
            self._source.fault(self.path, f"{error}.")
        except (msgspec.DecodeError, RecursionError) as error:
            offset = re.search(r"byte (\d+)", str(error))
            line = self._data.count(b"\n", 0, int(offset[1]) if offset else None) + 1
            self._source.fault(f"{self.path} line {line}", f"{str(error).partition(' (byte')[0]}.")
        return None

    def entries(self, name: str, array: msgspec.Raw, kind: type[T]) -> Iterator[tuple[str, T]]:
        """Yield where each entry of a list is, and the entry."""
        assert self._data
        if memoryview(array)[0] != ord("["):
            self._source.fault(self.path, f"its {name} must be a list.")
            return
        decoder, end, counted, line = msgspec.json.Decoder(kind, strict=False), 0, 0, 1
        for number, raw in enumerate(split_list(memoryview(array))):
            start = self._data.find(raw, end)
            line += self._data.count(b"\n", counted, start)
            end, counted = start + len(raw), start
            where = f"{self.path} line {line}, {name}[{number}]"
            try:
                yield where, decoder.decode(raw)
            except msgspec.DecodeError as error:
                self._source.fault(where, f"{error}.")


def is_empty(array: msgspec.Raw) -> bool:
    return re.fullmatch(rb"\[\s*]", array) is not None


def split_list(array: memoryview, part_bytes: int = 2**16) -> Iterator[msgspec.Raw]:
    """Yield the entries of a valid JSON list, a part of it at a time: a list of them all would outweigh the file."""
    start, length = 1, part_bytes
    while start < len(array):
        comma = _BETWEEN_OBJECTS.search(array, start + length)
        end = comma.start(1) if comma else len(array) - 1
        try:
            entries = msgspec.json.decode(b"[%b]" % bytes(array[start:end]), type=list[msgspec.Raw])
        except msgspec.DecodeError:  # That comma is inside an entry.
            length = 2 * (end - start)
            continue
        yield from entries
        start, length = end + 1, part_bytes
