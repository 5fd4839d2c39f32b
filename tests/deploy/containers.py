"""The images under Compose. `make test-deploy` builds them and runs this, and `make test` leaves it out."""

import json
import os
import re
import shutil
import subprocess
import threading
import time
import urllib.parse
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
import trimesh
import yaml

from faceplate import Client
from faceplate.client.register import Register
from faceplate.settings import PORTS
from tests.processes import run, run_json, wait_for

ROOT = Path(__file__).parents[2]
PROJECT = "faceplate-test"
SMALL = "width = 192\nheight = 144\nviews_per_room = 4\nempty_share = 0\n"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def in_image(service, options, *arguments):
    image = f"faceplate-{service}:{os.environ['IMAGE_TAG']}"
    return output("podman", "run", "--rm", "--read-only", "--cap-drop=all", *options, image, *arguments)


def containers():
    names = output("podman", "ps", "--all", "--quiet", "--filter", f"name={PROJECT}").split()
    found = json.loads(output("podman", "inspect", *names)) if names else []
    return {container["Config"]["Labels"]["com.docker.compose.service"]: container for container in found}


@contextmanager
def background(*command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def is_healthy(container):
    """Without systemd, Podman runs a health check only when it is asked to."""
    return subprocess.run(["podman", "healthcheck", "run", container], capture_output=True, timeout=60).returncode == 0


def up(folder):
    with subprocess.Popen([folder / "up"], stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            for name in output("podman", "ps", "--quiet", "--filter", f"name={PROJECT}").split():
                is_healthy(name)
            time.sleep(1)
        assert process.returncode == 0, output("docker-compose", "logs", cwd=folder)
        advice = process.stdout.read().partition("To use them:")[2]
    token = output("sh", "-c", f"{advice.strip()} && echo $FACEPLATE_HOST $FACEPLATE_TOKEN").split()
    return dict(zip(("host", "token"), token, strict=True))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy") / "compose"
    shutil.copytree(ROOT / "deploy/compose", folder, ignore=shutil.ignore_patterns(".env"))
    socket = folder.parent / "podman.sock"
    with pytest.MonkeyPatch.context() as patch, background("podman", "system", "service", "-t0", f"unix://{socket}"):
        patch.setenv("DOCKER_HOST", f"unix://{socket}")
        patch.setenv("COMPOSE", "docker-compose")
        patch.setenv("COMPOSE_PROJECT_NAME", PROJECT)
        wait_for(socket.exists)
        yield folder
        output("docker-compose", "down", "--volumes", cwd=folder)


@pytest.fixture(scope="module")
def settings(folder):
    return up(folder)


@pytest.fixture(scope="module")
def history(folder, settings):
    """Have a Prometheus scrape the services, and give the highest value that a query has had, for each series."""
    targets = [f"127.0.0.1:{port}" for port in range(9451, 9455)]
    scraping = {"job_name": "faceplate", "scrape_interval": "500ms", "static_configs": [{"targets": targets}]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [scraping]}))

    def highest(query):
        question = urllib.parse.urlencode({"query": f"max_over_time(({query})[15m:250ms])"})
        with urllib.request.urlopen(f"http://127.0.0.1:9090/api/v1/query?{question}", timeout=30) as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    options = f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/series"
    with background("prometheus", *options, "--web.listen-address=127.0.0.1:9090"):
        yield highest


@pytest.fixture(scope="module")
def pipeline(folder, settings, history):
    (folder / "small.toml").write_text(SMALL)
    trimesh.creation.box((0.08, 0.08, 0.01)).export(folder / "plate.glb")
    run("asset", "add", folder / "plate.glb", "--class", "socket", "--out", folder, **settings)
    run("render", "rooms", "--count", 8, "--recipe", folder / "small.toml", **settings)
    run("export", "rooms", folder / "rooms", "--format", "coco", **settings)
    run("import", "photos", folder / "rooms", **settings)
    run("dataset", "data", "--train", "rooms", **settings)
    run("train", "tuned", "--dataset", "data", "--steps", 4, **settings)
    run("promote", "tuned", "--force", **settings)
    wait_for(lambda: run_json("status", **settings)["model"] == "tuned")


