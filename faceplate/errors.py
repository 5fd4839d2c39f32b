"""Errors that a user can act on. Each crosses gRPC as the status that `code` names."""

from collections.abc import Iterator
from contextlib import contextmanager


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


@contextmanager
def blamed(culprit: object) -> Iterator[None]:
    """Put a file's name in front of what is said to be wrong with it."""
    try:
        yield
    except (InvalidInput, OverLimit) as error:
        raise type(error)(f"{culprit}: {error}") from None
