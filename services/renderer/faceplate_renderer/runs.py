"""Runs: resolving an order, and rendering the frames of a shard that the store lacks."""

import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from faceplate.errors import Cancelled, InvalidInput, OverLimit, Refused
from faceplate.serving.jobs import Job
from faceplate.store.base import Store
from faceplate.store.records import encode_records
from faceplate.v1.renderer_pb2 import RenderOrder, RenderRun, Shard
from faceplate_renderer.frames import Frame, Task
from faceplate_renderer.recipe import Recipe, parse_recipe
from faceplate_renderer.workers import Workers

RENDERER_VERSION = 2
MAX_FRAMES = 1_000_000


def resolve_order(order: RenderOrder) -> RenderRun:
    if find_spec("bpy") is None:
        raise Refused("Blender's bpy is not installed. It needs Python 3.11 or 3.13, and faceplate[renderer].")
    if not order.count:
        raise InvalidInput("The count of images must be at least 1.")
    if order.count > MAX_FRAMES:
        raise OverLimit(f"A render is limited to {MAX_FRAMES:,} images. Make several, each with its own seed.")
    recipe = parse_recipe(order.recipe)
    if order.classes:
        recipe = recipe.only(order.classes)
    return RenderRun(
        name=order.name,
        count=order.count,
        seed=order.seed,
        recipe=recipe.model_dump_json(),
        classes=list(recipe.class_shares()),
        renderer_version=RENDERER_VERSION,
        frames_per_scene=recipe.views_per_room,
    )


def shard_scenes(run: RenderRun, shard: Shard) -> list[range]:
    """Return the frame indices of each scene of a shard."""
    count, step = shard.count or 1, run.frames_per_scene
    if shard.index >= count:
        raise InvalidInput(f"There is no shard {shard.index} of {count}. Shards count from 0.")
    return [range(first, min(first + step, run.count)) for first in range(shard.index * step, run.count, count * step)]


def render_shard(run: RenderRun, shard: Shard, store: Store, workers: Workers, job: Job) -> None:
    if run.renderer_version != RENDERER_VERSION:
        raise Refused(f"{run.name} was begun by another version of the renderer. Finish it there, or delete it.")
    recipe, scenes = Recipe.model_validate_json(run.recipe), shard_scenes(run, shard)
    stored = set(store.keys(f"renders/{run.name}/frames"))
    missing = [tuple(index for index in scene if _frame_key(run, index) not in stored) for scene in scenes]
    total = sum(map(len, scenes))
    done = itertools.count(total - sum(map(len, missing)))
    job.report("rendering", next(done), total)

    def keep(frame: Frame) -> None:
        _store_frame(store, run, frame)
        job.report("rendering", next(done), total)

    batches = _batches([indices for indices in missing if indices], workers.count)
    _in_parallel(
        lambda indices: workers.render(Task(recipe, run.seed, indices), keep, job.check), batches, workers.count, job
    )
    job.report("rendering", total, total)


def _batches(scenes: list[tuple[int, ...]], cores: int) -> Iterator[tuple[int, ...]]:
    """Yield whole scenes, then the last few in parts so that no core waits for another."""
    whole = len(scenes) - len(scenes) % cores
    yield from scenes[:whole]
    for indices in scenes[whole:]:
        size = math.ceil(len(indices) / (cores // (len(scenes) - whole)))
        yield from (indices[first : first + size] for first in range(0, len(indices), size))


def _in_parallel(
    work: Callable[[tuple[int, ...]], None], batches: Iterator[tuple[int, ...]], threads: int, job: Job
) -> None:
    """Do all the batches, or stop the others and raise as soon as one fails."""
    remaining, failures = iter(list(batches)), []

    def drain() -> None:
        try:
            for batch in remaining:
                work(batch)
        except Exception as error:
            failures.append(error)
            job.stop(Cancelled("Another frame failed."))

    with ThreadPoolExecutor(threads) as pool:
        for _ in range(threads):
            pool.submit(drain)
    if failures:
        raise failures[0]


def _store_frame(store: Store, run: RenderRun, frame: Frame) -> None:
    record, folder = frame.record, f"renders/{run.name}/files"
    record.color = store.save(folder, ".jpg", frame.color_jpeg)
    record.instance_ids = store.save(folder, ".png", frame.instance_ids_png)
    record.depth = store.save(folder, ".png", frame.depth_png)
    store.create(_frame_key(run, record.index), encode_records(record))


def _frame_key(run: RenderRun, index: int) -> str:
    return f"renders/{run.name}/frames/{index:06}.json"
