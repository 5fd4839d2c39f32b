"""The trainer's gRPC shell."""

import threading
from collections.abc import Iterator, Sequence
from functools import partial

import grpc

from faceplate.inference.runtime import open_session
from faceplate.serving.host import Host
from faceplate.serving.items import mount_items
from faceplate.serving.jobs import Job
from faceplate.settings import MIB
from faceplate.store.items import get_item
from faceplate.store.models import Models
from faceplate.v1 import trainer_pb2 as pb
from faceplate.v1 import trainer_pb2_grpc
from faceplate.v1.labeler_pb2 import Sample
from faceplate_trainer import promotion
from faceplate_trainer.evaluation import Results, results_of
from faceplate_trainer.runs import resolve, run_training
from faceplate_trainer.splits import Splits


def mount(host: Host) -> None:
    mount_items(host, lambda name: promotion.release(Models(host.store), name))
    host.expose(trainer_pb2_grpc.add_TrainerServiceServicer_to_server, Trainer(host))


class Trainer(trainer_pb2_grpc.TrainerServiceServicer):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._models = Models(host.store)
        self._splits = Splits(host.channel("labeler"))
        self._training = threading.Lock()  # A run takes the whole machine, and its budget is in minutes.
        self._promoting = threading.Lock()

    def Train(self, request: pb.TrainRequest, context: grpc.ServicerContext) -> Iterator[pb.TrainResponse]:
        resolved = resolve(request, self._models, self._splits)
        self._models.items.claim(request.name, resolved, depends_on=[resolved.dataset, resolved.parent])
        if not self._models.items.find(request.name):
            for progress in self._host.jobs.start(request.name, self._train).follow():
                yield pb.TrainResponse(progress=progress)
        yield pb.TrainResponse(model=self._models.get(request.name))

    def GetModel(self, request: pb.GetModelRequest, context: grpc.ServicerContext) -> pb.GetModelResponse:
        return pb.GetModelResponse(model=self._models.get(request.name))

    def ExportModel(
        self, request: pb.ExportModelRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.ExportModelResponse]:
        data = self._models.load(self._models.get(request.name).onnx)
        for start in range(0, len(data), MIB):
            yield pb.ExportModelResponse(chunk=data[start : start + MIB])

    def Evaluate(self, request: pb.EvaluateRequest, context: grpc.ServicerContext) -> Iterator[pb.EvaluateResponse]:
        model = self._models.get(request.model)
        samples = self._splits.held_out(request.images, get_item(self._host.store, request.images).kind)
        job = self._host.jobs.attend(lambda job: self._score(model, samples, job), context)
        for progress in job.follow():
            yield pb.EvaluateResponse(progress=progress)
        yield pb.EvaluateResponse(evaluation=job.result.evaluation(model.name, model.thresholds))

    def Promote(self, request: pb.PromoteRequest, context: grpc.ServicerContext) -> Iterator[pb.PromoteResponse]:
        candidate = self._models.get(request.name)
        result = pb.Promotion(served=candidate.name)

        def work(job: Job) -> None:
            with self._promoting:
                open_session(self._models, candidate, self._host.settings)  # Even force cannot serve a damaged file.
                if not request.force and candidate.name != self._models.served():
                    rivals = candidate, self._models.get("")
                    samples = promotion.validation_pictures(rivals, self._splits)
                    result.compared_on = len(samples)
                    promotion.check_promotion(*rivals, samples, partial(self._score, job=job))
                promotion.promote(self._models, candidate.name)

        for progress in self._host.jobs.attend(work, context).follow():
            yield pb.PromoteResponse(progress=progress)
        yield pb.PromoteResponse(promotion=result)

    def Rollback(self, request: pb.RollbackRequest, context: grpc.ServicerContext) -> pb.RollbackResponse:
        with self._promoting:
            promotion.roll_back(self._models)
            return pb.RollbackResponse(served=self._models.served())

    def _train(self, job: Job) -> None:
        while not self._training.acquire(timeout=0.5):
            job.report("waiting for another training job")
        try:
            run_training(job, self._host.settings.model_copy(update={"labeler": self._host.address("labeler")}))
        finally:
            self._training.release()

    def _score(self, model: pb.Model, samples: Sequence[Sample], job: Job) -> Results:
        session = open_session(self._models, model, self._host.settings)
        return results_of(session, samples, self._host.store.load, job.report)
