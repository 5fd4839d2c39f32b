"""The register as files: `register.csv`, `register.json` and a photo of each fixture."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceplate.errors import InvalidInput
from faceplate.surveys.tables import parse_number, read_rows, write_rows
from faceplate.v1.bim_pb2 import Finding
from faceplate.v1.survey_pb2 import Fixture

COLUMNS = ("id", "class", "space", "score", "video", "time", "photo", "x", "y", "z", "review")


@dataclass(frozen=True)
class Row:
    id: str
    label: str
    space: str
    score: float | None
    video: str
    time: float | None
    photo: str  # Relative to the register.
    position: tuple[float, ...]  # Empty, or x, y and z in metres.
    review: str  # Why a person should check it, or empty.

    def as_dict(self) -> dict[str, Any]:
        position = [round(value, 3) for value in self.position] if self.position else (None,) * 3
        values = (
            self.id,
            self.label,
            self.space,
            self.score,
            self.video,
            self.time,
            self.photo,
            *position,
            self.review,
        )
        return dict(zip(COLUMNS, values, strict=True))

    def as_finding(self, viewpoint: Sequence[float] = ()) -> Finding:
        evidence = {"Score": self.score, "Video": self.video, "Time": self.time, "Photo": self.photo}
        return Finding(
            id=self.id,
            label=self.label,
            space=self.space,
            position=self.position,
            viewpoint=viewpoint,
            evidence={key: str(value) for key, value in evidence.items() if value not in ("", None)},
        )


def rows_of(fixtures: Sequence[Fixture]) -> list[Row]:
    return [
        Row(
            id=str(number),
            label=fixture.label,
            space=fixture.space,
            score=round(fixture.score, 2),
            video=fixture.evidence.recording,
            time=round(fixture.evidence.time, 2),
            photo=f"photos/{number:04}.jpg",
            position=tuple(fixture.position),
            review="; ".join(fixture.doubts),
        )
        for number, fixture in enumerate(fixtures, 1)
    ]


def write_register(folder: Path, rows: Sequence[Row], photos: Sequence[bytes]) -> None:
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    for row, photo in zip(rows, photos, strict=True):
        (folder / row.photo).write_bytes(photo)
    write_tables(folder, rows)


def write_tables(folder: Path, rows: Sequence[Row]) -> None:
    records = [row.as_dict() for row in rows]
    (folder / "register.json").write_text(json.dumps(records, indent=1, ensure_ascii=False), encoding="utf-8")
    write_rows(folder / "register.csv", [COLUMNS, *(list(record.values()) for record in records)])


def read_register(path: Path) -> list[Row]:
    """Read a register that a person has checked and saved, whatever the order of its columns."""
    table = read_rows(path)
    needed = {"id", "class", "x", "y", "z", "review"}
    start = next((n for n, (_, cells) in enumerate(table) if needed <= {cell.lower() for cell in cells}), None)
    if start is None:
        raise InvalidInput(f"{path} is not a register: it needs the columns id, class, x, y, z and review.")
    header = [cell.lower() for cell in table[start][1]]
    rows: dict[str, Row] = {}
    for line, cells in table[start + 1 :]:
        if any(cells[len(header) :]):
            raise InvalidInput(f"{path} line {line}: there are more cells than columns. Is a comma not quoted?")
        row = _parse(dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False)), f"{path} line {line}")
        if rows.setdefault(row.id, row) is not row:
            raise InvalidInput(f"{path} line {line}: the id {row.id} is there twice. Give each row its own.")
    return list(rows.values())


def _parse(cells: dict[str, str], where: str) -> Row:
    numbers: dict[str, float | None] = {}
    for column in ("score", "time", "x", "y", "z"):
        try:
            numbers[column] = parse_number(cells[column]) if cells[column] else None
        except ValueError:
            raise InvalidInput(f"{where}: {column} is {cells[column]!r}, but it must be a plain number.") from None
    position = tuple(value for axis in "xyz" if (value := numbers[axis]) is not None)
    if not cells["id"] or not cells["class"] or len(position) not in (0, 3):
        raise InvalidInput(f"{where}: a row needs an id and a class, and all or none of x, y and z.")
    texts = {"space": cells["space"], "video": cells["video"], "photo": cells["photo"], "review": cells["review"]}
    return Row(cells["id"], cells["class"], score=numbers["score"], time=numbers["time"], position=position, **texts)
