"""Answers one photo or frame."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from prometheus_client import Histogram

from faceplate.boxes import to_box
from faceplate.inference.closer import PHOTO_EFFORT, STREAM_EFFORT, Effort, search_closely
from faceplate.inference.options import check_options
from faceplate.inference.runtime import tries_cuda
from faceplate.inference.search import LOWEST_SCORE, PHOTO_SIZE, STREAM_SIZE, photo_sizes, search, stream_sizes
from faceplate.media.frames import decode_frame
from faceplate.media.photos import HUGE_PIXELS, Photo, decode_photo, open_photo
from faceplate.settings import Settings
from faceplate.v1 import detector_pb2 as pb
from faceplate_detector.batching import MAX_BATCH
from faceplate_detector.guidance import advise
from faceplate_detector.shelf import Shelf
from faceplate_detector.turns import Turns

if TYPE_CHECKING:
    from faceplate_detector.survey.surveyor import Surveyor

STAGE_SECONDS = Histogram(
    "faceplate_detect_seconds", "Time per picture, by stage.", ["stage"], buckets=[0.001 * 2**n for n in range(13)]
)
_STAGES = [STAGE_SECONDS.labels(stage) for stage in ("wait", "decode", "infer")]


class _Plan(NamedTuple):
    """How a picture is searched when no size is asked for."""

    sizes: Callable[[int], list[int]]
    effort: Effort


_PHOTO, _FRAME = _Plan(photo_sizes, PHOTO_EFFORT), _Plan(stream_sizes, STREAM_EFFORT)


class Answerer:
    def __init__(self, shelf: Shelf, settings: Settings) -> None:
        self._shelf = shelf
        self._settings = settings
        self._huge_photos = Turns(1)  # They queue here, so that they cannot hold every turn.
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
            marks = [arrived, time.perf_counter()]
            return self._answer(decode_photo(data, options.size or PHOTO_SIZE), _PHOTO, options, marks)

    def frame(
        self, frame: pb.Frame, options: pb.DetectOptions, arrived: float, surveyor: "Surveyor | None"
    ) -> pb.Answer:
        """The caller holds a turn."""
        marks = [arrived, time.perf_counter()]
        photo = decode_frame(frame, options.size or STREAM_SIZE, self._settings)
        if not surveyor:
            return self._answer(photo, _FRAME, options, marks)
        surveyor.follow(frame, photo)
        if frame.track_only:
            return pb.Answer(width=photo.width, height=photo.height)
        return self._answer(photo, _FRAME, options, marks, surveyor)

    def _answer(
        self,
        photo: Photo,
        plan: _Plan,
        options: pb.DetectOptions,
        marks: list[float],
        surveyor: "Surveyor | None" = None,
    ) -> pb.Answer:
        """`marks` holds the times at which the picture arrived and got its turn."""
        marks.append(time.perf_counter())
        model = self._shelf.get(options.model)
        classes, thresholds = model.session.classes, model.session.thresholds
        if options.HasField("min_score"):
            thresholds = np.full_like(thresholds, max(options.min_score, LOWEST_SCORE / 10))
        lowest = thresholds * surveyor.WEAK_SHARE if surveyor else thresholds
        sizes = [options.size] if options.size else plan.sizes(max(photo.width, photo.height))
        look = search if options.size else partial(search_closely, effort=plan.effort, judge=model.session.judge)
        found = look(model.forward(self.turns.active > 1), photo, sizes, float(lowest.min()))
        found = (found if options.HasField("min_score") and not surveyor else found.one_class_each()).above(lowest)
        found = found.one_box_each() if surveyor else found
        ids = surveyor.sight(found, classes, thresholds) if surveyor else [0] * len(found)
        wait, decode, infer = seconds = np.diff([*marks, time.perf_counter()])
        for stage, spent in zip(_STAGES, seconds, strict=True):
            stage.observe(spent)
        return pb.Answer(
            width=photo.width,
            height=photo.height,
            detections=[
                pb.Detection(label=classes[class_id], score=score, box=to_box(box), fixture_id=fixture_id)
                for box, score, class_id, fixture_id in zip(
                    found.boxes, found.scores, found.class_ids, ids, strict=True
                )
                if score >= thresholds[class_id]
            ],
            model=model.name,
            timings=pb.Timings(wait_ms=1000 * wait, decode_ms=1000 * decode, infer_ms=1000 * infer),
            advice=advise(photo, found.above(model.session.thresholds), sizes[0]),
        )
