"""Commands that find fixtures."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceplate.cli.console import Json, connect, progress_bar, show, table

if TYPE_CHECKING:
    from faceplate.client.results import Result

app = typer.Typer()


@app.command()
def detect(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Photos, videos, or folders of them.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="Default: the served one.")] = "",
    min_score: Annotated[float | None, typer.Option(help="Default: the model's threshold for each class.")] = None,
    size: Annotated[int, typer.Option(metavar="PX", min=0, max=2**31, help="One pass at this long side.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write annotated copies here.")] = None,
    as_json: Json = False,
) -> None:
    """Find fixtures in photos and videos."""
    from faceplate.v1.shared_pb2 import Progress

    unreadable = 0
    with connect() as client, progress_bar(log_lines=False) as on_progress:
        results = client.detect(*paths, model=model, min_score=min_score, size=size, out=out)
        for done, result in enumerate(results, 1):
            if result.error:
                unreadable += 1
                print(f"faceplate: {result.source}: {result.error}", file=sys.stderr)
            else:
                show(result.as_dict(), _describe(result), as_json)
            if not sys.stdout.isatty():  # On a terminal, the results themselves show the progress.
                on_progress(Progress(stage="detecting", done=done, note=typer.format_filename(result.source.name)))
    raise typer.Exit(1 if unreadable else 0)


@app.command()
def status(as_json: Json = False) -> None:
    """Say which model is served, and on which device."""
    with connect() as client:
        served = client.status()
    device = f"{served.provider}, {served.precision}, {served.threads} threads"
    show(served, table(("model", served.model), ("classes", ", ".join(served.classes)), ("device", device)), as_json)


def _describe(result: "Result") -> str:
    counts = Counter(found.label for found in result.answer.detections)
    where = typer.format_filename(result.source) + ("" if result.time is None else f" at {result.time:.2f} s")
    return f"{where}: {', '.join(f'{count} {label}' for label, count in counts.items()) or 'nothing found'}"
