"""Runs the pictures of concurrent calls together, which a GPU does in little more time than one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from faceplate.boxes import Floats
from faceplate.media.photos import Rgb

# Few sizes, since each takes a session of its own.
BATCH_SIZES = (1, 4, 16)
MAX_BATCH = BATCH_SIZES[-1]


class Batcher:
    """Nobody waits for a batch to fill: it is what has arrived while the previous one ran."""

    def __init__(self, run_batch: Callable[[Rgb], tuple[Floats, Floats]]) -> None:
        self._run_batch = run_batch
        self._waiting: dict[Future[tuple[Floats, Floats]], Rgb] = {}
        self._running = threading.Lock()

    def __call__(self, pixels: Rgb) -> tuple[Floats, Floats]:
        own: Future[tuple[Floats, Floats]] = Future()
        self._waiting[own] = pixels
        with self._running:
            while not own.done():
                alike = [future for future, other in self._waiting.copy().items() if other.shape == pixels.shape]
                self._run(alike[: max(size for size in BATCH_SIZES if size <= len(alike))])
        return own.result()

    def _run(self, batch: list[Future[tuple[Floats, Floats]]]) -> None:
        try:
            boxes, scores = self._run_batch(np.stack([self._waiting.pop(future) for future in batch]))
        except Exception as error:
            for future in batch:
                future.set_exception(error)
        else:
            for row, future in enumerate(batch):
                future.set_result((boxes[row], scores[row]))
