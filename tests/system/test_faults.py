"""Faults on real processes. docs/faults.md says where the tests of the other services' faults are."""

import itertools
import queue
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from faceplate import Client
from faceplate.errors import Corrupt, NameTaken, Unavailable
from faceplate.media.photos import encode_jpeg
from faceplate.settings import Settings
from faceplate.store import open_store
from faceplate.store.folder import FolderStore
from faceplate.store.uploads import LEASE_SECONDS
from tests.labeler.sources import encoded, photo, photo_set, scene, write
from tests.processes import FACEPLATE, Minio, Service, children_of, environment, is_alive, wait_for
from tests.red_finder import picture, publish

PHOTOS = 150
FRAMES = 12
SECRET = b"SECRET-PLACE"
RECIPE = f"width = 128\nheight = 96\nsamples = 1\nfixture_samples = 1\nviews_per_room = {FRAMES}"
JPEG = encode_jpeg(picture())


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Backgrounds that take about a second to import, and say where they were taken."""
    data = encoded(scene(0, (2400, 1800)), comment=SECRET)
    return write(tmp_path_factory.mktemp("photos"), {f"{number}.jpg": data for number in range(PHOTOS)})


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    return write(tmp_path_factory.mktemp("recipe"), {"small.toml": RECIPE}) / "small.toml"


def once_at(stage, fault):
    """Return a progress callback that causes a fault when a stage is under way."""
    pending = [fault]
    return lambda progress: pending and progress.stage == stage and progress.done and pending.pop()()


def pictures_of(client, name):
    """Reading checks every page and picture against its checksum."""
    return [example.jpeg for batch in client.batches(name) for example in batch.examples]


def holding_secrets(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET in path.read_bytes()]


def test_labeler_killed_mid_import_publishes_nothing_and_its_upload_is_swept(photos, tmp_path):
    with Service("labeler", store=tmp_path) as labeler, Client(labeler=labeler.address) as client:
        kill = once_at("importing", lambda: labeler.stop(signal.SIGKILL))
        with pytest.raises(Unavailable, match="repeat the command"):
            client.import_photos("site", photos, background=True, on_progress=kill)
        assert holding_secrets(tmp_path)
        lease = tmp_path / "uploads/site/labeler/expires"
        assert int(lease.read_text()) <= time.time() + LEASE_SECONDS
        lease.write_text(str(int(lease.read_text()) - LEASE_SECONDS))  # In place of waiting.
        labeler.start()
        wait_for(lambda: not lease.parent.exists(), 10)
        assert not holding_secrets(tmp_path)
        assert not client.item("site").finished
        client.import_photos("site", photos, background=True)
        assert len(pictures_of(client, "site")) == PHOTOS


def test_killed_command_leaves_no_process_and_its_repeat_keeps_sound_frames_and_mends_damaged_ones(recipe, tmp_path):
    arguments = ["render", "rooms", "--count", str(FRAMES), "--recipe", recipe]
    settings, store = {"store": tmp_path, "threads": 1}, FolderStore(tmp_path)
    with subprocess.Popen([*FACEPLATE, *arguments], env=environment(**settings), stderr=subprocess.DEVNULL) as command:
        try:
            wait_for(lambda: store.find("renders/rooms/frames/000001.json"))
            processes = children_of(command.pid)
        finally:
            command.kill()
    assert len(processes) == 3  # The labeler, the renderer and its Blender.
    wait_for(lambda: not any(map(is_alive, processes)), 10)
    damaged, sound = (tmp_path / f"renders/rooms/frames/00000{index}.json" for index in (0, 1))
    damaged.write_bytes(damaged.read_bytes()[:50])
    written = sound.stat().st_mtime_ns
    with Client(**settings) as client:
        assert not client.list()[1].finished
        with pytest.raises(Corrupt, match=r"1 frame of rooms .* Repeat the command"):
            client.render("rooms", FRAMES, recipe=recipe)
        client.render("rooms", FRAMES, recipe=recipe)
        assert len(pictures_of(client, "rooms")) == FRAMES
    assert sound.stat().st_mtime_ns == written


def test_work_outlasts_a_killed_labeler_and_a_minio_that_is_killed_and_restarted(photos, recipe, tmp_path):
    with ExitStack() as stack:
        minio = stack.enter_context(Minio(tmp_path))
        renderer = stack.enter_context(Service("renderer", threads=1, **minio.settings()))
        labeler = stack.enter_context(Service("labeler", renderer=renderer.address, **minio.settings()))
        client = stack.enter_context(Client(labeler=labeler.address))

        kill = once_at("rendering", lambda: labeler.stop(signal.SIGKILL))
        with pytest.raises(Unavailable, match="The labeler at"):
            client.render("rooms", FRAMES, recipe=recipe, on_progress=kill)
        wait_for(lambda: not children_of(renderer.process.pid), 10)
        labeler.start()

        def outage(progress):
            if progress.done > before and "shard put back" not in labeler.log_text():
                minio.stop(signal.SIGKILL)
                wait_for(lambda: "shard put back" in labeler.log_text())
                minio.start()

        before = len(list(open_store(Settings(**minio.settings())).keys("renders/rooms/frames")))
        assert client.render("rooms", FRAMES, recipe=recipe, on_progress=outage).images == FRAMES
        assert "does not answer" in labeler.log_text()

        with pytest.raises(Unavailable, match="Repeat the command when it is back"):
            client.import_photos("site", photos, background=True, on_progress=once_at("importing", minio.process.kill))
        minio.stop()
        minio.start()
        assert not client.item("site").finished
        client.import_photos("site", photos, background=True)
        assert [len(pictures_of(client, name)) for name in ("rooms", "site")] == [FRAMES, PHOTOS]


def after_mounting(script, *options):
    """Return a prefix for a command that alone sees what the script mounts."""
    prefix = ["unshare", *options, "--mount", "sh", "-c", f'{script} && exec "$@"', "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True, timeout=30).returncode:
        pytest.skip("This user cannot mount that.")
    return prefix


def test_full_disk_is_named_and_loses_nothing(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    small_disk = after_mounting(f"mount -t tmpfs -o size=2m none {disk} && export TMPDIR={disk}", "--map-root-user")
    source = write(tmp_path / "source", photo_set(range(40)))
    size = sum(path.stat().st_size for path in source.iterdir())
    with Service("labeler", under=small_disk, store=disk) as labeler, Client(labeler=labeler.address) as client:
        client.import_photos("earlier", write(tmp_path / "earlier", photo_set([99])))
        seen = Path(f"/proc/{labeler.process.pid}/root{disk}")
        # The disk fills while the files are sent, and then while the pictures are stored.
        for room in (size // 2, size * 3 // 2):
            fill(seen / "ballast", room)
            with pytest.raises(Unavailable, match=r"No space left on device.*repeat the command"):
                client.import_photos("site", source)
        assert [item.name for item in client.list() if item.finished] == ["starter", "earlier"]
        fill(seen / "ballast", 0)
        with pytest.raises(Unavailable, match=r"\(TMPDIR\) is full"):
            pictures_of(client, "earlier")
        (seen / "ballast").unlink()
        client.import_photos("site", source)
        assert (len(pictures_of(client, "site")), pictures_of(client, "earlier")) == (40, [photo(99)])
        assert not [path for path in seen.rglob(".*") if path.is_file()]


def fill(ballast, room):
    with ballast.open("wb", buffering=0) as file:
        file.truncate(max(0, file.write(bytes(2**21)) - room))


def test_what_was_published_is_whole_after_a_power_cut(tmp_path):
    """A copy of a mounted disk's image has only what was flushed, as a disk has when the power goes."""
    (disk := tmp_path / "disk").mkdir()
    image = tmp_path / "disk.img"
    image.write_bytes(bytes(2**23))

    def mounted(image):
        return Service("labeler", under=after_mounting(f"mount -o loop {image} {disk}"), store=disk / "store")

    after_mounting(f"mkfs.ext4 -q {image}")
    with mounted(image) as labeler, Client(labeler=labeler.address) as client:
        client.import_photos("site", write(tmp_path / "source", photo_set(range(5))))
        (tmp_path / "cut.img").write_bytes(image.read_bytes())
    with mounted(tmp_path / "cut.img") as labeler, Client(labeler=labeler.address) as client:
        assert pictures_of(client, "site") == [photo(seed) for seed in range(5)]


