"""The steps that the trainer's jobs are made of. Each resumes, or returns at once if it is done."""

import copy
import hashlib
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from google.protobuf.message import Message

from faceplate.classes import BUILT_IN, class_key
from faceplate.errors import FaceplateError, InvalidInput
from faceplate.inference.runtime import open_session
from faceplate.serving.host import Host
from faceplate.serving.jobs import Job, Report
from faceplate.store.items import Items, find_item
from faceplate.store.models import STARTER, Models
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import Asset
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.renderer_pb2 import RenderOrder
from faceplate.v1.trainer_pb2 import Model, TrainRequest
from faceplate_trainer.architectures import DEFAULT_ARCHITECTURE, IMAGENET, SCHEDULES, YOLOV4, is_tuning
from faceplate_trainer.darknet import HEADER_BYTES, layout_of
from faceplate_trainer.evaluation import Results, results_of
from faceplate_trainer.runs import run_training
from faceplate_trainer.splits import Splits, respelt

DEFAULT_MINUTES = 15


class Workshop:
    """A step's `title` says in its progress which part of a larger job it is."""

    def __init__(self, host: Host, uploads: Uploads) -> None:
        self.store, self.uploads = host.store, uploads
        self.models = Models(host.store)
        self.splits = Splits(host.channel("labeler"))
        self._settings = host.settings.model_copy(update={"labeler": host.address("labeler")})
        self._training = threading.Lock()  # A run takes the whole machine, and its budget is in minutes.

    @contextmanager
    def admitting(self, name: str) -> Iterator[None]:
        """Discard the upload of a request that this block refuses."""
        try:
            yield
        except FaceplateError:
            self.uploads.discard_unclaimed(name)
            raise

    def claim(self, request: TrainRequest) -> None:
        resolved = self._resolve(request)
        self.models.items.claim(request.name, resolved, depends_on=filter(None, [resolved.dataset, resolved.parent]))

    def train(self, name: str, job: Job, title: str = "") -> Model:
        """Train a model whose name is claimed."""
        report = _titled(job, title)
        while not self.models.items.find(name):
            if not self._training.acquire(timeout=0.5):
                report("waiting for another training job")
                continue
            try:
                if not self.models.items.find(name):
                    run_training(name, self._settings, report, job.check)
            finally:
                self._training.release()
        return self.models.get(name)

    def render(self, order: RenderOrder, job: Job, title: str) -> None:
        if (item := find_item(self.store, order.name)) and item.finished:  # Perhaps by an older renderer.
            return
        with closing(self.splits.generate(order)) as updates:
            for progress in updates:
                job.report(progress.stage, progress.done, progress.total, title)

    def score(self, model: Model, samples: Sequence[Sample], job: Job, title: str = "") -> Results:
        session = open_session(self.models, model, self._settings)
        return results_of(
            session, list(respelt(map(copy.copy, samples), model.classes)), self.store.load, _titled(job, title)
        )

    def renderable(self, classes: Iterable[str], of: str) -> list[str]:
        """Keep the classes that are built in or have an asset, and refuse if there is none."""
        if kept := sorted({*BUILT_IN, *(asset.label for asset in self.assets())} & set(map(class_key, classes))):
            return kept
        raise InvalidInput(
            f"{of} has no box of a class that can be rendered. Add a 3D model with `faceplate asset add`."
        )

    def assets(self) -> list[Asset]:
        return Items(self.store, "asset", Asset).finished()

    def check_weights(self, name: str, upload: str) -> None:
        files = self.uploads.open(name, upload)
        if len(files.paths) != 1:
            raise InvalidInput("The upload of Darknet weights must be one file.")
        layout_of(files.read(0, HEADER_BYTES), files.size(0))

    def _resolve(self, request: TrainRequest) -> TrainRequest:
        """Fill in every default, and refuse what cannot be trained."""
        if request.arch and request.arch not in SCHEDULES:
            raise InvalidInput(f"There is no architecture {request.arch}. Choose from {', '.join(SCHEDULES)}.")
        resolved = TrainRequest(minutes=DEFAULT_MINUTES)
        resolved.MergeFrom(request)
        if not 0 < (resolved.steps or resolved.minutes) < math.inf:
            raise InvalidInput("The minutes or steps to train for must be more than zero.")
        arch = request.arch or (YOLOV4 if request.upload else DEFAULT_ARCHITECTURE)
        resolved.parent = request.parent or (STARTER if arch == DEFAULT_ARCHITECTURE else IMAGENET)
        resolved.arch = self.models.get(resolved.parent).request.arch if is_tuning(resolved) else arch
        if request.arch not in ("", resolved.arch):
            raise InvalidInput(f"{resolved.parent} is a {resolved.arch} network. Leave out --from for another.")
        if (resolved.arch, resolved.parent) == (YOLOV4, IMAGENET):
            resolved.parent = ""  # Its ImageNet weights exist only as a Darknet file.
        if request.upload:
            if resolved.parent:
                raise InvalidInput("--weights starts a yolov4 network. Leave out --from, and any other --arch.")
            resolved.upload_name = request.upload_name or request.name
            self.check_weights(resolved.upload_name, request.upload)
        if not any(self.splits.dataset(request.dataset).train.instances.values()):
            raise InvalidInput(f"The training images of {request.dataset} have no box. Add a set that has some.")
        return resolved


def _titled(job: Job, title: str) -> Report:
    def report(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
        job.report(stage, done, total, ", ".join(filter(None, [title, note])))

    return report


def digest(*requests: Message) -> str:
    """Return part of a name that the same requests give again, and others do not."""
    return hashlib.sha256(b"".join(request.SerializeToString() for request in requests)).hexdigest()[:6]
