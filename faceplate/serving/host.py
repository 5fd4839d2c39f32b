"""What a service is given when it starts. Its entry point is a function `mount(host: Host) -> None`."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import TypeVar

import grpc

from faceplate.channels import Channel
from faceplate.serving.jobs import Jobs
from faceplate.settings import PORTS, Settings
from faceplate.store import open_store

ServicerT = TypeVar("ServicerT")


class Host:
    def __init__(self, service: str, settings: Settings, server: grpc.Server) -> None:
        self.service = service
        self.settings = settings
        self.store = open_store(settings)
        self.jobs = Jobs()
        # Set when the service has been told to stop. Open calls then have `shutdown_seconds` to end.
        self.stopping = threading.Event()
        # Unwound after the last call has ended.
        self.cleanup = ExitStack()
        # Raises a FaceplateError while the service cannot do its work.
        self.check_health: Callable[[], object] = lambda: self.store.find("items/health/probe")
        self.exposed: list[str] = []
        self._server = server

    def expose(self, add_to_server: Callable[[ServicerT, grpc.Server], None], servicer: ServicerT) -> None:
        """Serve a servicer, given its generated `add_..._to_server` function."""
        add_to_server(servicer, self._server)
        name = add_to_server.__name__.removeprefix("add_").removesuffix("Servicer_to_server")
        self.exposed.append(f"faceplate.v1.{name}")

    def address(self, service: str) -> str:
        return self.settings.address(service) or f"127.0.0.1:{PORTS[service]}"

    def channel(self, service: str) -> Channel:
        """Connect to another service."""
        return self.cleanup.enter_context(Channel(service, self.address(service), self.settings))