def test_corrupt_object_is_named_and_a_repeat_mends_it(store, store_settings, tmp_path):
    source = write(tmp_path / "source", photo_set(range(3)))
    with Client(**store_settings) as client:
        client.import_photos("site", source)
        for key, repeat in (
            (client.dataset("mix", ["site"]).train.pages[0], lambda: client.dataset("mix", ["site"])),
            (next(client.samples("site")).image, lambda: client.import_photos("site", source)),
        ):
            store.put(key, store.get(key)[:-1])
            with pytest.raises(Corrupt, match=f"{key} in the store is damaged. Repeat the command"):
                list(client.batches("mix", "train"))
            repeat()
            assert [example.jpeg for example in next(client.batches("mix", "train")).examples] == [
                photo(seed) for seed in range(3)
            ]


def test_of_two_clients_creating_one_name_both_succeed_or_one_is_refused(store_settings, tmp_path):
    """Each has a labeler of its own, so only the store is between them."""

    def imported(client, name, seed):
        try:
            return client.import_photos(name, tmp_path / str(seed)).name and seed
        except NameTaken:
            return "refused"

    for seed in (1, 2):
        write(tmp_path / str(seed), photo_set([seed]))
    with Client(**store_settings) as one, Client(**store_settings) as other, ThreadPoolExecutor(2) as pool:
        for turn in range(6):
            assert list(pool.map(imported, (one, other), [f"same{turn}"] * 2, (1, 1))) == [1, 1]
            outcomes = list(pool.map(imported, (one, other), [f"rival{turn}"] * 2, (1, 2)))
            assert outcomes in ([1, "refused"], ["refused", 2])
            assert pictures_of(one, f"rival{turn}") == [photo(1 if outcomes[0] == 1 else 2)]


