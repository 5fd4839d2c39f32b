"""What the trainer asks of the labeler."""

from collections.abc import Iterator

from faceplate.channels import Channel
from faceplate.errors import InvalidInput
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.labeler_pb2_grpc import LabelerServiceStub


class Splits:
    def __init__(self, labeler: Channel) -> None:
        self._labeler = LabelerServiceStub(labeler)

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
