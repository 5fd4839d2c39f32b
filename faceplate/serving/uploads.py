"""The UploadService, which each service that takes files serves."""

from collections.abc import Iterator

import grpc

from faceplate.serving.host import Host
from faceplate.settings import Settings
from faceplate.store.uploads import Uploads
from faceplate.v1 import uploads_pb2 as pb
from faceplate.v1 import uploads_pb2_grpc


def mount_uploads(host: Host) -> Uploads:
    uploads = Uploads(host.store, host.service)
    host.expose(uploads_pb2_grpc.add_UploadServiceServicer_to_server, _Servicer(uploads, host.settings))
    return uploads


class _Servicer(uploads_pb2_grpc.UploadServiceServicer):
    def __init__(self, uploads: Uploads, limits: Settings) -> None:
        self._uploads = uploads
        self._limits = limits

    def Upload(self, request_iterator: Iterator[pb.UploadRequest], context: grpc.ServicerContext) -> pb.UploadResponse:
        return pb.UploadResponse(upload=self._uploads.receive(request_iterator, self._limits))
