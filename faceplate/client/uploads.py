"""Sends files to a service."""

from collections.abc import Iterator, Sequence

from faceplate.client.connection import Connection, OnProgress
from faceplate.client.files import LocalFile
from faceplate.limits import check_tree_size
from faceplate.settings import MIB
from faceplate.store.uploads import CHUNK_BYTES
from faceplate.v1.shared_pb2 import Progress
from faceplate.v1.uploads_pb2 import UploadRequest
from faceplate.v1.uploads_pb2_grpc import UploadServiceStub


def upload(
    connection: Connection, service: str, name: str, files: Sequence[LocalFile], on_progress: OnProgress = None
) -> str:
    """Send the files that an item is made from to the service that will read them, and return their checksum."""
    size = sum(file.size for file in files)
    check_tree_size(len(files), size, connection.settings)
    failures: list[Exception] = []

    def requests() -> Iterator[UploadRequest]:
        try:
            for sent, request in enumerate(_requests(name, files)):
                if on_progress:
                    on_progress(
                        Progress(stage="uploading", done=sent * CHUNK_BYTES // MIB, total=size // MIB, note="MiB")
                    )
                yield request
        except Exception as error:
            failures.append(error)  # gRPC would only say that iterating failed.
            raise

    try:
        return UploadServiceStub(connection.channel(service)).Upload(requests()).upload
    finally:
        if failures:
            raise failures[0] from None


def _requests(name: str, files: Sequence[LocalFile]) -> Iterator[UploadRequest]:
    request, pieces, room = UploadRequest(name=name), [], CHUNK_BYTES
    for file in files:
        request.files.add(path=file.path, size=file.size)
        left = file.size
        with file.open() as opened:
            while piece := opened.read(min(left, room)):
                pieces.append(piece)
                left, room = left - len(piece), room - len(piece)
                if not room:
                    request.data = b"".join(pieces)
                    yield request
                    request, pieces, room = UploadRequest(), [], CHUNK_BYTES
    request.data = b"".join(pieces)
    yield request
