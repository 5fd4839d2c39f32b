"""Real renderers, at the smallest settings."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from pycocotools.coco import COCO

from faceplate import Client
from faceplate.errors import Cancelled, InvalidInput, NameTaken, Unavailable
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.folder import FolderStore
from faceplate.v1.renderer_pb2 import RenderRun
from faceplate_labeler.renders.fleet import Fleet, replicas_behind
from faceplate_labeler.renders.publishing import count_frames
from tests.labeler.sources import boxes_by_stem
from tests.processes import Service, free_port, run, wait_for

RECIPE = "width = 160\nheight = 120\nsamples = 1\nfixture_samples = 1\nviews_per_room = 2\nempty_share = 0"


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(RECIPE)
    return path


@pytest.fixture(scope="module")
def renderers(store_folder):
    with (
        Service("renderer", store=store_folder, threads=1) as one,
        Service("renderer", store=store_folder, threads=1) as two,
    ):
        yield one, two


@pytest.fixture(scope="module")
def fleet(renderers, store_folder):
    address = "ipv4:" + ",".join(renderer.address for renderer in renderers)
    with Service("labeler", store=store_folder, renderer=address) as labeler, Client(labeler=labeler.address) as client:
        yield client


@pytest.fixture(scope="module")
def rendered(fleet, recipe):
    return fleet.render("spread", 4, recipe=recipe)


def shard_calls(renderer):
    return [line["code"] for line in renderer.log() if line.get("method", "").endswith("RenderShard")]


def test_a_run_is_spread_over_the_replicas_and_labelled(fleet, renderers, rendered):
    assert all("OK" in shard_calls(renderer) for renderer in renderers)
    samples = list(fleet.samples("spread"))
    assert [(sample.width, sample.height, sample.synthetic) for sample in samples] == [(160, 120, True)] * 4
    assert samples[0].place == samples[1].place != samples[2].place
    assert sum(rendered.instances.values()) == sum(not box.ignore for each in samples for box in each.annotations) > 0


def test_the_same_order_returns_at_once_and_another_is_refused(fleet, renderers, recipe, rendered):
    calls = list(map(shard_calls, renderers))
    assert fleet.render("spread", 4, recipe=recipe) == rendered
    assert list(map(shard_calls, renderers)) == calls
    with pytest.raises(NameTaken, match="differs in seed"):
        fleet.render("spread", 4, seed=1, recipe=recipe)


def test_the_last_shard_publishes_the_same_labels(fleet, renderers, recipe, rendered):
    settings = {"labeler": fleet.settings.labeler, "renderer": renderers[0].address}
    command = "render", "sharded", "--count", 4, "--recipe", recipe, "--shard"
    assert "Shard 1/2 of sharded is done" in run(*command, "1/2", **settings).stdout
    assert not fleet.item("sharded").finished
    assert "sharded: 4 renders\nCLASS" in run(*command, "0/2", **settings).stdout
    assert boxes_by_stem(fleet.samples("sharded")) == boxes_by_stem(fleet.samples("spread"))
    with pytest.raises(InvalidInput, match="count from 0"):
        fleet.render_shard("sharded", 4, (2, 2))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_exported_masks_fill_their_boxes_and_come_back(fleet, rendered, tmp_path):
    fleet.export("spread", tmp_path, "coco")
    truth = COCO(tmp_path / "annotations.json")
    assert truth.anns
    for box in truth.anns.values():
        rows, columns = truth.annToMask(box).nonzero()
        assert [columns.min(), rows.min(), columns.max() - columns.min() + 1, rows.max() - rows.min() + 1] == box[
            "bbox"
        ]
        assert len(rows) == box["area"]
    assert fleet.import_photos("spread-again", tmp_path).synthetic
    masks = [
        [box.mask for each in fleet.samples(name) for box in each.annotations] for name in ("spread", "spread-again")
    ]
    assert masks[0] == masks[1]


def test_a_cancelled_run_resumes_and_outlives_a_replica(fleet, renderers, recipe, store_folder):
    def frames():
        return len(list(store_folder.glob("renders/hardy/frames/*.json")))

    with ThreadPoolExecutor() as pool:
        first = pool.submit(fleet.render, "hardy", 12, recipe=recipe)
        wait_for(frames)
        fleet.cancel("hardy")
        with pytest.raises(Cancelled):
            first.result()
        before, progress = frames(), []
        assert before < 12
        second = pool.submit(fleet.render, "hardy", 12, recipe=recipe, on_progress=progress.append)
        wait_for(lambda: frames() > before)
        renderers[1].stop(signal.SIGKILL)
        assert fleet.watch("hardy").finished
        assert second.result().images == frames() == 12
    assert max(update.done for update in progress if update.stage == "rendering") <= 12
    renderers[1].start()


def test_a_long_run_is_listed_only_once_its_last_scenes_are_there(tmp_path, monkeypatch):
    monkeypatch.setattr("faceplate_labeler.renders.publishing.LISTED_AT_ONCE", 4)
    store, long_run = FolderStore(tmp_path), RenderRun(name="long", count=10, frames_per_scene=2)
    for indices, counts in (([1, 2, 3, 4, 5, 6, 8, 9], [0]), ([7], [0, 4, 8, 9]), ([0], [0, 4, 8, 10])):
        for index in indices:
            store.put(f"renders/long/frames/{index:06}.json", b"")
        assert list(count_frames(store, long_run)) == counts


def test_with_no_replica_left_the_run_ends_in_a_clear_error():
    fleet = Fleet(f"127.0.0.1:{free_port()}", Settings(deadline_seconds=0.1), RenderRun(name="x", count=1))
    with pytest.raises(Unavailable, match=r"The renderer at .* does not answer"):
        fleet.render(Job("x"))


@pytest.mark.parametrize("address", ["localhost:50051", "dns:///127.0.0.1:50051", "[::1]:50051", "unix:/run/renderer"])
def test_one_machine_is_one_replica(address):
    assert replicas_behind(address) == [address]
