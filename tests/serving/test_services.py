import ctypes
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from faceplate import Client
from faceplate.channels import Channel
from faceplate.client.files import LocalFile
from faceplate.client.uploads import upload
from faceplate.errors import NotFound, TimedOut, Unavailable
from faceplate.settings import MIB, PORTS, Settings
from faceplate.v1.trainer_pb2 import RollbackRequest
from faceplate.v1.trainer_pb2_grpc import TrainerServiceStub
from tests.processes import (
    FACEPLATE,
    Minio,
    Service,
    children_of,
    environment,
    free_port,
    is_alive,
    run,
    run_json,
    wait_for,
)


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


def test_sigterm_that_reaches_another_thread_than_the_main_one_stops_the_service():
    with Service("labeler") as service:
        pid = service.process.pid
        thread = min(int(task.name) for task in Path(f"/proc/{pid}/task").iterdir() if int(task.name) != pid)
        assert ctypes.CDLL(None).tgkill(pid, thread, signal.SIGTERM) == 0
        assert service.process.wait(10) == 0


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
    with Service("labeler") as service, Client(labeler=service.address, deadline_seconds=1) as client:
        client.list()
        service.process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimedOut, match="The labeler at"):
            client.list()
        with pytest.raises(Unavailable, match="said nothing for 1 s"):
            list(client.samples("any"))
        with pytest.raises(Unavailable, match="said nothing for 1 s"):
            upload(client, "labeler", "any", [LocalFile.in_memory("a", bytes(20 * MIB))])
        service.stop(signal.SIGKILL)
        with Client(labeler=service.address) as late, pytest.raises(Unavailable, match=service.address):
            late.list()


def test_stream_of_replies_ends_if_its_server_dies_just_as_it_begins():
    empty_settings_frame = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        ThreadPoolExecutor(1) as pool,
        Client(labeler=f"127.0.0.1:{listener.getsockname()[1]}") as client,
    ):
        listing = pool.submit(list, client.samples("any"))
        with listener.accept()[0] as connection:
            connection.sendall(empty_settings_frame)
            while b"ListSamples" not in connection.recv(65536):
                pass
            listener.close()
        with pytest.raises(Unavailable, match="does not answer"):
            listing.result(20)


def test_calls_wait_a_moment_for_a_peer_that_is_coming_back():
    failures = {"ListItems": 1, "ListSamples": 2, "Rollback": 1}

    class Flaky(grpc.GenericRpcHandler):
        def service(self, details):
            def answer(_, context):
                failures[name := details.method.split("/")[-1]] -= 1
                if failures[name] >= 0:
                    context.abort(grpc.StatusCode.UNAVAILABLE, "starting")
                yield b""

            return grpc.unary_stream_rpc_method_handler(answer)

    server = grpc.server(ThreadPoolExecutor(1), [Flaky()])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with Channel("labeler", address, Settings()) as channel:
        assert channel.unary_unary("/faceplate.v1.ItemService/ListItems")(b"") == b""
        assert list(channel.unary_stream("/faceplate.v1.LabelerService/ListSamples")(b"")) == [b""]
        with pytest.raises(Unavailable):
            TrainerServiceStub(channel).Rollback(RollbackRequest())
    server.stop(0)


def test_embedded_services_die_with_a_killed_command():
    script = "import faceplate; c = faceplate.Client(); c.channel('labeler'); print(c._sockets, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        sockets = Path(os.fsdecode(command.stdout.readline().strip()))
        (child,) = children_of(command.pid)
        command.kill()
    wait_for(lambda: not is_alive(child) and not sockets.exists())


def test_list_begins_with_the_starter_with_or_without_a_labeler():
    with Service("labeler") as service:
        (starter,) = listed = run_json("list", labeler=service.address)
    assert (starter["name"], starter["kind"], starter["served"]) == ("starter", "model", True)
    assert run_json("list") == listed


@pytest.mark.parametrize(("command", "heavy"), [("--help", {"grpc", "pydantic", "rich"}), ("list", {"rich", "minio"})])
def test_quick_commands_load_nothing_heavy(command, heavy):
    timed = [sys.executable, "-X", "importtime", *FACEPLATE[1:], command]
    lines = subprocess.run(timed, capture_output=True, text=True, check=True, timeout=60).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "PIL", "structlog", *heavy}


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
        (["delete", "starter"], {}, "starter is built in"),
        (["serve", "labeler", "--listen", "0.0.0.0:0"], {}, "FACEPLATE_ADMIN_TOKENS"),
    ],
)
def test_mistake_gets_one_line_that_names_it(arguments, settings, cause):
    done = run(*arguments, check=False, **settings)
    assert (done.returncode, done.stdout) == (1, "")
    assert [cause in line for line in done.stderr.splitlines()] == [True]
