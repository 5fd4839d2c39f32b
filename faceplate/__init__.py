"""Train fixture detectors on rendered photos, and find the fixtures in survey video."""

import os
from typing import TYPE_CHECKING

from faceplate.errors import FaceplateError

if TYPE_CHECKING:
    from faceplate.client import Client

__all__ = ["Client", "FaceplateError"]

# ONNX Runtime reports to Microsoft unless this is set before it loads. Child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> object:
    # Imported on first use, so that Blender's worker and `--help` do not load gRPC.
    if name == "Client":
        from faceplate.client import Client

        return Client
    raise AttributeError(f"module 'faceplate' has no attribute {name!r}")
