"""The RendererService."""

from collections.abc import Iterator

import grpc

from faceplate.serving.host import Host
from faceplate.serving.items import mount_items
from faceplate.serving.jobs import Jobs
from faceplate.serving.uploads import mount_uploads
from faceplate.v1 import renderer_pb2 as pb
from faceplate.v1 import renderer_pb2_grpc
from faceplate_renderer.bim_service import mount_bim
from faceplate_renderer.machine import survey_machine
from faceplate_renderer.runs import Runs
from faceplate_renderer.workers import Workers


def mount(host: Host) -> None:
    workers = Workers(survey_machine(host.settings), host.settings)
    host.cleanup.callback(workers.stop)
    uploads = mount_uploads(host)
    runs = Runs(host.store, uploads, workers, host.settings)
    mount_bim(host, uploads)
    mount_items(host)
    host.expose(renderer_pb2_grpc.add_RendererServiceServicer_to_server, _Servicer(runs, host.jobs))


class _Servicer(renderer_pb2_grpc.RendererServiceServicer):
    def __init__(self, runs: Runs, jobs: Jobs) -> None:
        self._runs, self._jobs = runs, jobs

    def PlanRun(self, request: pb.PlanRunRequest, context: grpc.ServicerContext) -> pb.PlanRunResponse:
        return pb.PlanRunResponse(run=self._runs.plan(request.order))

    def RenderShard(
        self, request: pb.RenderShardRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.RenderShardResponse]:
        job = self._jobs.attend(lambda job: self._runs.render(request.name, request.shard, job), context)
        for progress in job.follow():
            yield pb.RenderShardResponse(progress=progress)

    def ListFrames(
        self, request: pb.ListFramesRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.ListFramesResponse]:
        for frame, jpeg in self._runs.frames(request.name):
            yield pb.ListFramesResponse(frame=frame, jpeg=jpeg)
