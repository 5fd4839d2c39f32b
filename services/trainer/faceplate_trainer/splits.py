"""What the trainer asks of the labeler."""

from collections.abc import Generator, Iterator
from contextlib import suppress

from faceplate.channels import Channel
from faceplate.errors import FaceplateError, InvalidInput
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.items_pb2 import CancelJobRequest
from faceplate.v1.items_pb2_grpc import ItemServiceStub
from faceplate.v1.labeler_pb2_grpc import LabelerServiceStub
from faceplate.v1.renderer_pb2 import RenderOrder
from faceplate.v1.shared_pb2 import Progress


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

    def held_out(self, name: str, kind: str) -> list[pb.Sample]:
        """Return what a score on this item means: an image set, or a dataset's test or else validation split."""
        if kind == "dataset":
            samples = list(self.samples(name, pb.SPLIT_TEST)) or list(self.samples(name, pb.SPLIT_VAL))
        else:
            samples = [sample for sample in self.samples(name) if not sample.draft]
        if not samples:
            raise InvalidInput(f"{name} has no checked, held-out picture to score on. Name an image set that has.")
        return samples
