"""Loads Blender into a worker."""

import importlib
import os
import sys

import cv2

from faceplate.errors import Refused


def load_blender() -> None:
    """Import bpy for use on one core."""
    cv2.setNumThreads(0)
    # Blender sizes its thread pool by the cores that it sees on loading, and idle threads of that pool spin:
    # with one worker per core they would take half the machine.
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    try:
        importlib.import_module("bpy")
    except ImportError as error:
        raise Refused(f"Blender cannot be loaded ({error}). Install that library; `make` lists all it needs.") from None
    if cores:
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), cores)
