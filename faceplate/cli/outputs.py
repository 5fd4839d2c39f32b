"""Commands that write an item out as files."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from faceplate.cli.console import Json, connect, progress_bar, show

app = typer.Typer()


@app.command()
def export(
    name: str,
    path: Annotated[Path, typer.Argument(help="A new folder or .zip for images, or a file for a model.")],
    file_format: Annotated[
        Literal["yolo", "coco", "cvat", "label-studio", "onnx"], typer.Option("--format", case_sensitive=False)
    ],
    as_json: Json = False,
) -> None:
    """Write an image set, a dataset or a model for other tools."""
    with connect() as client, progress_bar() as on_progress:
        notes = client.export(name, path, file_format, on_progress)
    show({"name": name, "path": str(path), "notes": notes}, "\n".join([f"Wrote {path}.", *notes]), as_json)


@app.command()
def report(
    name: str,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default NAME.html.")] = None,
    as_json: Json = False,
) -> None:
    """Write an HTML page about an image set, a dataset, a model or a study."""
    with connect() as client:
        page = client.report(name, out)
    show({"name": name, "path": str(page)}, f"Wrote {page}.", as_json)
