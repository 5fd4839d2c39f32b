"""The detector's gRPC shell."""

import threading
from collections.abc import Iterator

import cv2
import grpc
import structlog
from prometheus_client import Gauge

from faceplate.errors import Corrupt, NotFound, OverLimit, Unavailable
from faceplate.serving.host import Host
from faceplate.store.models import Models
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1 import detector_pb2_grpc
from faceplate_detector.answering import Answerer
from faceplate_detector.shelf import Shelf
from faceplate_detector.streams import Stream

log = structlog.get_logger()
OPEN_STREAMS = Gauge("faceplate_open_streams", "Streams that are open.")


def mount(host: Host) -> None:
    cv2.setNumThreads(1)  # Its own pool ignores CPU quotas, and competes with ONNX Runtime's.
    shelf = Shelf(Models(host.store), host.settings)
    try:
        shelf.get("")
    except (Corrupt, NotFound, Unavailable) as error:
        log.warning("not ready until the served model can be loaded", error=str(error))
    host.check_health = lambda: shelf.get("")
    threading.Thread(target=shelf.keep_current, args=(host.stopping,), daemon=True).start()
    host.expose(detector_pb2_grpc.add_DetectorServiceServicer_to_server, Detector(host, shelf))


class Detector(detector_pb2_grpc.DetectorServiceServicer):
    def __init__(self, host: Host, shelf: Shelf) -> None:
        self._host = host
        self._shelf = shelf
        self._answerer = Answerer(shelf, host.settings)
        self._streams: set[Stream] = set()
        self._admitting = threading.Lock()
        OPEN_STREAMS.set_function(lambda: len(self._streams))

    def Detect(self, request: pb.DetectRequest, context: grpc.ServicerContext) -> pb.DetectResponse:
        return pb.DetectResponse(answer=self._answerer.photo(request.photo, request.options))

    def DetectStream(
        self, request_iterator: Iterator[pb.DetectStreamRequest], context: grpc.ServicerContext
    ) -> Iterator[pb.DetectStreamResponse]:
        with self._admitting:
            if len(self._streams) >= self._host.settings.max_streams:
                raise OverLimit(
                    f"This detector has its limit of {len(self._streams)} open streams (FACEPLATE_MAX_STREAMS). "
                    "Try again later, or add a replica."
                )
            stream = Stream(request_iterator, self._host.stopping)
            self._streams.add(stream)
        try:
            yield from stream.responses(self._answerer)
        finally:
            stream.end()
            self._streams.discard(stream)

    def GetStatus(self, request: pb.GetStatusRequest, context: grpc.ServicerContext) -> pb.GetStatusResponse:
        model = self._shelf.get("")
        return pb.GetStatusResponse(
            model=model.name,
            classes=model.session.classes,
            provider=model.session.provider,
            precision=model.session.precision,
            threads=self._host.settings.cores,
            open_streams=len(self._streams),
        )
