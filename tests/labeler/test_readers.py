"""Each layout, and each way of saving it, must give the same two boxes on a picture of 200 x 100."""

import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceplate.errors import InvalidInput
from faceplate.media.names import PhotoIndex
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.readers.documents import split_list
from tests.labeler.sources import boxes_by_stem, boxes_of, coco, encoded, photo, scene, voc

BOXES = [("socket", 20, 10, 60, 70), ("switch", 100, 50, 200, 100)]
YOLO = "0 0.2 0.4 0.2 0.6\n1 0.75 0.75 0.5 0.5\n"
NAMES = "socket\nswitch\n"
PHOTO = photo()
COCO = coco({"a.jpg": BOXES})
DECOMPOSED = unicodedata.normalize("NFD", "Küche 1")
OPEN_IMAGES_HEADER = (
    "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf,IsDepiction"
)
OPEN_IMAGES_CLASSES = '/m/03bbps,Power plugs and sockets\n/m/03jbxj,Light switch\n/m/03bbpsx,"Lamp, tall"\n'


def darknet(labels, names=NAMES):
    return {"a.jpg": PHOTO, "a.txt": labels, "classes.txt": names}


def with_ids(first, second):
    return COCO | {
        "categories": [{"id": first, "name": "socket"}, {"id": second, "name": "switch"}],
        "annotations": [
            box | {"category_id": key} for box, key in zip(COCO["annotations"], (first, second), strict=True)
        ],
    }


def label_studio(*values, **annotation):
    results = [{"original_width": 200, "original_height": 100, "value": value} for value in values]
    return {"data": {"image": "/data/upload/3/1f2e3d4c-a.jpg"}, "annotations": [{"result": results, **annotation}]}


SOURCES = {
    "darknet": darknet(YOLO),
    "cvat's darknet": {
        "obj_train_data/a.jpg": PHOTO,
        "obj_train_data/a.txt": YOLO,
        "obj.names": NAMES,
        "obj.data": "classes = 2\ntrain = data/train.txt\nnames = data/obj.names\n",
        "train.txt": "data/obj_train_data/a.jpg\n",
    },
    "ultralytics": {
        "images/train/a.jpg": PHOTO,
        "labels/train/a.txt": YOLO,
        "data.yaml": "path: C:\\sets\\x\ntrain: images\\train\nnames:\n\t1: switch\n\t0: socket\n",
    },
    "roboflow yolo": {
        "train/images/a.rf.1f.jpg": PHOTO,
        "train/labels/a.rf.1f.txt": YOLO,
        "data.yaml": "train: ../train/images\nnc: 2\nnames: ['socket', 'switch']",
        "README.roboflow.txt": "Exported on a Monday.",
    },
    "bom, crlf, tabs, blank lines": darknet(
        "\ufeff\r\n" + YOLO.replace(" ", "\t").replace("\n", " \r\n\r\n"), "\ufeffSocket \r\nSWITCH\r\n\r\n"
    ),
    "whole numbers with a point": {"a.jpg": PHOTO, "x.json": json.loads(json.dumps(COCO), parse_int=float)},
    "decimal commas": darknet(YOLO.replace(".", ",")),
    "commas between": darknet(YOLO.replace(" ", ", ")),
    "yolo polygons": darknet("0.0 .1 .1 .3 .2 .2 .7\n1 .5 .5 1 .5 1 1 .5 1"),
    "a little outside": darknet("0 0.2 0.4 0.2 0.6\n1 0.76 0.77 0.52 0.54"),
    "capitals and accents": {
        f"Images/{DECOMPOSED}.PNG": encoded(scene(0), "PNG"),
        "Labels/KÜCHE 1.TXT": YOLO,
        "Classes.TXT": NAMES,
    },
    "junk beside": darknet(YOLO)
    | dict.fromkeys([".DS_Store", "Thumbs.db", "._a.jpg", "__MACOSX/a.jpg", "._a.txt"], b"\0\5"),
    "coco": {"images/a.jpg": PHOTO, "annotations.json": COCO},
    "coco ids from 0": {"a.jpg": PHOTO, "x.json": with_ids(0, 1.0)},
    "coco ids with gaps": {"a.jpg": PHOTO, "x.json": with_ids(90, "7")},
    "coco from windows": {
        f"{DECOMPOSED}.JPG": PHOTO,
        "x.JSON": "\ufeff" + json.dumps(coco({"C:\\Fotos\\küche 1.jpg": BOXES}), indent=1).replace("\n", "\r\n"),
    },
    "coco polygons": {
        "a.jpg": PHOTO,
        "x.json": COCO
        | {
            "annotations": [
                {"image_id": 0, "category_id": 1, "segmentation": [[20, 10, 30, 10, 30, 20], [50, 60, 60, 60, 60, 70]]},
                {"image_id": 0, "category_id": 2, "bbox": [], "segmentation": [[100, 50, 200, 50, 150, 100]]},
            ]
        },
    },
    "roboflow coco": {
        "a.jpg": PHOTO,
        "_annotations.coco.json": COCO
        | {
            "categories": [
                {"id": 0, "name": "plugs"},
                *(each | {"supercategory": "plugs"} for each in COCO["categories"]),
            ]
        },
    },
    "voc": {"JPEGImages/a.jpg": PHOTO, "Annotations/a.xml": voc("a.jpg", BOXES)},
    "voc renamed, with no size": {"a.jpg": PHOTO, "a.xml": "\ufeff" + voc("IMG_1.jpg", BOXES, (0, 0))},
    "label studio": {
        "images/a.jpg": PHOTO,
        "project-3.json": [
            label_studio(
                # 60 px across and 40 px down, turned a quarter clockwise about (60, 10).
                {"x": 30, "y": 10, "width": 30, "height": 40, "rotation": 90, "rectanglelabels": ["socket"]},
                {"points": [[50, 50], [100, 50], [100, 100]], "polygonlabels": ["switch"]},
            )
        ],
    },
}


