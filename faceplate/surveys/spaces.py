"""Which room a video is in at each moment."""

import bisect
import re
from pathlib import Path

from faceplate.errors import InvalidInput
from faceplate.surveys.tables import parse_number, read_rows

_TIME = re.compile(r"(\d+:){0,2}\d*[.,]?\d+\s*s?")
_HEADINGS = (("start", "time", "from", "second"), ("room", "space", "location", "name"))


class Spaces:
    """Until the first start time, and with no file, the room is the video's name."""

    def __init__(self, video_name: str, seconds: float, path: Path | None = None) -> None:
        starts = _read_starts(path, seconds) if path else {}
        self._times = sorted(starts)
        self._rooms = [video_name, *(starts[time] for time in self._times)]

    def at(self, time: float) -> str:
        return self._rooms[bisect.bisect_right(self._times, time + 1e-3)]


def _read_starts(path: Path, seconds: float) -> dict[float, str]:
    rows = read_rows(path)
    first = next((n for n, (_, cells) in enumerate(rows) if any(cell[:1].isdigit() for cell in cells)), None)
    if first is None:
        raise InvalidInput(f"{path} has no row with a start time and a room, such as `1:05,Kitchen`.")
    header, rows = rows[first - 1][1] if first else [], rows[first:]
    time_column, room_column = (_column(header, words) for words in _HEADINGS)
    if time_column is None or room_column is None:
        filled = [index for index, cell in enumerate(rows[0][1]) if cell]
        time_column, room_column = [*sorted(filled[:2], key=lambda n: not _TIME.fullmatch(rows[0][1][n])), 1][:2]
    width = max(len(header), time_column + 1, room_column + 1)
    starts: dict[float, str] = {}
    for line, cells in rows:
        written, room = ([*cells, ""][min(column, len(cells))] for column in (time_column, room_column))
        where = f"{path} line {line}"
        if any(cells[width:]):
            raise InvalidInput(
                f"{where}: there is more than a time and a room. Add a header, or quote the room's name."
            )
        if not _TIME.fullmatch(written) or not room:
            raise InvalidInput(f"{where}: a start time and a room are needed, such as `65,Kitchen` or `1:05,Kitchen`.")
        time = sum(parse_number(part) * 60**power for power, part in enumerate(written.rstrip("s").split(":")[::-1]))
        if time > seconds:
            raise InvalidInput(
                f"{where}: {written} is past the video's end at {seconds:.0f} s. "
                "A spreadsheet turns 1:05 into 01:05:00, so give seconds."
            )
        if starts.setdefault(time, room) != room:
            raise InvalidInput(f"{where}: {starts[time]} starts at {written} too. Give each room its own time.")
    return starts


def _column(header: list[str], words: tuple[str, ...]) -> int | None:
    return next((index for word in words for index, cell in enumerate(header) if word in cell.lower()), None)
