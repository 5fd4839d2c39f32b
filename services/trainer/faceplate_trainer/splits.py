"""What the trainer asks of the labeler."""

import functools
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from posixpath import basename

from faceplate.channels import Channel
from faceplate.classes import class_key
from faceplate.errors import FaceplateError, InvalidInput
from faceplate.store.models import STARTER, Models
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.items_pb2 import CancelJobRequest
from faceplate.v1.items_pb2_grpc import ItemServiceStub
from faceplate.v1.labeler_pb2_grpc import LabelerServiceStub
from faceplate.v1.renderer_pb2 import RenderOrder
from faceplate.v1.shared_pb2 import Progress
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.architectures import is_tuning


class Splits:
    def __init__(self, labeler: Channel) -> None:
        self._labeler = LabelerServiceStub(labeler)
        self._items = ItemServiceStub(labeler)

    def image_set(self, name: str) -> pb.ImageSet:
        return self._labeler.GetImageSet(pb.GetImageSetRequest(name=name)).image_set

    def create(self, request: pb.CreateDatasetRequest) -> pb.Dataset:
        return self._labeler.CreateDataset(request).dataset

    def generate(self, order: RenderOrder) -> Generator[Progress]:
        """Closing the iterator early cancels the rendering, which keeps its frames."""
        try:
            for update in self._labeler.Generate(pb.GenerateRequest(order=order)):
                if update.HasField("progress"):
                    yield update.progress
        except GeneratorExit:
            with suppress(FaceplateError):
                self._items.CancelJob(CancelJobRequest(name=order.name))

    def dataset(self, name: str) -> pb.Dataset:
        return self._labeler.GetDataset(pb.GetDatasetRequest(name=name)).dataset

    def samples(self, name: str, split: pb.Split.ValueType = pb.SPLIT_UNSPECIFIED) -> Iterator[pb.Sample]:
        for reply in self._labeler.ListSamples(pb.ListSamplesRequest(name=name, split=split)):
            yield from reply.samples

    def trained_on(self, model: Model, models: Models) -> set[str]:
        """Return the `picture_id` of each picture that a model, or any before it, was trained on."""
        if model.name in ("", STARTER):
            return set()
        own = set(map(picture_id, self.samples(model.request.dataset, pb.SPLIT_TRAIN))) if model.steps else set()
        return own | (self.trained_on(models.get(model.request.parent), models) if is_tuning(model.request) else set())

    def held_out(self, name: str, kind: str) -> list[pb.Sample]:
        """Return what a score on this item means: an image set, or a dataset's test or else validation split."""
        if kind == "dataset":
            samples = list(self.samples(name, pb.SPLIT_TEST)) or list(self.samples(name, pb.SPLIT_VAL))
        else:
            samples = [sample for sample in self.samples(name) if not sample.draft]
        if not samples:
            raise InvalidInput(f"{name} has no checked, held-out picture to score on. Name an image set that has.")
        return samples


def picture_id(sample: pb.Sample) -> str:
    """A picture's file is named by its checksum, whichever image set it is in."""
    return basename(sample.image)


def respelt(samples: Iterable[pb.Sample], classes: Iterable[str]) -> Iterator[pb.Sample]:
    """Spell the samples' classes as a model does. It changes them in place."""
    spellings = {class_key(label): label for label in classes}

    @functools.cache
    def spell(label: str) -> str:
        return spellings.get(class_key(label), label)

    for sample in samples:
        sample.labelled_classes[:] = map(spell, sample.labelled_classes)
        for annotation in sample.annotations:
            annotation.label = spell(annotation.label)
        yield sample
