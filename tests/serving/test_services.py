import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from faceplate import Client
from faceplate.errors import NotFound, TimedOut, Unavailable
from faceplate.settings import PORTS
from tests.processes import FACEPLATE, Minio, Service, children_of, environment, free_port, is_alive, run, wait_for


def is_serving(address, name=""):
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name), timeout=10)
    return reply.status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize("name", PORTS)
def test_service_has_health_reflection_json_logs_and_a_clean_stop(name):
    with Service(name) as service:
        wait_for(lambda: is_serving(service.address))
        with grpc.insecure_channel(service.address) as channel:
            assert f"faceplate.v1.{name.title()}Service" in ProtoReflectionDescriptorDatabase(channel).get_services()
        assert service.stop() == 0
        assert len(service.log()) == len(service.log_text().splitlines())
        assert {line["service"] for line in service.log()} == {name}


def test_health_follows_the_store(tmp_path):
    with Minio(tmp_path) as minio, Service("labeler", **minio.settings()) as service:
        wait_for(lambda: is_serving(service.address))
        minio.stop()
        wait_for(lambda: not is_serving(service.address))
        assert is_serving(service.address, "liveness")
        minio.start()
        wait_for(lambda: is_serving(service.address))


def test_request_id_follows_a_call_across_services_and_errors_are_counted():
    port = free_port()
    with Service("labeler", metrics_port=port) as labeler, Service("trainer", labeler=labeler.address) as trainer:
        with Client(trainer=trainer.address) as client, pytest.raises(NotFound, match="no dataset named absent"):
            client.train("model", "absent", parent="imagenet")
        first, second = (
            [line["request_id"] for line in s.log() if line["event"] == "call"] for s in (trainer, labeler)
        )
        assert len(first) == 1
        assert first == second
        metrics = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        assert 'faceplate_calls_total{code="NOT_FOUND",method="/faceplate.v1.LabelerService/GetDataset"} 1' in metrics


def test_call_to_a_frozen_or_absent_service_ends_with_its_name():
    with Service("labeler") as service, Client(labeler=service.address, deadline_seconds=2) as client:
        client.list()
        service.process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimedOut, match="The labeler at"):
            client.list()
        with pytest.raises(Unavailable, match="said nothing for 2 s"):
            list(client.samples("any"))
        service.stop(signal.SIGKILL)
        with Client(labeler=service.address) as late, pytest.raises(Unavailable, match=service.address):
            late.list()


def test_embedded_services_are_private_and_die_with_a_killed_command():
    script = "import faceplate; c = faceplate.Client(); c.list(); print(c._sockets, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        sockets = Path(os.fsdecode(command.stdout.readline().strip()))
        (child,) = children_of(command.pid)
        assert sockets.stat().st_mode & 0o777 == 0o700
        command.kill()
    wait_for(lambda: not is_alive(child) and not sockets.exists())


def test_other_commands_use_a_running_up(tmp_path):
    variables = environment(store=tmp_path)
    command = [*FACEPLATE, "up", "--json", "--port", str(20_000 + os.getpid() % 2000 * 4)]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            assert "detector" in up.stdout.readline()
            run("list", store=tmp_path)
            assert "already running" in run("up", store=tmp_path, check=False).stderr
            services = children_of(up.pid)
        finally:
            up.terminate()
        assert "ListItems" in up.communicate()[1]
    assert (up.returncode, len(services), any(map(is_alive, services))) == (0, 4, False)


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["list"], {"max_streams": "many"}, "FACEPLATE_MAX_STREAMS"),
        (["list"], {"store": "s3://bucket"}, "FACEPLATE_STORE must be"),
        (["delete", "absent"], {}, "Nothing is named absent"),
        (["serve", "labeler", "--listen", "0.0.0.0:0"], {}, "FACEPLATE_ADMIN_TOKENS"),
    ],
)
def test_mistake_gets_one_line_that_names_it(arguments, settings, cause):
    done = run(*arguments, check=False, **settings)
    assert (done.returncode, done.stdout) == (1, "")
    assert [cause in line for line in done.stderr.splitlines()] == [True]
