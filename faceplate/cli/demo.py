"""The command that shows the whole pipeline."""

from pathlib import Path
from typing import Annotated

import typer

from faceplate.cli.console import Json, progress_bar, show

app = typer.Typer()


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to leave the page.")] = Path("faceplate-demo"),
    renders: Annotated[int, typer.Option(min=25, help="How many pictures to render.")] = 96,
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 1,
    as_json: Json = False,
) -> None:
    """Render, label, train and survey, in about five minutes. Your store is not touched."""
    from faceplate.demo import run_demo

    with progress_bar() as on_progress:
        page, model = run_demo(out, renders, minutes, on_progress)
    show({"page": str(page), "validation": model.validation}, f"Open {page.resolve().as_uri()}", as_json)
