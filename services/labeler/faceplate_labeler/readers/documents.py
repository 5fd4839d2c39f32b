"""Reads JSON into typed records, naming the line of each one that does not fit."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from faceplate_labeler.readers.source import Source

T = TypeVar("T")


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

    def entries(self, name: str, raws: Iterable[msgspec.Raw], kind: type[T]) -> Iterator[tuple[str, T]]:
        """Yield where each entry of a list is, and the entry."""
        assert self._data
        decoder, end, counted, line = msgspec.json.Decoder(kind, strict=False), 0, 0, 1
        for number, raw in enumerate(raws):
            start = self._data.find(raw, end)
            line += self._data.count(b"\n", counted, start)
            end, counted = start + len(raw), start
            where = f"{self.path} line {line}, {name}[{number}]"
            try:
                yield where, decoder.decode(raw)
            except msgspec.ValidationError as error:
                self._source.fault(where, f"{error}.")
