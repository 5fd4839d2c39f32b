import io
import json
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from faceplate import Client
from faceplate.errors import InvalidInput, NameTaken, NotFound, OverLimit, Refused
from faceplate.settings import Settings
from faceplate.store import open_store
from tests.labeler.sources import boxes_by_stem, coco, encoded, photo, photo_set, scene, write
from tests.processes import Service, run, run_json

BOX = ("socket", 20, 10, 60, 70)
TWO_CLASSES = {"a.jpg": photo(), "a.txt": "0 .2 .4 .2 .6\n1 .7 .4 .2 .6", "classes.txt": "Prise\nOutlet\nunused"}


def stored_files(store_folder, name):
    return [path for path in store_folder.glob(f"*/{name}/**/*") if path.is_file()]


def with_gps(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "SECRET-PLACE"}
    return exif


def test_import_dataset_and_delete_on_each_store(store_settings, tmp_path):
    store = open_store(Settings(**store_settings))
    with Client(**store_settings) as client:
        client.import_photos("site", write(tmp_path / "site", photo_set(range(3))))
        pictures = [key for key in store.keys("datasets") if key.endswith(".jpg")]
        client.dataset("mix", ["site"])
        [batch] = client.batches("mix", "train")
        assert [example.jpeg for example in batch.examples] == [photo(seed) for seed in range(3)]
        assert len(pictures) == len([key for key in store.keys("datasets") if key.endswith(".jpg")]) == 3
        assert not list(store.keys("uploads"))
        with pytest.raises(Refused, match="site is used by mix"):
            client.delete("site")
        client.delete("mix")
        client.delete("site")
    assert not [*store.keys("datasets"), *store.keys("items")]


def test_command_line_prints_instances_and_lists_faults(labeler, tmp_path, name):
    folder = write(tmp_path, TWO_CLASSES | {"b.jpg": photo(1)})
    done = run("import", name, folder, "--class", "prise=socket", labeler=labeler.address)
    assert [line.split() for line in done.stdout.splitlines()[2:5]] == [
        ["socket", "1"],
        ["Outlet", "1"],
        ["unused", "0"],
    ]
    assert "left out (--background says that they show no fixture): b.jpg" in done.stdout
    assert run_json("dataset", f"{name}-d", "--train", name, labeler=labeler.address)["train"]["real"] == 1
    failed = run("import", "bad", write(folder, {"b.txt": "7 1 1 1 1"}), check=False, labeler=labeler.address)
    assert failed.returncode == 1
    assert "because of 1 fault.\n  b.txt line 1" in failed.stderr


@pytest.mark.parametrize(
    ("rules", "instances"),
    [
        (["prise=socket", "Outlet = socket"], {"socket": 2}),
        (["Prise="], {"Outlet": 1}),
        (["Prise"], {"Prise": 1}),
        (["Prise=Outlet", "Outlet=Exit Sign"], {"Outlet": 1, "exit_sign": 1}),
    ],
)
def test_classes_are_renamed_merged_and_chosen(imported, rules, instances):
    assert dict(imported(TWO_CLASSES, *rules).instances) == instances


def test_renaming_a_class_that_is_not_there_lists_those_that_are(imported):
    with pytest.raises(InvalidInput, match="names plug, but the source's classes are: Prise, Outlet, unused"):
        imported(TWO_CLASSES, "plug=socket")


def test_leaving_out_every_class_does_not_make_backgrounds(imported):
    with pytest.raises(InvalidInput, match="leaves no class"):
        imported(photo_set([1]), "socket=")


def test_all_faults_come_at_once_and_leave_nothing_behind(client, store_folder, tmp_path, name):
    files = {"classes.txt": "socket", "a.jpg": photo(), "a.txt": "0 512 1 1 1\n" * 1500, "b.jpg": b"text", "b.txt": ""}
    with pytest.raises(InvalidInput) as caught:
        client.import_photos(name, write(tmp_path, files))
    lines = str(caught.value).splitlines()
    assert (len(lines), lines[1500].split(":")[0], lines[1501].split(":")[0]) == (1502, "  a.txt line 1500", "  b.jpg")
    assert not stored_files(store_folder, name)
    assert client.import_photos(name, write(tmp_path, {"a.txt": "", "b.jpg": photo(1)})).images == 2


def test_the_same_import_succeeds_again_and_another_is_refused(client, store_folder, tmp_path, name):
    first = client.import_photos(name, write(tmp_path, photo_set([1])))
    assert client.import_photos(name, tmp_path) == first
    with pytest.raises(NameTaken):
        client.import_photos(name, write(tmp_path, {"1.jpg": photo(2)}))
    assert client.get_image_set(name) == first
    assert not (store_folder / "uploads" / name / "labeler").exists()


def test_photos_are_backgrounds_only_when_the_user_says_so(client, imported):
    files = photo_set([1]) | {"2.jpg": photo(2)}
    assert boxes_by_stem(client.samples(imported(files).name)) == {"1": [BOX]}
    labelled, background = client.samples(imported(files, background=True).name)
    assert (labelled.source, background.labelled_classes, background.annotations) == ("1.jpg", ["socket"], [])


