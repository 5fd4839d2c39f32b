"""The trainer's gRPC shell."""

import threading
from collections.abc import Callable, Iterator
from functools import partial

import grpc

from faceplate.inference.runtime import open_session
from faceplate.serving.host import Host
from faceplate.serving.items import mount_items
from faceplate.serving.jobs import Job
from faceplate.serving.uploads import mount_uploads
from faceplate.settings import MIB
from faceplate.store.items import get_item
from faceplate.store.models import Models
from faceplate.v1 import trainer_pb2 as pb
from faceplate.v1 import trainer_pb2_grpc
from faceplate.v1.shared_pb2 import Progress
from faceplate_trainer import promotion
from faceplate_trainer.improving import Improvement
from faceplate_trainer.slices import slices_of
from faceplate_trainer.studies import Experiment, studies_in
from faceplate_trainer.workshop import Workshop


def mount(host: Host) -> None:
    mount_items(host, lambda name: promotion.release(Models(host.store), name))
    workshop = Workshop(host, mount_uploads(host))
    host.expose(trainer_pb2_grpc.add_TrainerServiceServicer_to_server, Trainer(host, workshop))


class Trainer(trainer_pb2_grpc.TrainerServiceServicer):
    def __init__(self, host: Host, workshop: Workshop) -> None:
        self._host, self._workshop = host, workshop
        self._models, self._splits = workshop.models, workshop.splits
        self._promoting = threading.Lock()

    def Train(self, request: pb.TrainRequest, context: grpc.ServicerContext) -> Iterator[pb.TrainResponse]:
        with self._workshop.admitting(request.name):
            self._workshop.claim(request)
        for progress in self._make(request.name, partial(self._workshop.train, request.name)):
            yield pb.TrainResponse(progress=progress)
        yield pb.TrainResponse(model=self._models.get(request.name))

    def Improve(self, request: pb.ImproveRequest, context: grpc.ServicerContext) -> Iterator[pb.ImproveResponse]:
        for progress in self._make(request.name, Improvement(self._workshop, request).run):
            yield pb.ImproveResponse(progress=progress)
        yield pb.ImproveResponse(model=self._models.get(request.name))

    def RunStudy(self, request: pb.RunStudyRequest, context: grpc.ServicerContext) -> Iterator[pb.RunStudyResponse]:
        with self._workshop.admitting(request.name):
            experiment = Experiment(self._workshop, request)
        for progress in self._make(request.name, experiment.run):
            yield pb.RunStudyResponse(progress=progress)
        yield pb.RunStudyResponse(study=studies_in(self._workshop).get(request.name))

    def GetStudy(self, request: pb.GetStudyRequest, context: grpc.ServicerContext) -> pb.GetStudyResponse:
        return pb.GetStudyResponse(study=studies_in(self._workshop).get(request.name))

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

        def work(job: Job) -> pb.Evaluation:
            results = self._workshop.score(model, samples, job)
            evaluation = results.evaluation(model.name, model.thresholds)
            evaluation.slices.extend(slices_of(results, self._host.store.load))
            return evaluation

        job = self._host.jobs.attend(work, context)
        for progress in job.follow():
            yield pb.EvaluateResponse(progress=progress)
        yield pb.EvaluateResponse(evaluation=job.result)

    def Promote(self, request: pb.PromoteRequest, context: grpc.ServicerContext) -> Iterator[pb.PromoteResponse]:
        candidate = self._models.get(request.name)
        result = pb.Promotion(served=candidate.name)

        def work(job: Job) -> None:
            with self._promoting:
                open_session(self._models, candidate, self._host.settings)  # Even force cannot serve a damaged file.
                if not request.force and candidate.name != self._models.served():
                    rivals = candidate, self._models.get("")
                    samples = promotion.validation_pictures(rivals, self._models, self._splits)
                    result.compared_on = len(samples)
                    promotion.check_promotion(*rivals, samples, partial(self._workshop.score, job=job))
                promotion.promote(self._models, candidate.name)

        for progress in self._host.jobs.attend(work, context).follow():
            yield pb.PromoteResponse(progress=progress)
        yield pb.PromoteResponse(promotion=result)

    def Rollback(self, request: pb.RollbackRequest, context: grpc.ServicerContext) -> pb.RollbackResponse:
        with self._promoting:
            promotion.roll_back(self._models)
            return pb.RollbackResponse(served=self._models.served())

    def _make(self, name: str, work: Callable[[Job], object]) -> Iterator[Progress]:
        """Follow the job that makes a claimed item, unless the item is finished."""

        def make(job: Job) -> None:
            work(job)
            self._workshop.uploads.discard(name)

        if get_item(self._host.store, name).finished:
            self._workshop.uploads.discard(name)
        else:
            yield from self._host.jobs.start(name, make).follow()
