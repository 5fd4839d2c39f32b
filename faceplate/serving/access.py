"""Who may call what."""

import hmac
import ipaddress

from faceplate.errors import Denied, Refused, Unauthenticated
from faceplate.settings import Settings

_PUBLIC = "/grpc.health.v1."
_REFLECTION = "/grpc.reflection."
# The prefixes of the methods that each scope may call.
_SCOPES = {
    "admin": ("/",),
    "survey": (_REFLECTION, "/faceplate.v1.DetectorService/"),
    "datasets": (
        _REFLECTION,
        "/faceplate.v1.ItemService/GetItem",
        "/faceplate.v1.ItemService/ListItems",
        "/faceplate.v1.ItemService/WatchJob",
        "/faceplate.v1.LabelerService/Generate",
        "/faceplate.v1.LabelerService/Get",
        "/faceplate.v1.LabelerService/List",
        "/faceplate.v1.LabelerService/Stream",
    ),
}
# Those who may order images may also stop the order, but not a training job.
_LABELER_ONLY = {"datasets": ("/faceplate.v1.ItemService/CancelJob",)}


class Access:
    def __init__(self, settings: Settings, service: str) -> None:
        self._tokens = [
            (token.encode(), scope) for scope in _SCOPES for token in getattr(settings, f"{scope}_tokens") if token
        ]
        extra = _LABELER_ONLY if service == "labeler" else {}
        self._allowed = {scope: prefixes + extra.get(scope, ()) for scope, prefixes in _SCOPES.items()}

    def check_address(self, address: str) -> None:
        if not self._tokens and not _is_local(address):
            raise Refused(
                f"Listening on {address} would open this service to the network. "
                "Set FACEPLATE_ADMIN_TOKENS, or listen on 127.0.0.1."
            )

    def check_call(self, method: str, authorization: str) -> None:
        if not self._tokens or method.startswith(_PUBLIC):
            return
        scheme, _, offered = authorization.encode().partition(b" ")
        scopes = [scope for token, scope in self._tokens if hmac.compare_digest(token, offered)]
        if scheme.lower() != b"bearer" or not scopes:
            raise Unauthenticated("This service needs a valid token. Set FACEPLATE_TOKEN.")
        if not any(method.startswith(self._allowed[scope]) for scope in scopes):
            raise Denied(f"A {scopes[0]} token may not call {method}. Use an admin token.")


def _is_local(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return address.startswith("unix:") or host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
