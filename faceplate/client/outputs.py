"""Verbs that write an item out as files."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from faceplate.client.connection import OnProgress
from faceplate.client.datasets import SPLITS, DatasetVerbs
from faceplate.client.images import PathLike
from faceplate.client.items import ItemVerbs
from faceplate.client.training import TrainingVerbs
from faceplate.errors import InvalidInput
from faceplate.settings import MIB
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.shared_pb2 import Progress

if TYPE_CHECKING:
    from faceplate.client import Client


class Contents(NamedTuple):
    """What image sets and datasets have in common."""

    classes: list[str]
    # How many images each split has. An image set has the one split None.
    sizes: dict[str | None, int]
    notes: list[str]


def page_path(path: PathLike) -> Path:
    """A page may replace an earlier one, but no other file."""
    if Path(path).exists() and Path(path).suffix.lower() not in (".html", ".htm"):
        raise InvalidInput(f"{path} exists, and a page would replace it. Give a name that ends in .html.")
    return Path(path)


class OutputVerbs(DatasetVerbs, TrainingVerbs, ItemVerbs):
    def export(self, name: str, path: PathLike, format: str, on_progress: OnProgress = None) -> tuple[str, ...]:
        """Write a model as "onnx", or images as "yolo", "coco", "cvat" or "label-studio" to a new folder or zip.

        Return notes on what the format cannot hold.
        """
        from faceplate.exports import coco, label_studio, layout, yolo

        writers: dict[str, Callable[..., list[str] | None]] = {
            "yolo": yolo.write_yolo,
            "coco": coco.write_coco,
            "cvat": coco.write_cvat,
            "label-studio": label_studio.write_label_studio,
        }
        if self._is_model(name):
            if format != "onnx":
                raise InvalidInput(f"{name} is a model, so its format is onnx.")
            self.export_model(name, Path(path))
            return ()
        contents = self.contents(name)
        if format not in writers:
            raise InvalidInput(f"{name} holds images, so its format is one of {', '.join(writers)}.")
        is_dataset = None not in contents.sizes
        with layout.written_aside(Path(path)) as root:
            examples = self._examples(name, contents, on_progress)
            return tuple(writers[format](layout.Folder(root, is_dataset), contents.classes, examples, is_dataset) or ())

    def report(self, name: str, path: PathLike | None = None) -> Path:
        """Write an HTML page about an image set, a dataset, a model or a study, by default to NAME.html."""
        page = page_path(path or f"{name}.html")
        if self._is_model(name):
            from faceplate.reports.model import write_model_report

            return write_model_report(cast("Client", self), name, page)
        if self.item(name).kind == "study":
            from faceplate.reports.study import write_study_report

            return write_study_report(self.get_study(name), page)
        from faceplate.reports.images import write_images_report

        return write_images_report(self, name, page)

    def contents(self, name: str) -> Contents:
        if self.item(name).kind != "dataset":
            image_set = self.get_image_set(name)
            return Contents([*image_set.classes], {None: image_set.images}, [*image_set.notes])
        dataset = self.get_dataset(name)
        splits = {split: getattr(dataset, split) for split in SPLITS}
        sizes: dict[str | None, int] = {split: counts.real + counts.synthetic for split, counts in splits.items()}
        return Contents([*dataset.classes, *dataset.untaught_classes], sizes, [*dataset.notes])

    def _is_model(self, name: str) -> bool:
        return name == "starter" or self.item(name).kind == "model"

    def _examples(self, name: str, contents: Contents, on_progress: OnProgress) -> Iterator[pb.Example]:
        progress = Progress(stage="exporting", total=sum(contents.sizes.values()))
        for split in contents.sizes:
            for batch in self.batches(name, split, batch_size=256, max_batch_bytes=2 * MIB):
                yield from batch.examples
                progress.done += len(batch.examples)
                if on_progress:
                    on_progress(progress)
