"""Prints a `Machine` as JSON: first what is safe, then, if there is a GPU, with the engine that proved faster."""

import json
import tempfile
import time
from pathlib import Path

from faceplate_renderer.blender.loading import load_blender
from faceplate_renderer.developing import detail_regions
from faceplate_renderer.machine import Engine, Machine
from faceplate_renderer.planning import plan_scene
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.truth import Surveyor


def faster_engine(recipe: Recipe, gpu_backend: str) -> Engine:
    from faceplate_renderer.blender.studio import Studio

    scene = plan_scene(recipe, 0, 0)
    view = scene.views[0]
    regions = detail_regions(scene, view.camera, Surveyor(scene).survey(view.camera))

    def seconds(engine: Engine) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            studio = Studio(Path(scratch), gpu_backend)
            studio.stage(scene, engine)
            for _ in ("compiles kernels", "counts"):
                began = time.perf_counter()
                studio.photograph(view, recipe.samples, regions, recipe.fixture_samples)
            return time.perf_counter() - began

    return "cycles" if seconds("cycles") <= seconds("eevee") else "eevee"


def main() -> None:
    load_blender()
    from faceplate_renderer.blender.devices import find_gpu_backend

    backend = find_gpu_backend()
    print(f"\n{json.dumps(Machine(backend))}", flush=True)
    if backend:
        print(f"\n{json.dumps(Machine(backend, faster_engine(Recipe(), backend)))}", flush=True)


if __name__ == "__main__":
    main()