@pytest.mark.parametrize("files", SOURCES.values(), ids=SOURCES)
def test_every_layout_and_spelling_gives_the_same_boxes(client, imported, files):
    image_set = imported(files)
    [sample] = client.samples(image_set.name)
    assert (sample.width, sample.height, boxes_of(sample)) == (200, 100, BOXES)
    assert image_set.classes == sample.labelled_classes == ["socket", "switch"]


FAULTS = {
    "a.txt line 2: x is 512.0, but YOLO coordinates run from 0 to 1": darknet("\n0 512 40 20 20"),
    "a.txt line 1: the class is 2": darknet("2 .5 .5 .1 .1"),
    "a.txt line 1: there are 3 numbers": darknet("0 .5 .5 .1"),
    "a.txt line 1: 'socket .5 .5 .1 .1' is not": darknet("socket .5 .5 .1 .1"),
    "a.txt line 1: the box has no width": darknet("0 .5 .5 0 .1"),
    "a.txt line 1: the box lies outside": darknet("0 1.5 .5 .1 .1"),
    "a.txt line 1: a coordinate is not a number": darknet("0 .5 nan .1 .1"),
    "a.txt line 1: is not UTF-8": darknet(YOLO.encode("utf-16")),
    "a.txt: no classes.txt": {"a.jpg": PHOTO, "a.txt": YOLO},
    "b.txt: these are labels, but their photo is missing": darknet(YOLO) | {"b.txt": YOLO},
    "in another split": {"images/val/a.jpg": PHOTO, "labels/train/a.txt": YOLO, "classes.txt": NAMES},
    "obj.names: its classes are not those of classes.txt": darknet(YOLO) | {"obj.names": "switch\nsocket"},
    "data.yaml line 2: this is not valid YAML": darknet(YOLO) | {"data.yaml": "names: [a\nnc: ]: 1"},
    "a.jpg: The photo is damaged": darknet(YOLO) | {"a.jpg": PHOTO[:-900]},
    "x.json line 2: JSON is malformed": {"a.jpg": PHOTO, "x.json": '{"images": [\n{"file_name": }]}'},
    r"x.json line 3, images\[0\]: the photo a.jpg is missing": {"b.jpg": PHOTO, "x.json": COCO},
    r"annotations\[1\]: no category has the id 2": {
        "a.jpg": PHOTO,
        "x.json": COCO | {"categories": COCO["categories"][:1]},
    },
    "a.jpg could be one/a.jpg or two/a.jpg": {"one/a.jpg": PHOTO, "two/a.jpg": PHOTO, "x.json": COCO},
    "a.jpg is also labelled by x.json": {"a.jpg": PHOTO, "x.json": COCO, "y.json": COCO},
    "Do its coordinates run from 0 to 1": {"a.jpg": PHOTO, "x.json": coco({"a.jpg": [("socket", 0.1, 0.1, 0.4, 0.4)]})},
    "lying on its side": {"a.jpg": PHOTO, "a.xml": voc("a.jpg", BOXES, (100, 200))},
    "resized after labelling": {"a.jpg": PHOTO, "a.xml": voc("a.jpg", BOXES, (400, 200))},
    "a.xml line 4: this is not valid XML": {"a.jpg": PHOTO, "a.xml": voc("a.jpg", [("a & b", 1, 1, 9, 9)])},
    "a.xml line 5: .* needs a name, and a bndbox": {
        "a.jpg": PHOTO,
        "a.xml": voc("a.jpg", [BOXES[0], ("x", "", 1, 9, 9)]),
    },
    "export as COCO 1.0": {"a.jpg": PHOTO, "annotations.xml": "<annotations><image name='a.jpg'/></annotations>"},
    "several formats: coco .* and yolo .* --format": darknet(YOLO) | {"x.json": COCO},
    "Add --draft .* or --background": {"a.jpg": PHOTO},
    "none were found in x.json": {"a.jpg": PHOTO, "x.json": {key: COCO[key] for key in ("images", "categories")}},
    "There is no JPEG": {"notes.txt": "nothing"},
}


