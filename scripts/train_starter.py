"""Trains the starter from built-in renders alone, and puts it in the package. Repeating it resumes.

    python scripts/train_starter.py [FOLDER...]

Each folder holds real photos, labelled or else of no fixture at all.
They only choose the checkpoint and the thresholds, and none is shipped.
"""

import shutil
import sys
from pathlib import Path

from faceplate import Client
from faceplate.cli.console import progress_bar
from faceplate.store import open_store
from faceplate.store.items import manifest_key
from faceplate.store.models import PACKAGED, STARTER, Models
from faceplate.store.records import encode_records
from faceplate.v1.trainer_pb2 import Model

CLUTTER = Path(__file__).with_name("starter-clutter.toml")


def train(client: Client, folders: list[Path]) -> Model:
    """Learn the fixtures in ordinary rooms first, and then what to pass over in cluttered ones."""
    validation = [_imported(client, folder) for folder in folders]
    with progress_bar() as on_progress:
        client.render("starter-renders", 1400, on_progress=on_progress)
        client.dataset("starter-data", train=["starter-renders"], val=validation)
        first = client.train("starter-first", "starter-data", steps=5000, parent="imagenet", on_progress=on_progress)
        client.render("starter-clutter", 1000, seed=1, recipe=CLUTTER, on_progress=on_progress)
        client.dataset("starter-more", train=["starter-renders", "starter-clutter"], val=validation)
        model = client.train("starter-second", "starter-more", steps=6000, parent=first.name, on_progress=on_progress)
    return joined(first, model)


def joined(first: Model, second: Model) -> Model:
    """Record the two runs as one."""
    for point in second.learning:
        point.step += first.steps
    second.learning.extend(first.learning)
    second.learning.sort(key=lambda point: point.step)
    second.request.parent = first.request.parent
    second.steps = second.request.steps = first.steps + second.steps
    second.seconds += first.seconds
    second.ClearField("notes")  # They name the first.
    return second


def _imported(client: Client, folder: Path) -> str:
    return client.import_photos(f"{folder.parent.name}-{folder.name}", folder, background=True).name


def package(model: Model, models: Models) -> None:
    shutil.rmtree(PACKAGED.root, ignore_errors=True)
    models.copy_files(model, PACKAGED, STARTER)
    model.validation.ClearField("mistakes")  # They name pictures that are not shipped.
    PACKAGED.put(manifest_key(STARTER), encode_records(model))


if __name__ == "__main__":
    with Client() as client:
        package(train(client, [Path(name).resolve() for name in sys.argv[1:]]), Models(open_store(client.settings)))
