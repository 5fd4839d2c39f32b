"""A worker, which answers each task with its frames."""

import tempfile
from multiprocessing.connection import Connection
from pathlib import Path

from faceplate_renderer.blender.loading import load_blender
from faceplate_renderer.children import run_child
from faceplate_renderer.developing import detail_regions, develop
from faceplate_renderer.frames import Task, encode_frame
from faceplate_renderer.planning import plan_scene, plan_walk
from faceplate_renderer.truth import Surveyor


def _serve(parent: Connection, gpu_backend: str) -> None:
    load_blender()
    from faceplate_renderer.blender.studio import Studio

    studio = Studio(Path(tempfile.gettempdir()), gpu_backend)
    while True:
        task: Task = parent.recv()
        recipe = task.recipe
        if task.walk_frames:
            scene = plan_walk(recipe, task.seed, task.walk_frames, task.library)
        else:
            scene = plan_scene(recipe, task.seed, task.indices[0] // recipe.views_per_room, task.library)
        surveyor = Surveyor(scene)
        studio.stage(scene, recipe.engine)
        for index in task.indices:
            view = scene.views[index % len(scene.views)]
            truth = surveyor.survey(view.camera)
            regions = detail_regions(scene, view.camera, truth)
            radiance = studio.photograph(view, recipe.samples, regions, recipe.fixture_samples)
            photo = develop(radiance, view.brightness, truth.instance_ids > 0)
            parent.send(encode_frame(index, scene, view, truth, photo))


if __name__ == "__main__":
    run_child(_serve)