@pytest.mark.parametrize(("message", "files"), FAULTS.items(), ids=range(len(FAULTS)))
def test_what_is_broken_or_ambiguous_is_named(imported, message, files):
    with pytest.raises(InvalidInput, match=message):
        imported(files)


def test_crowd_difficult_and_ignore_labels_become_ignore_regions(client, imported):
    crowd = [("socket", 20, 10, 60, 70, "ignore")]
    task = label_studio({"x": 10, "y": 10, "width": 20, "height": 60, "rectanglelabels": ["socket (ignore)"]})
    for labels in ({"x.json": coco({"a.jpg": crowd})}, {"a.xml": voc("a.jpg", crowd)}, {"x.json": [task]}):
        image_set = imported({"a.jpg": PHOTO} | labels)
        assert boxes_by_stem(client.samples(image_set.name)) == {"a": crowd}
        assert not image_set.instances


def test_a_task_that_was_skipped_in_label_studio_is_not_a_background(client, imported):
    empty = label_studio() | {"data": {"image": "/data/local-files/?d=images/b%20c.jpg"}}
    image_set = imported({"a.jpg": PHOTO, "b c.jpg": PHOTO, "x.json": [label_studio(was_cancelled=True), empty]})
    assert boxes_by_stem(client.samples(image_set.name)) == {"b c": []}
    assert "a.jpg" in image_set.notes[0]


def open_images(*rows, separator=","):
    table = "\r\n".join([OPEN_IMAGES_HEADER, *rows]).replace(",", separator)
    photos = {f"validation/{letter}.jpg": PHOTO for letter in "abcd"}
    return photos | {"validation-annotations-bbox.csv": table, "class-descriptions-boxable.csv": OPEN_IMAGES_CLASSES}


