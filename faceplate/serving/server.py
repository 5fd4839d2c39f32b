"""Runs one service until it is told to stop."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import grpc
import prometheus_client
import structlog
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse as Health
from grpc_reflection.v1alpha import reflection

from faceplate.channels import transport_options
from faceplate.errors import FaceplateError, InvalidInput, Refused
from faceplate.serving.access import Access
from faceplate.serving.host import Host
from faceplate.serving.interceptor import Interceptor
from faceplate.serving.logs import configure_logs
from faceplate.settings import Settings
from faceplate.signals import WAKE_SECONDS, set_on_signal

log = structlog.get_logger()
HEALTH_SECONDS = 3
# Every open call holds a thread. These are the ones that a detector's streams cannot take.
SPARE_THREADS = 192


def serve(
    service: str, address: str, settings: Settings, started: Callable[[Host], object] = lambda host: None
) -> None:
    """Block until SIGTERM or SIGINT, or until the host's `stopping` is set."""
    configure_logs(settings.log_level, service)
    # Our matrices are tiny. NumPy's threads would ignore a CPU quota, and stall for milliseconds on a busy machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    access = Access(settings, service)
    access.check_address(address)
    server = grpc.server(
        ThreadPoolExecutor(settings.max_streams + SPARE_THREADS),
        interceptors=[Interceptor(access)],
        options=[
            *transport_options(settings),
            ("grpc.so_reuseport", 0),
            ("grpc.http2.min_ping_interval_without_data_ms", 5000),
            # Clients then look the name up again and find new replicas. Open calls are not cut.
            ("grpc.max_connection_age_ms", 1000 * settings.connection_seconds),
        ],
    )
    host = Host(service, settings, server)
    set_on_signal(host.stopping)
    with host.cleanup:
        _listen(server, address, _credentials(settings))
        _load_mount(service)(host)
        checks = health.HealthServicer()
        checks.set("", Health.NOT_SERVING)  # Until the first check, it would say yes.
        checks.set("liveness", Health.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        reflection.enable_server_reflection([*host.exposed, health.SERVICE_NAME], server)
        _open_side_ports(host, address.rpartition(":")[0], checks)
        server.start()
        threading.Thread(target=_keep_health, args=(host, checks), daemon=True).start()
        log.info("serving", address=address)
        started(host)
        while not host.stopping.wait(WAKE_SECONDS):
            pass
        log.info("stopping")
        checks.enter_graceful_shutdown()
        calls_ended = server.stop(settings.shutdown_seconds)
        host.jobs.shut_down(settings.shutdown_seconds)
        calls_ended.wait()


def _load_mount(service: str) -> Callable[[Host], None]:
    try:
        mount: Callable[[Host], None] = entry_points(group="faceplate.services")[service].load()
    except ModuleNotFoundError as error:
        raise Refused(
            f"The {service} needs {error.name}, which is not installed. Install faceplate with its "
            f"`all` extra, or set FACEPLATE_{service.upper()} to the address of a running {service}."
        ) from error
    return mount


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if settings.tls_cert and settings.tls_key:
        return grpc.ssl_server_credentials([(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())])
    if settings.tls_cert or settings.tls_key:
        raise InvalidInput("TLS needs both FACEPLATE_TLS_CERT and FACEPLATE_TLS_KEY.")
    return None


def _listen(server: grpc.Server, address: str, credentials: grpc.ServerCredentials | None = None) -> None:
    try:
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        raise Refused(f"Cannot listen on {address}. Is it in use? Choose another HOST:PORT.") from error


def _open_side_ports(host: Host, interface: str, checks: health.HealthServicer) -> None:
    if host.settings.probe_port:  # Kubernetes' gRPC probes cannot speak TLS.
        probes = grpc.server(ThreadPoolExecutor(4))
        health_pb2_grpc.add_HealthServicer_to_server(checks, probes)
        _listen(probes, f"{interface}:{host.settings.probe_port}")
        probes.start()
        host.cleanup.callback(probes.stop, None)
    if host.settings.metrics_port:
        prometheus_client.REGISTRY.register(host.jobs)
        prometheus_client.start_http_server(host.settings.metrics_port, interface.strip("[]"))


def _keep_health(host: Host, checks: health.HealthServicer) -> None:
    """The name "liveness" says that the process answers; every other, that it can do its work."""
    while True:
        ready = True
        try:
            host.check_health()
        except FaceplateError as error:
            log.info("not ready", error=str(error))
            ready = False
        for name in ("", *host.exposed):
            checks.set(name, Health.SERVING if ready else Health.NOT_SERVING)
        if host.stopping.wait(HEALTH_SECONDS):
            return
