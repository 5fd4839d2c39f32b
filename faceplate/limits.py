"""The limits that a file's size alone can show. Clients check them before sending, and services again."""

from faceplate.errors import OverLimit
from faceplate.settings import GIB, MIB, Settings


def check_photo_bytes(size: int, limits: Settings) -> None:
    if size > limits.max_photo_bytes:
        raise OverLimit(
            f"The photo is over the limit of {limits.max_photo_bytes / MIB:g} MiB (FACEPLATE_MAX_PHOTO_BYTES)."
        )


def check_tree_size(files: int, size: int, limits: Settings) -> None:
    if files > limits.max_archive_files:
        raise OverLimit(
            f"These are over the limit of {limits.max_archive_files:,} files (FACEPLATE_MAX_ARCHIVE_FILES)."
        )
    if size > limits.max_archive_bytes:
        raise OverLimit(
            f"These files are over the limit of {limits.max_archive_bytes / GIB:g} GiB (FACEPLATE_MAX_ARCHIVE_BYTES)."
        )