@pytest.mark.parametrize(("at", "separator"), [("", ","), ("validation-annotations-bbox.csv", ";")])
def test_open_images_gives_the_classes_chosen(client, imported, at, separator):
    files = open_images(
        "a,xclick,/m/03bbps,1,0.1,0.3,0.1,0.7,0,0,0,0",
        "a,xclick,/m/03jbxj,1,0.5,1,0.5,1,-1,-1,-1,-1",
        "b,xclick,/m/03bbps,1,0.1,0.3,0.1,0.7,0,0,1,0",
        "c,xclick,/m/03bbps,1,0.1,0.3,0.1,0.7,0,0,0,1",
        "d,xclick,/m/03bbpsx,1,0.1,0.3,0.1,0.7,0,0,0,0",
        "e,xclick,/m/03bbps,1,0.1,0.3,0.1,0.7,0,0,0,0",
        separator=separator,
    )
    image_set = imported(files, "power plugs and sockets=socket", "Light switch=switch", at=at)
    a, b = client.samples(image_set.name)
    assert (boxes_of(a), boxes_of(b)) == (BOXES, [(*BOXES[0], "ignore")])
    assert (a.split, a.labelled_classes, b.labelled_classes) == (pb.SPLIT_VAL, ["socket", "switch"], ["socket"])
    notes = "\n".join(image_set.notes)
    assert "not here: 1, such as e" in notes
    assert "Depictions, left out: validation-annotations-bbox.csv line 5" in notes


def test_open_images_names_a_bad_row_by_its_line_in_the_whole_table(imported):
    others = ["z,xclick,/m/0other,1,0.1,0.3,0.1,0.7,0,0,0,0"] * 200_000  # Several blocks.
    files = open_images(*others, "a,xclick,/m/03jbxj,1,0.1,?,0.1,0.7,0,0,0,0")
    with pytest.raises(InvalidInput, match=r"bbox\.csv line 200002: it needs"):
        imported(files, "Light switch")


def test_open_images_helps_to_choose_a_class(imported):
    with pytest.raises(InvalidInput, match="Choose yours"):
        imported(open_images())
    with pytest.raises(InvalidInput, match=r"no class sockets\. Did you mean Power plugs and sockets"):
        imported(open_images(), "sockets")


def three(*paths):
    return dict.fromkeys(paths, PHOTO) | {path.replace("images", "labels")[:-3] + "txt": YOLO for path in paths}


SPLIT_SOURCES = {
    "folders": three("train/images/a.jpg", "valid/images/b.jpg", "test/images/c.jpg") | {"classes.txt": NAMES},
    "data.yaml": three("images/x/a.jpg", "images/test/b.jpg", "images/z/c.jpg")
    | {"data.yaml": "train: [/far/images/x]\nval: images/test\ntest: ./images/z\nnames: [socket, switch]"},
    "obj.data": three("obj/a.jpg", "obj/b.jpg", "obj/c.jpg")
    | {"obj.names": NAMES, "obj.data": "train = data/1.txt\nvalid = data/test.txt\ntest=3.txt"}
    | {"1.txt": "C:\\obj\\a.jpg\r\n", "test.txt": "data/obj/b.jpg", "3.txt": "\n./obj/c.jpg\n"},
    "coco": {f"{split}2017/0.jpg": PHOTO for split in ("train", "val", "test")}
    | {f"annotations/instances_{split}2017.json": coco({"0.jpg": BOXES}) for split in ("train", "val", "test")},
    "voc": {f"{stem}.{end}": PHOTO if end == "jpg" else voc(stem, BOXES) for stem in "abc" for end in ("jpg", "xml")}
    | {
        f"ImageSets/Main/{split}.txt": ids
        for split, ids in (("train", "a"), ("val", "b"), ("test", "c"), ("trainval", "a\nb"))
    },
}


@pytest.mark.parametrize("kind", SPLIT_SOURCES)
def test_a_sources_own_splits_are_kept(client, imported, kind):
    samples = sorted(client.samples(imported(SPLIT_SOURCES[kind]).name), key=lambda sample: sample.split)
    assert [sample.split for sample in samples] == [pb.SPLIT_TRAIN, pb.SPLIT_VAL, pb.SPLIT_TEST]
    marks = ("train", "val", "test") if kind == "coco" else ("a.jpg", "b.jpg", "c.jpg")
    assert all(mark in sample.source for mark, sample in zip(marks, samples, strict=True))


