"""Commands for vendors' objects and buildings."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from faceplate.cli.console import Json, connect, progress_bar, show, table
from faceplate.errors import InvalidInput

if TYPE_CHECKING:
    from faceplate.v1.bim_pb2 import Building

app = typer.Typer()
app.add_typer(asset := typer.Typer(no_args_is_help=True), name="asset", help="Bring in a vendor's 3D model.")
app.add_typer(building := typer.Typer(no_args_is_help=True), name="building", help="Work with IFC buildings.")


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


@building.command("add")
def add_building(
    name: str,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The IFC model of each discipline.")],
    corrections: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="TEXT=CLASS", help="Products named so are of that class. TEXT= means none."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Merge IFC models into a building, and find its rooms and fixtures."""
    with connect() as client, progress_bar() as on_progress:
        made = client.add_building(name, *files, corrections=corrections or (), on_progress=on_progress)
    _show_building(made, [], as_json)


@building.command("show")
def show_building(name: str, as_json: Json = False) -> None:
    """List a building's rooms, and which of its products count as fixtures."""
    with connect() as client:
        found = client.building(name)
    contents: dict[str, Counter[str]] = {room.name: Counter() for room in found.rooms}
    for fixture in found.fixtures:
        contents.get(fixture.room, Counter())[fixture.label] += 1
    rows = [(room.name, room.storey, _counted(contents[room.name])) for room in found.rooms]
    _show_building(found, [table(("ROOM", "STOREY", "FIXTURES"), *rows)], as_json)


@building.command("match")
def match_survey(
    name: str,
    survey: Annotated[Path, typer.Argument(metavar="DIR", help="What `faceplate survey` wrote.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the register with the model's rooms, and its page.")],
    anchors: Annotated[
        list[str] | None,
        typer.Option("--anchor", metavar="ROW=FIXTURE", help="Such as 4=M12. Three bring the poses into the model."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare a finished survey with a building's model."""
    pairs = [[side.strip() for side in anchor.split("=")] for anchor in anchors or ()]
    if any(len(pair) != 2 for pair in pairs):
        raise InvalidInput("Each --anchor is a row's id and a fixture's, such as 4=M12.")
    with connect() as client:
        comparison = client.match(name, survey, out, dict(pairs))
    lists = {
        "found": {row.id: fixture.id for row, fixture in comparison.found},
        "not_in_model": [row.id for row in comparison.not_in_model],
        "not_found": [fixture.id for fixture in comparison.not_found],
    }
    summary = ", ".join(f"{len(ids)} {key.replace('_', ' ')}" for key, ids in lists.items())
    summary = summary if comparison.is_aligned else "Only counts are compared, since no poses fit the building"
    page = (out / "index.html").resolve().as_uri()
    show({"aligned": comparison.is_aligned, **lists}, f"{summary}. Open {page}", as_json)


@building.command("update")
def update_building(
    name: str,
    register: Annotated[Path, typer.Argument(help="A checked register.csv. Rows with text under review stay out.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new IFC file.")],
    file: Annotated[str, typer.Option(metavar="NAME", help="Which to copy. By default the one with the rooms.")] = "",
    as_json: Json = False,
) -> None:
    """Write a copy of a building's IFC model, with a register's new fixtures in it."""
    with connect() as client, progress_bar(log_lines=False) as on_progress:
        update = client.update_building(name, register, out, file, on_progress)
    reasons: dict[str, list[str]] = {}
    for row in sorted(update.left_out, key=lambda row: (len(row), row)):
        reasons.setdefault(update.left_out[row], []).append(row)
    lines = [f"Left out, {reason}: {', '.join(rows)}" for reason, rows in reasons.items()]
    show(update, "\n".join([f"Wrote {out}: {update.file} and {len(update.added)} new fixtures.", *lines]), as_json)


def _show_building(found: "Building", tables: list[str], as_json: bool) -> None:
    counts = Counter(fixture.label for fixture in found.fixtures)
    rows = [(each.count, each.name[:60], each.ifc_class, each.label or "-", each.reason) for each in found.products]
    if rows:
        advice = "To correct this, add the building again with --map 'TEXT=CLASS', or --map 'TEXT=' for no fixture."
        tables = [*tables, table(("COUNT", "PRODUCT", "IFC CLASS", "CLASS", "WHY"), *rows), advice]
    summary = f"{found.name}: {len(found.rooms)} rooms; {_counted(counts) or 'no fixtures'}"
    result = {"name": found.name, "spaces": len(found.rooms), "fixtures": counts, "notes": [*found.notes]}
    details = {"products": [*found.products], "rooms": [*found.rooms], "placements": [*found.fixtures]}
    show(result | details, "\n\n".join(["\n".join([summary, *found.notes]), *tables]), as_json)


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {label}" for label, count in counts.most_common())
