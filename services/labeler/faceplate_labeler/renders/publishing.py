"""Labels a run's frames and publishes them."""

from collections.abc import Iterator

import cv2
import numpy as np

from faceplate.errors import Refused
from faceplate.media.photos import decode_photo
from faceplate.parallel import map_ahead
from faceplate.serving.jobs import Job
from faceplate.store import Store
from faceplate.store.records import find_record
from faceplate.v1.labeler_pb2 import ImageSet, Sample
from faceplate.v1.renderer_pb2 import RenderedFrame, RenderRun
from faceplate_labeler.catalog import Catalog
from faceplate_labeler.duplicates import THUMBNAIL_SIDE, fingerprint
from faceplate_labeler.renders.labels import annotate_frame


def count_frames(store: Store, run: RenderRun) -> int:
    return sum(1 for _ in store.keys(f"renders/{run.name}/frames"))


def publish_run(catalog: Catalog, run: RenderRun, job: Job, threads: int) -> ImageSet:
    def samples() -> Iterator[Sample]:
        labelled = map_ahead(lambda index: _label(catalog.store, run, index), range(run.count), threads)
        for done, sample in enumerate(labelled, 1):
            job.report("labelling", done, run.count)
            yield sample

    return catalog.publish_image_set(run.name, run.classes, catalog.write_samples(run.name, samples()))


def _label(store: Store, run: RenderRun, index: int) -> Sample:
    frame = find_record(store, f"renders/{run.name}/frames/{index:06}.json", RenderedFrame)
    if frame is None:
        raise Refused(
            f"Frame {index} of {run.name} is not in the labeler's store. "
            "Give the renderers and the labeler one FACEPLATE_STORE, and repeat the command."
        )
    instance_ids = cv2.imdecode(np.frombuffer(store.load(frame.instance_ids), np.uint8), cv2.IMREAD_UNCHANGED)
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
        fingerprint=fingerprint(decode_photo(store.load(frame.color), 2 * THUMBNAIL_SIDE).pixels),
    )
