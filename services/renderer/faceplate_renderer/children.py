"""Child processes, for Blender and for reading users' files, so that a crash never takes the service with it."""

import fcntl
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import structlog

from faceplate.errors import FaceplateError, InvalidInput

log = structlog.get_logger()
T = TypeVar("T")
Check = Callable[[], object]
"""Raises if the work is no longer wanted."""

POLL_SECONDS = 0.2


class Lost(Exception):
    """The child crashed or hung."""


class Child:
    """Runs a module that calls `run_child`. Its temporary files go when it is stopped."""

    def __init__(self, module: str, *arguments: str) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="faceplate-")
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 - It is open until `stop`.
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=self._stderr,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": self._scratch.name},
                start_new_session=True,
            )

    def send(self, message: object) -> None:
        with suppress(OSError):  # If the child has gone, `receive` says why.
            self._connection.send(message)

    def receive(self, check: Check, patience_seconds: float = math.inf) -> Any:
        deadline = time.monotonic() + patience_seconds
        while not self._connection.poll(POLL_SECONDS):
            check()
            if time.monotonic() > deadline:
                raise TimeoutError
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            status = self._process.wait()
            self._stderr.seek(0)
            last_words = self._stderr.read().decode(errors="replace").strip()
            log.info("child crashed", stderr=last_words[-4000:])
            raise Lost(f"it ended with status {status} {last_words.splitlines()[-1:] or ''}") from None
        if isinstance(answer, FaceplateError):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._connection.close()
        self._stderr.close()
        self._scratch.cleanup()


def isolated(function: Callable[..., T], *arguments: object, what: str, check: Check = lambda: None) -> T:
    """Call a function that reads a user's file in a process of its own. `what` names the file."""
    child = Child(__name__)
    try:
        child.send((function, arguments))
        result: T = child.receive(check)
    except Lost as loss:
        raise InvalidInput(f"{what} crashed the reader ({loss}). Export it again, or in another format.") from None
    finally:
        child.stop()
    return result


def run_child(serve: Callable[..., object]) -> None:
    """Call `serve` with the connection to the parent, and the child's arguments."""
    # The kernel ends this process with SIGIO when standard input closes, even in the middle of a render.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    parent = Connection(int(sys.argv[1]))
    try:
        serve(parent, *sys.argv[2:])
    except FaceplateError as error:
        parent.send(error)
    parent.poll(None)  # The parent ends it.


def _call(parent: Connection) -> None:
    function, arguments = parent.recv()
    parent.send(function(*arguments))


if __name__ == "__main__":
    run_child(_call)
