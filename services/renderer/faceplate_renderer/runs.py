"""Runs: resolving an order, and rendering the frames of a shard that the store lacks."""

import itertools
import math
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from prometheus_client import Counter

from faceplate.classes import class_key
from faceplate.errors import Cancelled, FaceplateError, InvalidInput, NotFound, OverLimit, Refused
from faceplate.parallel import map_ahead
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.base import Store
from faceplate.store.items import Items, check_name, find_request, frame_key
from faceplate.store.records import encode_records, find_record
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import Asset, Building
from faceplate.v1.labeler_pb2 import ImageSet
from faceplate.v1.renderer_pb2 import RenderedFrame, RenderOrder, RenderRun, Shard
from faceplate_renderer.assets.shelf import Assets
from faceplate_renderer.buildings.rooms import Rooms
from faceplate_renderer.buildings.shelf import Buildings
from faceplate_renderer.frames import Frame, Task
from faceplate_renderer.library import Library
from faceplate_renderer.machine import check_engine
from faceplate_renderer.recipe import MAX_WALK_FRAMES, Recipe, parse_recipe
from faceplate_renderer.workers import Workers

RENDERER_VERSION = 8
MAX_FRAMES = 1_000_000
_LOOKUP_THREADS = 8
RENDERED = Counter("faceplate_rendered_frames", "Frames that were rendered and stored.")


class Runs:
    def __init__(self, store: Store, uploads: Uploads, workers: Workers, settings: Settings) -> None:
        self._store, self._uploads, self._workers, self._settings = store, uploads, workers, settings
        self._assets = Assets(store, uploads, settings)
        self._buildings = Buildings(store, uploads, settings)

    def plan(self, order: RenderOrder) -> RenderRun:
        check_name(order.name)
        try:
            run = self._resolve(order)
            sources = filter(None, [run.building, *(asset.name for asset in run.assets)])
            Items(self._store, "image set", ImageSet).claim(run.name, run, sources)
        except FaceplateError:
            self._uploads.discard_unclaimed(order.name)
            raise
        return run

    def _resolve(self, order: RenderOrder) -> RenderRun:
        if not order.count and not order.walk:
            raise InvalidInput("The count of images must be at least 1.")
        if order.count > MAX_FRAMES:
            raise OverLimit(f"A render is limited to {MAX_FRAMES:,} images. Make several, each with its own seed.")
        if order.walk and order.count > MAX_WALK_FRAMES:
            raise OverLimit(f"A walk is limited to {MAX_WALK_FRAMES} frames. Make several, through other rooms.")
        if order.rooms and not order.building:
            raise InvalidInput("--room names a room of a building. Give --building too.")
        assets = self._assets.named(order.assets)
        building = self._buildings.get(order.building) if order.building else Building()
        recipe = _recipe_for(order, assets, building)
        earlier = find_request(self._store, order.name, RenderRun)
        if recipe.engine == "auto":
            # A run keeps its engine, though another may be faster where it is resumed.
            engine = _recipe(earlier).engine if earlier else self._workers.machine.fastest_engine
            recipe = recipe.model_copy(update={"engine": engine})
        check_engine(recipe.engine)
        run = RenderRun(
            name=order.name,
            count=order.count,
            seed=order.seed,
            recipe=recipe.model_dump_json(exclude_none=True),
            classes=list(recipe.class_shares()),
            renderer_version=RENDERER_VERSION,
            frames_per_scene=recipe.views_per_room,
            upload=order.upload,
            assets=[asset for asset in assets if asset.label in recipe.class_shares()],
            only_assets=bool(order.assets),
            building=order.building,
            rooms=dict.fromkeys(Rooms(building.rooms).get(name).name for name in order.rooms),
            walk=order.walk,
        )
        if run != earlier or not run.upload:
            with self._library(run) as library:
                library.check(recipe.file_keys(), self._settings)
                if run.walk:
                    from faceplate_renderer.planning import plan_walk

                    run.count = run.frames_per_scene = len(plan_walk(recipe, run.seed, run.count, library).views)
        return run

    def render(self, name: str, shard: Shard, job: Job) -> None:
        run = find_request(self._store, name, RenderRun)
        if run is None:
            raise NotFound(f"No render named {name} is planned. Call PlanRun first.")
        recipe, scenes = _recipe(run), shard_scenes(run, shard)
        check_engine(recipe.engine)

        def unrendered(scene: range) -> tuple[int, ...]:
            job.check()
            return tuple(index for index in scene if self._store.find(frame_key(name, index)) is None)

        # Listing would have each of a long run's many shards go through all the others' frames.
        missing = list(map_ahead(unrendered, scenes, _LOOKUP_THREADS))
        total = sum(map(len, scenes))
        done, reporting = itertools.count(total - sum(map(len, missing))), threading.Lock()
        job.report("rendering", next(done), total)

        def keep(frame: Frame) -> None:
            # A shard outlives a delete, and its frames would pass for those of the next render of this name.
            if find_request(self._store, name, RenderRun) != run:
                raise Refused(f"{name} was deleted while it was being rendered. Repeat the command to start anew.")
            self._store_frame(name, frame)
            RENDERED.inc()
            with reporting:
                job.report("rendering", next(done), total)

        with self._library(run) as library:
            cores = self._workers.count
            walk_frames = run.count if run.walk else 0
            tasks = [Task(recipe, run.seed, indices, library, walk_frames) for indices in share_out(missing, cores)]
            _in_parallel(lambda task: self._workers.render(task, keep, job.check), tasks, cores, job)

    def frames(self, name: str) -> Iterator[tuple[RenderedFrame, bytes]]:
        """Yield each frame of a finished run, with its JPEG."""
        for index in range(Items(self._store, "image set", ImageSet).get(name).images):
            frame = find_record(self._store, frame_key(name, index), RenderedFrame)
            if frame is None:
                raise NotFound(f"{name} has no rendered frame {index}. Was it imported?")
            yield frame, self._store.load(frame.color)

    @contextmanager
    def _library(self, run: RenderRun) -> Iterator[Library]:
        """Lay out the user's material as files, for the workers."""
        with ExitStack() as stack:
            library, folder = Library(), Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="faceplate-")))
            if run.upload:
                root = stack.enter_context(self._uploads.open(run.name, run.upload).laid_out())
                library = Library.at(root, self._settings)
            for asset in run.assets:
                (folder / asset.name).write_bytes(self._store.load(asset.mesh))
            assets = tuple((asset, folder / asset.name) for asset in run.assets)
            building = self._buildings.lay_out(run.building, folder / ".building") if run.building else None
            yield replace(
                library, assets=assets, only_assets=run.only_assets, building=building, rooms=tuple(run.rooms)
            )

    def _store_frame(self, name: str, frame: Frame) -> None:
        record, folder = frame.record, f"renders/{name}/files"
        record.color = self._store.save(folder, ".jpg", frame.color_jpeg)
        record.instance_ids = self._store.save(folder, ".png", frame.instance_ids_png)
        record.depth = self._store.save(folder, ".png", frame.depth_png)
        self._store.create(frame_key(name, record.index), encode_records(record))


