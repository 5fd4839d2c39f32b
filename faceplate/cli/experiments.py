"""Commands that render and train several times over."""

import re
from pathlib import Path
from typing import Annotated

import typer

from faceplate.cli.console import Json, Seed, connect, progress_bar, show, table
from faceplate.cli.training import Weights
from faceplate.errors import InvalidInput

app = typer.Typer()
MOST = 2**31


@app.command()
def improve(
    name: str,
    parent: Annotated[str, typer.Option("--from", metavar="MODEL")],
    rounds: Annotated[int | None, typer.Option(min=1, max=MOST, help="Default: 1.")] = None,
    dataset: Annotated[str, typer.Option(metavar="NAME", help="Default: the one that the model was trained on.")] = "",
    renders: Annotated[int | None, typer.Option(min=1, max=MOST, help="For each round. Default: 300.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, max=MOST, help="For each round. Default: 1000.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Render what a model gets wrong, and tune it on that. Repeat the command to resume."""
    from faceplate.reports.scores import round_outcome, weakness_rows

    with connect() as client, progress_bar() as on_progress:
        model = client.improve(
            name,
            parent,
            rounds=rounds or 0,
            dataset=dataset,
            renders=renders or 0,
            steps=steps or 0,
            seed=seed,
            on_progress=on_progress,
        )
    lines = []
    for number, one in enumerate(model.rounds, 1):
        lines += [round_outcome(number, one), *([table(*weakness_rows(one))] if one.weaknesses else [])]
    serve = [f"Serve it with `faceplate promote {name}`."] if model.steps else []
    show(model, "\n".join([*lines, *model.notes, *serve]), as_json)


@app.command()
def study(
    real: Annotated[str, typer.Option(metavar="SET", help="Photos to train and validate on.")],
    test: Annotated[list[str], typer.Option(metavar="SET", help="Photos to score on. May be repeated.")],
    mix: Annotated[list[str] | None, typer.Option(metavar="REAL:SYNTHETIC", help="An arm. May be repeated.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, max=MOST, help="For each arm. Default: 1200.")] = None,
    renders: Annotated[str, typer.Option(metavar="SET", help="Use these renders, and make none.")] = "",
    preset: Annotated[str, typer.Option(metavar="paper", help="YOLOv4, as the paper trained it.")] = "",
    weights: Weights = None,
    name: Annotated[str, typer.Option(help="Default: one made from the options.")] = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Its page. Default: NAME.html.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find out whether renders are worth it for your photos, and how many. Repeat the command to resume."""
    from faceplate.client.outputs import page_path
    from faceplate.reports.scores import study_tables

    out = out and page_path(out)
    mixes = [_mix(text) for text in mix or []]
    with connect() as client, progress_bar() as on_progress:
        result = client.study(
            real,
            test,
            mixes=mixes,
            steps=steps or 0,
            renders=renders,
            preset=preset.lower(),
            weights=weights,
            name=name,
            seed=seed,
            on_progress=on_progress,
        )
        page = client.report(result.request.name, out)
    tables = [f"{title}\n{table(*rows)}" for title, rows in study_tables(result).items()]
    show(result, "\n\n".join([*tables, f"Wrote {page}, with the curves."]), as_json)


def _mix(text: str) -> tuple[int, int]:
    if not (counts := re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*", text)):
        raise InvalidInput(f"--mix {text} is not REAL:SYNTHETIC, such as 112:888.")
    return int(counts[1]), int(counts[2])
