import json
import random
import re
import subprocess
import urllib.request
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from faceplate import Client
from faceplate.settings import PORTS
from tests.deploy import pods
from tests.deploy.cluster import CHART, Cluster, make_certificate
from tests.deploy.pods import component
from tests.processes import wait_for

STORE = {"store": "http://minio:9000"}
ROUTE = {"enabled": True, "hostname": "survey.example.com", "gatewayClassName": "any", "certificateSecret": "public"}
ON_GPUS = {
    "gpus": 1,
    "runtimeClassName": "nvidia",
    "nodeSelector": {"accelerator": "true"},
    "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}],
}
MILLION = {"count": 1_000_000, "shards": 500, "parallelism": 2, "seed": 4_000_000_000, "args": ["--class", "socket"]}
SERVICE_PODS = {"renderer": 1, "labeler": 1, "trainer": 1, "detector": 1}  # No autoscaler runs, to make more detectors.
VARIANTS = {
    "default": ({}, SERVICE_PODS),
    "gpu": (
        dict.fromkeys(["renderer", "trainer", "detector", "renderPods"], ON_GPUS)
        | {"renders": {"A_b.c" * 20: MILLION}},
        SERVICE_PODS | {"render": 2},
    ),
    "fixed": (
        {
            "autoscaling": {"enabled": False},
            "networkPolicy": {"enabled": False},
            "image": {"registry": "registry.example.com/team", "pullSecrets": ["pull"]},
            "renderer": {"replicas": 3},
        },
        SERVICE_PODS | {"renderer": 3, "detector": 2},
    ),
    "route": ({"route": ROUTE}, SERVICE_PODS),
    "tls": (
        {
            "tlsSecret": "inner",
            "route": ROUTE | {"backendCaConfigMap": "authority"},
            "renders": {"rooms": MILLION | {"recipe": "[classes]\nsocket = 1\n"}},
        },
        SERVICE_PODS | {"render": 2},
    ),
}


