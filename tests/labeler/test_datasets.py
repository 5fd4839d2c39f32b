import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from faceplate.errors import InvalidInput, NameTaken, NotFound
from faceplate.settings import Settings
from faceplate_labeler.duplicates import MAX_DIFFERING_BITS, duplicate_groups
from faceplate_labeler.imports.pictures import prepare_picture
from faceplate_labeler.splits import hold_out, join_places, leaking
from tests.labeler.sources import encoded, photo, photo_set, scene
from tests.processes import shared_path


@pytest.fixture(scope="module")
def real(imported):
    return imported(photo_set(range(50), place=[f"site {number // 2}" for number in range(50)])).name


@pytest.fixture(scope="module")
def renders(imported):
    scenes = [f"scene {number // 4}" for number in range(40)]
    return imported(photo_set(range(100, 140), "switch", place=scenes, synthetic=[True] * 40)).name


def sources(client, name, split):
    return {sample.source for sample in client.samples(name, split)}


def places(client, name, split):
    return {sample.place for sample in client.samples(name, split)}


def test_a_fifth_of_the_real_photos_is_set_aside_by_place(client, real, renders, name):
    dataset = client.dataset(name, [real, renders])
    assert (dataset.train.real, dataset.train.synthetic, dataset.val.real, dataset.val.synthetic) == (40, 40, 10, 0)
    assert not places(client, name, "train") & places(client, name, "val")


def test_nothing_is_set_aside_below_25_photos(client, real, renders, name):
    dataset = client.dataset(name, [f"{real}:24", renders])
    assert (dataset.train.real, dataset.val.real, dataset.val.synthetic) == (24, 0, 0)


def test_with_no_real_photo_whole_scenes_validate(client, real, renders, name):
    dataset = client.dataset(name, [renders, f"{real}:0"])
    assert (dataset.train.synthetic, dataset.val.synthetic, dataset.classes) == (36, 4, ["switch"])
    assert len(places(client, name, "val")) == 1
    assert "every score is synthetic" in dataset.notes[0]


def test_photos_of_one_place_still_give_a_validation_split_with_a_warning(client, imported, name):
    dataset = client.dataset(name, [imported(photo_set(range(30), place=["depot"] * 30)).name])
    assert dataset.val.real == 6
    assert "one place" in dataset.notes[0]


def test_samples_are_nested_and_follow_the_seed(client, real, name):
    for label, count, seed in (("a", 8, 0), ("b", 20, 0), ("c", 8, 1)):
        client.dataset(name + label, [f"{real}:{count}"], seed=seed)
    small, large, other = (sources(client, name + label, "train") for label in "abc")
    assert (len(small), len(large)) == (8, 20)
    assert small < large
    assert small != other


def test_a_copy_of_a_test_photo_is_kept_out_of_training(client, imported, real, name):
    copies = {"same.jpg": photo(7), "resized.webp": encoded(scene(8).resize((120, 60)), "WEBP"), "new.jpg": photo(999)}
    dataset = client.dataset(
        name, [real], val=[imported(photo_set([7, 9])).name], test=[imported(copies, background=True).name]
    )
    assert sources(client, name, "train") == {f"{seed}.jpg" for seed in range(50) if seed not in (7, 8, 9)}
    assert (sources(client, name, "val"), dataset.test.real) == ({"9.jpg"}, 3)
    assert dataset.notes == [
        "Left out of train: 3 images with a copy in val or test.",
        "Left out of val: 1 image with a copy in test.",
    ]


def test_a_sets_own_splits_are_used(client, imported, real, name):
    files = (
        photo_set([201, 202], folder="train/") | photo_set([203], folder="valid/") | photo_set([204], folder="test/")
    )
    split_set = imported(files).name
    client.dataset(name, [split_set])
    assert [len(sources(client, name, split)) for split in ("train", "val", "test")] == [2, 1, 1]
    client.dataset(f"{name}-b", [split_set], val=[real])
    assert sources(client, f"{name}-b", "train") == {"train/201.jpg", "train/202.jpg"}


def test_a_class_that_a_set_does_not_label_is_not_its_background(client, imported, name):
    sets = [imported(photo_set([seed], label)).name for seed, label in enumerate(["Gas valve", "socket", "gas_valve"])]
    background = imported({"wall.jpg": photo(9)}, background=True).name
    dataset = client.dataset(name, [*sets, background], test=[imported(photo_set([5], "tap")).name])
    assert (dataset.classes, dataset.untaught_classes) == (["Gas valve", "socket"], ["tap"])
    labelled = [list(sample.labelled_classes) for sample in client.samples(name, "train")]
    assert labelled == [["Gas valve"], ["socket"], ["Gas valve"], ["Gas valve", "socket", "tap"]]
    assert dataset.train.instances["Gas valve"] == 2


def test_a_dataset_never_changes(client, real, name):
    assert client.dataset(name, [real]) == client.dataset(name, [real])
    with pytest.raises(NameTaken, match="differs in train"):
        client.dataset(name, [f"{real}:5"])


def test_mistakes_are_explained_and_claim_no_name(client, real, renders, name):
    for message, splits in {
        "has 50 images for --train, not 51": {"train": [f"{real}:51"]},
        "is not SET or SET:N": {"train": [f"{real}:half"]},
        "twice": {"train": [real, real]},
        "--val holds renders": {"train": [real], "val": [renders]},
        "No image is left to train on": {"train": [real], "val": [real]},
        "No image is left": {"train": []},
    }.items():
        with pytest.raises(InvalidInput, match=message):
            client.dataset(name, **splits)
    with pytest.raises(NotFound):
        client.item(name)


def test_near_pairs_are_found_among_many_and_no_others():
    rng = np.random.default_rng(1)
    bits = rng.random((20_000, 256)) < 0.5
    bits[-500:] = bits[:500] ^ (rng.random((500, 256)).argsort() < MAX_DIFFERING_BITS // 2)
    assert duplicate_groups(np.packbits(bits, 1)).tolist() == [*range(19_500), *range(500)]


def test_real_photos_match_their_resized_copies_and_no_other():
    originals = sorted(shared_path("photos/sockets-train/images").iterdir())[:40]
    photos = [path.read_bytes() for path in originals]
    photos += [encoded(Image.open(path).reduce(4), quality=50) for path in originals]
    prints = b"".join(prepare_picture(data, Settings()).fingerprint for data in photos)
    assert duplicate_groups(np.frombuffer(prints, np.uint8).reshape(80, -1)).tolist() == [*range(40)] * 2


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 30), st.integers(0, 999)), min_size=1, max_size=60))
def test_holding_out_never_parts_a_place_or_two_copies(rows):
    pictures, sites, lots = np.array(rows).T
    copies = np.array([list(pictures).index(picture) for picture in pictures])
    held = hold_out(join_places(copies, sites), lots, wanted := len(rows) // 5)
    assert not set(pictures[held]) & set(pictures[~held])
    assert set(sites[held]) & set(sites[~held]) <= {0}
    assert held.sum() <= 2 * wanted


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 3)), min_size=10, max_size=40))
def test_each_picture_stays_in_exactly_the_latest_of_its_splits(rows):
    groups, splits = np.array(rows).T
    kept = ~leaking(groups, splits)
    assert all(set(splits[kept & (groups == group)]) == {splits[groups == group].max()} for group in groups)
