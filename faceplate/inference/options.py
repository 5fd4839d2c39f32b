"""The choices that a caller has in a search."""

from faceplate.errors import InvalidInput
from faceplate.store.items import check_name
from faceplate.v1.detector_pb2 import DetectOptions

SIZES = range(32, 4097)


def check_options(options: DetectOptions) -> None:
    if options.size and options.size not in SIZES:
        raise InvalidInput(f"The size is {options.size}, but it must be from {SIZES[0]} to {SIZES[-1]} pixels.")
    if not 0 <= options.min_score <= 1:
        raise InvalidInput(f"The minimum score is {options.min_score:g}, but it must be from 0 to 1.")
    if options.model:
        check_name(options.model)
