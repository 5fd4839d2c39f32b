"""Which room a video is in at each moment."""

import bisect
import re
from pathlib import Path

from faceplate.errors import InvalidInput
from faceplate.surveys.tables import parse_number, read_rows

_TIME = re.compile(r"(\d+:){0,2}\d*[.,]?\d+\s*s?")
_HEADINGS = ("start|time|from|second", "room|space|name|location")


class Spaces:
    """Until the first start time, and with no file, the room is the video's name."""

    def __init__(self, video: Path, seconds: float, path: Path | None = None) -> None:
        starts = _read_starts(path, seconds) if path else {}
        self._times = sorted(starts)
        self._rooms = [video.stem, *(starts[time] for time in self._times)]

    def at(self, time: float) -> str:
        return self._rooms[bisect.bisect_right(self._times, time + 1e-3)]


def _read_starts(path: Path, seconds: float) -> dict[float, str]:
    rows, columns = read_rows(path), None
    for index, (_, cells) in enumerate(rows):
        if any(_TIME.fullmatch(cell) for cell in cells):
            rows = rows[index:]
            break
        times, rooms = ([n for n, cell in enumerate(cells) if re.search(words, cell, re.I)] for words in _HEADINGS)
        columns = (times[0], rooms[0]) if times and rooms and times[0] != rooms[0] else columns
    else:
        raise InvalidInput(f"{path} has no row with a start time and a room, such as `1:05,Kitchen`.")
    filled = [index for index, cell in enumerate(rows[0][1]) if cell]
    time_column, room_column = columns or [*sorted(filled[:2], key=lambda n: not _TIME.fullmatch(rows[0][1][n])), 1][:2]
    starts: dict[float, str] = {}
    for line, cells in rows:
        written, room = ([*cells, ""][min(column, len(cells))] for column in (time_column, room_column))
        where = f"{path} line {line}"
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
