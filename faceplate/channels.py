"""The calling side of gRPC: deadlines, retries, tokens, request ids, and statuses turned back into our errors."""

import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar, cast

import grpc

from faceplate.errors import FaceplateError, TimedOut, Unavailable, error_for
from faceplate.settings import Settings

T = TypeVar("T")
REQUEST_ID_HEADER = "x-request-id"
# Set while a service handles a call, so that the calls it makes carry the same id.
request_id: ContextVar[str] = ContextVar("request_id", default="")

# Work starts by claiming a name, so any call may be repeated, but for a rollback. gRPC's own retry policy is not used:
# with it, a stream of replies waits for ever, even once cancelled, if its server dies just as the call begins.
RETRY_PAUSES = (0.2, 0.6, 1.8)
_NEVER_REPEATED = "/faceplate.v1.TrainerService/Rollback"
# Marks a status whose text is ours, and needs no explaining.
EXPLAINED_TRAILER = ("x-faceplate-explained", "1")


def transport_options(settings: Settings) -> list[tuple[str, Any]]:
    """A stream may be idle for long, so both ends ping to find a peer that has vanished."""
    return [
        ("grpc.max_receive_message_length", settings.max_message_bytes),
        ("grpc.keepalive_time_ms", 20_000),
        ("grpc.keepalive_timeout_ms", 20_000),
        ("grpc.http2.max_pings_without_data", 0),
    ]


class _Silent(Unavailable):
    """The peer has had its whole deadline, so it is not asked again."""


class Channel(grpc.Channel):
    """For generated stubs. Their calls raise a `FaceplateError`, never a `grpc.RpcError`."""

    def __init__(self, service: str, address: str, settings: Settings, certified_as: str = "") -> None:
        """`certified_as` is the HOST:PORT that the peer's certificate is for, where `address` is one replica's IP."""
        self._peer = f"The {service} at {address}"
        self._settings = settings
        self._closed = threading.Event()
        options = [
            *transport_options(settings),
            ("grpc.lb_policy_name", "round_robin"),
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

    def unary_unary(self, method: str, *args: Any, **kwargs: Any) -> Any:
        send = self._inner.unary_unary(method, *args, **kwargs)

        def call(request: Any, timeout: float | None = self._settings.deadline_seconds) -> Any:
            try:
                return send(request, timeout=timeout, metadata=self._headers())
            except grpc.RpcError as error:
                raise self._translate(error) from None

        return call if method == _NEVER_REPEATED else partial(self._with_retries, call)

    def stream_unary(self, *args: Any, **kwargs: Any) -> Any:
        method = self.stream_stream(*args, **kwargs)  # They are the same on the wire.

        def call(requests: Iterable[Any], timeout: float | None = None) -> Any:
            # What a call has sent cannot be sent again, so a small one waits for a peer that has just restarted.
            with suppress(FaceplateError):
                self.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=5)
            taken = threading.Event()

            def noted() -> Iterator[Any]:
                for request in requests:
                    taken.set()
                    yield request

            def has_stalled() -> bool:
                stalled = not taken.is_set()
                taken.clear()
                return stalled

            replies = method(noted(), timeout)
            replies.is_due = has_stalled
            try:
                [reply] = replies
            finally:
                replies.cancel()
            return reply

        return call

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        method = self._replying_many(self._inner.unary_stream(*args, **kwargs))

        def begin(request: Any, timeout: float | None) -> Iterator[Any]:
            replies = method(request, timeout)
            return chain(list(islice(replies, 1)), replies)

        def call(request: Any, timeout: float | None = None) -> Iterator[Any]:
            yield from self._with_retries(begin, request, timeout)

        return call

    def stream_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._replying_many(self._inner.stream_stream(*args, **kwargs))

    def subscribe(self, callback: Any, try_to_connect: bool = False) -> None:
        self._inner.subscribe(callback, try_to_connect)

    def unsubscribe(self, callback: Any) -> None:
        self._inner.unsubscribe(callback)

    def close(self) -> None:
        self._closed.set()
        self._inner.close()

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _with_retries(self, call: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        for pause in RETRY_PAUSES:
            try:
                return call(*args, **kwargs)
            except Unavailable as error:
                if isinstance(error, _Silent) or self._closed.wait(pause):
                    raise
        return call(*args, **kwargs)

    def _replying_many(self, method: Callable[..., Any]) -> Callable[..., "Replies"]:
        silence = self._settings.deadline_seconds

        def translate(error: grpc.RpcError, silent: bool) -> FaceplateError:
            if silent:
                return _Silent(f"{self._peer} said nothing for {silence:g} s. Check it, then repeat the command.")
            return self._translate(error)

        return lambda request, timeout=None: Replies(
            method(request, timeout=timeout, metadata=self._headers()), translate, silence
        )

    def _headers(self) -> tuple[tuple[str, str], ...]:
        headers = [(REQUEST_ID_HEADER, request_id.get() or uuid.uuid4().hex[:16])]
        if self._settings.token:
            headers.append(("authorization", f"Bearer {self._settings.token}"))
        return tuple(headers)

    def _translate(self, error: grpc.RpcError) -> FaceplateError:
        code, text = error.code().name, error.details() or ""
        if EXPLAINED_TRAILER[0] in [key for key, _ in cast(Any, error.trailing_metadata() or ())]:
            return error_for(code, text)
        if code == "UNAVAILABLE":
            return Unavailable(f"{self._peer} does not answer ({text}). Start it, then repeat the command.")
        if code == "DEADLINE_EXCEEDED":
            return TimedOut(f"{self._peer} took too long. Try again, or raise FACEPLATE_DEADLINE_SECONDS.")
        return error_for(code, text)


class Replies(Iterator[Any]):
    """A stream of replies. Dropping it cancels the call, as `cancel` does from any thread.

    A long call repeats its progress, so its deadline is on the wait for each reply.
    """

    def __init__(self, call: Any, translate: Callable[[grpc.RpcError, bool], FaceplateError], patience: float) -> None:
        self.cancel = call.cancel
        # Silence counts only while this holds. A caller that streams its requests knows when a reply is due.
        self.is_due: Callable[[], bool] = lambda: True
        self._call = call
        self._translate = translate
        self._patience = patience
        self._listening = False
        self._silence = 0.0
        tick = min(1, patience / 10)
        threading.Thread(target=Replies._watch, args=(weakref.ref(self), tick), daemon=True).start()

    def __next__(self) -> Any:
        self._silence, self._listening = 0, True
        try:
            return next(self._call)
        except grpc.RpcError as error:
            raise self._translate(error, self._silence >= self._patience) from None
        finally:
            self._listening = False

    @staticmethod
    def _watch(reference: "weakref.ref[Replies]", tick: float) -> None:
        """Ticks are counted, and not read off a clock, so that a suspended caller does not blame its server."""
        while (replies := reference()) and not replies._call.done():
            replies._silence = replies._silence + tick if replies._listening and replies.is_due() else 0
            if replies._silence >= replies._patience:
                replies.cancel()
                return
            del replies
            time.sleep(tick)
