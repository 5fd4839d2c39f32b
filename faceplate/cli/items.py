"""Commands for items of any kind."""

import typer

from faceplate.cli.console import Json, connect, progress_bar, show, table

app = typer.Typer()


@app.command("list")
def list_items(as_json: Json = False) -> None:
    """List assets, buildings, image sets, datasets, models and studies, finished or not."""
    with connect() as client:
        items = client.list()
    rows = [
        (item.name, f"{item.kind}, served" if item.served else item.kind, item.summary or "unfinished")
        for item in items
    ]
    show(items, table(("NAME", "KIND", "CONTENTS"), *rows), as_json)


@app.command()
def delete(name: str, as_json: Json = False) -> None:
    """Free an item's name and storage."""
    with connect() as client:
        client.delete(name)
    show({"deleted": name}, f"Deleted {name}.", as_json)


@app.command()
def watch(name: str, as_json: Json = False) -> None:
    """Follow a job on a running server until it ends."""
    with connect() as client, progress_bar() as on_progress:
        item = client.watch(name, on_progress)
    show(item, f"{item.name}: {item.summary}", as_json)


@app.command()
def cancel(name: str, as_json: Json = False) -> None:
    """Stop a job on a running server. Repeating its command resumes it."""
    with connect() as client:
        client.cancel(name)
    show({"cancelled": name}, f"Cancelled {name}.", as_json)
