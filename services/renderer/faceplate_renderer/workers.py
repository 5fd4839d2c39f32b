"""One Blender process per core, each replaced before it grows and after it crashes or hangs."""

import queue
from collections.abc import Callable, Iterator
from contextlib import suppress

import structlog

from faceplate.errors import FaceplateError
from faceplate.settings import Settings
from faceplate_renderer.children import POLL_SECONDS, Check, Child, Lost
from faceplate_renderer.frames import Frame, Task
from faceplate_renderer.machine import Machine

log = structlog.get_logger()

_MOST_ON_A_GPU = 4
"""Each takes its own share of the GPU's memory."""
_ATTEMPTS = 3
_TASKS_PER_WORKER = 40


class _Worker(Child):
    def __init__(self, gpu_backend: str) -> None:
        super().__init__("faceplate_renderer.blender", gpu_backend)
        self.tasks_done = 0

    def render(self, task: Task, patience_seconds: float, check: Check) -> Iterator[Frame]:
        self.send(task)
        for _ in task.indices:
            try:
                yield self.receive(check, patience_seconds)
            except TimeoutError:
                raise Lost(f"no frame came for {patience_seconds:.0f} s (FACEPLATE_FRAME_SECONDS)") from None
        self.tasks_done += 1


class Workers:
    """Shared by all the calls to one renderer. A worker starts when it is first needed."""

    def __init__(self, machine: Machine, settings: Settings) -> None:
        self.machine = machine
        self.count = min(settings.cores, _MOST_ON_A_GPU) if machine.gpu_backend else settings.cores
        self._frame_seconds = settings.frame_seconds
        self._idle: queue.LifoQueue[_Worker | None] = queue.LifoQueue()
        for _ in range(self.count):
            self._idle.put(None)

    def render(self, task: Task, keep: Callable[[Frame], object], check: Check) -> None:
        """Pass each frame of a task to `keep`. If Blender is lost, go on from that frame in a fresh one."""
        patience_seconds = self._frame_seconds * max(1, task.recipe.effort)
        worker, failures = self._take(check), 0
        try:
            while task.indices:
                worker = worker or _Worker(self.machine.gpu_backend)
                try:
                    for frame in worker.render(task, patience_seconds, check):
                        keep(frame)
                        task, failures = task._replace(indices=task.indices[1:]), 0
                except Lost as loss:
                    worker.stop()
                    worker, failures = None, failures + 1
                    log.warning("blender lost", frame=task.indices[0], failures=failures, reason=str(loss))
                    if failures == _ATTEMPTS:
                        raise FaceplateError(
                            f"Blender failed {_ATTEMPTS} times on frame {task.indices[0]}: {loss}."
                        ) from None
        finally:
            # Blender keeps a little memory from every scene, and a worker left mid-task has frames still to send.
            if worker and (task.indices or worker.tasks_done >= _TASKS_PER_WORKER):
                worker.stop()
                worker = None
            self._idle.put(worker)

    def _take(self, check: Check) -> _Worker | None:
        while True:
            check()
            with suppress(queue.Empty):
                return self._idle.get(timeout=POLL_SECONDS)

    def stop(self) -> None:
        while not self._idle.empty():
            if worker := self._idle.get():
                worker.stop()
