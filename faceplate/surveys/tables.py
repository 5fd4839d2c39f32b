"""CSV files, as spreadsheets save and open them."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import charset_normalizer

from faceplate.errors import InvalidInput

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
Row = tuple[int, list[str]]


def _read_text(path: Path) -> str:
    text = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if text is None:
        raise InvalidInput(f"{path} is not text. Save it as CSV UTF-8.")
    return str(text)


def read_rows(path: Path) -> list[Row]:
    """Return each line's number and cells, without empty lines, comments, and the titles above a table."""
    text = _read_text(path)
    try:
        # A comma comes last, since beside another separator it may be a decimal one.
        rows = max((_split(text, separator) for separator in "\t;|,"), key=lambda rows: sum(map(_is_wide, rows)))
    except csv.Error as error:
        raise InvalidInput(f"{path} is not a CSV file ({error}).") from None
    return rows[next((index for index, row in enumerate(rows) if _is_wide(row)), 0) :]


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `read_rows` takes off again."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(
            [
                f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
                for cell in row
            ]
            for row in rows
        )


def parse_number(text: str) -> float:
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip().removeprefix("'") for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith(("# ", "sep="))]


def _is_wide(row: Row) -> bool:
    return sum(map(bool, row[1])) > 1
