"""Real processes for tests, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import pytest

FACEPLATE = [sys.executable, "-m", "faceplate"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def children_of(pid):
    """Return the ids of all of a process's descendants."""
    children = [
        int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
    ]
    return children + [descendant for child in children for descendant in children_of(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def environment(**settings):
    return os.environ | {f"FACEPLATE_{name.upper()}": str(value) for name, value in settings.items()}


def capped(megabytes):
    """Return a prefix for a command, whose processes then cannot allocate more. Threads' whole stacks count."""
    return ["prlimit", f"--data={megabytes * 10**6}", f"--stack={2**21}"]


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) // 1000


def run(*arguments, check=True, under=(), **settings):
    """Run a command with these settings, and `under` another command."""
    command = [*under, *FACEPLATE, *map(str, arguments)]
    done = subprocess.run(command, env=environment(**settings), capture_output=True, text=True, timeout=600)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def run_json(*arguments, **settings):
    return json.loads(run(*arguments, "--json", **settings).stdout)


def shared_path(relative):
    """Return a path in the developers' data folder beside the checkout, which users do not have."""
    path = Path(__file__).parents[2] / "shared" / relative
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    return path


class Process:
    process: subprocess.Popen

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
        return self.process.returncode


class Service(Process):
    """`faceplate serve`. After `stop`, `start` brings it back at the same address."""

    def __init__(self, name, address=None, under=(), **settings):
        self.name, self.settings, self._under = name, settings, under
        self.address = address or f"127.0.0.1:{free_port()}"
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115

    def start(self):
        command = [*self._under, *FACEPLATE, "serve", self.name, "--listen", self.address]
        self.process = subprocess.Popen(
            command, env=environment(**self.settings), stdout=subprocess.PIPE, stderr=self._log
        )
        assert self.process.stdout.readline(), self.log_text()

    def log_text(self):
        self._log.seek(0)
        return self._log.read()

    def log(self):
        return [json.loads(line) for line in self.log_text().splitlines() if line.startswith("{")]


class Minio(Process):
    def __init__(self, folder):
        self.folder, self.address = folder, f"127.0.0.1:{free_port()}"

    def settings(self, prefix="faceplate"):
        keys = {"store_access_key": "tester", "store_secret_key": "tester-secret"}
        return {"store": f"http://{self.address}/{prefix}", **keys}

    def start(self):
        variables = {
            "ROOT_USER": "tester",
            "ROOT_PASSWORD": "tester-secret",
            "UPDATE": "off",
            "BROWSER": "off",
        }
        self.process = subprocess.Popen(
            ["minio", "server", "--quiet", "--address", self.address, self.folder],
            env=os.environ | {f"MINIO_{name}": value for name, value in variables.items()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._ready)

    def _ready(self):
        try:
            with urllib.request.urlopen(f"http://{self.address}/minio/health/cluster", timeout=2):
                return True
        except OSError:
            return False
