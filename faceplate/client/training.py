"""Verbs for models."""

from pathlib import Path

from faceplate.client.connection import Connection, OnProgress, follow
from faceplate.errors import InvalidInput
from faceplate.v1 import trainer_pb2 as pb
from faceplate.v1.trainer_pb2_grpc import TrainerServiceStub


class TrainingVerbs(Connection):
    def train(
        self,
        name: str,
        dataset: str,
        *,
        minutes: float | None = None,
        steps: int | None = None,
        parent: str = "",
        arch: str = "",
        seed: int = 0,
        on_progress: OnProgress = None,
    ) -> pb.Model:
        """Tune `parent` (by default the starter), or start from "imagenet". Repeating the call resumes."""
        if minutes is not None and steps is not None:
            raise InvalidInput("Give minutes or steps to train for, not both.")
        request = pb.TrainRequest(name=name, dataset=dataset, parent=parent, arch=arch, seed=seed)
        if minutes is not None:
            request.minutes = minutes
        if steps is not None:
            request.steps = steps
        return follow(self._trainer("labeler").Train(request), on_progress).model

    def model(self, name: str = "") -> pb.Model:
        """Describe a model, by default the served one."""
        return self._trainer().GetModel(pb.GetModelRequest(name=name)).model

    def evaluate(self, model: str, images: str, on_progress: OnProgress = None) -> pb.Evaluation:
        """Score a model on an image set, or on a dataset's test or else validation split."""
        request = pb.EvaluateRequest(model=model, images=images)
        return follow(self._trainer("labeler").Evaluate(request), on_progress).evaluation

    def promote(self, name: str, *, force: bool = False, on_progress: OnProgress = None) -> pb.Promotion:
        """Serve a model, unless it is clearly worse than the served one."""
        return follow(
            self._trainer("labeler").Promote(pb.PromoteRequest(name=name, force=force)), on_progress
        ).promotion

    def rollback(self) -> str:
        """Undo the last promotion, and return the name of the model that is now served."""
        return self._trainer().Rollback(pb.RollbackRequest()).served

    def export_model(self, name: str, path: str | Path) -> Path:
        """Write a model's ONNX file."""
        data = b"".join(reply.chunk for reply in self._trainer().ExportModel(pb.ExportModelRequest(name=name)))
        path = Path(path) / f"{name}.onnx" if Path(path).is_dir() else Path(path)
        if path.exists() and path.read_bytes() != data:
            raise InvalidInput(f"{path} exists. Remove it, or give another path.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def _trainer(self, *calling: str) -> TrainerServiceStub:
        return TrainerServiceStub(self.channel("trainer", calling=calling))
