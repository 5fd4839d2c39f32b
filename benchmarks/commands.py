"""Times every command and client call on small and ten-times inputs: python -m benchmarks.commands [CASE]...

A case is folder-1, folder-10, minio-1 or minio-10, and by default all run. It needs `minio` on the PATH.
"""

import importlib
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, suppress
from pathlib import Path

import cv2
import numpy as np
import trimesh

from benchmarks.building import write_copies
from benchmarks.labels_data import write_photos
from faceplate import Client
from faceplate.media.videos import write_video
from faceplate.settings import PORTS
from faceplate.store import open_store
from faceplate.store.items import Items
from faceplate.v1.labeler_pb2 import ImageSet
from tests.processes import Minio, children_of, run
from tests.renderer.ifc_files import Ifc

CASES = ("folder-1", "folder-10", "minio-1", "minio-10")
# A title, the command and the call, of which either may be missing. What a command makes is named "...-1".
Step = tuple[str, str | None, Callable[[], object] | None]


def steps(client: Client, n: int) -> Iterator[Step]:
    """`n` is 1 or 10."""
    yield "`--help`", "--help", None
    for service in PORTS:
        yield f"Starting the {service}", None, lambda service=service: client.channel(service)
    yield "`list`, 20 items", "list", client.list
    yield "`status`", "status", client.status
    yield "`import`, 100 photos", "import site-1 many/coco.json", lambda: client.import_photos("site", "many/coco.json")
    yield (
        "`import --draft`, 3 photos",
        "import drafts-1 few/images --draft",
        lambda: client.import_photos("drafts", "few/images", draft=True),
    )
    client.import_photos("few", "few/coco.json")
    yield (
        "`dataset`",
        "dataset mix-1 --train site --val few",
        lambda: client.dataset("mix", ["site"], ["few"]),
    )
    yield "`samples`", None, lambda: list(client.samples("site"))
    yield "`batches`", None, lambda: sum(len(batch.examples) for batch in client.batches("site", seed=0))
    for kind in ("coco", "yolo"):
        yield (
            f"`export --format {kind}`",
            f"export site {kind}-1 --format {kind}",
            lambda kind=kind: client.export("site", kind, kind),
        )
    yield "`report` on images", "report site", lambda: client.report("site")
    yield "`watch`, a finished item", "watch site", lambda: client.watch("site")
    yield (
        "`render`, 2 frames of 160 x 120",
        f"render rooms-1 --count {2 * n} --recipe small.toml",
        lambda: client.render("rooms", 2 * n, recipe="small.toml"),
    )
    yield (
        "`asset add`, 5,000 triangles",
        "asset add knob.stl --class knob --name knob-1",
        lambda: client.add_asset("knob.stl", "knob", out="."),
    )
    yield "`building add`, 2 rooms", "building add house-1 house.ifc", lambda: client.add_building("house", "house.ifc")
    yield "`building show`", "building show house", lambda: client.building("house")
    yield "`detect`, 3 photos", "detect few/images", lambda: list(client.detect("few/images"))
    frames = [Path("few/images/000000.jpg").read_bytes()] * 10 * n
    yield "`stream`, 10 frames", None, lambda: list(client.stream(frames, keep=True))
    yield "`survey`, 1 s of video", "survey walk.mp4 --out survey-1", lambda: client.survey("walk.mp4", out="survey")
    yield (
        "`building match`",
        "building match house survey --out match-1",
        lambda: client.match("house", "survey", "match"),
    )
    yield (
        "`building update`",
        "building update house survey/register.csv --out copy-1.ifc",
        lambda: client.update_building("house", "survey/register.csv", "copy.ifc"),
    )
    # A client's call starts the same training processes, which take nearly all of the time.
    yield "`train`, 2 steps", f"train model --dataset mix --steps {2 * n}", None
    yield "`evaluate`, 3 photos", "evaluate model few", lambda: client.evaluate("model", "few")
    yield "`report` on a model", "report model", lambda: client.report("model")
    yield (
        "`export --format onnx`",
        "export model 1.onnx --format onnx",
        lambda: client.export("model", "m.onnx", "onnx"),
    )
    yield "`promote --force`", "promote model --force", lambda: client.promote("starter", force=True)
    yield "`rollback`", "rollback", client.rollback
    client.delete("model")
    client.delete("mix")
    client.delete("mix-1")
    yield "`delete`, 100 photos", "delete site-1", lambda: client.delete("site")


def write_inputs(client: Client, n: int) -> None:
    write_photos(Path("many"), 100 * n, 1024, 768)
    write_photos(Path("few"), 3 * n, 1000, 750, seed=1)
    Path("small.toml").write_text("width = 160\nheight = 120")
    trimesh.creation.uv_sphere(0.05, (25 * n, 50)).export("knob.stl")
    write_copies(Ifc().add_rooms().add_sockets().write(Path("one.ifc")), Path("house.ifc"), n)
    wall = cv2.resize(np.random.default_rng(0).integers(0, 255, (24, 96, 3), np.uint8), (2000, 480))
    with write_video(Path("walk.mp4")) as add:
        for frame in range(30 * n):
            add(np.ascontiguousarray(wall[:, 4 * frame : 4 * frame + 640]), frame / 30)
    others = Items(open_store(client.settings), "image set", ImageSet)
    for number in range(20 * n):
        others.claim(f"other-{number}", ImageSet())
        others.publish(f"other-{number}", ImageSet(), "empty")


def cpu_seconds() -> float:
    """Add up this process and all its descendants, living or ended: commands, services, Blender and MinIO."""
    ticks = 0
    for pid in (os.getpid(), *children_of(os.getpid())):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def timed(function: Callable[..., object], *arguments: str, **keywords: object) -> str:
    cpu, started = cpu_seconds(), time.perf_counter()
    function(*arguments, **keywords)
    return f"{time.perf_counter() - started:.2f} ({cpu_seconds() - cpu:.2f})"


def main(*cases: str) -> None:
    for module in ("reports.images", "reports.model", "reports.survey", "client.media", "client.sources"):
        importlib.import_module(f"faceplate.{module}")  # A program that goes on calling loads these once.
    commands, calls = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for case in cases:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.enter_context(chdir(folder))
            kind, n = case.split("-")
            store = stack.enter_context(Minio(folder / "minio")).settings() if kind == "minio" else {"store": "store"}
            client = stack.enter_context(Client(**store))
            write_inputs(client, int(n))
            os.sync()
            for title, command, call in steps(client, int(n)):
                if command:
                    commands[title].append(timed(run, *command.split(), **store))
                if call:
                    calls[title].append(timed(call))
                print(case, title, *commands.get(title, [])[-1:], *calls.get(title, [])[-1:], file=sys.stderr)
    for heading, rows in (("Command", commands), ("Call", calls)):
        print(f"\n| {heading} | {' | '.join(cases)} |\n{'|---' * (len(cases) + 1)}|")
        for title, cells in rows.items():
            print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:] or CASES)
