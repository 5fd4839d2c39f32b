"""Spreads a run's shards over every renderer replica behind an address."""

import contextvars
import queue
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import structlog

from faceplate.channels import Channel
from faceplate.errors import FaceplateError, Unavailable
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.v1.renderer_pb2 import RenderRun, RenderShardRequest, Shard
from faceplate.v1.renderer_pb2_grpc import RendererServiceStub
from faceplate.v1.shared_pb2 import Progress

log = structlog.get_logger()
# Each shard costs a start of Blender, but lets a quick or new replica take more of the work.
FRAMES_PER_SHARD = 1000
SHARDS_PER_REPLICA = 3
LOOK_SECONDS = 1
SILENT_SECONDS = 20  # A working renderer speaks every two.


def replicas_behind(address: str) -> list[str]:
    """Resolve a gRPC target: every address of a name (as of a headless Service), or those of an `ipv4:` list."""
    if address.startswith(("ipv4:", "ipv6:")):
        return address[len("ipv4:") :].split(",")
    host, _, port = address.removeprefix("dns:///").rpartition(":")
    try:
        found = socket.getaddrinfo(host, port, socket.AF_UNSPEC, socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return [address]  # A Unix socket, or a name about which gRPC will say what is wrong.
    # A machine with addresses of both families is one replica.
    hosts = sorted({entry[4][0] for entry in found if entry[0] == found[0][0]})
    return [f"[{ip}]:{port}" if ":" in str(ip) else f"{ip}:{port}" for ip in hosts] if len(hosts) > 1 else [address]


@dataclass
class _Call:
    shard: int
    channel: Channel


class Fleet:
    """Gives each idle replica the next shard, and puts back the shard of one that dies."""

    def __init__(self, address: str, settings: Settings, run: RenderRun) -> None:
        self._address, self._settings, self._run = address, settings, run
        replicas = len(replicas_behind(address))
        wanted = max(run.count // FRAMES_PER_SHARD, SHARDS_PER_REPLICA * replicas if replicas > 1 else 1)
        self._done = [0] * min(wanted, -(-run.count // max(1, run.frames_per_scene)))
        self._waiting = deque(range(len(self._done)))
        self._calls: dict[str, _Call] = {}
        self._failed_at: dict[str, float] = {}
        # A replica's progress, then how its call ended: with None or an error.
        self._events: queue.SimpleQueue[tuple[str, Progress | FaceplateError | None]] = queue.SimpleQueue()
        self._advanced_at = time.monotonic()
        self._note = ""

    def render(self, job: Job) -> None:
        try:
            while self._waiting or self._calls:
                job.report("rendering", sum(self._done), self._run.count, self._note)
                if self._waiting:
                    self._assign()
                try:
                    self._handle(*self._events.get(timeout=LOOK_SECONDS / 4))
                except queue.Empty:
                    continue
        finally:
            for call in self._calls.values():
                call.channel.close()  # This cancels its call.

    def _assign(self) -> None:
        for replica in replicas_behind(self._address):
            rested = time.monotonic() - self._failed_at.get(replica, -LOOK_SECONDS) >= LOOK_SECONDS
            if self._waiting and rested and replica not in self._calls:
                impatient = self._settings.model_copy(update={"deadline_seconds": SILENT_SECONDS})
                channel = Channel("renderer", replica, impatient, certified_as=self._address)
                call = self._calls[replica] = _Call(self._waiting.popleft(), channel)
                shard = Shard(index=call.shard, count=len(self._done))
                replies = RendererServiceStub(channel).RenderShard(RenderShardRequest(name=self._run.name, shard=shard))
                relay = threading.Thread(target=contextvars.copy_context().run, args=(self._relay, replica, replies))
                relay.start()

    def _relay(self, replica: str, replies: Any) -> None:
        try:
            for reply in replies:
                self._events.put((replica, reply.progress))
        except FaceplateError as error:
            self._events.put((replica, error))
        else:
            self._events.put((replica, None))

    def _handle(self, replica: str, event: Progress | FaceplateError | None) -> None:
        call = self._calls[replica]
        if isinstance(event, Progress):
            self._note = event.note
            if event.done > self._done[call.shard]:
                self._done[call.shard], self._advanced_at = event.done, time.monotonic()
            return
        self._calls.pop(replica).channel.close()
        if event is None:
            return
        # Nothing restarts a renderer that a command started for itself.
        patience = 0 if self._address.startswith("unix:") else self._settings.deadline_seconds
        hopeless = not self._calls and time.monotonic() - self._advanced_at > patience
        if hopeless or not isinstance(event, Unavailable):
            raise event
        log.info("shard put back", replica=replica, shard=call.shard, error=str(event))
        self._failed_at[replica] = time.monotonic()
        self._waiting.append(call.shard)
