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
from faceplate.store import Store, open_store
from faceplate.store.items import manifest_key
from faceplate.store.models import PACKAGED, STARTER
from faceplate.store.records import encode_records
from faceplate.v1.trainer_pb2 import Model

RENDERS = 1400
STEPS = 5000
FILES = ("onnx", "onnx_int8", "weights", "rehearsal")


def train(client: Client, folders: list[Path]) -> Model:
    with progress_bar() as on_progress:
        client.render("starter-renders", RENDERS, on_progress=on_progress)
        validation = [_imported(client, folder) for folder in folders]
        client.dataset("starter-data", train=["starter-renders"], val=validation)
        return client.train("next-starter", "starter-data", steps=STEPS, parent="imagenet", on_progress=on_progress)


def _imported(client: Client, folder: Path) -> str:
    return client.import_photos(f"{folder.parent.name}-{folder.name}", folder, background=True).name


def package(model: Model, store: Store) -> None:
    files = {field: store.load(getattr(model, field)) for field in FILES if getattr(model, field)}
    shutil.rmtree(PACKAGED.root, ignore_errors=True)
    for field, data in files.items():
        setattr(model, field, PACKAGED.save(f"models/{STARTER}", Path(getattr(model, field)).suffix, data))
    model.name = model.request.name = model.validation.model = STARTER
    model.validation.ClearField("mistakes")  # They name pictures that are not shipped.
    PACKAGED.put(manifest_key(STARTER), encode_records(model))


if __name__ == "__main__":
    with Client() as client:
        package(train(client, [Path(name).resolve() for name in sys.argv[1:]]), open_store(client.settings))
