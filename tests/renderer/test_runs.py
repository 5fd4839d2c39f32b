"""A real renderer, with real Blenders, over gRPC."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from faceplate import Client
from faceplate.errors import FaceplateError, InvalidInput, NotFound, OverLimit, Refused
from faceplate.settings import Settings
from faceplate.store import open_store
from faceplate.store.items import delete_item
from faceplate.store.records import find_record
from faceplate.v1 import renderer_pb2 as pb
from faceplate.v1.renderer_pb2_grpc import RendererServiceStub
from faceplate_renderer.runs import shard_scenes, share_out
from tests.processes import Service, children_of, is_alive, run, wait_for

SMALL = "width = 128\nheight = 96\nviews_per_room = 3\nfixtures_per_room = 12\nempty_share = 0\n"


class Renderer(Service):
    def __init__(self, folder, **settings):
        super().__init__("renderer", store=folder, device="cpu", **settings)
        self.store, self.client = open_store(Settings(store=str(folder))), Client(renderer=self.address)
        self.stub = RendererServiceStub(self.client.channel("renderer"))

    def plan(self, name, count=5, recipe=SMALL):
        return self.stub.PlanRun(pb.PlanRunRequest(order=pb.RenderOrder(name=name, count=count, recipe=recipe))).run

    def updates(self, name, **shard):
        return self.stub.RenderShard(pb.RenderShardRequest(name=name, shard=shard))

    def render(self, name, **shard):
        return [update.progress.done for update in self.updates(name, **shard)]

    def frames(self, name):
        keys = sorted(self.store.keys(f"renders/{name}/frames"))
        return [find_record(self.store, key, pb.RenderedFrame) for key in keys]

    def contents(self, name):
        """The keys hold checksums, so this covers every pixel."""
        return [str(frame).replace(f"renders/{name}/", "") for frame in self.frames(name)]

    def signal_blenders(self, number):
        for blender in children_of(self.process.pid):
            os.kill(blender, number)


@pytest.fixture(scope="module")
def renderer(tmp_path_factory):
    with Renderer(tmp_path_factory.mktemp("store"), threads=2) as service:
        yield service


@pytest.fixture(scope="module")
def whole(renderer):
    renderer.plan("whole")
    assert renderer.render("whole")[-1] == 5
    return renderer.contents("whole")


@pytest.mark.usefixtures("whole")
def test_depth_and_camera_put_a_fixtures_pixels_at_its_pose(renderer):
    for frame in renderer.frames("whole"):
        colour, ids, depth = (
            cv2.imdecode(np.frombuffer(renderer.store.load(key), np.uint8), cv2.IMREAD_UNCHANGED)
            for key in (frame.color, frame.instance_ids, frame.depth)
        )
        assert colour.shape[:2] == ids.shape == depth.shape == (frame.height, frame.width) == (96, 128)
        assert {fixture.instance_id for fixture in frame.fixtures} == set(np.unique(ids[ids > 0])) != set()
        fx, fy, cx, cy = frame.camera.intrinsics
        for fixture in (fixture for fixture in frame.fixtures if fixture.label in ("socket", "switch")):
            y, x = np.nonzero(ids == fixture.instance_id)
            z = depth[y, x] / 1000
            points = np.stack([(x + 0.5 - cx) / fx * z, (y + 0.5 - cy) / fy * z, z, np.ones_like(z)])
            to_object = np.linalg.inv(np.reshape(fixture.object_to_world, (4, 4)))
            local = to_object @ np.reshape(frame.camera.camera_to_world, (4, 4)) @ points
            assert np.abs(local[1]).max() < 0.07
            assert -0.002 < local[2].min() <= local[2].max() < 0.1
            assert set(fixture.attributes) == {"style", "colour", "orientation", "distance"}


def test_shards_give_the_same_frames_in_any_order(renderer, whole):
    renderer.plan("sharded")
    assert [renderer.render("sharded", index=index, count=3)[-1] for index in (2, 1, 0)] == [0, 2, 3]
    assert renderer.contents("sharded") == whole


def test_repeating_renders_only_what_is_missing(renderer, whole):
    folder = Settings(store=str(renderer.settings["store"])).store_folder / "renders/whole"
    (folder / "frames/000001.json").unlink()
    before = {path: path.stat().st_mtime_ns for path in folder.glob("files/*")}
    renderer.render("whole")
    assert renderer.contents("whole") == whole
    assert sum(path.stat().st_mtime_ns != time for path, time in before.items()) == 3


def test_a_crashed_blender_is_replaced(renderer, whole):
    renderer.plan("crash")
    renderer.signal_blenders(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        rendering = pool.submit(renderer.render, "crash")
        renderer.signal_blenders(signal.SIGKILL)
        assert rendering.result()[-1] == 5
    assert renderer.contents("crash") == whole
    assert "blender lost" in renderer.log_text()


@pytest.mark.usefixtures("whole")
def test_a_shard_stores_no_frame_once_its_render_is_deleted(renderer):
    renderer.plan("deleted")
    renderer.signal_blenders(signal.SIGSTOP)
    updates = renderer.updates("deleted")
    next(update for update in updates if update.progress.stage == "rendering")
    delete_item(renderer.store, "deleted")
    renderer.plan("deleted", count=4)
    renderer.signal_blenders(signal.SIGCONT)
    with pytest.raises(Refused, match="deleted while"):
        list(updates)
    assert not renderer.frames("deleted")


def test_a_hung_blender_is_replaced_and_none_outlives_the_service(tmp_path, whole):
    with Renderer(tmp_path, threads=1, frame_seconds=10) as renderer:
        renderer.plan("hang")
        updates = renderer.updates("hang")
        next(update for update in updates if update.progress.done)
        renderer.signal_blenders(signal.SIGSTOP)
        list(updates)
        assert renderer.contents("hang") == whole
        assert "no frame came" in renderer.log_text()

        renderer.plan("endless", recipe="samples = 4096")
        updates = renderer.updates("endless")
        next(update for update in updates if update.progress.stage == "rendering")
        next(updates)
        (blender,) = children_of(renderer.process.pid)
        renderer.process.kill()
        wait_for(lambda: not is_alive(blender), 5)


def test_a_frame_that_never_comes_ends_the_run_with_the_reason(tmp_path):
    with Renderer(tmp_path, threads=2, frame_seconds=0.01) as renderer:
        renderer.plan("doomed")
        with pytest.raises(FaceplateError, match=r"failed 3 times on frame \d.*FACEPLATE_FRAME_SECONDS"):
            renderer.render("doomed")
        assert not children_of(renderer.process.pid)


def test_without_egl_cycles_renders_and_eevee_names_the_library(tmp_path, monkeypatch):
    (tmp_path / "libEGL.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    with Renderer(tmp_path / "store", threads=1) as renderer:
        assert '"engine":"cycles"' in renderer.plan("plain", 1).recipe
        assert renderer.render("plain")[-1] == 1
        with pytest.raises(Refused, match=r"libEGL\.so\.1"):
            renderer.plan("raster", recipe='engine = "eevee"')


def test_bad_orders_are_refused_and_claim_nothing(renderer):
    for order, error in (
        ({"count": 0}, InvalidInput),
        ({"count": 10**7}, OverLimit),
        ({"recipe": "hdris='a'"}, InvalidInput),
    ):
        with pytest.raises(error):
            renderer.plan("bad", **order)
    with pytest.raises(NotFound, match="PlanRun"):
        renderer.render("bad")


def test_the_command_sends_a_recipes_files_and_the_name_is_tied_to_them(renderer, tmp_path):
    def render(check=True):
        settings = {"renderer": renderer.address, "store": renderer.settings["store"]}
        return run("render", "own", "--count", 12, "--recipe", tmp_path / "own.toml", check=check, **settings)

    (tmp_path / "own.toml").write_text(f'{SMALL}textures = "paint"')
    assert "there is no" in render(check=False).stderr
    (tmp_path / "paint").mkdir()
    Image.new("RGB", (8, 8), "magenta").save(tmp_path / "paint/magenta.png")
    assert "socket" in render().stdout
    photos = [cv2.imdecode(np.frombuffer(renderer.store.load(f.color), np.uint8), 1) for f in renderer.frames("own")]
    blue, green, red = np.concatenate(photos).astype(int).T
    assert (np.minimum(blue, red) > green + 80).mean() > 0.03
    Image.new("RGB", (8, 8), "cyan").save(tmp_path / "paint/magenta.png")
    assert "differs in upload" in render(check=False).stderr


@pytest.mark.parametrize(("count", "shards", "cores"), [(1, 1, 1), (8, 1, 16), (20, 3, 2), (888, 7, 5)])
def test_every_frame_is_in_one_task_and_small_runs_fill_the_cores(count, shards, cores):
    order = pb.RenderRun(count=count, frames_per_scene=8)
    scenes = [map(tuple, shard_scenes(order, pb.Shard(index=index, count=shards))) for index in range(shards)]
    tasks = [task for shard in scenes for task in share_out(shard, cores)]
    assert sorted(index for task in tasks for index in task) == list(range(count))
    assert all(task[0] // 8 == task[-1] // 8 for task in tasks)
    assert len(tasks) >= min(count, cores)
