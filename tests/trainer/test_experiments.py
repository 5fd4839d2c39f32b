"""`study` and `improve` on real services, with too few steps to learn anything."""

import json

import pytest

from faceplate import Client
from faceplate.errors import InvalidInput
from faceplate.store import open_store
from tests.processes import shared_path
from tests.red_finder import publish


def some_photos(folder, first, count):
    source = shared_path("photos/sockets-train")
    coco = json.loads((source / "annotations.json").read_text())
    coco["images"] = coco["images"][first : first + count]
    coco["annotations"] = [box for box in coco["annotations"] if box["image_id"] in {i["id"] for i in coco["images"]}]
    (folder / "images").mkdir()
    for image in coco["images"]:
        (folder / image["file_name"]).write_bytes((source / image["file_name"]).read_bytes())
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Client(store=tmp_path_factory.mktemp("store"), threads=1) as client:
        client.import_photos("site", some_photos(tmp_path_factory.mktemp("site"), 0, 10))
        client.import_photos("other", some_photos(tmp_path_factory.mktemp("other"), 100, 5))
        yield client


def test_photos_that_a_parent_was_trained_on_judge_nothing(client):
    client.dataset("forth", ["site"], val=["other"])
    client.dataset("back", ["other"], val=["site"])
    publish(open_store(client.settings), "parent", label="socket", promote=False, dataset="forth")
    with pytest.raises(InvalidInput, match="no real validation photo that is new to parent"):
        client.improve("never", "parent", dataset="back")


def test_study_trains_each_mix_from_imagenet_and_never_again(client, tmp_path):
    study = client.study("site", "other", mixes=[(10, 0), (5, 2)], steps=2)
    datasets = [client.get_dataset(client.model(arm.model).request.dataset) for arm in study.arms]
    assert [(one.train.real, one.val.real, one.train.synthetic) for one in datasets] == [(8, 2, 0), (4, 1, 2)]
    assert {(client.model(arm.model).request.parent, arm.learning[-1].step) for arm in study.arms} == {("imagenet", 2)}
    first, second = (arm.scores[0] for arm in study.arms)
    assert second.ap50.value == pytest.approx(client.evaluate(study.arms[1].model, "other").classes[0].ap50)
    assert second.gain.value == pytest.approx(second.ap50.value - first.ap50.value)
    assert f"socket in other, {first.boxes} boxes" in client.report(study.request.name, tmp_path / "a.html").read_text()
    stages = []
    fewer = client.study("site", "other", mixes=[(5, 2)], steps=2, on_progress=lambda one: stages.append(one.stage))
    assert fewer.arms[0].model == study.arms[1].model
    assert "training" not in stages


def test_round_is_kept_only_if_the_photos_score_higher(client, tmp_path):
    client.dataset("mine", ["site"], val=["other"])
    model = client.improve("better", "starter", dataset="mine", renders=2, steps=2)
    (only,) = model.rounds
    scores = {name: client.evaluate(name, "other").classes for name in ("starter", only.model, "better")}
    before, after, result = ([one.ap50 for one in classes if one.boxes] for classes in scores.values())
    assert (only.ap50_before, only.ap50_after) == pytest.approx((sum(before) / len(before), sum(after) / len(after)))
    assert result == (after if sum(after) > sum(before) else before)
    data = client.get_dataset(client.model(only.model).request.dataset)
    assert (data.train.real, data.train.synthetic, data.val.real) == (10, 2, 5)
    client.delete(only.model)
    assert client.export_model("better", tmp_path).stat().st_size > 1e6
    assert "Round 1 is" in client.report("better", tmp_path / "better.html").read_text()
    assert client.improve("better", "starter", dataset="mine", renders=2, steps=2) == model


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: client.study("site", "site"), "not the --real one"),
        (lambda client: client.study("site", "other", mixes=[(11, 0)]), "site has 10"),
        (lambda client: client.study("site", "other", mixes=[(0, 0)]), "at least one"),
        (lambda client: client.study("site", "other", renders="other"), "holds real photos"),
        (lambda client: client.study("site", "other", preset="paper"), "go together"),
        (lambda client: client.study("site", "other", preset="paper", weights=__file__), "not Darknet weights"),
        (lambda client: client.train("never", "mine", weights=__file__), "not Darknet weights"),
        (lambda client: client.improve("never", "starter"), "Give --dataset"),
    ],
)
def test_request_that_cannot_work_claims_no_name(client, call, cause):
    names = [item.name for item in client.list()]
    with pytest.raises(InvalidInput, match=cause):
        call(client)
    assert [item.name for item in client.list()] == names
