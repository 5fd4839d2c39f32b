"""What every reader works on, and what it gives."""

import codecs
import posixpath
import re
from collections import Counter
from collections.abc import Iterator

import msgspec

from faceplate.media.names import PhotoIndex, suffix_of
from faceplate.store.uploads import Upload
from faceplate.v1 import labeler_pb2 as pb

MAX_FAULTS = 10_000
MAX_LABEL_FILE_BYTES = 2**31
_SPLITS = {"train": pb.SPLIT_TRAIN, "val": pb.SPLIT_VAL, "test": pb.SPLIT_TEST}
_SPLIT_WORD = r"(train|val|test)(?:ing|id|idation)?\d*"


class Region(msgspec.Struct, array_like=True, gc=False):
    """A box as its source gives it, not yet checked against the photo."""

    label: str
    left: float
    top: float
    right: float
    bottom: float
    where: str
    ignore: bool = False
    # Its coordinates run from 0 to 1, and are not pixels.
    relative: bool = False
    score: float = 0
    mask: list[int] = []


class Labels(msgspec.Struct, array_like=True, gc=False):
    """All that a source says about one photo."""

    photo: int  # Its place in the upload.
    where: str
    regions: list[Region] = []
    split: int = pb.SPLIT_UNSPECIFIED
    width: float = 0  # Zero when the source does not say.
    height: float = 0
    place: str = ""
    synthetic: bool = False
    # The classes that were looked for. None means all of the source's.
    classes: list[str] | None = None


class Source:
    """An upload being read. Readers go on past a fault, so that the user hears of them all at once."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.paths = upload.paths
        self.photos = PhotoIndex(upload.paths)
        self.classes: dict[str, None] = {}  # In the source's order.
        self.faults: list[str] = []
        self._notes = Counter[str]()
        self._examples: dict[str, str] = {}

    def files(self, *suffixes: str) -> Iterator[tuple[int, str]]:
        return ((index, path) for index, path in enumerate(self.paths) if suffix_of(path) in suffixes)

    def fault(self, where: str, text: str) -> None:
        if len(self.faults) < MAX_FAULTS:
            self.faults.append(f"{where}: {text}"[:600])

    def note(self, what: str, example: str) -> None:
        """Count something that is left out or adjusted."""
        self._notes[what] += 1
        self._examples.setdefault(what, example)

    def notes(self) -> list[str]:
        return [
            f"{what}: {self._examples[what]}{f' and {count - 1} more' if count > 1 else ''}."
            for what, count in self._notes.items()
        ]

    def head(self, index: int) -> str:
        """Return enough of a file to tell its kind by."""
        return self.upload.read(index, 4096).decode("utf-8-sig", "replace").replace("\0", "")

    def json_keys(self, index: int, keys: set[str]) -> set[str]:
        """Return which of these keys a file has, though it may not parse, or be too large to read whole."""
        found, tail = set[str](), b""
        for piece in self.upload.pieces(index):
            window = tail + bytes(piece).replace(b"\0", b"")  # UTF-16 is then known too, and its fault named.
            found |= {key for key in keys - found if re.search(rf'"{key}"\s*:'.encode(), window)}
            tail = window[-100:]
        return found

    def text(self, index: int) -> str | None:
        data = self.utf8(index)
        return None if data is None else data.decode()

    def utf8(self, index: int) -> bytes | None:
        if self.upload.size(index) > MAX_LABEL_FILE_BYTES:
            self.fault(self.paths[index], "is over the limit of 2 GiB for a label file. Split it.")
            return None
        data = self.upload.read(index).removeprefix(codecs.BOM_UTF8)
        try:
            if not data.isascii():  # Decoding would take as much memory again.
                data.decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            self.fault(f"{self.paths[index]} line {line}", "is not UTF-8 text. Save the file as UTF-8.")
            return None
        return data

    def photo(self, name: str, label_file: str, where: str) -> int | None:
        """Find the photo that a label file names."""
        found = self.photos.find(name, label_file)
        if len(found) == 1:
            return found[0]
        if found:
            self.fault(where, f"{name} could be {' or '.join(self.paths[index] for index in found[:3])}. Rename one.")
        else:
            self.fault(where, f"the photo {name} is missing. Put it beside its labels, or remove them.")
        return None


def split_of_folder(path: str) -> int:
    """Read a split from folders such as `images/val2017/` and `obj_train_data/`."""
    found = re.findall(rf"(?:^|/)(?:obj_)?{_SPLIT_WORD}(?:_data)?(?=/)", path.lower())
    return _SPLITS[found[-1]] if found else pb.SPLIT_UNSPECIFIED


def split_of_file(path: str) -> int:
    """Read a split from a label file's name, such as `instances_val2017.json`, or else from its folders."""
    found = re.findall(rf"(?<![a-z]){_SPLIT_WORD}(?![a-z])", posixpath.basename(path).lower())
    return _SPLITS[found[0]] if len(set(found)) == 1 else split_of_folder(path)
