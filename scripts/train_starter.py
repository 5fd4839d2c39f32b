"""Trains the starter from built-in renders alone, and puts it in the package. Repeating it resumes, but for the judge.

    python scripts/train_starter.py [FOLDER...]

Each folder holds real photos, labelled or else of no fixture at all.
They only choose the checkpoint and the thresholds, and none is shipped.
"""

import shutil
import sys
from itertools import islice
from pathlib import Path

from faceplate import Client
from faceplate.cli.console import progress_bar
from faceplate.inference.runtime import open_session
from faceplate.store import Store, open_store
from faceplate.store.items import manifest_key
from faceplate.store.models import PACKAGED, STARTER, Models
from faceplate.store.records import encode_records
from faceplate.v1.shared_pb2 import Progress
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.finds import decoys_in, finds_in
from faceplate_trainer.learning.calibration import Calibration
from faceplate_trainer.learning.judging import export_judge, train_judge

CLUTTER, PLATES, STAIRS = (Path(__file__).with_name(f"starter-{name}.toml") for name in ("clutter", "plates", "stairs"))
# What the judge alone learns from: each set's count, seed and recipe. Such crowded walls make the detector worse.
JUDGES_RENDERS = {
    "starter-plates": (800, 2, PLATES),
    "starter-stairs": (600, 3, STAIRS),
    "starter-plates-2": (520, 4, PLATES),
}
DECOYED_RENDERS = 1000
JUDGES_STEPS = 30_000
# For a class that no validation photo shows. The others' thresholds come out near it.
UNSCORED_THRESHOLD = 0.6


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
    return second


def make_judge(client: Client, model: Model, models: Models, store: Store) -> bytes:
    """Teach a judge which of the model's finds are right."""
    session, finds = open_session(models, model, client.settings), []
    with progress_bar() as on_progress:
        for name, (count, seed, recipe) in JUDGES_RENDERS.items():
            client.render(name, count, seed=seed, recipe=recipe, on_progress=on_progress)
        for name in ("starter-renders", "starter-clutter", *JUDGES_RENDERS):
            finds += finds_in(client.samples(name), store.load, session)
        finds += decoys_in(islice(client.samples("starter-renders"), DECOYED_RENDERS), store.load, session)

        def report(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
            on_progress(Progress(stage=stage, done=done, total=total, note=note))

        return export_judge(train_judge(finds, model.classes, JUDGES_STEPS, report), model.classes, finds)


def _imported(client: Client, folder: Path) -> str:
    return client.import_photos(f"{folder.parent.name}-{folder.name}", folder, background=True).name


def package(client: Client, model: Model, judge: bytes, models: Models, store: Store) -> None:
    """Choose the thresholds again, with the judge heard, on a passing copy of the model."""
    models.copy_files(model, store, "starter-judged")
    folder = f"models/{model.name}"
    model.judge, model.judged[:] = store.save(folder, ".onnx", judge), model.classes
    model.thresholds.update(dict.fromkeys(model.classes, UNSCORED_THRESHOLD))
    validation = list(client.samples("starter-more", "val"))
    Calibration(model, store, client.settings, lambda *_: None).set_thresholds_and_scores({"validation": validation})
    model.ClearField("notes")  # They name models that are not shipped,
    model.validation.ClearField("mistakes")  # and these name pictures.
    shutil.rmtree(PACKAGED.root, ignore_errors=True)
    models.copy_files(model, PACKAGED, STARTER)
    PACKAGED.put(manifest_key(STARTER), encode_records(model))
    store.clear(folder)


def main(folders: list[Path]) -> None:
    with Client() as client:
        store = open_store(client.settings)
        models, model = Models(store), train(client, folders)
        package(client, model, make_judge(client, model, models, store), models, store)


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]])
