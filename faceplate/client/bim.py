"""Verbs that bring in vendors' objects and buildings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from faceplate.client.companions import with_companions
from faceplate.client.connection import Connection, OnProgress, follow
from faceplate.client.files import LocalFile, tree_at, write_new
from faceplate.client.uploads import upload
from faceplate.errors import InvalidInput, Refused, blamed
from faceplate.media.models import EXPORTS, IFC_SUFFIXES, MODEL_SUFFIXES, check_model, suffix_of
from faceplate.settings import Settings
from faceplate.v1 import bim_pb2 as pb
from faceplate.v1.bim_pb2_grpc import BimServiceStub


class BimVerbs(Connection):
    def add_asset(
        self,
        file: str | Path,
        label: str,
        name: str = "",
        *,
        unit: str = "",
        length: float = 0,
        up: str = "",
        front: str = "",
        mount: str = "",
        type: str = "",
        out: str | Path | None = None,
        on_progress: OnProgress = None,
    ) -> pb.Asset:
        """Make an asset of a class from a 3D file or a zip, and write NAME.preview.jpg in the folder `out`.

        Its `notes` say what was assumed. `type` picks a product of a library, or a file of a zip.
        """
        path = Path(file)
        name = name or re.sub(r"[^A-Za-z0-9._-]+", "-", type or path.stem).strip("._-")[:100] or "asset"
        with _model_files(path, type, self.settings) as (model, files):
            sent = upload(self, "renderer", name, files, on_progress)
        type = "" if _is_named(model, type) and suffix_of(path.name) == ".zip" else type
        choices = {"unit": unit, "up": up, "front": front, "mount": mount, "type": type}
        order = pb.AssetOrder(name=name, label=label, upload=sent, path=model.path, length=length, **choices)
        last = follow(self._bim().AddAsset(pb.AddAssetRequest(order=order)), on_progress)
        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
            Path(out, f"{name}.preview.jpg").write_bytes(last.preview)
        return last.asset

    def add_building(
        self, name: str, *files: str | Path, corrections: Iterable[str] = (), on_progress: OnProgress = None
    ) -> pb.Building:
        """Merge the IFC files of a site. Its `products` say which are fixtures, and why.

        In `corrections`, "TEXT=CLASS" classes the products whose name holds the text, and "TEXT=" leaves them out.
        """
        paths = sorted({Path(file).resolve() for file in files}, key=lambda path: path.name)
        for path in paths:
            with blamed(path.name):
                check_model(path.name, path.stat().st_size, self.settings, IFC_SUFFIXES)
        sent = upload(self, "renderer", name, [LocalFile.on_disk(path.name, path) for path in paths], on_progress)
        order = pb.BuildingOrder(name=name, upload=sent, corrections=corrections)
        return follow(self._bim().AddBuilding(pb.AddBuildingRequest(order=order)), on_progress).building

    def building(self, name: str) -> pb.Building:
        return self._bim().GetBuilding(pb.GetBuildingRequest(name=name)).building

    def update_building(
        self, name: str, register: str | Path, out: str | Path, file: str = "", on_progress: OnProgress = None
    ) -> pb.ModelUpdate:
        """Write a copy of a building's IFC file to `out`, with the new fixtures of a checked `register.csv`."""
        from faceplate.surveys.rows import read_register

        target, rows = Path(out), read_register(Path(register))
        if target.exists():
            raise Refused(f"{target} exists, and is never replaced. Give another name for the copy.")
        if suffix_of(target.name) != ".ifc":
            raise InvalidInput(f"The copy is an IFC file, so {target} must end in .ifc.")
        findings = [row.as_finding() for row in rows if not row.review]
        pieces = []
        for reply in self._bim().UpdateModel(pb.UpdateModelRequest(building=name, findings=findings, file=file)):
            pieces.append(reply.data)
            if on_progress and reply.progress.stage:
                on_progress(reply.progress)
        write_new(target, pieces)
        update: pb.ModelUpdate = reply.update
        update.left_out.update({row.id: f"flagged: {row.review}" for row in rows if row.review})
        return update

    def _bim(self) -> BimServiceStub:
        return BimServiceStub(self.channel("renderer"))


@contextmanager
def _model_files(path: Path, wanted: str, limits: Settings) -> Iterator[tuple[LocalFile, Sequence[LocalFile]]]:
    """Give the 3D file, and all that must be sent with it."""
    if suffix_of(path.name) != ".zip":
        with blamed(path):
            check_model(path.name, path.stat().st_size, limits)
        files = with_companions(path)
        yield files[0], files
        return
    with tree_at(path, limits) as files:
        models = [file for file in files if suffix_of(file.path) in MODEL_SUFFIXES]
        models = [file for file in models if _is_named(file, wanted)] or models
        if len({PurePosixPath(file.path).stem for file in models}) > 1:
            names = [file.path for file in models]
            raise InvalidInput("\n  ".join([f"{path} holds several 3D files. Choose one with --type:", *names]))
        models.sort(key=lambda file: MODEL_SUFFIXES.index(suffix_of(file.path)))
        model = next(iter(models or [file for file in files if suffix_of(file.path) in EXPORTS]), None)
        if model is None:
            raise InvalidInput(f"{path} holds no 3D file. It needs one of {', '.join(MODEL_SUFFIXES)}.")
        with blamed(f"{path}: {model.path}"):
            check_model(model.path, model.size, limits)
        yield model, [file for file in files if file is model or suffix_of(file.path) not in MODEL_SUFFIXES]


def _is_named(file: LocalFile, name: str) -> bool:
    path = PurePosixPath(file.path.casefold())
    return name.casefold() in (str(path), path.name, path.stem)
