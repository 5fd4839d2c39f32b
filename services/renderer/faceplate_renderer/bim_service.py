"""The BimService."""

from collections.abc import Iterator

from grpc import ServicerContext

from faceplate.serving.host import Host
from faceplate.store.uploads import CHUNK_BYTES, Uploads
from faceplate.v1 import bim_pb2 as pb
from faceplate.v1 import bim_pb2_grpc
from faceplate_renderer.assets.shelf import Assets
from faceplate_renderer.buildings.shelf import Buildings


def mount_bim(host: Host, uploads: Uploads) -> None:
    host.expose(bim_pb2_grpc.add_BimServiceServicer_to_server, _Servicer(host, uploads))


class _Servicer(bim_pb2_grpc.BimServiceServicer):
    def __init__(self, host: Host, uploads: Uploads) -> None:
        self._store, self._jobs = host.store, host.jobs
        self._assets = Assets(host.store, uploads, host.settings)
        self._buildings = Buildings(host.store, uploads, host.settings)

    def AddAsset(self, request: pb.AddAssetRequest, context: ServicerContext) -> Iterator[pb.AddAssetResponse]:
        job = self._jobs.attend(lambda job: self._assets.add(request.order, job), context)
        for progress in job.follow():
            yield pb.AddAssetResponse(progress=progress)
        yield pb.AddAssetResponse(asset=job.result, preview=self._store.load(job.result.preview))

    def AddBuilding(self, request: pb.AddBuildingRequest, context: ServicerContext) -> Iterator[pb.AddBuildingResponse]:
        job = self._jobs.attend(lambda job: self._buildings.add(request.order, job), context)
        for progress in job.follow():
            yield pb.AddBuildingResponse(progress=progress)
        yield pb.AddBuildingResponse(building=job.result)

    def GetBuilding(self, request: pb.GetBuildingRequest, context: ServicerContext) -> pb.GetBuildingResponse:
        return pb.GetBuildingResponse(building=self._buildings.get(request.name))

    def MatchSurvey(self, request: pb.MatchSurveyRequest, context: ServicerContext) -> pb.MatchSurveyResponse:
        return self._buildings.match(request)

    def UpdateModel(self, request: pb.UpdateModelRequest, context: ServicerContext) -> Iterator[pb.UpdateModelResponse]:
        job = self._jobs.attend(lambda job: self._buildings.update(request, job), context)
        for progress in job.follow():
            yield pb.UpdateModelResponse(progress=progress)
        update, copy = job.result
        for start in range(0, len(copy), CHUNK_BYTES):
            yield pb.UpdateModelResponse(data=copy[start : start + CHUNK_BYTES])
        yield pb.UpdateModelResponse(update=update)