@contextmanager
def killed_once_it_speaks(script, *arguments, **settings):
    command = [sys.executable, "-c", f"import faceplate, sys, time; c = faceplate.Client(); {script}", *arguments]
    with subprocess.Popen(command, env=environment(**settings), stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout.readline()
            yield
        finally:
            client.kill()


def test_client_that_vanishes_mid_upload_leaves_nothing_and_mid_import_leaves_a_finished_set(photos, tmp_path):
    script = (
        "c.import_photos('site', sys.argv[1], background=True, "
        "on_progress=lambda p: p.stage == sys.argv[2] and p.done and (print(flush=True), time.sleep(60)))"
    )
    with Service("labeler", store=tmp_path) as labeler, Client(labeler=labeler.address) as client:
        with killed_once_it_speaks(script, photos, "uploading", labeler=labeler.address):
            wait_for(lambda: list(tmp_path.glob("uploads/site/labeler/[0-9a-f][0-9a-f]*")))
        wait_for(lambda: not (tmp_path / "uploads/site/labeler").exists(), 10)
        with killed_once_it_speaks(script, photos, "importing", labeler=labeler.address):
            assert client.item("site").kind == "image set"
        assert client.watch("site").finished
        assert len(pictures_of(client, "site")) == PHOTOS


def test_sigterm_ends_an_import_cleanly_and_leaves_a_stream_of_batches_a_cursor_that_goes_on(photos, tmp_path):
    with (
        Service("labeler", store=tmp_path, shutdown_seconds=1) as labeler,
        Client(labeler=labeler.address) as client,
    ):
        with pytest.raises(Unavailable):
            client.import_photos("site", photos, background=True, on_progress=once_at("importing", labeler.stop))
        assert not holding_secrets(tmp_path)
        labeler.start()
        client.import_photos("site", photos, background=True)
        stream = client.batches("site", batch_size=2, seed=0)
        batches = [next(stream)]
        assert labeler.stop() == 0
        with pytest.raises(Unavailable):
            batches.extend(stream)
        labeler.start()
        batches += client.batches("site", batch_size=2, seed=0, cursor=batches[-1].cursor)
    sources = [example.sample.source for batch in batches for example in batch.examples]
    assert len(sources) == len(set(sources)) == PHOTOS


@pytest.fixture
def detector(tmp_path):
    publish(FolderStore(tmp_path), "red")
    with Service("detector", store=tmp_path) as service:
        yield service


def test_client_that_vanishes_mid_stream_frees_its_place(detector):
    script = "[print(flush=True) for _ in c.stream(iter(lambda: time.sleep(0.1) or b'no photo', None))]"
    with Client(detector=detector.address) as client:
        with killed_once_it_speaks(script, detector=detector.address):
            assert client.status().open_streams == 1
        wait_for(lambda: client.status().open_streams == 0, 10)


def test_stream_waits_for_a_paused_camera_but_not_for_a_silent_detector(detector):
    camera = queue.SimpleQueue()
    with Client(detector=detector.address, deadline_seconds=1) as client, ThreadPoolExecutor(1) as pool:
        reading = pool.submit(list, client.stream(iter(camera.get, None), keep=True))
        for frame, pause in ((JPEG, 1.5), (JPEG, 0), (None, 0)):
            camera.put(frame)
            time.sleep(pause)
        assert [response.frame_id for response in reading.result(30)] == [0, 1]
        assert detector.log_text().count("DetectStream") == 1  # It did not reconnect.
        detector.process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(Unavailable, match="said nothing for 1 s"):
                list(client.stream(itertools.repeat(JPEG), keep=True))
        finally:
            detector.process.send_signal(signal.SIGCONT)
