"""The labeler's gRPC shell. Quick commands start it, so what needs NumPy or OpenCV is imported where it is used."""

from collections.abc import Iterator
from contextlib import suppress

import grpc

from faceplate.errors import InvalidInput, NameTaken, NotFound, OverLimit, Unavailable
from faceplate.serving.host import Host
from faceplate.serving.items import mount_items
from faceplate.serving.jobs import Job
from faceplate.serving.uploads import mount_uploads
from faceplate.store.items import delete_item, find_request
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1 import labeler_pb2_grpc
from faceplate.v1.renderer_pb2 import PlanRunRequest, RenderRun
from faceplate.v1.renderer_pb2_grpc import RendererServiceStub
from faceplate.v1.shared_pb2 import Progress
from faceplate_labeler.catalog import Catalog

Context = grpc.ServicerContext
FAULTS_PER_MESSAGE = 1000


def mount(host: Host) -> None:
    mount_items(host)
    host.expose(labeler_pb2_grpc.add_LabelerServiceServicer_to_server, _Servicer(host))


class _Servicer(labeler_pb2_grpc.LabelerServiceServicer):
    def __init__(self, host: Host) -> None:
        self._host = host
        self._catalog = Catalog(host.store)
        self._uploads = mount_uploads(host, read_once=True)
        self._renderer = RendererServiceStub(host.channel("renderer"))

    def Generate(self, request: pb.GenerateRequest, context: Context) -> Iterator[pb.GenerateResponse]:
        run = self._renderer.PlanRun(PlanRunRequest(order=request.order)).run
        for progress in self._finish(run, render=True):
            yield pb.GenerateResponse(progress=progress)
        yield pb.GenerateResponse(image_set=self._catalog.image_sets.get(run.name))

    def PublishRun(self, request: pb.PublishRunRequest, context: Context) -> Iterator[pb.PublishRunResponse]:
        from faceplate_labeler.renders.publishing import count_frames

        run = find_request(self._host.store, request.name, RenderRun)
        if run is None:
            raise NotFound(f"No render is named {request.name}. Do the renderer and the labeler share one store?")
        for frames in count_frames(self._host.store, run):
            yield pb.PublishRunResponse(progress=Progress(stage="counting frames", done=frames, total=run.count))
        if frames < run.count:
            return
        for progress in self._finish(run, render=False):
            yield pb.PublishRunResponse(progress=progress)
        yield pb.PublishRunResponse(image_set=self._catalog.image_sets.get(run.name))

    def _finish(self, run: RenderRun, render: bool) -> Iterator[Progress]:
        from faceplate_labeler.renders.fleet import Fleet
        from faceplate_labeler.renders.publishing import publish_run

        def work(job: Job) -> None:
            if render:
                Fleet(self._host.address("renderer"), self._host.settings, run).render(job)
            publish_run(self._catalog, run, job, self._host.settings.cores)

        if not self._catalog.image_sets.find(run.name):
            yield from self._host.jobs.start(run.name, work).follow()

    def ImportPhotos(self, request: pb.ImportPhotosRequest, context: Context) -> Iterator[pb.ImportPhotosResponse]:
        from faceplate_labeler.imports.importing import FaultySource

        try:
            for progress in self._import(request):
                yield pb.ImportPhotosResponse(progress=progress)
        except FaultySource as error:
            for start in range(0, len(error.faults), FAULTS_PER_MESSAGE):
                yield pb.ImportPhotosResponse(faults=pb.Faults(faults=error.faults[start : start + FAULTS_PER_MESSAGE]))
            raise
        yield pb.ImportPhotosResponse(image_set=self._catalog.image_sets.get(request.name))

    def _import(self, request: pb.ImportPhotosRequest) -> Iterator[Progress]:
        """The upload holds the photos' GPS tags, so it is discarded however the import ends, or else swept."""
        from faceplate_labeler.imports.importing import import_photos

        def work(job: Job) -> None:
            try:
                with self._uploads.held(request.name):
                    made = self._catalog.image_sets.find(request.name)
                    if not made or not self._catalog.is_whole(made.pages, job.check):
                        upload = self._uploads.open(request.name, request.upload)
                        import_photos(self._catalog, upload, request, job, self._host.settings)
            except (InvalidInput, NotFound, OverLimit):
                # Another replica may have finished the same import, and discarded the upload.
                if not self._catalog.image_sets.find(request.name):
                    delete_item(self._host.store, request.name)  # The mended files will be another request.
                    raise
            finally:
                with suppress(Unavailable):  # This must not hide how the import ended, and the sweep follows.
                    self._uploads.discard(request.name)

        try:
            self._catalog.image_sets.claim(request.name, request)
        except NameTaken:
            # A rival's import, perhaps on another replica, keeps its files in the same folder, and clears it.
            is_import = find_request(self._host.store, request.name, pb.ImportPhotosRequest) is not None
            if not is_import or self._catalog.image_sets.find(request.name):
                self._uploads.discard(request.name)
            raise
        return self._host.jobs.start(request.name, work).follow()

    def CreateDataset(self, request: pb.CreateDatasetRequest, context: Context) -> pb.CreateDatasetResponse:
        from faceplate_labeler.datasets import create_dataset

        return pb.CreateDatasetResponse(dataset=create_dataset(self._catalog, request))

    def GetImageSet(self, request: pb.GetImageSetRequest, context: Context) -> pb.GetImageSetResponse:
        return pb.GetImageSetResponse(image_set=self._catalog.image_sets.get(request.name))

    def GetDataset(self, request: pb.GetDatasetRequest, context: Context) -> pb.GetDatasetResponse:
        return pb.GetDatasetResponse(dataset=self._catalog.datasets.get(request.name))

    def ListSamples(self, request: pb.ListSamplesRequest, context: Context) -> Iterator[pb.ListSamplesResponse]:
        for page in self._catalog.pages(request.name, request.split):
            yield pb.ListSamplesResponse(samples=self._catalog.read_page(page).samples)

    def GetPicture(self, request: pb.GetPictureRequest, context: Context) -> pb.GetPictureResponse:
        return pb.GetPictureResponse(jpeg=self._catalog.picture(request.image))

    def StreamBatches(self, request: pb.StreamBatchesRequest, context: Context) -> Iterator[pb.StreamBatchesResponse]:
        from faceplate_labeler.batches import stream_batches

        return stream_batches(self._catalog, request, self._host.settings.max_message_bytes)
