"""A worker: `python -m faceplate_renderer.blender SOCKET SCRATCH GPU_BACKEND`. It answers each task with its frames."""

import fcntl
import os
import sys
from multiprocessing.connection import Connection
from pathlib import Path

from faceplate.errors import FaceplateError
from faceplate_renderer.blender.loading import load_blender
from faceplate_renderer.developing import detail_regions, develop
from faceplate_renderer.frames import Task, encode_frame
from faceplate_renderer.planning import plan_scene
from faceplate_renderer.truth import Surveyor


def _serve(parent: Connection, scratch: Path, gpu_backend: str) -> None:
    load_blender()
    from faceplate_renderer.blender.studio import Studio

    studio = Studio(scratch, gpu_backend)
    while True:
        task: Task = parent.recv()
        recipe = task.recipe
        scene = plan_scene(recipe, task.seed, task.indices[0] // recipe.views_per_room, task.library)
        surveyor = Surveyor(scene)
        studio.stage(scene, recipe.engine)
        for index in task.indices:
            view = scene.views[index % recipe.views_per_room]
            truth = surveyor.survey(view.camera)
            regions = detail_regions(scene, view.camera, truth)
            radiance = studio.photograph(view, recipe.samples, regions, recipe.fixture_samples)
            photo = develop(radiance, view.brightness, truth.instance_ids > 0)
            parent.send(encode_frame(index, scene, view, truth, photo))


def _die_with_parent() -> None:
    """Have the kernel end this process with SIGIO when standard input closes, even in the middle of a render."""
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def main(socket: str, scratch: str, gpu_backend: str) -> None:
    _die_with_parent()
    parent = Connection(int(socket))
    try:
        _serve(parent, Path(scratch), gpu_backend)
    except FaceplateError as error:
        parent.send(error)
        parent.poll(None)  # The parent ends a worker that has failed.


if __name__ == "__main__":
    main(*sys.argv[1:])
