"""The command that turns videos into a register."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from faceplate.cli.console import Json, connect, progress_bar, show

app = typer.Typer()


@app.command()
def survey(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the register, its photos and its page.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="Default: the served one.")] = "",
    spaces: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A CSV of start time and room, for each video.")
    ] = None,
    poses: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Camera poses, for each video.")] = None,
    pose_convention: Annotated[str, typer.Option(metavar="opencv|arkit|arcore")] = "opencv",
    building: Annotated[str, typer.Option(metavar="NAME", help="Compare with its model.")] = "",
    as_json: Json = False,
) -> None:
    """Make a register of the fixtures in survey videos, a row for each."""
    with connect() as client, progress_bar() as on_progress:
        rows = client.survey(
            *videos,
            out=out,
            model=model,
            spaces=spaces or (),
            poses=poses or (),
            pose_convention=pose_convention,
            building=building,
            on_progress=on_progress,
        )
    counts = {row.space: Counter(other.label for other in rows if other.space == row.space) for row in rows}
    lines = [f"{space}: {', '.join(f'{n} {label}' for label, n in found.items())}" for space, found in counts.items()]
    flagged = sum(bool(row.review) for row in rows)
    lines.append(f"{len(rows)} fixtures, {flagged} to review. Open {(out / 'index.html').resolve().as_uri()}")
    show([row.as_dict() for row in rows], "\n".join(lines), as_json)
