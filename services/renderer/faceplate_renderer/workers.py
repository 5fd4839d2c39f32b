"""One Blender process per core, each replaced before it grows and after it crashes or hangs."""

import os
import queue
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing import Pipe

import structlog

from faceplate.errors import FaceplateError
from faceplate.settings import Settings
from faceplate_renderer.frames import Frame, Task
from faceplate_renderer.machine import Machine

log = structlog.get_logger()
Check = Callable[[], object]
"""Raises if the work is no longer wanted."""

_COMMAND = (sys.executable, "-P", "-m", "faceplate_renderer.blender")
_MOST_ON_A_GPU = 4
"""Each takes its own share of the GPU's memory."""
_ATTEMPTS = 3
_TASKS_PER_WORKER = 40
_POLL_SECONDS = 0.2


class _Lost(Exception):
    """The worker crashed or hung."""


class _Worker:
    def __init__(self, gpu_backend: str) -> None:
        self.tasks_done = 0
        self._scratch = tempfile.TemporaryDirectory(prefix="faceplate-")
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - It is open until `stop`.
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [*_COMMAND, str(theirs.fileno()), self._scratch.name, gpu_backend],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._stderr,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": self._scratch.name},
                start_new_session=True,
            )

    def render(self, task: Task, patience_seconds: float, check: Check) -> Iterator[Frame]:
        try:
            self._connection.send(task)
            for _ in task.indices:
                yield self._receive(patience_seconds, check)
        except (EOFError, OSError):
            self._stderr.seek(0)
            last_words = self._stderr.read().decode(errors="replace").strip()
            log.warning("blender crashed", stderr=last_words[-4000:])
            raise _Lost(f"it ended with status {self._process.wait()} {last_words.splitlines()[-1:] or ''}") from None
        self.tasks_done += 1

    def _receive(self, patience_seconds: float, check: Check) -> Frame:
        deadline = time.monotonic() + patience_seconds
        while not self._connection.poll(_POLL_SECONDS):
            check()
            if time.monotonic() > deadline:
                raise _Lost(f"no frame came for {patience_seconds:.0f} s (FACEPLATE_FRAME_SECONDS)")
        answer: Frame | FaceplateError = self._connection.recv()
        if isinstance(answer, FaceplateError):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._connection.close()
        self._stderr.close()
        self._scratch.cleanup()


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
                except _Lost as loss:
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
                return self._idle.get(timeout=_POLL_SECONDS)

    def stop(self) -> None:
        while not self._idle.empty():
            if worker := self._idle.get():
                worker.stop()
