"""What every command shares: a client, results on standard output, and progress on standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from faceplate.client import Client
    from faceplate.v1.shared_pb2 import Progress

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="S", help="Another seed gives another result.")]
LOG_LINE_SECONDS = 15


def connect(**settings: Any) -> "Client":
    from faceplate.client import Client

    return Client(**settings)


def show(result: object, text: str, as_json: bool) -> None:
    """Print a result, which may be or hold protobuf messages, or else the text that describes it."""
    print(json.dumps(result, default=_plain) if as_json else text, flush=True)


def _plain(message: Any) -> object:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)


def table(*rows: Sequence[object]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@contextmanager
def progress_bar(log_lines: bool = True) -> Iterator[Callable[["Progress"], None]]:
    """Give a callback that draws a bar on a terminal, and elsewhere writes a line now and then."""
    from rich import progress as rich
    from rich.console import Console

    bar = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeRemainingColumn(),
        rich.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    )
    stage, written = "", 0.0

    def update(progress: "Progress") -> None:
        nonlocal stage, written
        if progress.stage != stage:
            stage, written = progress.stage, 0.0
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task(stage, total=None, completed=progress.done, note="")
        bar.update(bar.task_ids[0], completed=progress.done, total=progress.total or None, note=progress.note)
        if bar.disable and log_lines and time.monotonic() - written > LOG_LINE_SECONDS:
            written = time.monotonic()
            count = f"{progress.done}/{progress.total}" if progress.total else ""
            print(*filter(None, [stage, count, progress.note]), file=sys.stderr, flush=True)

    with bar:
        yield update