def _recipe_for(order: RenderOrder, assets: Sequence[Asset], building: Building) -> Recipe:
    labels = [asset.label for asset in assets]
    own = [*labels, *(fixture.label for fixture in building.fixtures)]
    recipe = parse_recipe(order.recipe, {"classes": own, "styles": [class_key(asset.name) for asset in assets]})
    if order.walk:
        recipe = recipe.defaulting(fixtures_per_room=12, lookalikes_per_room=7)
    if order.classes or order.assets:
        recipe = recipe.only([*order.classes, *(labels if order.assets else ())], own)
    return recipe


def shard_scenes(run: RenderRun, shard: Shard) -> list[range]:
    """Return the frame indices of each scene of a shard."""
    count, step = shard.count or 1, run.frames_per_scene
    if shard.index >= count:
        raise InvalidInput(f"There is no shard {shard.index} of {count}. Shards count from 0.")
    return [range(first, min(first + step, run.count)) for first in range(shard.index * step, run.count, count * step)]


def share_out(scenes: Iterable[tuple[int, ...]], cores: int) -> Iterator[tuple[int, ...]]:
    """Yield the frames of whole scenes, then those of the last few in parts, so that no core waits for another."""
    wanted = [indices for indices in scenes if indices]
    whole = len(wanted) - len(wanted) % cores
    yield from wanted[:whole]
    for indices in wanted[whole:]:
        size = math.ceil(len(indices) / (cores // (len(wanted) - whole)))
        yield from (indices[first : first + size] for first in range(0, len(indices), size))


def _in_parallel(work: Callable[[Task], None], tasks: list[Task], threads: int, job: Job) -> None:
    """Do all the tasks, or stop the others and raise as soon as one fails."""
    remaining, failures = iter(tasks), []

    def drain() -> None:
        try:
            for task in remaining:
                work(task)
        except Exception as error:
            failures.append(error)
            job.stop(Cancelled("Another frame failed."))

    with ThreadPoolExecutor(threads) as pool:
        for _ in range(threads):
            pool.submit(drain)
    if failures:
        raise failures[0]


def _recipe(run: RenderRun) -> Recipe:
    if run.renderer_version != RENDERER_VERSION:
        raise Refused(f"{run.name} comes from another version of the renderer. Use that one, or another name.")
    return Recipe.model_validate_json(run.recipe)
