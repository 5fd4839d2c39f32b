"""The user's files, whether in a folder, in a zip or in memory."""

import io
import os
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from faceplate.errors import InvalidInput
from faceplate.media.names import is_junk


class LocalFile(NamedTuple):
    path: str  # Within its tree, with "/" between the parts.
    size: int
    holder: str | bytes | tuple[zipfile.ZipFile, zipfile.ZipInfo]

    @classmethod
    def on_disk(cls, path: str, file: Path) -> "LocalFile":
        return cls(path, file.stat().st_size, str(file))

    @classmethod
    def in_memory(cls, path: str, data: bytes) -> "LocalFile":
        return cls(path, len(data), data)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if isinstance(self.holder, bytes):
            yield io.BytesIO(self.holder)
        elif isinstance(self.holder, str):
            with open(self.holder, "rb") as file:  # noqa: PTH123 - Making a Path takes longer than opening a file.
                yield file
        else:
            archive, member = self.holder
            try:
                with archive.open(member) as file:
                    yield file
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise InvalidInput(f"{archive.filename}: {self.path} cannot be unpacked ({error}).") from None

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()


@contextmanager
def tree_at(path: Path) -> Iterator[list[LocalFile]]:
    """List a folder or a zip in order of path, without what operating systems leave there."""
    if path.is_dir():
        yield folder_files(path)
        return
    try:
        archive = _open_zip(path)
    except zipfile.BadZipFile:
        raise InvalidInput(f"{path} is not a zip, or is cut short.") from None
    with archive:
        members = {_member_path(member): member for member in archive.infolist() if not member.is_dir()}
        yield [
            LocalFile(name, member.file_size, (archive, member))
            for name, member in sorted(members.items())
            if not is_junk(name)
        ]


def folder_files(folder: Path) -> list[LocalFile]:
    return sorted(_walk(str(folder), "", (folder.resolve(),)), key=lambda file: file.path)


def _walk(folder: str, prefix: str, ancestors: tuple[Path, ...]) -> Iterator[LocalFile]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if is_junk(entry.name):
                continue
            # Protobuf refuses names that are not valid Unicode.
            path = prefix + entry.name.encode(errors="replace").decode().replace("\\", "/")
            if not entry.is_dir():
                yield LocalFile(path, entry.stat().st_size, entry.path)
            elif (real := Path(entry.path).resolve()) not in ancestors:  # Links are followed, but not in circles.
                yield from _walk(entry.path, f"{path}/", (*ancestors, real))


def _open_zip(path: Path) -> zipfile.ZipFile:
    """macOS writes names in UTF-8 without saying so. Windows writes them in the zip format's own code page."""
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path)


def _member_path(member: zipfile.ZipInfo) -> str:
    name = posixpath.normpath(member.filename.replace("\\", "/"))
    if name.startswith(("/", "../")):
        raise InvalidInput(f"The zip's member {member.filename!r} lies outside it.")
    return name
