"""A real Kubernetes control plane on loopback. It has no kubelet, so its Pods stay Pending."""

import json
import os
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.processes import free_port, wait_for

CHART = Path(__file__).parents[2] / "deploy/helm"
CONTROLLERS = "serviceaccount,deployment,replicaset,job"


def make_certificate(folder, *addresses):
    """Write a self-signed tls.crt and its tls.key."""
    names = ",".join(f"IP:{address}" for address in addresses)
    make = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName={names}"
    subprocess.run(
        [*make.split(), "-keyout", "tls.key", "-out", "tls.crt"], cwd=folder, check=True, capture_output=True
    )
    return folder / "tls.crt", folder / "tls.key"


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self._variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")}

    def run(self, *command, stdin=None, check=True):
        done = subprocess.run(command, input=stdin, env=self._variables, capture_output=True, text=True, timeout=60)
        assert not check or done.returncode == 0, done.stderr
        return done

    def namespace(self):
        """Make one that enforces the restricted profile on Pods, and warns of it on what makes Pods."""
        name = f"test-{uuid.uuid4().hex[:8]}"
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
        self.apply(name, json.dumps(namespace))
        return name

    def apply(self, namespace, manifests, check=True):
        strictly = ("--server-side", "--validate=strict", "--warnings-as-errors")
        return self.run("kubectl", "apply", "-n", namespace, *strictly, "-f", "-", stdin=manifests, check=check)

    def get(self, namespace, kinds):
        return json.loads(self.run("kubectl", "get", "-n", namespace, kinds, "-o", "json").stdout)["items"]

    def helm(self, *arguments, values, check=True):
        return self.run("helm", *arguments, "faceplate", CHART, "--values", "-", stdin=json.dumps(values), check=check)

    @contextmanager
    def running(self):
        cert, key = make_certificate(self.folder, "127.0.0.1")
        token, port, etcd = uuid.uuid4().hex, free_port(), f"http://127.0.0.1:{free_port()}"
        (self.folder / "tokens.csv").write_text(f"{token},tester,1,system:masters\n")
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(cert)}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").write_text(json.dumps(config))
        with ExitStack() as stack:

            def start(program, options):
                log = stack.enter_context((self.folder / f"{program}.log").open("w"))
                command = [program, *(f"--{name}={value}" for name, value in options.items())]
                process = stack.enter_context(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
                stack.callback(process.kill)

            peers = f"http://127.0.0.1:{free_port()}"
            start("etcd", {"listen-client-urls": etcd, "advertise-client-urls": etcd, "listen-peer-urls": peers})
            start(
                "kube-apiserver",
                {
                    "etcd-servers": etcd,
                    "bind-address": "127.0.0.1",
                    "advertise-address": "127.0.0.1",
                    "endpoint-reconciler-type": "none",
                    "secure-port": port,
                    "tls-cert-file": cert,
                    "tls-private-key-file": key,
                    "token-auth-file": "tokens.csv",
                    "authorization-mode": "RBAC",
                    "service-account-issuer": "https://kubernetes.default.svc",
                    "service-account-key-file": key,
                    "service-account-signing-key-file": key,
                },
            )
            wait_for(lambda: self.run("kubectl", "get", "--raw", "/readyz", check=False).returncode == 0)
            start(
                "kube-controller-manager",
                {"kubeconfig": "kubeconfig", "controllers": CONTROLLERS, "leader-elect": "false", "secure-port": 0},
            )
            yield self