def test_a_zip_gives_what_its_folder_does(client, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "Site.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in TWO_CLASSES.items():
            archive.writestr(f"site\\{path}", data)
            archive.writestr(f"__MACOSX/site/._{path}", b"\0\5")
    image_set = client.import_photos(name, tmp_path / "Site.ZIP")
    assert (dict(image_set.instances), image_set.notes) == ({"Prise": 1, "Outlet": 1}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_a_zip_that_does_not_name_its_encoding(client, tmp_path, name, encoding):
    spelt = "Küche.jpg".encode(encoding)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("#" * len(spelt), photo())
        archive.writestr("labels.json", json.dumps(coco({"Küche.jpg": [BOX]})))
    write(tmp_path, {"a.zip": (tmp_path / "a.zip").read_bytes().replace(b"#" * len(spelt), spelt)})
    assert boxes_by_stem(client.samples(client.import_photos(name, tmp_path / "a.zip").name)) == {"Küche": [BOX]}


def test_a_bad_zip_is_refused(labeler, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jpg", bytes(2**20))
    with zipfile.ZipFile(tmp_path / "out.zip", "w") as archive:
        archive.writestr("../a.jpg", photo())
    data = (tmp_path / "big.zip").read_bytes()
    write(tmp_path, {"cut.zip": data[:99], "bent.zip": data[:200] + b"bent" + data[204:]})
    with (
        Client(labeler=labeler.address, max_archive_bytes=1000) as client,
        pytest.raises(OverLimit, match="ARCHIVE_BYTES"),
    ):
        client.import_photos(name, tmp_path / "big.zip")
    with Client(labeler=labeler.address) as client:
        for file, message in {"out.zip": "lies outside", "cut.zip": "cut short", "bent.zip": "be unpacked"}.items():
            with pytest.raises(InvalidInput, match=message):
                client.import_photos(name, tmp_path / file)
        with pytest.raises(NotFound):
            client.item(name)


def test_an_annotation_file_brings_only_its_own_photos(client, imported):
    files = {f"{split}2017/a.jpg": photo(seed) for seed, split in enumerate(["train", "val"])}
    files |= {f"annotations/instances_{split}2017.json": coco({"a.jpg": [BOX]}) for split in ("train", "val")}
    image_set = imported(files | {"val2017/other.jpg": b"not read"}, at="annotations/instances_val2017.json")
    assert [sample.source for sample in client.samples(image_set.name)] == ["val2017/a.jpg"]
    assert not image_set.notes


def test_a_data_yaml_finds_its_photos_elsewhere(imported):
    files = {"sets/x/images/train/a.jpg": photo(), "sets/x/labels/train/a.txt": "0 .5 .5 .1 .1", "sets/y/b.jpg": b"?"}
    files["configs/x.yaml"] = "path: ../sets/x\ntrain: images/train\nnames: [socket]"
    image_set = imported(files, at="configs/x.yaml")
    assert (dict(image_set.instances), image_set.notes) == ({"socket": 1}, [])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_stored_picture_is_upright_without_its_tag(client, imported, orientation):
    data = encoded(scene(3), quality=95, exif=with_gps(orientation))
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    files = {"a.jpg": data, "a.txt": "0 .25 .25 .5 .5", "classes.txt": "socket"}
    [sample] = client.samples(imported(files).name)
    stored = Image.open(io.BytesIO(client.picture(sample.image)))
    assert stored.size == upright.size == (sample.width, sample.height)
    assert not stored.getexif()
    assert np.abs(np.asarray(stored, int) - np.asarray(upright)).mean() < (0.001 if orientation == 1 else 5)
    assert boxes_by_stem([sample]) == {"a": [("socket", 0, 0, upright.width / 2, upright.height / 2)]}


def test_no_trace_of_where_a_photo_was_taken_is_stored(store_folder, imported):
    image, tags = scene(4), {"exif": with_gps(), "xmp": b"<x>SECRET-PLACE</x>"}
    files = {
        "plain.JPG": encoded(image, comment="SECRET-PLACE", **tags),
        "progressive.jpg": encoded(image, progressive=True, **tags),
        "motion.jpg": encoded(image) + b"ftypmp42 SECRET-PLACE \xff\xd9",
        "camera.jpg": encoded(image, "MPO", save_all=True, append_images=[image], **tags),
        "cmyk.jpg": encoded(image.convert("CMYK"), **tags),
        "a.png": encoded(image, "PNG", exif=with_gps()),
        "b.webp": encoded(image, "WEBP", **tags),
    }
    assert all(b"SECRET-PLACE" in data for data in files.values())
    image_set = imported(files, background=True)
    assert image_set.images == len(files)
    assert not [path for path in stored_files(store_folder, image_set.name) if b"SECRET-PLACE" in path.read_bytes()]


def test_a_photo_past_the_labelers_own_limits_is_named(tmp_path):
    files = {"heavy.jpg": photo() + bytes(20_000), "wide.png": encoded(Image.new("L", (300, 300)), "PNG")}
    with (
        Service("labeler", store=tmp_path / "store", max_photo_bytes=20_000, max_photo_pixels=50_000) as labeler,
        Client(labeler=labeler.address) as client,
        pytest.raises(InvalidInput, match=r"heavy.jpg: .*MAX_PHOTO_BYTES.*\n  wide.png: .*MAX_PHOTO_PIXELS"),
    ):
        client.import_photos("big", write(tmp_path / "big", files), background=True)
