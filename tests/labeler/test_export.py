import json
from xml.etree import ElementTree

import pytest
import yaml
from pycocotools.coco import COCO

from faceplate.errors import Corrupt, InvalidInput, Refused
from tests.labeler.sources import boxes_by_stem, boxes_of, coco, photo, photo_set, write
from tests.processes import run

ODD = 'Vanne "é" <1>: on'
BOXES = {
    "one/a.jpg": [("socket", 20, 10, 60, 70), (ODD, 100.5, 50, 200, 100), ("socket", 0, 0, 9, 9, "ignore")],
    "two/A.JPG": [],
}


@pytest.fixture(scope="module")
def awkward(imported):
    labels = coco(BOXES, ("socket", ODD), place=["depot", None], synthetic=[False, True])
    return imported({"one/a.jpg": photo(1), "two/A.JPG": photo(2), "x.json": labels}).name


@pytest.fixture(scope="module")
def mixed(client, imported, awkward):
    sets = [imported(photo_set([seed], "switch")).name for seed in (3, 4)]
    return client.dataset(f"{awkward}-mixed", [awkward, sets[0]], val=sets[1:]).name


def facts(client, samples, with_split=False):
    return {
        client.picture(each.image): (
            boxes_of(each),
            each.place,
            each.synthetic,
            set(each.labelled_classes),
            with_split and each.split,
        )
        for each in samples
    }


@pytest.mark.parametrize(("kind", "target"), [("yolo", "out"), ("coco", "out"), ("cvat", "out.zip")])
def test_an_image_set_comes_back_whole(client, awkward, tmp_path, name, kind, target):
    client.export(awkward, tmp_path / target, kind)
    assert client.import_photos(name, tmp_path / target).classes == ["socket", ODD]
    assert facts(client, client.samples(name)) == facts(client, client.samples(awkward))
    assert [path.name for path in tmp_path.iterdir()] == [target]


@pytest.mark.parametrize("kind", ["yolo", "coco"])
def test_a_dataset_comes_back_with_its_splits_and_what_each_photo_labels(client, mixed, tmp_path, name, kind):
    client.export(mixed, tmp_path, kind)
    client.import_photos(name, tmp_path)
    original = [*client.samples(mixed, "train"), *client.samples(mixed, "val")]
    assert facts(client, client.samples(name), True) == facts(client, original, True)


def test_pycocotools_reads_the_export(client, awkward, tmp_path):
    client.export(awkward, tmp_path, "coco")
    truth = COCO(tmp_path / "annotations.json")
    assert [(image["width"], image["height"]) for image in truth.imgs.values()] == [(200, 100)] * 2
    assert (tmp_path / truth.imgs[2]["file_name"]).read_bytes() == photo(2)
    found = [(truth.cats[box["category_id"]]["name"], box["bbox"], box["iscrowd"]) for box in truth.imgToAnns[1]]
    assert found == [("socket", [20, 10, 40, 60], 0), (ODD, [100.5, 50, 99.5, 50], 0), ("socket", [0, 0, 9, 9], 1)]


def test_yolo_export_says_what_became_of_ignore_regions(labeler, awkward, tmp_path):
    done = run("export", awkward, tmp_path, "--format", "yolo", labeler=labeler.address)
    assert "Ignore regions: 1. YOLO cannot say so, and teaches those as background" in done.stdout
    lines = (tmp_path / "labels/train/a.txt").read_text().splitlines()
    assert [list(map(float, line.split())) for line in lines] == [
        [0, 0.2, 0.4, 0.2, 0.6],
        [1, 0.75125, 0.75, 0.4975, 0.5],
    ]
    settings = yaml.safe_load((tmp_path / "data.yaml").read_text())
    assert settings == {"train": "images/train", "val": None, "test": None, "names": {0: "socket", 1: ODD}}


def test_label_studios_predictions_come_back_once_they_are_accepted(client, awkward, tmp_path, name):
    client.export(awkward, tmp_path, "label-studio")
    labels = [label.get("value") for label in ElementTree.parse(tmp_path / "config.xml").iter("Label")]
    assert labels == ["socket", ODD, "socket (ignore)", f"{ODD} (ignore)"]
    with pytest.raises(InvalidInput, match=r"have no .* labels"):
        client.import_photos(name, tmp_path)
    tasks = json.loads((tmp_path / "tasks.json").read_text())
    write(tmp_path, {"project-1.json": [task | {"annotations": task["predictions"]} for task in tasks]})
    client.import_photos(name, tmp_path / "project-1.json")
    assert sorted(boxes_by_stem(client.samples(name)).values()) == sorted(map(sorted, BOXES.values()))


def test_an_export_replaces_nothing(client, awkward, tmp_path):
    with pytest.raises(Refused, match="new or empty folder"):
        client.export(awkward, write(tmp_path, {"data.yaml": "mine"}), "yolo")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_failed_export_leaves_nothing_half_written(client, imported, store_folder, tmp_path):
    name = imported(photo_set([1, 2])).name
    (store_folder / list(client.samples(name))[1].image).write_bytes(b"damaged")
    with pytest.raises(Corrupt):
        client.export(name, tmp_path, "coco")
    assert not list(tmp_path.iterdir())


def test_images_are_not_onnx(client, awkward, tmp_path):
    with pytest.raises(InvalidInput, match="holds images, so its format is one of yolo, coco"):
        client.export(awkward, tmp_path, "onnx")
