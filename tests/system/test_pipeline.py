"""Four processes on MinIO, driven through the command line as a user would."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image, ImageDraw

from faceplate import Client
from faceplate.classes import BUILT_IN
from faceplate.errors import Cancelled, InvalidInput, Refused
from faceplate.inference.runtime import Session
from faceplate.settings import PORTS, Settings
from faceplate.store import open_store
from tests.processes import FACEPLATE, Service, children_of, environment, free_port, is_alive, run, run_json, wait_for

TRAIN = ("train", "tuned", "--dataset", "data", "--steps", 60)


def write_beacons(folder, count, seed):
    """Photos of a class that the starter has never seen: a blue disc on a mottled wall."""
    rng, images, annotations = np.random.default_rng(seed), [], []
    folder.mkdir()
    for number in range(count):
        wall = Image.fromarray(rng.integers(110, 220, (6, 8, 3), np.uint8)).resize((320, 240), Image.BICUBIC)
        x, y, side = int(rng.integers(250)), int(rng.integers(170)), int(rng.integers(30, 70))
        ImageDraw.Draw(wall).ellipse((x, y, x + side, y + side), "blue", "white", 3)
        wall.save(folder / f"{number}.jpg")
        images.append({"id": number, "file_name": f"{number}.jpg", "width": 320, "height": 240})
        annotations.append({"id": number, "image_id": number, "category_id": 0, "bbox": [x, y, side, side]})
    coco = {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "beacon"}]}
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


@pytest.fixture(scope="module")
def cluster(minio, tmp_path_factory):
    addresses = {name: f"127.0.0.1:{free_port()}" for name in PORTS}
    settings = minio.settings("pipeline") | addresses | {"checkpoint_seconds": 2}
    with ExitStack() as stack:
        services = {name: stack.enter_context(Service(name, addresses[name], **settings)) for name in PORTS}
        folder = tmp_path_factory.mktemp("pipeline")
        run("render", "rooms", "--count", 2, **addresses)
        run("import", "photos", write_beacons(folder / "photos", 20, seed=0), **addresses)
        run("import", "checks", write_beacons(folder / "checks", 20, seed=1), **addresses)
        run("dataset", "data", "--train", "photos", "--train", "rooms", "--val", "checks", **addresses)
        yield services, addresses, open_store(Settings(**settings)), folder


@pytest.fixture(scope="module")
def tuned(cluster):
    """Train through a client that vanishes and a trainer that is killed."""
    services, addresses, store, _ = cluster
    command = [*FACEPLATE, *map(str, TRAIN)]
    with subprocess.Popen(command, env=environment(**addresses), stderr=subprocess.DEVNULL) as client:
        wait_for(lambda: children_of(services["trainer"].process.pid))
        client.kill()
    checkpoint = wait_for(lambda: max(store.keys("models/tuned/checkpoints"), default=None), seconds=120)
    processes = children_of(services["trainer"].process.pid)
    services["trainer"].stop(signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, processes)))
    services["trainer"].start()
    progress = []
    with Client(**addresses) as client:
        assert not client.item("tuned").finished
        model = client.train("tuned", "data", steps=60, on_progress=progress.append)
    return model, int(checkpoint.split("/")[3]), [update.done for update in progress if update.stage == "training"]


def test_job_outlives_its_client_and_resumes_after_a_kill(cluster, tuned):
    model, checkpoint_step, steps_seen = tuned
    assert steps_seen[0] > checkpoint_step > 0
    assert model.steps == 60
    assert not list(cluster[2].keys("models/tuned/checkpoints"))
    assert run_json(*TRAIN, **cluster[1])["onnx"] == model.onnx
    assert "differs in steps" in run(*TRAIN[:-1], 61, check=False, **cluster[1]).stderr


def test_tuning_adds_a_class_and_the_export_has_one_output_for_each(cluster, tuned):
    _, addresses, _, folder = cluster
    run("export", "tuned", folder / "tuned.onnx", "--format", "onnx", **addresses)
    session = Session((folder / "tuned.onnx").read_bytes(), threads=1)
    assert sorted(session.classes) == sorted([*BUILT_IN, "beacon"])
    assert session.thresholds.tolist() == [tuned[0].thresholds[label] for label in session.classes]
    (scores,) = run_json("evaluate", "tuned", "checks", **addresses)["classes"]
    assert scores["ap50"] == pytest.approx(tuned[0].validation.classes[0].ap50)
    assert scores["ap50"] > 80


def test_promotion_reaches_the_detector_and_rollback_undoes_it(cluster, tuned):
    _, addresses, _, folder = cluster
    with Client(**addresses) as client:
        assert run_json("promote", "tuned", **addresses) == {"served": "tuned", "compared_on": 20}
        wait_for(lambda: client.status().model == "tuned", seconds=10)
        lines = run("detect", folder / "checks", "--json", **addresses).stdout.splitlines()
        assert sum(any(box["label"] == "beacon" for box in json.loads(line)["detections"]) for line in lines) > 14
        with pytest.raises(Refused, match="does not know beacon"):
            client.promote("starter")
        assert (client.promote("starter", force=True).served, client.rollback()) == ("starter", "tuned")
        assert [item.name for item in client.list() if item.served] == ["tuned"]
        with pytest.raises(Refused, match="being served"):
            client.delete("tuned")
        assert client.rollback() == "starter"
        wait_for(lambda: client.status().model == "starter", seconds=10)
        with pytest.raises(Refused, match="no promotion"):
            client.rollback()


def test_model_report_shows_scores_and_curves(cluster, tuned):
    _, addresses, _, folder = cluster
    run("report", "tuned", "--out", folder / "tuned.html", **addresses)
    page = (folder / "tuned.html").read_text()
    assert f"<td>beacon</td><td>20</td><td>{tuned[0].validation.classes[0].ap50:.1f}</td>" in page
    assert page.count("image/svg+xml") == 3


def test_job_can_be_watched_and_cancelled(cluster):
    services, addresses, _, _ = cluster
    with Client(**addresses) as client, ThreadPoolExecutor(2) as pool:
        training = pool.submit(client.train, "endless", "data", minutes=60)
        processes = wait_for(lambda: children_of(services["trainer"].process.pid))
        seen = []
        watching = pool.submit(client.watch, "endless", seen.append)
        wait_for(lambda: seen)
        with pytest.raises(Refused, match="being made"):
            client.delete("endless")
        client.cancel("endless")
        for call in (training, watching):
            with pytest.raises(Cancelled):
                call.result()
        assert not any(map(is_alive, processes))
        client.delete("endless")


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"minutes": 0}, "more than zero"), ({"arch": "huge"}, "small, large"), ({"parent": "photos"}, "an image set")],
)
def test_request_that_cannot_be_trained_claims_no_name(cluster, options, cause):
    with Client(**cluster[1]) as client:
        with pytest.raises(InvalidInput, match=cause):
            client.train("never", "data", **options)
        assert "never" not in [item.name for item in client.list()]
