"""Errors that a user can act on. Each crosses gRPC as the status that `code` names."""


class FaceplateError(Exception):
    """Its text names the cause and the way out."""

    code = "INTERNAL"


class InvalidInput(FaceplateError):
    code = "INVALID_ARGUMENT"


class NotFound(FaceplateError):
    code = "NOT_FOUND"


class NameTaken(FaceplateError):
    code = "ALREADY_EXISTS"


class Refused(FaceplateError):
    """The request is well formed, but the state of things forbids it."""

    code = "FAILED_PRECONDITION"


class OverLimit(FaceplateError):
    code = "RESOURCE_EXHAUSTED"


class Unavailable(FaceplateError):
    """Trying again later may work."""

    code = "UNAVAILABLE"


class TimedOut(FaceplateError):
    code = "DEADLINE_EXCEEDED"


class Cancelled(FaceplateError):
    code = "CANCELLED"


class Corrupt(FaceplateError):
    code = "DATA_LOSS"


class Unauthenticated(FaceplateError):
    code = "UNAUTHENTICATED"


class Denied(FaceplateError):
    code = "PERMISSION_DENIED"


def error_for(code: str, text: str) -> FaceplateError:
    """Rebuild an error from the name of its status code."""
    kinds = {kind.code: kind for kind in FaceplateError.__subclasses__()}
    return kinds.get(code, FaceplateError)(text)
