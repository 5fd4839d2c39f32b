"""A stream of frames that outlasts the detector it was opened on."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import cast

from faceplate.channels import RETRY_PAUSES, Replies
from faceplate.client.register import Register
from faceplate.errors import Unavailable
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1.detector_pb2_grpc import DetectorServiceStub

RECONNECT_SECONDS = 30
# How far a recording is read ahead of its answers.
KEPT_IN_FLIGHT = 8
# How many of a camera's frames may await an answer. They are kept, since a survey resumes from one of them.
LIVE_IN_FLIGHT = 32


class FrameStream:
    """Iterating gives the responses. Frames are numbered from 0, in the order of `frames`."""

    def __init__(
        self, frames: Iterable[pb.Frame], options: pb.DetectOptions, keep: bool, register: Register | None = None
    ) -> None:
        self._frames = frames
        self._options = options
        self._keep = keep
        self._register = register
        self._last_tracked: pb.Frame | None = None
        self._changed = threading.Condition()
        # Frames to send on this call, and those sent on it that must be sent again if it fails.
        self._unsent: deque[pb.DetectStreamRequest] = deque(maxlen=None if keep else 1)
        self._unanswered: deque[pb.DetectStreamRequest] = deque()
        self._call = 0
        self._exhausted = self._closed = False
        self._failure: Exception | None = None

    def responses(self, connect: Callable[[], DetectorServiceStub]) -> Iterator[pb.DetectStreamResponse]:
        threading.Thread(target=self._read_frames, daemon=True).start()
        answered, failing_since = -1, None
        try:
            while True:
                try:
                    replies = cast(Replies, connect().DetectStream(self._requests(self._call)))
                    replies.is_due = self._awaits_answer
                    for response in replies:
                        if response.frame_id <= answered:  # The frame that a survey resumed from.
                            continue
                        # Counted here, so that frames lost on our side or with a connection are included.
                        response.dropped = response.frame_id - answered - 1
                        answered, failing_since = response.frame_id, None
                        self._acknowledge(response)
                        yield response
                    break
                except Unavailable:
                    failing_since = failing_since or time.monotonic()
                    never_reached = answered < 0 and not (self._register and self._register.rows())
                    if time.monotonic() - failing_since > (sum(RETRY_PAUSES) if never_reached else RECONNECT_SECONDS):
                        raise
                    self._rewind()
                    time.sleep(0.1)
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()
        if self._failure:
            raise self._failure

    def _read_frames(self) -> None:
        """Runs apart from gRPC's sender, so that a slow network drops a camera's frames and never delays them."""
        try:
            for number, frame in enumerate(self._frames):
                request = pb.DetectStreamRequest(frame=frame, options=self._options, keep=self._keep)
                request.frame.id = number
                with self._changed:
                    self._changed.wait_for(
                        lambda: (
                            self._closed or not self._keep or len(self._unsent) + len(self._unanswered) < KEPT_IN_FLIGHT
                        )
                    )
                    if self._closed:
                        return
                    self._unsent.append(request)
                    self._changed.notify_all()
        except Exception as error:
            self._failure = error
        with self._changed:
            self._exhausted = True
            self._changed.notify_all()

    def _requests(self, call: int) -> Iterator[pb.DetectStreamRequest]:
        if self._register is not None:
            survey = self._register.survey(resuming=self._last_tracked is not None)
            yield pb.DetectStreamRequest(survey=survey, frame=self._last_tracked, options=self._options, keep=True)
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_over(call) or (self._unsent and len(self._unanswered) < LIVE_IN_FLIGHT)
                )
                if self._is_over(call):
                    return
                request = self._unsent.popleft()
                self._unanswered.append(request)
            yield request

    def _awaits_answer(self) -> bool:
        """A camera may pause for as long as it likes."""
        return bool(self._unanswered or self._unsent or self._exhausted)

    def _is_over(self, call: int) -> bool:
        return self._closed or self._call != call or (self._exhausted and not self._unsent)

    def _acknowledge(self, response: pb.DetectStreamResponse) -> None:
        with self._changed:
            frame = None
            while self._unanswered and self._unanswered[0].frame.id <= response.frame_id:
                frame = self._unanswered.popleft().frame
            if self._register is not None and response.HasField("survey"):
                self._register.apply(response.survey)
                self._last_tracked = frame
            if self._keep or self._unsent:
                self._changed.notify_all()

    def _rewind(self) -> None:
        with self._changed:
            self._call += 1
            self._unsent = deque([*self._unanswered, *self._unsent], self._unsent.maxlen)
            self._unanswered.clear()
            self._changed.notify_all()
