"""The user's files, whether in a folder, in a zip or in memory."""

import io
import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from faceplate.errors import InvalidInput
from faceplate.limits import check_tree_size
from faceplate.media.names import is_junk
from faceplate.settings import Settings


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
def tree_at(path: Path, limits: Settings) -> Iterator[list[LocalFile]]:
    """List a folder or a zip in order of path, without what operating systems leave there."""
    if path.is_dir():
        yield folder_files(path)
        return
    check_tree_size(_stated_members(path), 0, limits)  # Listing a million of them takes half a gigabyte.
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


def write_new(path: Path, pieces: Iterable[bytes]) -> None:
    """Write a file that must not exist yet, and leave none of it if the disk fills."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("xb")
    try:
        with file:
            file.writelines(pieces)
    except BaseException:
        path.unlink()
        raise


def _stated_members(path: Path) -> int:
    """Read the count in the record that ends a zip of over 65,535 members: PKWARE's APPNOTE, 4.3.14."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2**17))
        record = re.search(rb"PK\x06\x06.{28}(.{8}).{16}PK\x06\x07", file.read(), re.DOTALL)
    return int.from_bytes(record[1], "little") if record else 0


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
