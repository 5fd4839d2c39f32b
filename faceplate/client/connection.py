"""Finds the services, and starts those that have no address."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

from faceplate.channels import Channel
from faceplate.client.processes import ServiceProcess, announced
from faceplate.settings import PORTS, load_settings
from faceplate.v1.shared_pb2 import Progress

OnProgress = Callable[[Progress], object] | None


class _Update(Protocol):
    @property
    def progress(self) -> Progress: ...


UpdateT = TypeVar("UpdateT", bound=_Update)


def follow(updates: Iterable[UpdateT], on_progress: OnProgress) -> UpdateT:
    """Pass on a long call's progress, and return its last message, which holds the result."""
    for update in updates:
        if on_progress and update.progress.stage:
            on_progress(update.progress)
    return update


class Connection:
    def __init__(self, **settings: Any) -> None:
        """Keywords override the FACEPLATE_* variables: `Client(store="site-a")`, `Client(host="10.0.0.5")`."""
        if "store" in settings:
            settings["store"] = str(settings["store"])
        self.settings = load_settings(**settings)
        self._lock = threading.Lock()
        self._running = announced(self.settings)
        self._channels: dict[str, Channel] = {}
        self._children: dict[str, ServiceProcess] = {}
        self._sockets = Path(tempfile.mkdtemp(prefix="faceplate-"))  # Only this user can enter it.
        self.close = weakref.finalize(self, _close, self._channels, self._children, self._sockets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def channel(self, service: str, *, calling: Iterable[str] = ()) -> Channel:
        """Connect to a service, for a generated stub. `calling` names the services that it will call in turn."""
        needed = [] if self._external(service) else [service, *calling]
        self.start(*needed)
        with self._lock:
            for name in self._children.keys() & needed:
                self._children[name].wait_until_serving()
            if service not in self._channels:
                self._channels[service] = Channel(service, self._address(service), self.settings)
            return self._channels[service]

    def start(self, *services: str) -> None:
        """Start the services that have no address and are not running, without waiting for them."""
        with self._lock:
            self._start(services)

    def _external(self, service: str) -> str | None:
        return self.settings.address(service) or self._running.get(service)

    def _address(self, service: str) -> str:
        return self._external(service) or f"unix:{self._sockets / service}"

    def _start(self, services: Iterable[str]) -> None:
        missing = [
            service
            for service in services
            if not self._external(service) and not (service in self._children and self._children[service].running)
        ]
        if not missing:
            return
        private: dict[str, object] = {
            **{service: self._address(service) for service in PORTS},
            **dict.fromkeys(["tls_cert", "tls_key", "probe_port", "metrics_port"]),
            **{f"{scope}_tokens": [] for scope in ("admin", "datasets", "survey")},
            "shutdown_seconds": 1,
        }
        if "log_level" not in self.settings.model_fields_set:
            private["log_level"] = "warning"
        settings = self.settings.model_copy(update=private)
        for service in missing:
            self._children[service] = ServiceProcess(service, self._address(service), settings)


def _close(channels: dict[str, Channel], children: dict[str, ServiceProcess], sockets: Path) -> None:
    for channel in channels.values():
        channel.close()
    for child in children.values():
        child.stop()
    for child in children.values():
        child.wait()
    shutil.rmtree(sockets, ignore_errors=True)
