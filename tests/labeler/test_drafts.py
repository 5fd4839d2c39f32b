import json

import pytest
from PIL import Image

from faceplate import Client
from faceplate.errors import InvalidInput
from faceplate.store.folder import FolderStore
from tests.labeler.sources import boxes_of, encoded, photo_set, write
from tests.red_finder import picture, publish


@pytest.fixture(scope="module")
def drafter(labeler, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    publish(FolderStore(models), "red", label="socket")
    with Client(labeler=labeler.address, store=models) as client:
        yield client


@pytest.fixture(scope="module")
def drafts(drafter, tmp_path_factory):
    files = {"hall.png": encoded(Image.fromarray(picture(box=(96, 64, 192, 128))), "PNG")}
    files["wall.jpg"] = encoded(Image.new("RGB", (320, 240), "grey"))
    return drafter.import_photos("drafts", write(tmp_path_factory.mktemp("unlabelled"), files), draft=True)


def test_the_served_model_drafts_the_boxes(client, drafts):
    hall, wall = client.samples("drafts")
    assert (drafts.draft, drafts.classes, hall.draft, wall.annotations) == (True, ["socket"], True, [])
    assert boxes_of(hall)[0][1:] == pytest.approx((96, 64, 192, 128), abs=2)
    assert hall.annotations[0].score > 0
    assert "The model red drafted" in drafts.notes[0]


def test_drafts_never_enter_validation_or_test(client, imported, drafts, name):
    checked = imported(photo_set(range(25))).name
    for split in ("val", "test"):
        with pytest.raises(InvalidInput, match=f"drafts, which cannot be in --{split}"):
            client.dataset(name, [checked], **{split: ["drafts"]})
    dataset = client.dataset(name, ["drafts", checked])
    assert (dataset.train.drafts, dataset.val.real, dataset.val.drafts) == (2, 5, 0)
    assert client.dataset(f"{name}-24", ["drafts", f"{checked}:24"]).val.real == 0


def test_corrected_drafts_may_validate(client, imported, drafts, tmp_path, name):
    client.export("drafts", tmp_path, "cvat")
    path = tmp_path / "annotations/instances_default.json"
    corrected = json.loads(path.read_text())
    corrected["annotations"][0]["bbox"] = [90, 60, 110, 70]
    path.write_text(json.dumps(corrected))
    assert not client.import_photos(name, tmp_path).draft
    client.dataset(f"{name}-d", [imported(photo_set([1])).name], val=[name])
    assert [boxes_of(sample) for sample in client.samples(f"{name}-d", "val")] == [[("socket", 90, 60, 200, 130)], []]


def test_every_unreadable_photo_is_named(drafter, tmp_path, name):
    with pytest.raises(InvalidInput, match=r"a\.jpg: This is not a JPEG.*\n  b\.jpg"):
        drafter.import_photos(name, write(tmp_path, {"a.jpg": "text", "b.jpg": "text"}), draft=True)
