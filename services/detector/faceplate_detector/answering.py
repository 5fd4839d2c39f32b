"""Answers one photo or frame."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import numpy as np
from prometheus_client import Histogram

from faceplate.boxes import to_box
from faceplate.inference.options import check_options
from faceplate.inference.runtime import tries_cuda
from faceplate.inference.search import LOWEST_SCORE, PHOTO_SIZE, STREAM_SIZE, photo_sizes, search, stream_sizes
from faceplate.media.frames import decode_frame
from faceplate.media.photos import Photo, decode_photo, open_photo
from faceplate.settings import Settings
from faceplate.v1 import detector_pb2 as pb
from faceplate_detector.batching import MAX_BATCH
from faceplate_detector.guidance import advise
from faceplate_detector.shelf import Shelf
from faceplate_detector.turns import Turns

STAGE_SECONDS = Histogram(
    "faceplate_detect_seconds", "Time per picture, by stage.", ["stage"], buckets=[0.001 * 2**n for n in range(13)]
)
_STAGES = [STAGE_SECONDS.labels(stage) for stage in ("wait", "decode", "infer")]
# Only JPEG can be decoded at a reduced size. Photos with more pixels than this are decoded one at a time.
HUGE_PIXELS = 30_000_000


class Answerer:
    def __init__(self, shelf: Shelf, settings: Settings) -> None:
        self._shelf = shelf
        self._settings = settings
        self._huge_photos = Turns(1)
        self.turns = Turns(max(settings.cores, MAX_BATCH) if tries_cuda(settings) else settings.cores)

    def check(self, options: pb.DetectOptions) -> None:
        """Refuse bad options, and load their model before any turn is taken."""
        check_options(options)
        self._shelf.get(options.model)

    def photo(self, data: bytes, options: pb.DetectOptions) -> pb.Answer:
        arrived = time.perf_counter()
        self.check(options)
        with open_photo(data, self._settings) as header:
            huge = header.width * header.height > HUGE_PIXELS
        with self._huge_photos.take() if huge else nullcontext(), self.turns.take():
            return self._answer(partial(decode_photo, data, options.size or PHOTO_SIZE), photo_sizes, options, arrived)

    def frame(self, frame: pb.Frame, options: pb.DetectOptions, arrived: float) -> pb.Answer:
        """The caller holds a turn."""
        decode = partial(decode_frame, frame, options.size or STREAM_SIZE, self._settings)
        return self._answer(decode, stream_sizes, options, arrived)

    def _answer(
        self,
        decode: Callable[[], Photo],
        default_sizes: Callable[[int], list[int]],
        options: pb.DetectOptions,
        arrived: float,
    ) -> pb.Answer:
        began = time.perf_counter()
        photo = decode()
        decoded = time.perf_counter()
        model = self._shelf.get(options.model)
        thresholds = model.session.thresholds
        if options.HasField("min_score"):
            thresholds = np.full_like(thresholds, max(options.min_score, LOWEST_SCORE / 10))
        sizes = [options.size] if options.size else default_sizes(max(photo.width, photo.height))
        found = search(model.forward(self.turns.active > 1), photo, sizes, float(thresholds.min())).above(thresholds)
        seconds = (began - arrived, decoded - began, time.perf_counter() - decoded)
        for stage, spent in zip(_STAGES, seconds, strict=True):
            stage.observe(spent)
        return pb.Answer(
            width=photo.width,
            height=photo.height,
            detections=[
                pb.Detection(label=model.session.classes[class_id], score=score, box=to_box(box))
                for box, score, class_id in zip(found.boxes.tolist(), found.scores, found.class_ids, strict=True)
            ],
            model=model.name,
            timings=pb.Timings(wait_ms=1000 * seconds[0], decode_ms=1000 * seconds[1], infer_ms=1000 * seconds[2]),
            advice=advise(photo, found.above(model.session.thresholds), sizes[0]),
        )
