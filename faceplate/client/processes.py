"""Services as child processes that end with this one."""

import fcntl
import hashlib
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from faceplate.errors import Refused
from faceplate.settings import Settings


class ServiceProcess:
    """The parent's side of `faceplate.serving.child`."""

    def __init__(self, service: str, address: str, settings: Settings) -> None:
        self.service = service
        self._first_line = ""
        # A session of its own keeps Ctrl-C from it, so that it is stopped in order.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "faceplate.serving.child", service, address],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        print(settings.model_dump_json(), file=self._process.stdin, flush=True)

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def wait_until_serving(self) -> None:
        assert self._process.stdout
        self._first_line = self._first_line or self._process.stdout.readline()
        if self._first_line != "\n":
            raise Refused(self._first_line.strip() or f"The {self.service} ended as it started. Its log is above.")

    def stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        self._process.communicate()


@contextmanager
def announce(settings: Settings, addresses: dict[str, str]) -> Iterator[None]:
    """Let this user's other commands on the same store find these services, for as long as we live."""
    path = _announcement(settings)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused("`faceplate up` is already running on this store.") from None
        file.truncate(0)
        print(json.dumps(addresses), file=file, flush=True)
        yield


def announced(settings: Settings) -> dict[str, str]:
    """Return the addresses of a running `faceplate up` on this store."""
    addresses: dict[str, str] = {}
    with suppress(OSError), _announcement(settings).open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            addresses = json.loads(file.read() or "{}")
    return addresses


def _announcement(settings: Settings) -> Path:
    store = hashlib.sha256(str(settings.store_folder or settings.store).encode()).hexdigest()[:16]
    return platformdirs.user_cache_path("faceplate") / f"up-{store}.json"
