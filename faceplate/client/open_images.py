"""Cuts Open Images' tables, of which one has gigabytes, down to the classes and photos wanted."""

import csv
import difflib
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from faceplate.classes import class_key
from faceplate.client.files import LocalFile
from faceplate.errors import InvalidInput
from faceplate.media.names import PhotoIndex, suffix_of
from faceplate.settings import MIB

_CLASS_ID = r"/[mgMG]/\w+"


class Cut(NamedTuple):
    tables: list[LocalFile]
    photos: list[LocalFile]


def is_class_table(file: LocalFile) -> bool:
    return suffix_of(file.path) == ".csv" and bool(re.search(_CLASS_ID, head := _head(file))) and not _header(head)


def cut_down(tables: list[LocalFile], photos: list[LocalFile], classes: list[str], notes: list[str]) -> Cut | None:
    """Return box tables with class names in place of ids and each row's line in the original, and their photos."""
    box_tables = [file for file in tables if _header(_head(file))]
    if not box_tables:
        return None
    names = _class_names([file for file in tables if is_class_table(file)], classes)
    index, used, absent = PhotoIndex(file.path for file in photos), set(), set()
    cut = Cut([], [])
    for table in box_tables:
        text = io.StringIO()
        rows = _rows(table, names)
        writer, columns = csv.writer(text), next(rows)
        writer.writerow(columns)
        for row in rows:
            image_id = dict(zip(columns, row, strict=False)).get("imageid", "")
            if found := index.find(image_id, table.path):
                used.update(found)
                writer.writerow(row)
            else:
                absent.add(image_id)
        cut.tables.append(LocalFile.in_memory(table.path, text.getvalue().encode()))
    if not used:
        raise InvalidInput(f"None of the {len(absent)} photos with a box of {' or '.join(classes)} is here.")
    if absent:
        notes.append(f"Photos with such boxes that are not here: {len(absent)}, such as {min(absent)}.")
    if len(used) < len(photos):
        notes.append(f"Photos with no such box, left out: {len(photos) - len(used)}.")
    cut.photos.extend(photos[number] for number in sorted(used))
    return cut


def _head(file: LocalFile) -> str:
    with file.open() as opened:
        return opened.read(4096).decode("utf-8-sig", "replace")


def _header(head: str) -> tuple[str, list[str]] | None:
    """Return a box table's separator and columns."""
    for line in head.lower().splitlines():
        columns = [re.sub(r"[\W_]", "", column) for column in re.split("[,;\t]", line)]
        if {"imageid", "labelname", "xmin"} <= set(columns):
            return max(",;\t", key=line.count), columns
    return None


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _class_names(tables: list[LocalFile], classes: list[str]) -> dict[str, str]:
    """Return the names of the classes wanted, by their ids."""
    if not classes:
        raise InvalidInput('Open Images has 600 classes. Choose yours, as in --class "Power plugs and sockets=socket".')
    lines = [line for table in tables for line in table.read().decode("utf-8-sig", "replace").splitlines()]
    rows = [
        (key[0].lower(), name)
        for line in lines
        if (key := re.search(_CLASS_ID, line))
        for name in _cells(line, max(",;\t", key=line.count))
        if name and name != key[0]
    ]
    wanted = {class_key(name): name for name in classes}
    names = {key: wanted[class_key(name)] for key, name in rows if class_key(name) in wanted}
    names |= {name: name for name in classes if re.fullmatch(_CLASS_ID, name)}
    for name in sorted(set(classes) - set(names.values())):
        if not tables:
            raise InvalidInput("Open Images' class-descriptions-boxable.csv must be beside its table of boxes.")
        close = difflib.get_close_matches(name, [known for _, known in rows])
        close += [known for _, known in rows if name.lower() in known.lower() and known not in close][:3]
        raise InvalidInput(
            f"Open Images has no class {name}." + (f" Did you mean {' or '.join(close)}?" if close else "")
        )
    return names


def _rows(table: LocalFile, names: dict[str, str]) -> Iterator[list[str]]:
    """Yield the header, then the rows of these classes. Searching whole blocks is many times faster than parsing."""
    header = _header(_head(table))
    assert header
    separator, columns = header
    yield ["line", *columns]
    wanted, line = re.compile("|".join(map(re.escape, names)).encode()), 1
    with table.open() as file:
        while block := file.read(4 * MIB) + file.readline():
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            counted = 0
            for match in wanted.finditer(block):
                start, end = block.rfind(b"\n", 0, match.start()) + 1, block.find(b"\n", match.end())
                line, counted = line + block.count(b"\n", counted, start), start
                text = block[start : end if end > 0 else None].decode(errors="replace")
                if text.count('"') % 2:
                    raise InvalidInput(f"{table.path} line {line}: a quoted cell runs over the end of a line.")
                cells = _cells(text, separator)
                if not names.keys().isdisjoint(cells):
                    yield [str(line), *(names.get(cell, cell) for cell in cells)]
            line += block.count(b"\n", counted)