def gateway_kind(kind, plural):
    """It takes any content, which `check_gateway.js` checks instead."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.gateway.networking.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved, for tests"},
        },
        "spec": {
            "group": "gateway.networking.k8s.io",
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    kinds = {"Gateway": "gateways", "GRPCRoute": "grpcroutes", "BackendTLSPolicy": "backendtlspolicies"}
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "nvidia"}, "handler": "gpu"}
    with Cluster(tmp_path_factory.mktemp("kubernetes")).running() as cluster:
        cluster.apply("default", yaml.safe_dump_all([runtime, *(gateway_kind(*kind) for kind in kinds.items())]))
        cluster.run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
        yield cluster


def rendered(cluster, values, kind=None):
    objects = yaml.safe_load_all(cluster.helm("template", values=STORE | values).stdout)
    return [item for item in objects if kind in (None, item["kind"])]


def pods_once_made(cluster, namespace, expected):
    def made():
        found = cluster.get(namespace, "pods")
        return found if Counter(map(component, found)) == expected else None

    return wait_for(made, seconds=30)


@pytest.mark.parametrize(("values", "expected"), VARIANTS.values(), ids=VARIANTS)
def test_variant_is_admitted_under_the_restricted_profile_and_makes_its_pods(cluster, values, expected):
    namespace, objects = cluster.namespace(), rendered(cluster, values)
    cluster.apply(namespace, yaml.safe_dump_all(objects))
    made = pods_once_made(cluster, namespace, expected)
    for service in (item for item in objects if item["kind"] == "Service"):
        selected = [pod for pod in made if service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()]
        ports = {pod["spec"]["containers"][0]["ports"][0]["containerPort"] for pod in selected}
        assert ports == {service["spec"]["ports"][0]["port"]} == {PORTS[component(service)]}
    for pod in made:
        (container,) = pod["spec"]["containers"]
        on_gpu = "renderPods" in values and component(pod) != "labeler"
        assert container["image"].endswith("-gpu") == ("nvidia.com/gpu" in container["resources"]["limits"]) == on_gpu
        assert ({"name": "FACEPLATE_DEVICE", "value": "cuda"} in container["env"]) == on_gpu
        assert container["securityContext"]["readOnlyRootFilesystem"]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [("runAsNonRoot: true", "runAsNonRoot: false", "violate PodSecurity"), ("completionMode", "mode", "not declared")],
)
def test_cluster_refuses_a_job_that_breaks_the_profile_or_the_schema(cluster, right, wrong, cause):
    job = yaml.safe_dump_all(rendered(cluster, {"renders": {"rooms": MILLION}}, "Job"))
    done = cluster.apply(cluster.namespace(), job.replace(right, wrong), check=False)
    assert done.returncode
    assert cause in done.stderr


def test_values_in_the_manual_make_a_route_and_a_job(cluster):
    examples = re.findall(r"```yaml\n(.*?)```", (CHART.parents[1] / "docs/deployment.md").read_text(), re.DOTALL)
    objects = rendered(cluster, yaml.safe_load("".join(examples)))
    cluster.apply(cluster.namespace(), yaml.safe_dump_all(objects))
    assert {"GRPCRoute", "Job"} < {item["kind"] for item in objects}


def test_large_numbers_reach_commands_and_settings_as_digits(cluster):
    values = {"renders": {"rooms": MILLION}, "env": {"FACEPLATE_MAX_PHOTO_PIXELS": 50_000_000}}
    (job,) = rendered(cluster, values, "Job")
    (container,) = job["spec"]["template"]["spec"]["containers"]
    command = "render rooms --count 1000000 --seed 4000000000 --shard $(JOB_COMPLETION_INDEX)/500 --class socket"
    assert container["args"] == command.split()
    assert {"name": "FACEPLATE_MAX_PHOTO_PIXELS", "value": "50000000"} in container["env"]


def test_route_fits_the_gateway_api_and_exposes_only_the_detector(cluster):
    def check(objects):
        script = Path(__file__).with_name("check_gateway.js")
        return subprocess.run(["node", script], input=json.dumps(objects), capture_output=True, text=True, timeout=60)

    objects = rendered(cluster, VARIANTS["tls"][0])
    policy, route, gateway = sorted((o for o in objects if "gateway" in o["apiVersion"]), key=lambda o: o["kind"])
    assert (done := check([policy, route, gateway])).returncode == 0, done.stderr
    assert "gatewayClassName" in check([gateway | {"spec": {"listeners": []}}]).stderr
    (rule,) = route["spec"]["rules"]
    assert [match["method"]["service"] for match in rule["matches"]] == ["faceplate.v1.DetectorService"]
    services = {item["metadata"]["name"]: component(item) for item in objects if item["kind"] == "Service"}
    assert [services[backend["name"]] for backend in rule["backendRefs"]] == ["detector"]


@pytest.mark.parametrize(("route", "detector"), [({}, []), (ROUTE, ["anyone"])])
def test_with_no_clients_named_services_admit_only_their_callers(cluster, route, detector):
    def admitted(policy):
        anyone = [{"podSelector": {"matchLabels": {"app.kubernetes.io/component": "anyone"}}}]
        peers = [peer for rule in policy["spec"]["ingress"] or [] for peer in rule.get("from") or anyone]
        return [peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"] for peer in peers]

    policies = rendered(cluster, {"networkPolicy": {"clients": [], "scrapers": []}, "route": route}, "NetworkPolicy")
    callers = {"renderer": ["labeler"], "labeler": ["trainer", "render"], "trainer": [], "render": []}
    assert {component(policy): admitted(policy) for policy in policies} == callers | {"detector": detector}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"store": "/data"}, "Pods cannot share a folder"),
        ({"detector": {"gpu": 1}}, "'gpu' not allowed"),
        ({"trainer": {"replicas": 2}}, "/trainer/replicas"),
        ({"renders": {"rooms": {"count": 8}}}, "shards"),
        ({"route": ROUTE | {"hostname": ""}}, "Set route.hostname"),
        ({"route": ROUTE, "tlsSecret": "inner"}, "route.backendCaConfigMap"),
    ],
)
def test_mistake_in_the_values_is_named(cluster, values, cause):
    assert cause in cluster.helm("template", values=STORE | values, check=False).stderr


def passes(probe, address):
    with grpc.insecure_channel(f"{address}:{probe['grpc']['port']}") as channel:
        request = health_pb2.HealthCheckRequest(service=probe["grpc"]["service"])
        reply = health_pb2_grpc.HealthStub(channel).Check(request, timeout=10)
    return reply.status == reply.SERVING


def test_installed_pods_pass_their_probes_under_tls_and_the_job_renders_its_set(cluster, minio, tmp_path):
    network = f"127.{random.randint(1, 254)}.{random.randint(1, 254)}"
    addresses = {name: f"{network}.{host}" for host, name in enumerate([*PORTS, "render"], 1)}
    cert, key = make_certificate(tmp_path, *addresses.values())
    namespace, store = cluster.namespace(), minio.settings("chart")
    secrets = {"token": "secret", "admin_tokens": "secret"} | {k: v for k, v in store.items() if k.endswith("key")}
    create = ("kubectl", "create", "-n", namespace, "secret", "generic")
    cluster.run(*create, "faceplate", *(f"--from-literal=FACEPLATE_{k.upper()}={v}" for k, v in secrets.items()))
    cluster.run(*create, "inner", f"--from-file={cert}", f"--from-file={key}", f"--from-file=ca.crt={cert}")
    render = {"count": 2, "shards": 2, "recipe": "width = 96\nheight = 72\nviews_per_room = 1\nfixtures_per_room = 4\n"}
    values = {
        "store": store["store"],
        "tlsSecret": "inner",
        "env": {"FACEPLATE_THREADS": 1},
        "renders": {"few": render},
    }
    cluster.helm("install", "-n", namespace, values=values)
    made = pods_once_made(cluster, namespace, SERVICE_PODS | {"render": 2})
    stored = cluster.get(namespace, "secrets,configmaps")

    with ExitStack() as stack:
        started = [(pod, stack.enter_context(pods.running(pod, stored, addresses, tmp_path))) for pod in made]
        for pod, process in started:
            (container,), address = pod["spec"]["containers"], addresses[component(pod)]
            if component(pod) == "render":
                assert process.wait(120) == 0
                continue
            assert "is serving" in process.stdout.readline()
            for kind in ("startup", "liveness", "readiness"):
                wait_for(lambda probe=container[f"{kind}Probe"], address=address: passes(probe, address), seconds=10)
            metrics = f"http://{address}:{pod['metadata']['annotations']['prometheus.io/port']}/metrics"
            assert b"faceplate_calls" in urllib.request.urlopen(metrics, timeout=10).read()
        with Client(labeler=f"{addresses['labeler']}:50052", token="secret", tls_ca=cert) as client:
            assert [(sample.width, sample.height) for sample in client.samples("few")] == [(96, 72)] * 2

    (before,) = cluster.get(namespace, "jobs")
    cluster.helm("upgrade", "-n", namespace, values=values | {"image": {"tag": "next"}})
    (after,) = cluster.get(namespace, "jobs")
    assert after["metadata"]["name"] != before["metadata"]["name"]
