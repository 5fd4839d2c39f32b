"""Serves one pass over samples, with their pictures, to other services."""

import zlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from faceplate.errors import InvalidInput, OverLimit
from faceplate.parallel import map_ahead
from faceplate.settings import MIB
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.catalog import WAITERS, Catalog
from faceplate_labeler.spool import open_spool

DEFAULT_BATCH_SIZE = 16


def share_of(count: int, seed: int | None, share: int, shares: int) -> NDArray[np.int64]:
    """Return which samples a share gets, in order. Those from `count` up are padding: sample N modulo `count`."""
    # NumPy promises that a bit generator's raw stream never changes, which it does not promise of `permutation`.
    order = np.arange(count) if seed is None else np.argsort(np.random.PCG64(seed).random_raw(count), kind="stable")
    padding = np.resize(order, -count % shares) + count
    return np.asarray(np.concatenate([order, padding])[share::shares], np.int64)


def stream_batches(
    catalog: Catalog, request: pb.StreamBatchesRequest, max_message_bytes: int
) -> Iterator[pb.StreamBatchesResponse]:
    share, shares = request.share.index, request.share.count or 1
    if share >= shares or shares > 2**20:
        raise InvalidInput(f"There is no share {share} of {shares}. Ranks and workers count from 0.")
    pages = catalog.pages(request.name, request.split)
    seed = request.seed if request.HasField("seed") else None
    stamp = f"{zlib.crc32(repr((pages, seed, share, shares)).encode()):08x}"
    position = _position(request.cursor, stamp)

    with open_spool() as spool:
        for sample in catalog.samples(pages):
            spool.append(sample.SerializeToString())

        def load(number: int) -> tuple[pb.Sample, bytes, bool]:
            sample = pb.Sample.FromString(spool[number % len(spool)])
            return sample, catalog.store.load(sample.image), number >= len(spool)

        batch, size = pb.StreamBatchesResponse(), 0
        numbers = map(int, share_of(len(spool), seed, share, shares)[position:])
        for sample, jpeg, padding in map_ahead(load, numbers, WAITERS):
            if batch.examples and size + len(jpeg) > request.max_batch_bytes > 0:
                yield batch
                batch, size = pb.StreamBatchesResponse(), 0
            position, size = position + 1, size + len(jpeg)
            if size > max_message_bytes - MIB:
                raise OverLimit(f"A batch is over {max_message_bytes // MIB} MiB. Ask for smaller batches.")
            batch.examples.add(sample=sample, jpeg=jpeg, padding=padding)
            batch.cursor = f"{position}-{stamp}"
            if len(batch.examples) == (request.batch_size or DEFAULT_BATCH_SIZE):
                yield batch
                batch, size = pb.StreamBatchesResponse(), 0
        if batch.examples:
            yield batch


def _position(cursor: str, stamp: str) -> int:
    position, _, stamped = cursor.partition("-")
    if cursor and not (stamped == stamp and position.isdecimal() and len(position) < 12):
        raise InvalidInput("This cursor is not from a pass with the same name, split, seed and share.")
    return int(position or 0)
