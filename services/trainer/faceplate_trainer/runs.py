"""Runs training in processes of its own, which give all their memory back."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress

import structlog

from faceplate.errors import FaceplateError, error_for
from faceplate.serving.jobs import Report
from faceplate.settings import Settings
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.architectures import origin

log = structlog.get_logger()
SETTINGS_VARIABLE = "FACEPLATE_WORKER_SETTINGS"
_WORKER_ENVIRONMENT = {
    # The processes meet through files and loopback, and open no port to the network.
    "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    # Keeping freed tensors' pages, in place of faulting them in anew, makes a CPU step a tenth faster.
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "OMP_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
}
_COUNT_GPUS = "import torch; print(torch.cuda.device_count())"


def run_training(name: str, settings: Settings, report: Report, check: Callable[[], None]) -> None:
    """Return when the model is published. The processes end when their standard input closes, however we end."""
    python = (sys.executable, "-P", "-m")
    with tempfile.TemporaryDirectory(prefix="faceplate-") as folder, tempfile.TemporaryFile("w+") as stderr:
        process = subprocess.Popen(
            [
                *(*python, "torch.distributed.run", f"--nproc-per-node={_processes(settings)}"),
                *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file", f"--rdzv-endpoint={folder}/agents"),
                *("--local-addr=127.0.0.1", f"--log-dir={folder}"),
                *("--no-python", *python, "faceplate_trainer.learning.worker", name, f"{folder}/workers"),
            ],
            env=os.environ | _WORKER_ENVIRONMENT | {SETTINGS_VARIABLE: settings.model_dump_json()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        assert process.stdin
        assert process.stdout
        try:
            _relay(process.stdout, report, check)
        except FaceplateError:
            process.stdin.close()
            process.send_signal(signal.SIGTERM)
            raise
        finally:
            process.wait()
        if process.returncode:
            stderr.seek(0)
            log.error("training failed", output=stderr.read()[-8000:])
            raise FaceplateError("A training process died, perhaps for want of memory. Repeat the command to resume.")


def summary(model: Model) -> str:
    scores = [scores.ap50 for scores in model.validation.classes if scores.HasField("ap50")]
    kind = "synthetic validation" if model.validation.synthetic else "validation"
    scored = f", {kind} AP50 {sum(scores) / len(scores):.1f}" if scores else ""
    return f"{model.steps} steps on {model.request.dataset} from {origin(model.request)}{scored}"


def _processes(settings: Settings) -> int:
    """One for each GPU. On a CPU, two processes outrun one with twice the threads."""
    if settings.device != "cpu" and shutil.which("nvidia-smi"):
        gpus = int(subprocess.run([sys.executable, "-c", _COUNT_GPUS], capture_output=True, check=True).stdout)
        if gpus:
            return gpus
    return min(settings.cores, 2)


def _relay(lines: Iterable[str], report: Report, check: Callable[[], None]) -> None:
    """Pass on the workers' progress, and notice within moments when `check` raises."""
    inbox: queue.SimpleQueue[str] = queue.SimpleQueue()

    def read() -> None:
        for line in lines:
            inbox.put(line)
        inbox.put("")

    threading.Thread(target=read, daemon=True).start()
    while True:
        check()
        with suppress(queue.Empty):
            line = inbox.get(timeout=0.2)
            if not line:
                return
            if line.startswith('{"error"'):
                raise error_for(*json.loads(line)["error"])
            if line.startswith('{"progress"'):
                report(*json.loads(line)["progress"])
