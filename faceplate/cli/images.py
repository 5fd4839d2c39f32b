"""Commands that make image sets and datasets."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from faceplate.cli.console import Json, Seed, connect, progress_bar, show, table
from faceplate.errors import InvalidInput

if TYPE_CHECKING:
    from faceplate.v1.labeler_pb2 import ImageSet

app = typer.Typer()


@app.command()
def render(
    name: str,
    count: Annotated[int, typer.Option(metavar="N", help="How many images. A walk needs no count.")] = 0,
    seed: Seed = 0,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file that says what to render.")] = None,
    classes: Annotated[list[str] | None, typer.Option("--class", metavar="CLASS", help="Only these classes.")] = None,
    assets: Annotated[list[str] | None, typer.Option("--asset", metavar="NAME", help="Only these assets.")] = None,
    building: Annotated[str, typer.Option(metavar="NAME", help="Its rooms, in place of built-in ones.")] = "",
    rooms: Annotated[list[str] | None, typer.Option("--room", metavar="ROOM", help="Only these, in order.")] = None,
    walk: Annotated[bool, typer.Option("--walk", help="Film a walk: a video, poses and the true fixtures.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For a walk's files. By default NAME.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Only part I of N, counting from 0.")] = None,
    as_json: Json = False,
) -> None:
    """Render labelled photos of fixtures in rooms. Repeating the command resumes."""
    part = re.fullmatch(r"(\d+)/(\d+)", shard or "")
    if shard and not part:
        raise InvalidInput(f"--shard {shard} is not I/N, such as 0/4.")
    if (shard and walk) or (out and not walk):
        raise InvalidInput("--out goes with --walk, and --shard does not.")
    if not count and not walk:
        raise InvalidInput("The count of images must be at least 1. Give --count.")
    with connect() as client, progress_bar() as on_progress:
        order = seed, recipe, classes or (), on_progress
        choices: dict[str, Any] = {"assets": assets or (), "building": building, "rooms": rooms or ()}
        if walk:
            made = client.walk(name, out or name, count, *order, **choices)
            result = {key: value if key == "frames" else str(value) for key, value in made._asdict().items()}
            show(result, table(*result.items()), as_json)
            return
        if part:
            image_set = client.render_shard(name, count, (int(part[1]), int(part[2])), *order, **choices)
        else:
            image_set = client.render(name, count, *order, **choices)
    if image_set:
        _show_image_set(image_set, as_json)
    else:
        show({"name": name, "shard": shard}, f"Shard {shard} of {name} is done. The last to end publishes it.", as_json)


@app.command("import")
def import_photos(
    name: str,
    path: Annotated[Path, typer.Argument(help="A folder, a zip or an annotation file.")],
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class", metavar="OLD=NEW", help="Rename or merge. OLD= leaves it out; a bare NAME, the others."
        ),
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Have the served model draft the boxes.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Photos without labels show no fixture.")] = False,
    label_format: Annotated[
        Literal["yolo", "coco", "voc", "open-images", "label-studio"] | None,
        typer.Option("--format", case_sensitive=False, help="Needed only where there are labels in several."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make an image set from real photos, labelled in YOLO, COCO, Pascal VOC, Open Images or Label Studio's format."""
    with connect() as client, progress_bar() as on_progress:
        image_set = client.import_photos(
            name, path, classes or (), format=label_format, background=background, draft=draft, on_progress=on_progress
        )
    _show_image_set(image_set, as_json)


@app.command()
def dataset(
    name: str,
    train: Annotated[list[str], typer.Option(metavar="SET[:N]", help="An image set, or a seeded sample of N from it.")],
    val: Annotated[
        list[str] | None, typer.Option(metavar="SET[:N]", help="By default a fifth of the real training photos.")
    ] = None,
    test: Annotated[list[str] | None, typer.Option(metavar="SET[:N]")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Draw train, validation and test splits from image sets. Each option may be repeated."""
    with connect() as client:
        made = client.dataset(name, train, val or (), test or (), seed)
    labels = [*made.classes, *made.untaught_classes]
    rows = [
        (word, split.real, split.synthetic, *(split.instances.get(label, 0) for label in labels))
        for word, split in (("train", made.train), ("val", made.val), ("test", made.test))
    ]
    show(made, "\n".join([table(("SPLIT", "PHOTOS", "RENDERS", *labels), *rows), *made.notes]), as_json)


def _show_image_set(image_set: "ImageSet", as_json: bool) -> None:
    kind = "render" if image_set.synthetic else "drafted photo" if image_set.draft else "photo"
    rows = [(label, image_set.instances.get(label, 0)) for label in image_set.classes]
    lines = [f"{image_set.name}: {image_set.images} {kind}{'s' * (image_set.images != 1)}"]
    lines += [table(("CLASS", "INSTANCES"), *rows)] if rows else []
    show(image_set, "\n".join([*lines, *image_set.notes]), as_json)
