"""Cycles' GPUs."""

import bpy

_BEST_FIRST = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")


def find_gpu_backend() -> str:
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built = {backend for backend, *_ in preferences.get_device_types(bpy.context)}
    for backend in _BEST_FIRST:
        if backend in built and any(device.type == backend for device in preferences.get_devices_for_type(backend)):
            return backend
    return ""


def use_gpus(backend: str) -> None:
    preferences = bpy.context.preferences.addons["cycles"].preferences
    preferences.compute_device_type = backend
    for device in preferences.get_devices_for_type(backend):
        device.use = device.type == backend
    bpy.context.scene.cycles.device = "GPU"
    bpy.context.scene.cycles.denoising_use_gpu = True
