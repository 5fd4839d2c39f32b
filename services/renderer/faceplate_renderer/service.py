"""The RendererService."""

from collections.abc import Iterator

import grpc

from faceplate.errors import NotFound
from faceplate.serving.host import Host
from faceplate.serving.items import mount_items
from faceplate.store.items import Items, find_request
from faceplate.v1 import renderer_pb2 as pb
from faceplate.v1 import renderer_pb2_grpc
from faceplate.v1.labeler_pb2 import ImageSet
from faceplate_renderer.runs import render_shard, resolve_order
from faceplate_renderer.workers import Workers


def mount(host: Host) -> None:
    mount_items(host)
    host.expose(renderer_pb2_grpc.add_RendererServiceServicer_to_server, _Servicer(host))


class _Servicer(renderer_pb2_grpc.RendererServiceServicer):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._workers = Workers(host.settings.cores, host.settings.frame_seconds)
        host.cleanup.callback(self._workers.stop)

    def PlanRun(self, request: pb.PlanRunRequest, context: grpc.ServicerContext) -> pb.PlanRunResponse:
        run = resolve_order(request.order)
        Items(self._host.store, "image set", ImageSet).claim(run.name, run)
        return pb.PlanRunResponse(run=run)

    def RenderShard(
        self, request: pb.RenderShardRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.RenderShardResponse]:
        store = self._host.store
        run = find_request(store, request.name, pb.RenderRun)
        if run is None:
            raise NotFound(f"No render named {request.name} is planned. Call PlanRun first.")
        job = self._host.jobs.attend(lambda job: render_shard(run, request.shard, store, self._workers, job), context)
        for progress in job.follow():
            yield pb.RenderShardResponse(progress=progress)
