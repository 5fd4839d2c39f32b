import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from faceplate.media.masks import mask_from_runs
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.renderer_pb2 import RenderedFixture, RenderedFrame
from faceplate_labeler.renders.labels import annotate_frame
from tests.labeler.sources import boxes_of


def annotate(ids, *areas):
    fixtures = [
        RenderedFixture(instance_id=number, label="socket", unoccluded_area=area, attributes={"colour": "black"})
        for number, area in enumerate(areas, 1)
    ]
    return annotate_frame(RenderedFrame(fixtures=fixtures, attributes={"room": "office"}), ids)


def painted(*rectangles):
    ids = np.zeros((60, 100), np.uint16)
    for number, left, top, right, bottom in rectangles:
        ids[top:bottom, left:right] = number
    return ids


@pytest.mark.parametrize(
    ("rectangles", "areas", "expected"),
    [
        pytest.param([], [400], [], id="wholly hidden"),
        pytest.param(
            [(1, 10, 5, 30, 25), (2, 30, 5, 50, 25)], [400, 400], [(10, 5, 30, 25), (30, 5, 50, 25)], id="twins"
        ),
        pytest.param([(1, 90, 40, 100, 60)], [400], [(90, 40, 100, 60)], id="half off the frame"),
        pytest.param([(1, 10, 5, 30, 25), (0, 15, 0, 20, 60)], [400], [(10, 5, 30, 25)], id="behind a pole"),
        pytest.param([(1, 10, 5, 14, 25)], [400], [(10, 5, 14, 25, "ignore")], id="almost wholly hidden"),
        pytest.param([(1, 10, 5, 14, 10)], [20], [(10, 5, 14, 10, "ignore")], id="a few pixels long"),
        pytest.param([(1, 99, 0, 100, 1)], [np.inf], [(99, 0, 100, 1, "ignore")], id="mostly behind the camera"),
    ],
)
def test_a_box_is_what_can_be_seen(rectangles, areas, expected):
    assert [box[1:] for box in boxes_of(Sample(annotations=annotate(painted(*rectangles), *areas)))] == expected


def test_a_box_carries_the_fixtures_and_the_frames_attributes():
    [annotation] = annotate(painted((1, 0, 0, 10, 30)), 400)
    assert (dict(annotation.attributes), annotation.visible_share) == ({"colour": "black", "room": "office"}, 0.75)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@given(arrays(np.uint16, (7, 11), elements=st.integers(0, 1)).filter(np.any))
def test_box_and_mask_agree_with_pycocotools(ids):
    [annotation] = annotate(ids, 0)
    encoded = coco_mask.frPyObjects({"size": [7, 11], "counts": list(annotation.mask)}, 7, 11)
    left, top, width, height = coco_mask.toBbox(encoded)
    assert (coco_mask.decode(encoded) == ids).all()
    assert (mask_from_runs(annotation.mask, 11, 7) == ids).all()
    assert boxes_of(Sample(annotations=[annotation]))[0][1:5] == (left, top, left + width, top + height)
