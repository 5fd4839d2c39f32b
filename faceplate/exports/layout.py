"""Where exported files go, and the conventions by which import knows them again."""

import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from faceplate.errors import Refused
from faceplate.v1 import labeler_pb2 as pb

SPLIT_NAMES = {pb.SPLIT_TRAIN: "train", pb.SPLIT_VAL: "val", pb.SPLIT_TEST: "test"}
# Beside YOLO's labels, a COCO file of what they cannot hold.
YOLO_EXTRAS = "faceplate.json"
# Labelling tools have no ignore regions, so there they are boxes of a class such as "socket (ignore)".
IGNORE_SUFFIX = " (ignore)"


def tool_label(annotation: pb.Annotation) -> str:
    return annotation.label + IGNORE_SUFFIX * annotation.ignore


def tool_labels(classes: Iterable[str]) -> list[str]:
    return [label + suffix for suffix in ("", IGNORE_SUFFIX) for label in classes]


class Folder:
    """Writes files, and gives each picture a name of its own that any file system takes."""

    def __init__(self, root: Path, name_sets: bool) -> None:
        self.root = root
        self._name_sets = name_sets
        self._folders: set[str] = set()
        self._stems: set[str] = set()

    def write(self, path: str, data: bytes) -> None:
        if (folder := posixpath.dirname(path)) not in self._folders:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
            self._folders.add(folder)
        with open(f"{self.root}/{path}", "wb", buffering=0) as file:  # noqa: PTH123 - A Path per file is slow.
            while data:
                data = data[file.write(data) :]

    def new_stem(self, sample: pb.Sample) -> str:
        stem = posixpath.splitext(posixpath.basename(sample.source))[0]
        stem = re.sub(r'^\.|[\0-\x1f<>:"/\\|?*#%]', "_", f"{sample.image_set}-{stem}" if self._name_sets else stem)
        stem = stem.encode()[:200].decode(errors="ignore")
        while stem.casefold() in self._stems:
            stem = f"{stem}-{len(self._stems)}"
        self._stems.add(stem.casefold())
        return stem


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Give a folder whose contents become the folder or zip at `path` once they are whole. Nothing is replaced."""
    is_zip = path.suffix.lower() == ".zip"
    if path.is_file() or (path.is_dir() and (is_zip or any(path.glob("[!.]*")))):
        raise Refused(f"{path} is there already. Export to a new or empty folder, or to a new .zip.")
    home = path.parent if is_zip else path
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".faceplate-", dir=home) as aside:
        root = Path(aside, "files")
        root.mkdir()
        yield root
        if is_zip:
            Path(shutil.make_archive(str(root), "zip", root)).rename(path)
        else:
            for entry in sorted(root.iterdir(), key=Path.is_file):  # The file that lists the others comes last.
                entry.rename(path / entry.name)
