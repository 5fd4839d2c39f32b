"""Verbs for models."""

import zlib
from collections.abc import Iterable
from pathlib import Path

from faceplate.client.connection import Connection, OnProgress, follow
from faceplate.client.files import LocalFile, write_new
from faceplate.client.uploads import upload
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
        weights: str | Path | None = None,
        seed: int = 0,
        on_progress: OnProgress = None,
    ) -> pb.Model:
        """Tune `parent` (by default the starter), or start from "imagenet" or Darknet `weights`. Repeating resumes."""
        if minutes is not None and steps is not None:
            raise InvalidInput("Give minutes or steps to train for, not both.")
        request = pb.TrainRequest(name=name, dataset=dataset, parent=parent, arch=arch, seed=seed)
        if minutes is not None:
            request.minutes = minutes
        if steps is not None:
            request.steps = steps
        trainer = self._trainer("labeler")
        request.upload = self._upload_weights(name, weights, on_progress)
        return follow(trainer.Train(request), on_progress).model

    def improve(
        self,
        name: str,
        parent: str,
        *,
        rounds: int = 0,
        dataset: str = "",
        renders: int = 0,
        steps: int = 0,
        seed: int = 0,
        on_progress: OnProgress = None,
    ) -> pb.Model:
        """Render what `parent` gets wrong, and tune it on that. Zero means a default. Repeating the call resumes."""
        request = pb.ImproveRequest(
            name=name, parent=parent, rounds=rounds, dataset=dataset, renders=renders, steps=steps, seed=seed
        )
        return follow(self._trainer("labeler", "renderer").Improve(request), on_progress).model

    def study(
        self,
        real: str,
        test: str | Iterable[str],
        *,
        mixes: Iterable[tuple[int, int]] = (),
        steps: int = 0,
        renders: str = "",
        preset: str = "",
        weights: str | Path | None = None,
        name: str = "",
        seed: int = 0,
        on_progress: OnProgress = None,
    ) -> pb.Study:
        """Train on each mix of (real photos, renders), and score it on the test sets. Repeating the call resumes."""
        request = pb.RunStudyRequest(
            real=real,
            test=[test] if isinstance(test, str) else test,
            mixes=[pb.Mix(real=photos, synthetic=frames) for photos, frames in mixes],
            steps=steps,
            renders=renders,
            preset=preset,
            seed=seed,
        )
        request.name = name or f"study-{zlib.crc32(request.SerializeToString()):08x}"
        trainer = self._trainer("labeler", *([] if renders else ["renderer"]))
        request.upload = self._upload_weights(request.name, weights, on_progress)
        return follow(trainer.RunStudy(request), on_progress).study

    def get_study(self, name: str) -> pb.Study:
        return self._trainer().GetStudy(pb.GetStudyRequest(name=name)).study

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
        if not path.exists():
            write_new(path, [data])
        elif path.read_bytes() != data:
            raise InvalidInput(f"{path} exists. Remove it, or give another path.")
        return path

    def _upload_weights(self, name: str, weights: str | Path | None, on_progress: OnProgress) -> str:
        if weights is None:
            return ""
        return upload(self, "trainer", name, [LocalFile.on_disk("weights", Path(weights))], on_progress)

    def _trainer(self, *calling: str) -> TrainerServiceStub:
        return TrainerServiceStub(self.channel("trainer", calling=calling))
