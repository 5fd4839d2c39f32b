import subprocess

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from faceplate import Client
from faceplate.errors import Unavailable
from faceplate.settings import PORTS
from tests.processes import Service, free_port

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


def test_tls_serves_clients_that_trust_it_and_probes_on_a_plain_port(tmp_path):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", free_port()
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    with Service("labeler", tls_cert=cert, tls_key=key, probe_port=port, **TOKENS) as service:
        with Client(labeler=service.address, tls_ca=cert, token="data-secret") as client:
            assert client.list() == ()
        with Client(labeler=service.address, token="data-secret") as client, pytest.raises(Unavailable):
            client.list()
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service="liveness"))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
