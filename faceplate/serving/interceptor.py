"""Gives every call a request id and an access check, and turns its end into a status, a log line and metrics."""

import errno
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import structlog
from prometheus_client import Counter, Histogram

from faceplate.channels import EXPLAINED_TRAILER, REQUEST_ID_HEADER, request_id
from faceplate.errors import FaceplateError
from faceplate.serving.access import Access

log = structlog.get_logger()
CALLS = Counter("faceplate_calls", "Finished calls.", ["method", "code"])
CALL_SECONDS = Histogram("faceplate_call_seconds", "How long calls took.", ["method"])
# Clients refuse trailers over 8 KiB, and percent-encoding can triple the text.
MAX_ERROR_BYTES = 2500

_HANDLERS: dict[str, Callable[..., Any]] = {
    "unary_unary": grpc.unary_unary_rpc_method_handler,
    "unary_stream": grpc.unary_stream_rpc_method_handler,
    "stream_unary": grpc.stream_unary_rpc_method_handler,
    "stream_stream": grpc.stream_stream_rpc_method_handler,
}


class Interceptor(grpc.ServerInterceptor):
    def __init__(self, access: Access) -> None:
        self._access = access

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        handler = continuation(handler_call_details)
        method = handler_call_details.method
        if handler is None or method.startswith("/grpc.health."):
            return handler
        headers = dict(handler_call_details.invocation_metadata)
        shape = next(name for name in _HANDLERS if getattr(handler, name))
        behaviour = getattr(handler, shape)

        def refuse(_requests: Any, context: grpc.ServicerContext) -> None:
            with self._call(method, headers, context):
                raise refusal

        def reply_once(request: Any, context: grpc.ServicerContext) -> Any:
            with self._call(method, headers, context):
                return behaviour(request, context)

        def reply_many(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._call(method, headers, context):
                yield from behaviour(request, context)

        try:
            self._access.check_call(method, headers.get("authorization", ""))
        except FaceplateError as error:
            refusal = error
            # Taken as a stream, a stranger's message is never read into memory.
            return grpc.stream_unary_rpc_method_handler(refuse)
        wrapped = reply_many if handler.response_streaming else reply_once
        return _HANDLERS[shape](wrapped, handler.request_deserializer, handler.response_serializer)

    @contextmanager
    def _call(self, method: str, headers: dict[str, str], context: grpc.ServicerContext) -> Iterator[None]:
        request_id.set(headers.get(REQUEST_ID_HEADER, "")[:64] or uuid.uuid4().hex[:16])
        structlog.contextvars.bind_contextvars(request_id=request_id.get())
        started, code, text = time.monotonic(), "OK", ""
        try:
            yield
        except FaceplateError as error:
            code, text = error.code, str(error)
        except (GeneratorExit, grpc.RpcError):  # The client has gone.
            code = "CANCELLED"
            raise
        except Exception as error:
            log.exception("call failed", method=method)
            code, text = _explained(error)
        finally:
            seconds = time.monotonic() - started
            CALLS.labels(method, code).inc()
            CALL_SECONDS.labels(method).observe(seconds)
            log.info("call", method=method, code=code, ms=round(1000 * seconds, 1), error=text or None)
        if code != "OK":
            context.set_trailing_metadata((EXPLAINED_TRAILER,))
            context.abort(grpc.StatusCode[code], text.encode()[:MAX_ERROR_BYTES].decode(errors="ignore"))


def _explained(error: Exception) -> tuple[str, str]:
    """Return the status for a failure that no code expected."""
    if isinstance(error, MemoryError):
        return "RESOURCE_EXHAUSTED", "The service ran out of memory. Give it more, then repeat the command."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "UNAVAILABLE", "The service's temporary folder (TMPDIR) is full. Make room, then repeat the command."
    return "INTERNAL", f"The service failed ({type(error).__name__}). See request {request_id.get()} in its log."
