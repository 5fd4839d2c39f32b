"""One process of a training run, as `torchrun` starts it. `faceplate_trainer.runs` is the other side."""

import copy
import json
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.distributed as distributed
from torch import nn

from faceplate.channels import Channel
from faceplate.classes import Spellings
from faceplate.errors import FaceplateError, Refused, Unavailable
from faceplate.settings import Settings
from faceplate.store import Store, open_store
from faceplate.store.items import find_request
from faceplate.store.models import Models
from faceplate.store.uploads import Uploads
from faceplate.v1.labeler_pb2 import SPLIT_TEST, SPLIT_TRAIN, SPLIT_VAL, Sample
from faceplate.v1.trainer_pb2 import Model, Rehearsal, TrainRequest
from faceplate_trainer.architectures import ARCHITECTURES, IMAGENET, SCHEDULES, YOLOV4, is_tuning
from faceplate_trainer.darknet import read_weights
from faceplate_trainer.learning.feeding import loaders_for
from faceplate_trainer.learning.finishing import finish
from faceplate_trainer.learning.loop import Loop
from faceplate_trainer.learning.network import Network, inherit
from faceplate_trainer.learning.state import State
from faceplate_trainer.learning.yolov4 import YoloV4
from faceplate_trainer.runs import SETTINGS_VARIABLE, summary
from faceplate_trainer.sampling import Sampler
from faceplate_trainer.splits import Splits, picture_id, respelt

# Choosing a checkpoint uses no more pictures than this. The final scores use all.
MAX_CHECKPOINT_PICTURES = 200


def train(name: str, settings: Settings, device: torch.device) -> None:
    store = open_store(settings)
    models, request = Models(store), find_request(store, name, TrainRequest)
    if not request:
        raise Refused(f"{name} was deleted before it was trained. Repeat the command to start anew.")
    parent = models.get(request.parent) if is_tuning(request) else Model()
    rehearsal = Rehearsal.FromString(models.load(parent.rehearsal) if parent.rehearsal else b"")
    with Channel("labeler", settings.labeler or "", settings) as channel:
        labeler = Splits(channel)
        classes = list(dict.fromkeys(map(Spellings(), [*parent.classes, *labeler.dataset(request.dataset).classes])))
        training, *held_out = (
            respelt(labeler.samples(request.dataset, split), classes) for split in (SPLIT_TRAIN, SPLIT_VAL, SPLIT_TEST)
        )
        sampler = Sampler(training, store.load, rehearsal, SCHEDULES[request.arch].crop_side)
        model = Model(name=name, classes=classes, thresholds=parent.thresholds, request=request)
        model.judge, model.judged[:] = parent.judge, parent.judged
        validation, test = _unseen([list(part) for part in held_out], labeler.trained_on(parent, models), model)

    torch.manual_seed(request.seed)
    network = _network(request, len(classes), store)
    if parent.weights:
        inherit(network, safetensors.torch.load(models.load(parent.weights)))
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    remembered = copy.deepcopy(network).eval() if sampler.rehearsed else None
    state = State(network, store, model)
    state.resume()

    cores = max(1, settings.cores // distributed.get_world_size())
    loaders = loaders_for(device, cores)
    torch.set_num_threads(max(1, cores - loaders))
    chosen = np.random.default_rng(0).permutation(len(validation))[:MAX_CHECKPOINT_PICTURES]
    pictures = [validation[index] for index in chosen]
    Loop(state, sampler, pictures, store.load, device, loaders, _report, settings.checkpoint_seconds, remembered).run()
    if distributed.get_rank() == 0:
        splits = {"validation": validation, "test": test}
        finish(state.model, state.best.cpu(), sampler, splits, store, settings, _report)
        models.items.publish(name, state.model, summary(state.model))
        state.discard_checkpoints()


def _unseen(splits: list[list[Sample]], trained_on: set[str], model: Model) -> list[list[Sample]]:
    unseen = [[sample for sample in split if picture_id(sample) not in trained_on] for split in splits]
    if seen := sum(map(len, splits)) - sum(map(len, unseen)):
        model.notes.append(f"Its scores leave out {seen} pictures that {model.request.parent} was trained on.")
    return unseen


def _network(request: TrainRequest, classes: int, store: Store) -> nn.Module:
    if request.arch == YOLOV4:
        yolo = YoloV4(classes)
        if request.upload:
            yolo.load_darknet(
                *read_weights(Uploads(store, "trainer").open(request.upload_name, request.upload).read(0))
            )
        return yolo
    architecture = ARCHITECTURES[request.arch]
    try:
        return Network(architecture, classes, pretrained=request.parent == IMAGENET)
    except OSError as error:
        raise Unavailable(
            f"The backbone timm/{architecture.backbone} could not be fetched from huggingface.co. "
            "Let the trainer reach it once, or tune the starter."
        ) from error


def _join(settings: Settings, meeting: Path) -> torch.device:
    cuda = settings.device != "cpu" and torch.cuda.is_available()
    if settings.device == "cuda" and not cuda:
        raise Refused("FACEPLATE_DEVICE is cuda, but torch finds no GPU. Check the driver, or unset it.")
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if cuda:
        torch.cuda.set_device(rank)
    distributed.init_process_group("nccl" if cuda else "gloo", meeting.as_uri(), world_size=ranks, rank=rank)
    return torch.device("cuda", rank) if cuda else torch.device("cpu")


def _report(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
    if distributed.get_rank() == 0:
        print(json.dumps({"progress": [stage, done, total, note]}), flush=True)


def _end_with_service() -> None:
    os.read(0, 1)
    os._exit(0)


def main(name: str, meeting: str) -> None:
    threading.Thread(target=_end_with_service, daemon=True).start()
    settings = Settings(**json.loads(os.environ[SETTINGS_VARIABLE]))
    try:
        train(name, settings, _join(settings, Path(meeting)))
    except FaceplateError as error:
        print(json.dumps({"error": [error.code, str(error)]}), flush=True)
        time.sleep(60)  # The service now ends all processes at once. Leaving first would make the others fail.
    except BrokenPipeError:  # The service has gone.
        os._exit(0)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
