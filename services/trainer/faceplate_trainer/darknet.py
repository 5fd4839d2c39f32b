"""Darknet's `.weights` files for YOLOv4: a header, then each layer's numbers as float32, with nothing to mark them."""

from typing import NamedTuple

import numpy as np

from faceplate.boxes import Floats
from faceplate.errors import InvalidInput

# How many numbers come before layer 105, where the backbone ends, and before layer 137, where the first head begins.
BACKBONE = 26_652_512
BEFORE_HEADS = 42_509_664
WITHOUT_CLASSES = 63_998_605
PER_CLASS = 5385
HEADER_BYTES = 20


class Layout(NamedTuple):
    offset: int
    # Zero if the file ends before the heads.
    classes: int


def layout_of(head: bytes, size: int) -> Layout:
    """Tell what a file holds from its first bytes and its size, or refuse it."""
    major, minor = np.frombuffer(head.ljust(8, b"\0"), "<i4", 2).tolist()
    offset = HEADER_BYTES if major * 10 + minor >= 2 else 16  # The count of images seen has grown to 64 bits.
    numbers = (size - offset) / 4
    classes, rest = divmod(numbers - WITHOUT_CLASSES, PER_CLASS)
    if 0 <= major < 1000 and 0 <= minor < 1000 and (numbers in (BACKBONE, BEFORE_HEADS) or (classes > 0 and not rest)):
        return Layout(offset, max(0, int(classes)))
    raise InvalidInput(
        f"These {size:,} bytes are not Darknet weights of YOLOv4, or they are cut short. Give a whole network "
        "(yolov4.weights), its first 137 layers (yolov4.conv.137) or its backbone (csdarknet53-omega.conv.105)."
    )


def read_weights(data: bytes) -> tuple[Floats, int]:
    """Return the numbers, and the count of classes."""
    offset, classes = layout_of(data[:HEADER_BYTES], len(data))
    numbers = np.frombuffer(data, "<f4", offset=offset)
    if not np.isfinite(numbers).all():
        raise InvalidInput("Some of the Darknet weights are not numbers. Fetch the file again.")
    return numbers, classes
