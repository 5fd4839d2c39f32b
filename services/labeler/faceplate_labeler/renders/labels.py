"""Labels come from pixels: a fixture's box and mask are what can be seen of its instance id."""

import cv2
import numpy as np
from numpy.typing import NDArray

from faceplate.media.masks import mask_runs
from faceplate.v1.labeler_pb2 import Annotation
from faceplate.v1.renderer_pb2 import RenderedFixture, RenderedFrame
from faceplate.v1.shared_pb2 import Box

# Below any of these, nobody could say what the fixture is, so it is neither a box nor background.
MIN_VISIBLE_SHARE = 0.25
MIN_LONG_SIDE_PX = 6
MIN_SHORT_SIDE_PX = 3


def annotate_frame(frame: RenderedFrame, instance_ids: NDArray[np.uint16]) -> list[Annotation]:
    seen = [(fixture, instance_ids == fixture.instance_id) for fixture in frame.fixtures]
    return [_annotate(frame, fixture, mask) for fixture, mask in seen if mask.any()]


def _annotate(frame: RenderedFrame, fixture: RenderedFixture, mask: NDArray[np.bool_]) -> Annotation:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    pixels = np.count_nonzero(mask)
    visible_share = pixels / max(pixels, fixture.unoccluded_area)
    too_small = max(width, height) < MIN_LONG_SIDE_PX or min(width, height) < MIN_SHORT_SIDE_PX
    return Annotation(
        label=fixture.label,
        box=Box(left=left, top=top, right=left + width, bottom=top + height),
        ignore=too_small or visible_share < MIN_VISIBLE_SHARE,
        attributes={**frame.attributes, **fixture.attributes},
        distance=fixture.distance,
        visible_share=visible_share,
        mask=mask_runs(mask),
    )
