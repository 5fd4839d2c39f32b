"""The calling side of gRPC: deadlines, retries, tokens, request ids, and statuses turned back into our errors."""

import json
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, cast

import grpc

from faceplate.errors import FaceplateError, TimedOut, Unavailable, error_for
from faceplate.settings import Settings

REQUEST_ID_HEADER = "x-request-id"
# Set while a service handles a call, so that the calls it makes carry the same id.
request_id: ContextVar[str] = ContextVar("request_id", default="")

# Work starts by claiming a name, so any call may be repeated, but for a rollback.
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [
        {"name": [{"service": "faceplate.v1.TrainerService", "method": "Rollback"}]},
        {
            "name": [{}],
            "retryPolicy": {
                "maxAttempts": 4,
                "initialBackoff": "0.2s",
                "maxBackoff": "2s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        },
    ],
}
# Marks a status whose text is ours, and needs no explaining.
EXPLAINED_TRAILER = ("x-faceplate-explained", "1")


def transport_options(settings: Settings) -> list[tuple[str, Any]]:
    """A stream of frames has no deadline, so both ends ping to find a peer that has vanished."""
    return [
        ("grpc.max_receive_message_length", settings.max_message_bytes),
        ("grpc.keepalive_time_ms", 20_000),
        ("grpc.keepalive_timeout_ms", 20_000),
        ("grpc.http2.max_pings_without_data", 0),
    ]


class Channel(grpc.Channel):
    """For generated stubs. Their calls raise a `FaceplateError`, never a `grpc.RpcError`."""

    def __init__(self, service: str, address: str, settings: Settings, certified_as: str = "") -> None:
        """`certified_as` is the HOST:PORT that the peer's certificate is for, where `address` is one replica's IP."""
        self._peer = f"The {service} at {address}"
        self._settings = settings
        options = [
            *transport_options(settings),
            ("grpc.service_config", json.dumps(_SERVICE_CONFIG)),
            ("grpc.service_config_disable_resolution", 1),
            ("grpc.use_local_subchannel_pool", 1),  # A new channel then owes nothing to an earlier one's failures.
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.dns_min_time_between_resolutions_ms", 1000),
        ]
        if (settings.tls or settings.tls_ca) and not address.startswith("unix:"):
            roots = settings.tls_ca.read_bytes() if settings.tls_ca else None
            if certified_as not in ("", address) and not certified_as.startswith(("ipv4:", "ipv6:")):
                options.append(("grpc.default_authority", certified_as.removeprefix("dns:///")))
            self._inner = grpc.secure_channel(address, grpc.ssl_channel_credentials(roots), options)
        else:
            self._inner = grpc.insecure_channel(address, options)

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._replying_once(self._inner.unary_unary(*args, **kwargs), self._settings.deadline_seconds)

    def stream_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._replying_once(self._inner.stream_unary(*args, **kwargs), None)

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._replying_many(self._inner.unary_stream(*args, **kwargs), self._settings.deadline_seconds)

    def stream_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._replying_many(self._inner.stream_stream(*args, **kwargs), None)

    def subscribe(self, callback: Any, try_to_connect: bool = False) -> None:
        self._inner.subscribe(callback, try_to_connect)

    def unsubscribe(self, callback: Any) -> None:
        self._inner.unsubscribe(callback)

    def close(self) -> None:
        self._inner.close()

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _replying_once(self, method: Callable[..., Any], deadline: float | None) -> Callable[..., Any]:
        def call(request: Any, timeout: float | None = deadline) -> Any:
            try:
                return method(request, timeout=timeout, metadata=self._headers())
            except grpc.RpcError as error:
                raise self._translate(error) from None

        return call

    def _replying_many(self, method: Callable[..., Any], silence: float | None) -> Callable[..., "_Replies"]:
        def translate(error: grpc.RpcError, silent: bool) -> FaceplateError:
            if silent:
                return Unavailable(f"{self._peer} said nothing for {silence:g} s. Check it, then repeat the command.")
            return self._translate(error)

        return lambda request, timeout=None: _Replies(
            method(request, timeout=timeout, metadata=self._headers()), translate, silence
        )

    def _headers(self) -> list[tuple[str, str]]:
        headers = [(REQUEST_ID_HEADER, request_id.get() or uuid.uuid4().hex[:16])]
        if self._settings.token:
            headers.append(("authorization", f"Bearer {self._settings.token.strip()}"))
        return headers

    def _translate(self, error: grpc.RpcError) -> FaceplateError:
        code, text = error.code().name, error.details() or ""
        if EXPLAINED_TRAILER[0] in [key for key, _ in cast(Any, error.trailing_metadata() or ())]:
            return error_for(code, text)
        if code == "UNAVAILABLE":
            return Unavailable(f"{self._peer} does not answer ({text}). Start it, then repeat the command.")
        if code == "DEADLINE_EXCEEDED":
            return TimedOut(f"{self._peer} took too long. Try again, or raise FACEPLATE_DEADLINE_SECONDS.")
        return error_for(code, text)


class _Replies(Iterator[Any]):
    """A stream of replies. Dropping it cancels the call, as `cancel` does from any thread.

    A long call repeats its progress, so its deadline is on the wait for each reply. Pings are not enough:
    gRPC can hold a call for ever, with no connection to ping, if its server dies just as it connects.
    """

    def __init__(
        self, call: Any, translate: Callable[[grpc.RpcError, bool], FaceplateError], silence: float | None
    ) -> None:
        self._call = call
        self._translate = translate
        self._silence = silence
        self.cancel = call.cancel

    def __next__(self) -> Any:
        began = time.monotonic()
        alarm = threading.Timer(self._silence, self.cancel) if self._silence else None
        if alarm:
            alarm.daemon = True
            alarm.start()
        try:
            return next(self._call)
        except grpc.RpcError as error:
            raise self._translate(error, time.monotonic() - began >= (self._silence or math.inf)) from None
        finally:
            if alarm:
                alarm.cancel()
