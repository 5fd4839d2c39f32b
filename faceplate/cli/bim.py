"""Commands for vendors' objects and buildings."""

from pathlib import Path
from typing import Annotated

import typer

from faceplate.cli.console import Json, connect, progress_bar, show

app = typer.Typer()
app.add_typer(asset := typer.Typer(no_args_is_help=True), name="asset", help="Bring in a vendor's 3D model.")


@asset.command("add")
def add_asset(
    file: Annotated[Path, typer.Argument(help="IFC, glTF, OBJ, FBX, STL, DAE, 3DS or .blend, or a zip of one.")],
    label: Annotated[str, typer.Option("--class", metavar="CLASS", help="A built-in class, or a new one.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="By default the file's.")] = "",
    unit: Annotated[str, typer.Option(metavar="m|cm|mm|in|ft", help="That of the file's numbers.")] = "",
    length: Annotated[float, typer.Option(metavar="METRES", help="The longest side, where no unit gives it.")] = 0,
    up: Annotated[str, typer.Option(metavar="AXIS", help="The file's axis that points up, such as z.")] = "",
    front: Annotated[str, typer.Option(metavar="AXIS", help="The one that points into the room, such as -y.")] = "",
    mount: Annotated[str, typer.Option(metavar="wall|ceiling|floor")] = "",
    product: Annotated[str, typer.Option("--type", metavar="NAME", help="Which, if the file holds several.")] = "",
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the preview picture.")] = Path(),
    as_json: Json = False,
) -> None:
    """Add a 3D model of a fixture. Its scale, up and front are worked out, unless they are given."""
    with connect() as client, progress_bar(log_lines=False) as on_progress:
        made = client.add_asset(
            file,
            label,
            name,
            unit=unit,
            length=length,
            up=up,
            front=front,
            mount=mount,
            type=product,
            out=out,
            on_progress=on_progress,
        )
    preview, size = out / f"{made.name}.preview.jpg", " x ".join(f"{side * 1000:.0f}" for side in made.size)
    result = {"name": made.name, "class": made.label, "size": [*made.size], "mount": made.mount}
    lines = [f"{made.name}: {made.label}, {size} mm, on the {made.mount}", *made.notes, f"Check it in {preview}."]
    show(result | {"notes": [*made.notes], "preview": str(preview)}, "\n".join(lines), as_json)
