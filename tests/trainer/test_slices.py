import tomllib

import numpy as np
import pytest

from faceplate.boxes import to_array, to_box
from faceplate.inference.detections import Detections
from faceplate.media.photos import encode_jpeg
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Slice
from faceplate_renderer.catalogue import STYLES
from faceplate_renderer.dice import Dice
from faceplate_renderer.mounting import choose_style
from faceplate_renderer.recipe import parse_recipe
from faceplate_trainer.evaluation import Results
from faceplate_trainer.remedies import remedy
from faceplate_trainer.slices import slices_of
from faceplate_trainer.studies import PAPER_RECIPE

TALL, WIDE = (100, 100, 130, 150), (100, 100, 150, 130)


def weak_slices(cases, read=None):
    """Each case is a sample's fields, its one annotation's, and whether the model finds it."""
    samples, answers = [], []
    for fields, annotation, found in cases:
        box = Annotation(**{"label": "socket", "box": to_box(TALL), "visible_share": 1} | annotation)
        samples.append(Sample(width=320, height=240, labelled_classes=["socket"], annotations=[box], **fields))
        answers.append(Detections(to_array([box.box]), np.array([0.9]), np.array([0]))[: int(found)])
    return [one for one in slices_of(Results(["socket"], samples, answers), read) if one.weak]


def rendered(colour, found, missed):
    lights = ["warm", "cold"] * (found + missed)
    return [
        ({"synthetic": True}, {"attributes": {"colour": colour, "light": lights[n]}}, n < found)
        for n in range(found + missed)
    ]


def test_model_that_misses_every_kind_alike_has_no_weak_slice():
    assert not weak_slices(rendered("white", 40, 40) + rendered("black", 10, 10))


def test_few_misses_are_chance():
    assert not weak_slices(rendered("white", 60, 20) + rendered("black", 3, 3))


def test_missed_colour_is_named_and_nothing_else():
    (weak,) = weak_slices(rendered("white", 72, 8) + rendered("black", 4, 16))
    assert (weak.attribute, weak.value, weak.boxes, weak.recall, weak.recall_of_rest) == ("colour", "black", 20, 20, 90)


def test_photos_are_sliced_by_what_their_pixels_show():
    def read(key):
        pixels = np.full((240, 320, 3), 220, np.uint8)
        if key == "dark":
            pixels[100:130, 100:150] = 20
        return encode_jpeg(pixels)

    cases = [({"image": "pale"}, {}, True)] * 20 + [({"image": "dark"}, {"box": to_box(WIDE)}, False)] * 8
    named = {(one.attribute, one.value) for one in weak_slices(cases, read)}
    assert named == {("aspect", "wide"), ("brightness", "dark"), ("contrast", "high")}


def two_slices(attribute, value):
    weak = Slice(label="socket", attribute=attribute, value=value, boxes=10, recall=60, recall_of_rest=80, weak=True)
    return [weak, Slice(label="socket", attribute=attribute, value="other", boxes=90, recall=80, recall_of_rest=60)]


def test_weak_slice_takes_as_much_of_the_others_share_as_it_falls_short():
    weight = tomllib.loads(remedy(two_slices("colour", "black"), false_alarms=False))["colours"]["black"]
    assert 10 * weight / (10 * weight + 90) == pytest.approx(0.1 + 0.9 / 4, abs=0.005)


def test_weakness_of_most_photos_is_weighted_by_its_share_of_the_renders():
    small = Slice(label="socket", attribute="size", value="small", boxes=80, recall=60, recall_of_rest=80, weak=True)
    far, near = two_slices("distance", "far")
    far.weak = False
    weight = tomllib.loads(remedy([small, far, near], false_alarms=False))["distances"]["far"]
    assert 10 * weight / (10 * weight + 90) == pytest.approx(0.1 + 0.9 / 4, abs=0.005)


@pytest.mark.parametrize(
    ("attribute", "value", "table", "name"),
    [
        ("style", "uk", "styles", "uk"),
        ("distance", "far", "distances", "far"),
        ("room", "office", "rooms", "office"),
        ("occlusion", "partly hidden", "rooms", "kitchen"),
        ("aspect", "wide", "orientations", "horizontal"),
        ("brightness", "dark", "lights", "dim"),
        ("size", "large", "distances", "close"),
        ("contrast", "low", "colours", "white"),
    ],
)
def test_renderer_reads_the_remedy(attribute, value, table, name):
    recipe = parse_recipe(remedy(two_slices(attribute, value), false_alarms=True))
    assert getattr(recipe, table)[name] > 1
    assert recipe.lookalike_count > parse_recipe("").lookalike_count


def test_papers_recipe_has_ten_equally_common_sockets_in_ten_settings():
    recipe, dice = parse_recipe(PAPER_RECIPE.read_text()), Dice(0)
    _, counts = np.unique([choose_style("socket", STYLES, recipe, dice).name for _ in range(4000)], return_counts=True)
    assert counts == pytest.approx([400] * 10, rel=0.2)
    assert (len(recipe.setting_shares()), recipe.engine) == (10, "eevee")
