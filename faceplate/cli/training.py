"""Commands for models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceplate.cli.console import Json, Seed, connect, progress_bar, show, table

if TYPE_CHECKING:
    from faceplate.v1.trainer_pb2 import Evaluation

app = typer.Typer()
Weights = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Darknet weights for yolov4.")]


@app.command()
def train(
    name: str,
    dataset: Annotated[str, typer.Option(metavar="NAME")],
    minutes: Annotated[float | None, typer.Option(help="How long to train. The default is 15.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, max=2**31, help="Train for this many steps instead.")] = None,
    parent: Annotated[str, typer.Option("--from", metavar="starter|imagenet|MODEL", help="Default: starter.")] = "",
    arch: Annotated[
        str, typer.Option(metavar="small|large|yolov4", help="Default: small. The others are for GPUs.")
    ] = "",
    weights: Weights = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a model. Repeat the command to resume."""
    with connect() as client, progress_bar() as on_progress:
        model = client.train(
            name,
            dataset,
            minutes=minutes,
            steps=steps,
            parent=parent,
            arch=arch,
            weights=weights,
            seed=seed,
            on_progress=on_progress,
        )
    lines = [f"Trained {name} for {model.steps} steps in {model.seconds / 60:.1f} minutes."]
    lines += [_scores(getattr(model, split), split) for split in ("validation", "test") if model.HasField(split)]
    show(model, "\n".join([*lines, *model.notes, f"Serve it with `faceplate promote {name}`."]), as_json)


@app.command()
def evaluate(model: str, images: Annotated[str, typer.Argument(metavar="SET")], as_json: Json = False) -> None:
    """Score a model on an image set or a dataset."""
    with connect() as client, progress_bar() as on_progress:
        evaluation = client.evaluate(model, images, on_progress)
    show(evaluation, _scores(evaluation, images), as_json)


@app.command()
def promote(
    model: str,
    force: Annotated[bool, typer.Option("--force", help="Even if it is worse than the served one.")] = False,
    as_json: Json = False,
) -> None:
    """Have the detectors serve a model."""
    with connect() as client, progress_bar() as on_progress:
        promotion = client.promote(model, force=force, on_progress=on_progress)
    compared = f"on {promotion.compared_on}" if promotion.compared_on else "on no"
    show(promotion, f"Serving {model}. It was compared with the one before {compared} validation pictures.", as_json)


@app.command()
def rollback(as_json: Json = False) -> None:
    """Undo the last promotion."""
    with connect() as client:
        served = client.rollback()
    show({"served": served}, f"Serving {served}.", as_json)


def _scores(evaluation: "Evaluation", title: str) -> str:
    from faceplate.reports.scores import score_rows, scored_on, slice_name, slice_recall

    weak = [f"Weak: {slice_name(one)}, with {slice_recall(one)}." for one in evaluation.slices if one.weak]
    return "\n".join([f"{title}: {scored_on(evaluation)}", table(*score_rows(evaluation)), *weak])