def test_a_photo_is_found_among_many_of_its_name():
    index = PhotoIndex([f"site {site}/room {room}/Frame.PNG" for site in range(20) for room in range(20)])
    assert index.find("D:\\Survey\\Site 3\\Room 7\\frame.jpg", "labels.json") == [3 * 20 + 7]
    assert len(index.find("room 7/frame.png", "labels.json")) == 20


def test_a_class_named_like_a_yaml_word_keeps_its_name(imported):
    assert imported({"a.jpg": PHOTO, "a.txt": YOLO, "data.yaml": "names: [on, 1.0]"}).classes == ["on", "1.0"]


spans = [st.lists(st.integers(2, side), min_size=2, max_size=2, unique=True).map(sorted) for side in (200, 100)]
any_box = st.builds(lambda label, x, y: (label, x[0], y[0], x[1], y[1]), st.sampled_from(["socket", "switch"]), *spans)


@settings(max_examples=15)
@given(st.lists(any_box, max_size=5, unique=True))
def test_any_boxes_read_the_same_in_every_format(client, imported, boxes):
    lines = [
        f"{int(label == 'switch')} {(left + right) / 400:f} {(top + bottom) / 200:f} "
        f"{(right - left) / 200} {(bottom - top) / 100}"
        for label, left, top, right, bottom in boxes
    ]
    rectangles = [
        {"x": left / 2, "y": top, "width": (right - left) / 2, "height": bottom - top, "rectanglelabels": [label]}
        for label, left, top, right, bottom in boxes
    ]
    for labels in (
        darknet("\n".join(lines)),
        {"x.json": coco({"a.jpg": boxes})},
        {"a.xml": voc("a.jpg", boxes)},
        {"x.json": [label_studio(*rectangles)]},
    ):
        assert boxes_by_stem(client.samples(imported({"a.jpg": PHOTO} | labels).name)) == {"a": sorted(boxes)}


@settings(max_examples=10)
@given(st.lists(st.lists(any_box, max_size=3, unique=True), min_size=1, max_size=4), st.randoms())
def test_coco_annotations_find_their_images_in_any_order(client, imported, boxes, rng):
    labels = coco({f"{number}.jpg": each for number, each in enumerate(boxes)})
    rng.shuffle(labels["annotations"])
    files = {f"{number}.jpg": PHOTO for number in range(len(boxes))} | {"x.json": labels}
    expected = {str(number): sorted(each) for number, each in enumerate(boxes)}
    assert boxes_by_stem(client.samples(imported(files).name)) == expected


json_values = st.recursive(
    st.integers(0, 9) | st.sampled_from(["},{", '"', "]"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("ab"), inner),
)


@given(st.lists(json_values), st.integers(1, 30), st.sampled_from([None, 1]))
def test_a_long_list_read_in_parts_gives_each_entry_once(values, part_bytes, indent):
    entries = split_list(memoryview(json.dumps(values, indent=indent).encode()), part_bytes)
    assert [json.loads(bytes(entry)) for entry in entries] == values


@settings(max_examples=80)
@given(st.data())
def test_a_mangled_label_file_is_refused_or_gives_boxes_inside_the_picture(client, imported, data):
    files = SOURCES[
        data.draw(st.sampled_from(["cvat's darknet", "ultralytics", "coco polygons", "voc", "label studio"]))
    ]
    path = data.draw(st.sampled_from([path for path in files if not path.endswith(".jpg")]))
    text = files[path] if isinstance(files[path], str) else json.dumps(files[path])
    start = data.draw(st.integers(0, len(text)))
    patch = data.draw(st.sampled_from(["", "-", "1e999", "99999", "null", "[]", '"', "\n", "\0", ":", "<", "é"]))
    try:
        image_set = imported(files | {path: text[:start] + patch + text[start + data.draw(st.integers(0, 4)) :]})
    except InvalidInput:
        return
    for sample in client.samples(image_set.name):
        for label, left, top, right, bottom, *_ in boxes_of(sample):
            assert label in image_set.classes
            assert 0 <= left <= right <= 200
            assert 0 <= top <= bottom <= 100
