"""The UploadService, which each service that takes files serves."""

import threading
from collections.abc import Iterator

import grpc
import structlog

from faceplate.errors import FaceplateError
from faceplate.serving.host import Host
from faceplate.settings import Settings
from faceplate.store.uploads import LEASE_SECONDS, Uploads
from faceplate.v1 import uploads_pb2 as pb
from faceplate.v1 import uploads_pb2_grpc

log = structlog.get_logger()


def mount_uploads(host: Host, read_once: bool = False) -> Uploads:
    uploads = Uploads(host.store, host.service, read_once)
    threading.Thread(target=_keep_sweeping, args=(uploads, host.stopping), daemon=True).start()
    host.expose(uploads_pb2_grpc.add_UploadServiceServicer_to_server, _Servicer(uploads, host.settings))
    return uploads


def _keep_sweeping(uploads: Uploads, stopping: threading.Event) -> None:
    while True:
        try:
            uploads.sweep()
        except FaceplateError as error:
            log.info("not swept", error=str(error))
        if stopping.wait(LEASE_SECONDS):
            return


class _Servicer(uploads_pb2_grpc.UploadServiceServicer):
    def __init__(self, uploads: Uploads, limits: Settings) -> None:
        self._uploads = uploads
        self._limits = limits

    def Upload(self, request_iterator: Iterator[pb.UploadRequest], context: grpc.ServicerContext) -> pb.UploadResponse:
        return pb.UploadResponse(upload=self._uploads.receive(request_iterator, self._limits))
