"""One stream of frames. It holds a single waiting frame, so neither delay nor memory can grow."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import grpc
from prometheus_client import Counter

from faceplate.errors import InvalidInput, OverLimit, Unavailable
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1.survey_pb2 import Survey
from faceplate_detector.answering import Answerer

if TYPE_CHECKING:
    from faceplate_detector.survey.surveyor import Surveyor

FRAMES = Counter("faceplate_frames", "Streamed frames, by what became of them.", ["outcome"])
_ANSWERED, _REFUSED, _DROPPED = (FRAMES.labels(outcome) for outcome in ("answered", "refused", "dropped"))
STOP_POLL_SECONDS = 0.25


class _Waiting(NamedTuple):
    request: pb.DetectStreamRequest
    options: pb.DetectOptions
    arrived: float
    dropped: int


class Stream:
    def __init__(self, requests: Iterator[pb.DetectStreamRequest], stopping: threading.Event) -> None:
        self._stopping = stopping
        self._changed = threading.Condition()
        self._waiting: _Waiting | None = None
        self._ended = False
        self._survey: Survey | None = None
        self._surveyor: Surveyor | None = None
        threading.Thread(target=self._receive, args=(requests,), daemon=True).start()

    def responses(self, answerer: Answerer) -> Iterator[pb.DetectStreamResponse]:
        while waiting := self._await_frame():
            answerer.check(waiting.options)
            if self._survey and not self._surveyor:
                self._surveyor = _start_survey(self._survey)
            # The frame is chosen only when its turn has come, and sent only after the turn is over:
            # so it is the newest, and a slow reader holds up nobody else.
            with answerer.turns.take():
                response = self._respond(self._take(), answerer)
            yield response

    def end(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def _receive(self, requests: Iterator[pb.DetectStreamRequest]) -> None:
        options = pb.DetectOptions()
        with suppress(grpc.RpcError):
            for request in requests:
                if request.HasField("options"):
                    options = request.options
                if request.HasField("survey") and not self._survey:
                    self._survey = request.survey
                if not request.HasField("frame"):
                    continue
                with self._changed:
                    # While this waits, gRPC's flow control holds the sender back.
                    self._changed.wait_for(lambda: self._ended or not (self._waiting and self._waiting.request.keep))
                    dropped = self._waiting.dropped + 1 if self._waiting else 0
                    self._waiting = _Waiting(request, options, time.perf_counter(), dropped)
                    self._changed.notify_all()
                if dropped:
                    _DROPPED.inc()
        self.end()

    def _await_frame(self) -> _Waiting | None:
        with self._changed:
            while not self._stopping.is_set():
                if self._waiting or self._ended:
                    return self._waiting
                self._changed.wait(STOP_POLL_SECONDS)
        raise Unavailable("This detector is shutting down. Open a new stream.")

    def _take(self) -> _Waiting:
        with self._changed:
            waiting, self._waiting = self._waiting, None
            self._changed.notify_all()
        assert waiting
        return waiting

    def _respond(self, waiting: _Waiting, answerer: Answerer) -> pb.DetectStreamResponse:
        frame = waiting.request.frame
        response = pb.DetectStreamResponse(frame_id=frame.id, time=frame.time, dropped=waiting.dropped)
        answerer.check(waiting.options)  # A newer frame may have brought other options.
        try:
            response.answer.CopyFrom(answerer.frame(frame, waiting.options, waiting.arrived, self._surveyor))
            if self._surveyor:
                response.survey.CopyFrom(self._surveyor.register.update())
            _ANSWERED.inc()
        except (InvalidInput, OverLimit) as error:
            response.error = str(error)
            _REFUSED.inc()
        return response


def _start_survey(survey: Survey) -> "Surveyor":
    from faceplate_detector.survey.surveyor import Surveyor  # SciPy would slow every start.

    return Surveyor(survey)
