"""Gives each peer an environment of its own, apart from faceplate's, for its versions and its licence."""

import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[1] / ".tools"
# Ultralytics would otherwise call its makers' hosts, and install packages as it runs.
ULTRALYTICS_VARIABLES = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
ULTRALYTICS = ("ultralytics", "torch==2.14.1", "torchvision==0.29.1", "onnx", "onnxruntime", "onnxslim", "onnxscript")


def peer_python(name: str, *requirements: str) -> Path:
    """Return the Python of an environment under .tools that has these packages. `make install` must have run."""
    uv, folder = TOOLS / "bootstrap/bin/uv", TOOLS / "peers" / name
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, *requirements], check=True)
    return folder / "bin/python"
