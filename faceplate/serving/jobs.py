"""Long work that belongs to the service, so that callers can come and go."""

import contextvars
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import grpc
import structlog
from prometheus_client.core import GaugeMetricFamily

from faceplate.errors import Cancelled, FaceplateError, Unavailable
from faceplate.v1.shared_pb2 import Progress

log = structlog.get_logger()
HEARTBEAT_SECONDS = 2


class Report(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int = 0, note: str = "") -> None: ...


class Job:
    """Its work calls `report` often, which raises once the job has been told to stop."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.result: Any = None  # What the work returned.
        self._changed = threading.Condition()
        self._progress = Progress(stage="starting")
        self._stop_reason: FaceplateError | None = None
        self._failure: Exception | None = None
        self._ended = False

    def report(self, stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
        self.check()
        with self._changed:
            self._progress = Progress(stage=stage, done=done, total=total, note=note)
            self._changed.notify_all()

    def check(self) -> None:
        if self._stop_reason:
            raise self._stop_reason

    def follow(self) -> Iterator[Progress]:
        """Yield the latest progress until the work ends, then raise what it raised."""
        seen = None
        while True:
            with self._changed:
                if not self._ended and self._progress is seen:
                    self._changed.wait(HEARTBEAT_SECONDS)
                seen, ended = self._progress, self._ended
            if self._failure:
                raise self._failure
            yield seen
            if ended:
                return

    def stop(self, reason: FaceplateError) -> None:
        self._stop_reason = reason

    def wait(self, seconds: float | None = None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended, seconds)

    def run(self, work: Callable[["Job"], object], forget: Callable[[], object]) -> None:
        try:
            self.result = work(self)
        except Exception as error:
            self._failure = error
            expected = isinstance(error, FaceplateError)
            log.info("job stopped", name=self.name, error=str(error), exc_info=not expected)
        finally:
            forget()
            with self._changed:
                self._ended = True
                self._changed.notify_all()


class Jobs:
    """The running jobs of one service, by the name of the item that each makes."""

    def __init__(self) -> None:
        self._running: dict[str, Job] = {}

    def start(self, name: str, work: Callable[[Job], object]) -> Job:
        """Run the work in a thread, or join the job that is already making this item."""
        fresh = Job(name)
        job = self._running.setdefault(name, fresh)
        if job is fresh:
            arguments = (job.run, work, lambda: self._running.pop(name))
            threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
        return job

    def attend(self, work: Callable[[Job], object], context: grpc.ServicerContext) -> Job:
        """Run work that makes no item, and so stops when its caller goes."""
        job = self.start(f"call {uuid.uuid4().hex[:8]}", work)
        context.add_callback(lambda: job.stop(Cancelled("The caller has gone.")))
        return job

    def find(self, name: str) -> Job | None:
        return self._running.get(name)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Give Prometheus each job's progress."""
        progress = [(job.name, job._progress) for job in list(self._running.values())]
        for field, meaning in (("done", "has finished"), ("total", "needs")):
            family = GaugeMetricFamily(f"faceplate_job_{field}", f"What a stage {meaning}.", labels=["name", "stage"])
            for name, now in progress:
                family.add_metric([name, now.stage], getattr(now, field))
            yield family

    def cancel(self, job: Job) -> None:
        job.stop(Cancelled(f"{job.name} was cancelled. Repeat the command that began it to resume."))
        job.wait()

    def shut_down(self, seconds: float) -> None:
        jobs = list(self._running.values())
        for job in jobs:
            job.stop(Unavailable(f"The service stopped while making {job.name}. Repeat the command to resume."))
        for job in jobs:
            job.wait(seconds)
