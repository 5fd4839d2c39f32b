"""Labels a run's frames and publishes them."""

from collections.abc import Iterator

import cv2
import numpy as np

from faceplate.errors import Corrupt, NotFound, Refused
from faceplate.media.photos import decode_photo
from faceplate.parallel import map_ahead
from faceplate.serving.jobs import Job
from faceplate.store import Store
from faceplate.store.items import frame_key
from faceplate.store.records import find_record
from faceplate.v1.labeler_pb2 import ImageSet, Sample
from faceplate.v1.renderer_pb2 import RenderedFrame, RenderRun
from faceplate_labeler.catalog import WAITERS, Catalog, plural
from faceplate_labeler.duplicates import THUMBNAIL_SIDE, fingerprint
from faceplate_labeler.renders.labels import annotate_frame

LISTED_AT_ONCE = 5000
PROBED_SCENES = 1000


def count_frames(store: Store, run: RenderRun) -> Iterator[int]:
    """Yield the count so far, now and then. It reaches the run's only if no frame is missing."""
    yield 0
    # Every shard asks as it ends, and a long run is slow to list. Shards take scenes in turn, so one that
    # is still at work lacks one of the last few.
    last_frames = range(run.count - 1, -1, -max(1, run.frames_per_scene))[:PROBED_SCENES]
    if run.count > LISTED_AT_ONCE and any(store.find(frame_key(run.name, index)) is None for index in last_frames):
        return
    count = 0
    for count, _ in enumerate(store.keys(f"renders/{run.name}/frames"), 1):
        if count % LISTED_AT_ONCE == 0:
            yield count
    yield count


def publish_run(catalog: Catalog, run: RenderRun, job: Job, threads: int) -> ImageSet:
    def samples() -> Iterator[Sample]:
        labelled = map_ahead(lambda index: _label(catalog.store, run, index), range(run.count), threads + WAITERS)
        damaged = 0
        for done, sample in enumerate(labelled, 1):
            job.report("labelling", done, run.count)
            damaged += sample is None
            if sample:
                yield sample
        if damaged:
            raise Corrupt(
                f"{plural(damaged, 'frame')} of {run.name} in the store had been damaged. "
                "Repeat the command to render what is missing."
            )

    return catalog.publish_image_set(run.name, run.classes, catalog.write_samples(run.name, samples()))


def _label(store: Store, run: RenderRun, index: int) -> Sample | None:
    """Return None for a frame that is damaged, and forget it."""
    key = frame_key(run.name, index)
    try:
        frame = find_record(store, key, RenderedFrame)
        if frame is None:
            raise Refused(
                f"Frame {index} of {run.name} is not in the labeler's store. "
                "Give the renderers and the labeler one FACEPLATE_STORE, and repeat the command."
            )
        jpeg, ids_png = store.load(frame.color), store.load(frame.instance_ids)
    except (Corrupt, NotFound):
        store.delete(key)  # Renderers make the frames that have no record.
        return None
    instance_ids = cv2.imdecode(np.frombuffer(ids_png, np.uint8), cv2.IMREAD_UNCHANGED)
    annotations = annotate_frame(frame, np.asarray(instance_ids, np.uint16))
    return Sample(
        image=frame.color,
        image_set=run.name,
        source=f"{index:06}.jpg",
        width=frame.width,
        height=frame.height,
        annotations=[annotation for annotation in annotations if annotation.label in run.classes],
        labelled_classes=run.classes,
        synthetic=True,
        place=f"seed {run.seed} scene {index // max(1, run.frames_per_scene)}",
        fingerprint=fingerprint(decode_photo(jpeg, 2 * THUMBNAIL_SIDE).pixels),
    )
