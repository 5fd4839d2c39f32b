"""All that a training run needs in order to go on, and its checkpoints in the store."""

import copy
import json
from contextlib import suppress

import safetensors.torch
import torch
from google.protobuf import json_format
from torch import Tensor, nn

from faceplate.errors import Corrupt, Refused
from faceplate.store import Store
from faceplate.store.items import find_request
from faceplate.v1.trainer_pb2 import Model, TrainRequest
from faceplate_trainer.architectures import is_tuning

WEIGHT_DECAY = 0.03
BACKBONE_RATE = 0.12  # Slower than the rest, it keeps more of what ImageNet taught it about real photos.
TUNED_CLASS_RATE = 4  # A new class starts from nothing, among layers that need only a nudge.


class State:
    def __init__(self, network: nn.Module, store: Store, model: Model) -> None:
        self.network = network
        self.average = copy.deepcopy(network).eval()
        self.best = copy.deepcopy(self.average)
        self.best_ap50 = -1.0
        # The record so far: its steps, seconds and learning curve grow as training goes on.
        self.model = model
        self.optimizer = torch.optim.AdamW(_parameter_groups(network, model.request), fused=True)
        self._store = store
        self._folder = f"models/{model.name}/checkpoints"
        self._means, self._values = (
            [tensor for tensor in module.state_dict().values() if tensor.is_floating_point()]
            for module in (self.average, network)
        )

    def set_learning_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["pace"]

    def update_average(self) -> None:
        """Average over about the last twentieth of the steps so far."""
        torch._foreach_lerp_(self._means, self._values, max(0.001, 20 / (20 + self.model.steps)))

    def save(self) -> None:
        if find_request(self._store, self.model.name, TrainRequest) != self.model.request:
            raise Refused(
                f"{self.model.name} was deleted while it was being trained. Repeat the command to start anew."
            )
        tensors = {
            f"{part}/{name}": tensor
            for part, module in self._modules().items()
            for name, tensor in module.state_dict().items()
        }
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in moments.items()}
        counters = json.dumps([self.best_ap50, json_format.MessageToDict(self.model)])
        tensors["counters"] = torch.tensor(list(counters.encode()), dtype=torch.uint8)
        newest = self._store.save(f"{self._folder}/{self.model.steps:09}", ".safetensors", encode_tensors(tensors))
        for key in set(self._store.keys(self._folder)) - {newest}:
            self._store.delete(key)

    def resume(self) -> None:
        """Go on from the newest sound checkpoint, if there is one."""
        for key in sorted(self._store.keys(self._folder), reverse=True):
            with suppress(Corrupt):
                self._load(safetensors.torch.load(self._store.load(key)))
                return

    def discard_checkpoints(self) -> None:
        self._store.clear(self._folder)

    def _load(self, tensors: dict[str, Tensor]) -> None:
        for part, module in self._modules().items():
            module.load_state_dict({name: tensors[f"{part}/{name}"] for name in module.state_dict()})
        moments: dict[int, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            if key.startswith("optimizer/"):
                _, index, name = key.split("/")
                moments.setdefault(int(index), {})[name] = tensor
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        for parameter, own in self.optimizer.state.items():  # The fused step needs one memory layout throughout.
            for name in ("exp_avg", "exp_avg_sq"):
                own[name] = torch.empty_like(parameter).copy_(own[name])
        self.best_ap50, model = json.loads(tensors["counters"].numpy().tobytes())
        self.model = json_format.ParseDict(model, Model())

    def _modules(self) -> dict[str, nn.Module]:
        return {"network": self.network, "average": self.average, "best": self.best}


def encode_tensors(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})


def _parameter_groups(network: nn.Module, request: TrainRequest) -> list[dict[str, object]]:
    paces = {
        "backbone": BACKBONE_RATE if request.parent or request.upload else 1,
        "class_outputs": TUNED_CLASS_RATE if is_tuning(request) else 1,
    }
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            pace = paces.get(name.split(".")[0], 1)
            groups.setdefault((pace, WEIGHT_DECAY if parameter.ndim > 1 else 0), []).append(parameter)
    return [{"params": members, "pace": pace, "weight_decay": decay} for (pace, decay), members in groups.items()]
