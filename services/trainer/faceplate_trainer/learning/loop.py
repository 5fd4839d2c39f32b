"""The training loop, which each process of a run goes through in step with the others."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor, nn

from faceplate.boxes import Floats
from faceplate.errors import Refused
from faceplate.media.photos import Rgb
from faceplate.serving.jobs import Report
from faceplate.v1.labeler_pb2 import Sample
from faceplate_trainer.architectures import SCHEDULES, is_tuning
from faceplate_trainer.evaluation import Results, search_samples
from faceplate_trainer.learning.feeding import Batch, collate, fed
from faceplate_trainer.learning.loss import Targets, detection_loss, forgetting_loss
from faceplate_trainer.learning.network import Served
from faceplate_trainer.learning.state import State
from faceplate_trainer.sampling import Sampler

CPU_BATCH = 32
WARM_UP = 0.04
VALIDATE_AT = (0.3, 0.55, 0.8, 1.0)
LOSS_POINTS = 50


@dataclass
class Loop:
    state: State
    sampler: Sampler
    validation: Sequence[Sample]
    read: Callable[[str], bytes]
    device: torch.device
    loaders: int
    report: Report
    checkpoint_seconds: float
    # The parent's network, if it has classes that the dataset does not teach.
    parent: nn.Module | None = None

    def run(self) -> None:
        """Train until the budget is spent. The weights to keep are then in `state.best`."""
        state, model = self.state, self.state.model
        network = nn.parallel.DistributedDataParallel(state.network.train(), forward_sync_buffers=False)
        scaler = torch.GradScaler(self.device.type, enabled=_half_type(self.device) == torch.float16)
        schedule = SCHEDULES[model.request.arch]
        peak_rate = schedule.tuning_rate if is_tuning(model.request) else schedule.fresh_rate
        began, save_at = time.monotonic() - model.seconds, time.monotonic() + self.checkpoint_seconds
        losses: list[float] = []
        feed = fed(self._batch, ((step, self._progress()) for step in count(model.steps)), self.device, self.loaders)
        while (before := self._progress()) < 1:
            images, targets = next(feed)
            images, *parts = (tensor.to(self.device, non_blocking=True) for tensor in (images, *targets))
            state.set_learning_rate(peak_rate * min((before + 0.002) / WARM_UP, 1.02 - before, 1))
            loss = self._loss(network, images, Targets(*parts))
            scaler.scale(loss).backward()
            scaler.unscale_(state.optimizer)
            nn.utils.clip_grad_norm_(network.parameters(), 10, foreach=True)
            scaler.step(state.optimizer)
            scaler.update()
            state.optimizer.zero_grad()
            state.update_average()
            # Every process must see the same clock, or they would stop at different steps.
            shared = torch.tensor([time.monotonic() - began, loss.item()], device=self.device)
            distributed.all_reduce(shared)
            model.seconds, mean_loss = (shared / distributed.get_world_size()).tolist()
            model.steps += 1
            losses.append(mean_loss)
            self._record(before, losses)
            if distributed.get_rank() == 0 and ((now := time.monotonic()) > save_at or self._progress() >= 1):
                state.save()
                # A large network's checkpoints must not take over a tenth of the time.
                save_at = now + max(self.checkpoint_seconds, 10 * (time.monotonic() - now))

    def _loss(self, network: nn.Module, images: Tensor, targets: Targets) -> Tensor:
        with autocast(self.device):
            predictions = network(images)
        loss = detection_loss(predictions, targets)
        if self.parent is None:
            return loss
        with autocast(self.device), torch.no_grad():
            remembered = self.parent(images)
        rehearsed = [label in self.sampler.rehearsed for label in self.state.model.classes]
        kept = torch.tensor(rehearsed, device=self.device) & ~targets.labelled
        return loss + forgetting_loss(predictions, remembered, kept)

    def _progress(self) -> float:
        model = self.state.model
        return model.steps / model.request.steps if model.request.steps else model.seconds / 60 / model.request.minutes

    def _batch(self, order: tuple[int, float]) -> Batch:
        model, (step, progress) = self.state.model, order
        rng = np.random.default_rng([model.request.seed, step, distributed.get_rank()])
        on_cpu = max(8, CPU_BATCH // distributed.get_world_size())
        size = SCHEDULES[model.request.arch].gpu_batch if self.device.type == "cuda" else on_cpu
        return collate(self.sampler.batch(size, progress, rng), list(model.classes))

    def _record(self, before: float, losses: list[float]) -> None:
        model, now = self.state.model, self._progress()
        if not math.isfinite(losses[-1]):
            raise Refused(f"Training diverged at step {model.steps}. Train under a new name with another --seed.")
        validating = any(before < mark <= now for mark in VALIDATE_AT)
        if validating or int(before * LOSS_POINTS) < int(now * LOSS_POINTS):
            point = model.learning.add(step=model.steps, loss=sum(losses) / len(losses))
            losses.clear()
            if validating and (ap50 := self._validate()) is not None:
                point.ap50 = ap50
        note = "".join(f"loss {point.loss:.2f}" for point in model.learning[-1:])
        note += "".join([f", AP50 {point.ap50:.1f}" for point in model.learning if point.HasField("ap50")][-1:])
        if model.request.steps:
            self.report("training", model.steps, model.request.steps, note)
        else:
            total = math.ceil(60 * model.request.minutes)
            self.report("training", min(total, int(model.seconds)), total, note)

    def _validate(self) -> float | None:
        """Keep the averaged weights unless earlier ones were clearly better: a small gap on few boxes is chance."""
        state, rank, ranks = self.state, distributed.get_rank(), distributed.get_world_size()
        shares: list[Any] = [None] * ranks
        own = list(search_samples(self._forward, self.validation[rank::ranks], self.read))
        distributed.all_gather_object(shares, own)
        answers = [shares[index % ranks][index // ranks] for index in range(len(self.validation))]
        results = Results(state.model.classes, self.validation, answers)
        ap50 = results.mean_ap50(state.model.classes)
        if not results.boxes or ap50 > state.best_ap50 - 40 / math.sqrt(results.boxes):
            state.best.load_state_dict(state.average.state_dict())
            state.best_ap50 = max(ap50, state.best_ap50)
        return ap50 if results.boxes else None

    def _forward(self, pixels: Rgb) -> tuple[Floats, Floats]:
        with torch.no_grad(), autocast(self.device):
            boxes, scores = Served(self.state.average)(torch.tensor(pixels[None], device=self.device))
        return boxes[0].cpu().numpy(), scores[0].cpu().numpy()


def autocast(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, _half_type(device), enabled=_half_type(device) is not None)


def _half_type(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None
