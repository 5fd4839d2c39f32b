"""Verbs that make datasets, and read them and image sets."""

from collections.abc import Iterable, Iterator

from faceplate.client.connection import Connection
from faceplate.errors import InvalidInput
from faceplate.exports.layout import SPLIT_NAMES
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.labeler_pb2_grpc import LabelerServiceStub
from faceplate.v1.renderer_pb2 import Shard

SPLITS = {name: split for split, name in SPLIT_NAMES.items()}


class DatasetVerbs(Connection):
    def dataset(
        self, name: str, train: Iterable[str], val: Iterable[str] = (), test: Iterable[str] = (), seed: int = 0
    ) -> pb.Dataset:
        """Draw splits from image sets. "SET:N" is a seeded sample, which holds every smaller one."""
        request = pb.CreateDatasetRequest(name=name, train=_draws(train), val=_draws(val), test=_draws(test), seed=seed)
        return self._labeler().CreateDataset(request).dataset

    def get_dataset(self, name: str) -> pb.Dataset:
        return self._labeler().GetDataset(pb.GetDatasetRequest(name=name)).dataset

    def get_image_set(self, name: str) -> pb.ImageSet:
        return self._labeler().GetImageSet(pb.GetImageSetRequest(name=name)).image_set

    def samples(self, name: str, split: str | None = None) -> Iterator[pb.Sample]:
        """Yield the samples of an image set, or of a dataset's "train", "val" or "test"."""
        for page in self._labeler().ListSamples(pb.ListSamplesRequest(name=name, split=_split(split))):
            yield from page.samples

    def picture(self, image: str) -> bytes:
        """Return the upright JPEG that a sample's `image` names."""
        return self._labeler().GetPicture(pb.GetPictureRequest(image=image)).jpeg

    def batches(
        self,
        name: str,
        split: str | None = None,
        *,
        batch_size: int = 16,
        seed: int | None = None,
        rank: int = 0,
        ranks: int = 1,
        worker: int = 0,
        workers: int = 1,
        cursor: str = "",
        max_batch_bytes: int = 0,
    ) -> Iterator[pb.StreamBatchesResponse]:
        """Yield one worker's share of one pass, shuffled if there is a seed, after the batch that gave `cursor`."""
        if not (0 <= rank < ranks and 0 <= worker < workers and batch_size > 0):
            raise InvalidInput("Ranks and workers count from 0, and a batch holds at least one image.")
        request = pb.StreamBatchesRequest(
            name=name,
            split=_split(split),
            batch_size=batch_size,
            seed=seed,
            share=Shard(index=rank * workers + worker, count=ranks * workers),
            cursor=cursor,
            max_batch_bytes=max_batch_bytes,
        )
        yield from self._labeler().StreamBatches(request)  # A generator keeps a client that has no name open.

    def _labeler(self) -> LabelerServiceStub:
        return LabelerServiceStub(self.channel("labeler"))


def _draws(texts: Iterable[str]) -> Iterator[pb.Draw]:
    for text in [texts] if isinstance(texts, str) else texts:
        image_set, colon, count = text.partition(":")
        if colon and not (count.isdecimal() and len(count) < 10):
            raise InvalidInput(f"{text} is not SET or SET:N, where N is how many of its images to take.")
        yield pb.Draw(image_set=image_set, count=int(count) if colon else None)


def _split(name: str | None) -> pb.Split.ValueType:
    if name and name not in SPLITS:
        raise InvalidInput(f"A split is train, val or test, not {name}.")
    return SPLITS[name] if name else pb.SPLIT_UNSPECIFIED
