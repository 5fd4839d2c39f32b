"""The whole pipeline in a few minutes, in a store and on services of its own."""

import shutil
import tempfile
import time
from pathlib import Path

from faceplate.client import Client
from faceplate.client.connection import OnProgress
from faceplate.errors import Refused
from faceplate.media.drawing import Mark, class_colour, detection_marks, draw_marks
from faceplate.media.photos import decode_photo
from faceplate.reports.model import model_values
from faceplate.reports.page import picture_uri, write_page
from faceplate.settings import PORTS
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.trainer_pb2 import Model

SEED = 2024
SHOWN = 8
WALK_FRAMES = 20


def run_demo(folder: Path, renders: int, minutes: float, on_progress: OnProgress = None) -> tuple[Path, Model]:
    """Return the page that it leaves in the folder, and the model that it trained."""
    started = time.monotonic()
    page = folder / "index.html"
    if any(folder.glob("*")) and not (page.is_file() and b"<title>Demo" in page.read_bytes()):
        raise Refused(f"{folder} holds other files than a demo's. Give a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="faceplate-demo-") as store,
        Client(store=store, host=None, **dict.fromkeys(PORTS)) as client,
    ):
        image_set = client.render("rooms", renders, seed=SEED, on_progress=on_progress)
        client.dataset("demo-data", train=["rooms"])
        model = client.train("demo-model", "demo-data", minutes=minutes, on_progress=on_progress)
        client.promote(model.name, force=True)
        seen, unseen = (_spread(list(client.samples("demo-data", split))) for split in ("train", "val"))
        frames = [client.picture(sample.image) for sample in unseen]
        answers = [response.answer for response in client.stream(frames, min_score=0.55, keep=True)]
        walk = client.walk("walk", Path(store, "survey"), WALK_FRAMES, SEED, on_progress=on_progress)
        rows = client.survey(walk.video, out=walk.video.parent, poses=walk.poses, on_progress=on_progress)
        write_page(
            page,
            "demo.html",
            title="Demo",
            image_set=image_set,
            labelled=[_marked(client.picture(sample.image), _label_marks(sample)) for sample in seen],
            streamed=[
                (_marked(frame, detection_marks(answer)), answer) for frame, answer in zip(frames, answers, strict=True)
            ],
            rows=rows,
            seconds=time.monotonic() - started,
            **model_values(client, model),
        )
        shutil.rmtree(folder / "survey", ignore_errors=True)
        shutil.copytree(walk.video.parent, folder / "survey")
    return page, model


def _spread(samples: list[Sample]) -> list[Sample]:
    return samples[:: max(1, len(samples) // SHOWN)][:SHOWN]


def _label_marks(sample: Sample) -> list[Mark]:
    return [Mark(item.box, item.label, class_colour(item.label)) for item in sample.annotations if not item.ignore]


def _marked(picture: bytes, marks: list[Mark]) -> str:
    return picture_uri(draw_marks(decode_photo(picture), marks))
