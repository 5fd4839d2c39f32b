"""Labelled images per second, beside BlenderProc on the same scenes.

python -m benchmarks.render [--defaults]
"""

import argparse
import pickle
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.peers import peer_python
from faceplate import Client
from faceplate_renderer.planning import plan_scene
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import Part, Scene

# The side of the square images, and how many rooms of eight views to render.
SIZES = {416: 2, 1024: 1}
SEED = 7
# With what BlenderProc would install into Blender's own Python on its first run.
BLENDERPROC = (
    *("blenderproc==2.8.0", "bpy==4.2.*", "numpy<2", "gitpython", "imageio", "opencv-python-headless<4.12"),
    *("pypng", "rich", "scikit-image", "scikit-learn", "scipy", "trimesh"),
)


def plain_data(scene: Scene) -> dict[str, object]:
    """Return a scene as built-in types and arrays, for an environment without faceplate."""

    def plain(part: Part) -> dict[str, object]:
        return {**vars(part.surface), "vertices": part.vertices, "triangles": part.triangles, "uv": part.uv}

    return {
        "backdrop": list(map(plain, scene.unlabelled)),
        "fixtures": [(fixture.label, list(map(plain, fixture.parts))) for fixture in scene.fixtures],
        "views": [{**vars(view.camera), "lights": list(map(vars, view.lights))} for view in scene.views],
    }


def faceplate_seconds(folder: Path, side: int, count: int) -> float:
    """Time `Client.render`: planning, rendering, storing and labelling, once its processes have started."""
    recipe = folder / "recipe.toml"
    with Client(store=folder / "store") as client:
        recipe.write_text("width = 64\nheight = 64")
        client.render(f"warm-up-{side}", 8, recipe=recipe)
        recipe.write_text(f"width = {side}\nheight = {side}")
        began = time.perf_counter()
        client.render(f"timed-{side}", count, SEED, recipe)
        return time.perf_counter() - began


def blenderproc_seconds(folder: Path, scenes: list[dict[str, object]], samples: int | None) -> float:
    """Time building, rendering and storing, once it has started. It is handed the scenes ready planned."""
    python = peer_python("blenderproc", *BLENDERPROC)
    (folder / "job.pickle").write_bytes(pickle.dumps({"scenes": scenes, "samples": samples}))
    done = subprocess.run([python, Path(__file__).with_name("render_peer.py"), folder], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return float((folder / "seconds").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defaults", action="store_true", help="time one 416 px image at BlenderProc's defaults")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if parser.parse_args().defaults:
            scene = plain_data(plan_scene(Recipe(width=416, height=416), SEED, 0))
            seconds = blenderproc_seconds(folder, [scene | {"views": scene["views"][:1]}], None)
            print(f"One image at BlenderProc's defaults: {seconds:.0f} CPU seconds")
            return
        print("size  images  faceplate/s  BlenderProc/s  ratio")
        for side, rooms in SIZES.items():
            recipe = Recipe(width=side, height=side)
            scenes = [plain_data(plan_scene(recipe, SEED, number)) for number in range(rooms)]
            count = rooms * recipe.views_per_room
            ours, theirs = faceplate_seconds(folder, side, count), blenderproc_seconds(folder, scenes, recipe.samples)
            print(
                f"{side:4}  {count:6}  {count / ours:11.3f}  {count / theirs:13.3f}  {theirs / ours:5.1f}", flush=True
            )


if __name__ == "__main__":
    main()
