import os
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from faceplate import Client
from faceplate.errors import Unauthenticated, Unavailable
from faceplate.settings import MIB, PORTS
from tests.processes import Service, children_of, free_port, peak_megabytes, run

TOKENS = {"admin_tokens": "old-secret, new-secret", "datasets_tokens": "data-secret", "survey_tokens": "app-secret"}
READING = {"GetItem", "ListItems", "WatchJob"}
DATASETS_MAY_CALL = {
    "renderer": READING,
    "labeler": READING
    | {"CancelJob", "Generate", "GetDataset", "GetImageSet", "GetPicture", "ListSamples", "StreamBatches"},
    "trainer": READING,
    "detector": set(),
}


def methods(address):
    def with_token(*arguments, **keywords):
        return lambda requests: plain(*arguments, **keywords)(
            requests, metadata=[("authorization", "Bearer old-secret")]
        )

    with grpc.insecure_channel(address) as channel:
        plain, channel.stream_stream = channel.stream_stream, with_token
        database = ProtoReflectionDescriptorDatabase(channel)
        return [
            f"/{name}/{method.name}"
            for name in database.get_services()
            if name.startswith("faceplate.")
            for service in database.FindFileContainingSymbol(name).service
            for method in service.method
        ]


def outcome(address, method, token):
    with grpc.insecure_channel(address) as channel:
        call = channel.unary_stream(method)(b"", metadata=[("authorization", f"Bearer {token}")] if token else [])
        try:
            list(call)
        except grpc.RpcError as error:
            return error.code().name if error.code().name in ("UNAUTHENTICATED", "PERMISSION_DENIED") else "allowed"
    return "allowed"


@pytest.mark.parametrize("name", PORTS)
def test_every_call_needs_a_token_of_the_right_scope(name):
    peers = dict.fromkeys(PORTS, f"127.0.0.1:{free_port()}")
    with Service(name, **TOKENS, **peers) as service:
        served = methods(service.address)
        assert len(served) >= 3
        for method in served:
            datasets = method.rpartition("/")[2] in DATASETS_MAY_CALL[name]
            expected = {
                None: "UNAUTHENTICATED",
                "old-secre": "UNAUTHENTICATED",
                "data-secret": "allowed" if datasets else "PERMISSION_DENIED",
                "app-secret": "allowed" if name == "detector" else "PERMISSION_DENIED",
                "new-secret": "allowed",
            }
            assert {token: outcome(service.address, method, token) for token in expected} == expected, method
        assert "secre" not in service.log_text()


def test_a_strangers_message_is_not_read_into_memory():
    with Service("labeler", **TOKENS) as service, Client(labeler=service.address) as client:
        before = peak_megabytes(service.process.pid)
        with pytest.raises(Unauthenticated, match="FACEPLATE_TOKEN"):
            client.picture("x" * 100 * MIB)
        assert peak_megabytes(service.process.pid) < before + 50


@pytest.mark.parametrize("setting", ["token", "admin_tokens"])
def test_a_token_that_no_header_can_hold_is_refused_without_being_quoted(setting):
    refused = run("list", check=False, labeler=f"127.0.0.1:{free_port()}", **{setting: "sécret-word"})
    assert f"FACEPLATE_{setting.upper()}" in refused.stderr
    assert "cret-word" not in refused.stderr


def test_a_commands_own_services_have_no_port_and_a_socket_that_other_users_cannot_open():
    others = set(children_of(os.getpid()))
    with Client(metrics_port=free_port(), probe_port=free_port()) as client:
        client.channel("labeler")
        (child,) = set(children_of(os.getpid())) - others
        held = {str(link.readlink()) for link in Path(f"/proc/{child}/fd").iterdir() if link.exists()}
        tables = [Path(f"/proc/net/{kind}") for kind in ("tcp", "tcp6")]
        rows = [row.split() for table in tables if table.exists() for row in table.read_text().splitlines()[1:]]
        assert not held & {f"socket:[{row[9]}]" for row in rows}
        assert client._sockets.stat().st_mode & 0o777 == 0o700
        if os.geteuid() == 0:  # Only root can become another user.
            script = "import os, socket, sys; os.setuid(65534); socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
            command = [sys.executable, "-c", script, client._sockets / "labeler"]
            assert "PermissionError" in subprocess.run(command, capture_output=True, text=True, timeout=30).stderr


def test_tls_serves_clients_that_trust_it_and_probes_on_a_plain_port(tmp_path):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    with Service("labeler", tls_cert=cert, tls_key=key, probe_port=port, **TOKENS) as service:
        with Client(labeler=service.address, tls_ca=cert, token="data-secret") as client:
            assert [item.name for item in client.list()] == ["starter"]
        with Client(labeler=service.address, token="data-secret") as client, pytest.raises(Unavailable):
            client.list()
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service="liveness"))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
