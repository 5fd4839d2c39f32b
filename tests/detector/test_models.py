import json
import subprocess
import threading

import pytest

from faceplate import Client
from faceplate.errors import Corrupt, NotFound
from faceplate.media.photos import encode_jpeg
from faceplate.settings import Settings
from faceplate.store import open_store
from faceplate.store.folder import FolderStore
from faceplate.store.items import delete_item
from tests.processes import FACEPLATE, Minio, Service, environment, run, run_json, wait_for
from tests.red_finder import picture, publish

JPEG = encode_jpeg(picture())


def complaints(service):
    return [line["error"] for line in service.log() if line["event"] == "keeping the loaded model"]


def test_replicas_follow_promotions_and_outlast_a_corrupt_model_and_the_store(tmp_path):
    with Minio(tmp_path) as minio:
        store = open_store(Settings(**minio.settings()))
        publish(store, "first")
        with (
            Service("detector", **minio.settings()) as one,
            Service("detector", **minio.settings()) as two,
            Client(detector=one.address) as client,
            Client(detector=two.address) as other,
        ):
            switched, responses = threading.Event(), []
            for response in client.stream(iter(lambda: not switched.is_set() and JPEG, False), keep=True):
                responses.append(response)
                if len(responses) == 1:
                    publish(store, "second", label="crimson")
                if response.answer.model == "second":
                    switched.set()
                assert len(responses) < 10_000
            assert [response.frame_id for response in responses] == list(range(len(responses)))
            labels = {(response.answer.model, response.answer.detections[0].label) for response in responses}
            assert labels == {("first", "red"), ("second", "crimson")}
            wait_for(lambda: other.status().model == "second", seconds=10)

            publish(store, "broken", onnx_file=b"no model")
            assert "cannot be run" in wait_for(lambda: complaints(one))[0]
            assert client.detect_photo(JPEG).model == "second"
            with pytest.raises(Corrupt):
                client.detect_photo(JPEG, model="broken")

            minio.stop()
            wait_for(lambda: "does not answer" in complaints(one)[-1])
            assert client.detect_photo(JPEG).model == "second"
            minio.start()
            publish(store, "third")
            wait_for(lambda: client.status().model == "third")


def test_deleted_model_is_no_longer_served_by_name(client, red_store):
    def is_gone():
        try:
            return not client.detect_photo(JPEG, model="passing")
        except NotFound:
            return True

    publish(FolderStore(red_store), "passing", promote=False)
    assert client.detect_photo(JPEG, model="passing").model == "passing"
    delete_item(FolderStore(red_store), "passing")
    wait_for(is_gone, seconds=10)


def test_onnx_runtime_keeps_no_telemetry(red_store, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    run("status", store=red_store)
    assert not list(tmp_path.rglob("Microsoft"))  # Where it would keep a device id and its queue of events.


def test_threads_follow_a_containers_cpu_quota(red_store):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], check=False).returncode:
        pytest.skip("This user cannot make a mount namespace.")
    quota = 'mount -t tmpfs none /sys/fs/cgroup && echo 100000 100000 > /sys/fs/cgroup/cpu.max && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", quota, "sh", *FACEPLATE, "status", "--json"]
    assert json.loads(subprocess.check_output(command, env=environment(store=red_store)))["threads"] == 1


def test_cuda_that_cannot_load_fails_the_start_and_auto_names_its_device(red_store):
    refused = run("status", store=red_store, device="cuda", check=False)
    assert refused.returncode == 1
    assert "no CUDA provider" in refused.stderr
    assert run_json("status", store=red_store)["provider"] == "CPUExecutionProvider"
