"""What this machine can render with."""

import ctypes
import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import structlog

from faceplate.errors import Refused
from faceplate.settings import Settings

log = structlog.get_logger()
Engine = Literal["cycles", "eevee"]

_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dri", "/dev/dxg")
_RACE_SECONDS = 100


class Machine(NamedTuple):
    gpu_backend: str = ""
    """Such as OPTIX or METAL; empty where Cycles has no GPU."""
    fastest_engine: Engine = "cycles"
    """Without a GPU, Eevee runs on a software rasteriser and is several times slower."""


def survey_machine(settings: Settings) -> Machine:
    if find_spec("bpy") is None:
        raise Refused("Blender's bpy is not installed. It needs Python 3.11 or 3.13, and faceplate[renderer].")
    may_have_gpu = sys.platform == "darwin" or any(Path(device).exists() for device in _GPU_DEVICES)
    machine = race_engines() if may_have_gpu and settings.device != "cpu" else Machine()
    if settings.device == "cuda" and machine.gpu_backend not in ("OPTIX", "CUDA"):
        raise Refused("FACEPLATE_DEVICE is cuda, but Blender finds no NVIDIA GPU. Check the driver, or unset it.")
    log.info("machine surveyed", device=machine.gpu_backend or "CPU", engine=machine.fastest_engine)
    return machine


def race_engines() -> Machine:
    """Ask a Blender of its own, since a driver that cannot run Eevee ends the process."""
    command = [sys.executable, "-P", "-m", "faceplate_renderer.blender.race"]
    try:
        output = subprocess.run(command, capture_output=True, timeout=_RACE_SECONDS, check=False).stdout
    except subprocess.TimeoutExpired as timeout:
        output = timeout.stdout or b""
    answers = [json.loads(line) for line in output.splitlines() if line.startswith(b'["')]
    return Machine(*answers[-1]) if answers else Machine()


def check_engine(engine: str) -> None:
    if engine == "eevee" and sys.platform == "linux":
        try:
            ctypes.CDLL("libEGL.so.1")
        except OSError:
            raise Refused(
                "Eevee needs libEGL.so.1, which cannot be loaded. "
                'Install libegl1, libegl-mesa0 and libgl1-mesa-dri, or set engine = "cycles" in the recipe.'
            ) from None