@pytest.mark.parametrize(
    ("service", "expected"),
    [
        ("renderer", {"bpy", "ifcopenshell"}),
        ("labeler", set()),
        ("trainer", {"torch", "onnxruntime"}),
        ("detector", {"onnxruntime"}),
    ],
)
def test_image_holds_all_that_its_service_imports_and_no_other_extra(service, expected):
    sources = (ROOT / "services" / service).glob("*/**/[!_]*.py")
    modules = [".".join(path.relative_to(ROOT).with_suffix("").parts[2:]) for path in sources]
    in_image(service, ["--entrypoint=python"], "-c", f"import {', '.join(sorted(modules))}")
    listing = in_image(service, ["--entrypoint=pip"], "list", "--format=json")
    names = {package["name"].lower() for package in json.loads(listing)}
    assert names & {"bpy", "ifcopenshell", "torch", "onnxruntime", "onnxruntime-gpu", "pytest"} == expected
    assert service == "trainer" or not any(re.match("nvidia|cuda", name) for name in names)


def test_threads_follow_the_containers_cpu_quota():
    def threads(*options):
        return json.loads(in_image("detector", options, "status", "--json"))["threads"]

    assert (threads("--cpus=1"), threads()) == (1, len(os.sched_getaffinity(0)))


def test_containers_are_healthy_confined_and_published_on_loopback(folder, settings):
    assert containers().keys() == {*PORTS, "minio"}
    for name, container in containers().items():
        assert container["State"]["Health"]["Status"] == "healthy", name
        assert container["HostConfig"]["ReadonlyRootfs"], name
        assert output("podman", "exec", container["Id"], "id", "-u") == "10001\n"
        published = [port["HostIp"] for ports in container["HostConfig"]["PortBindings"].values() for port in ports]
        assert set(published) == (set() if name == "minio" else {"127.0.0.1"})
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600
    assert "needs a valid token" in run("list", host=settings["host"], check=False).stderr


def test_model_trained_in_containers_is_served(folder, settings, pipeline):
    lines = run("detect", folder / "rooms", "--json", "--min-score", 0.05, **settings).stdout.splitlines()
    assert len(lines) == 8
    assert any(json.loads(line)["detections"] for line in lines)


def test_shards_run_in_containers_of_their_own(folder, settings):
    (folder / "one.toml").write_text(SMALL.replace("room = 4", "room = 1"))
    pod = [f"--network={PROJECT}_default", f"--env-file={folder}/.env", "--env=FACEPLATE_LABELER=labeler:50052"]
    pod += [f"--volume={folder}/one.toml:/one.toml:ro"]
    for index in range(2):
        command = f"render shared --count 2 --shard {index}/2 --recipe /one.toml --json"
        result = json.loads(in_image("renderer", pod, *command.split()))
    assert result["images"] == 2


def test_every_query_in_the_manual_has_an_answer(settings, pipeline, history):
    stop = threading.Event()

    def camera():
        picture = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
        while not stop.is_set():
            yield from [picture] * 8
            time.sleep(0.2)

    with Client(**settings) as client, ExitStack() as stack:
        stack.callback(stop.set)
        for _ in client.stream(camera(), register=Register()):
            if history("faceplate_open_streams") == [1]:
                stop.set()
    manual = (ROOT / "docs/deployment.md").read_text().partition("## Metrics")[2].partition("\n## ")[0]
    queries = re.findall(r"^\| [^`|]+ \| `(.+)` \|$", manual, re.MULTILINE)
    assert len(queries) >= 8
    assert [query for query in queries if not history(query)] == []
    assert history("faceplate_rendered_frames_total") == [8]
    assert history('faceplate_job_total{name="rooms",stage="rendering"}') == [8]
    assert history('faceplate_job_total{name="tuned",stage="training"}') == [4]
    assert history('faceplate_served_model{model="tuned"}') == [1]


def test_gpu_file_gives_three_services_their_images_and_devices(folder, settings):
    merged = output("docker-compose", "-f", "compose.yaml", "-f", "gpu.yaml", "config", "--format", "json", cwd=folder)
    on_gpu = {
        name: (service["image"].endswith("-gpu"), service["environment"]["FACEPLATE_DEVICE"])
        for name, service in json.loads(merged)["services"].items()
        if service.get("deploy")
    }
    assert on_gpu == dict.fromkeys(["renderer", "trainer", "detector"], (True, "cuda"))


def test_health_follows_the_store_and_new_containers_keep_it(folder, settings, pipeline):
    output("docker-compose", "stop", "minio", cwd=folder)
    wait_for(lambda: not is_healthy(containers()["labeler"]["Id"]))
    output("docker-compose", "stop", cwd=folder)
    assert {container["State"]["ExitCode"] for container in containers().values()} == {0}
    output("docker-compose", "down", cwd=folder)
    assert up(folder) == settings
    wait_for(lambda: run_json("status", **settings)["model"] == "tuned")
