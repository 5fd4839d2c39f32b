"""Import and export beside supervision, and streaming beside reading MinIO: python -m benchmarks.labels [PHOTOS]

It needs `minio` on the PATH. Each figure is the best of a few turns, taken alternately.
"""

import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg

from benchmarks.labels_data import write_photos
from benchmarks.peers import ULTRALYTICS, ULTRALYTICS_VARIABLES, peer_python
from faceplate import Client
from faceplate.boxes import to_array
from faceplate.cli.console import table
from faceplate.store import open_store
from tests.processes import Minio

TURNS = 3


@functools.cache
def peers() -> Path:
    return peer_python("labels", "supervision", *ULTRALYTICS)


def run_peer(*arguments: object) -> Any:
    command = [peers(), Path(__file__).with_name("labels_peers.py"), *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ULTRALYTICS_VARIABLES, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def timed(function: Callable[..., object], *arguments: object, **keywords: object) -> float:
    started = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - started


def check_photos(photos: Path, cores: int) -> None:
    """Do only what import does to a photo and supervision does not: decode it, and checksum it sent and stored."""

    def check(path: Path) -> None:
        data = path.read_bytes()
        simplejpeg.decode_jpeg(data, min_width=128, min_height=96)
        for _ in ("upload written", "upload read", "picture written"):
            hashlib.sha256(data)

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(check, photos.iterdir()))


def compare_files(source: Path, scratch: Path, count: int) -> None:
    seconds = defaultdict[tuple[str, str], list[float]](list)
    with Client(store=scratch / "store") as client:
        for _ in range(TURNS):
            for kind in ("yolo", "coco"):
                peer = run_peer(kind, source, scratch / "out")
                seconds[kind, "peer load"].append(peer["load"])
                seconds[kind, "peer export"].append(peer["export"])
                seconds[kind, "import"].append(timed(client.import_photos, "photos", source, format=kind))
                seconds[kind, "export"].append(timed(client.export, "photos", scratch / "out", kind))
                shutil.rmtree(scratch / "out")
                client.delete("photos")
        checks = min(timed(check_photos, source / "images", client.settings.cores) for _ in range(TURNS))
    best, rows = {key: min(values) for key, values in seconds.items()}, []
    for kind in ("yolo", "coco"):
        load, export = best[kind, "peer load"], best[kind, "peer export"]
        for task, ours, theirs in (
            ("import, beside loading only", best[kind, "import"], load),
            ("import, beside loading and copying", best[kind, "import"], load + export),
            ("export", best[kind, "export"], export),
        ):
            rows.append((f"{kind} {task}", f"{count / ours:.0f}", f"{count / theirs:.0f}", f"{theirs / ours:.2f}x"))
    print(table(("PHOTOS/S", "FACEPLATE", "SUPERVISION", "RATIO"), *rows))
    print(f"Decoding and checksums alone: {count / checks:.0f} photos/s\n")


def check_with_ultralytics(source: Path, scratch: Path) -> None:
    with Client(store=scratch / "store") as client:
        classes = list(client.import_photos("checked", source, format="coco").classes)
        client.export("checked", scratch / "checked", "yolo")
        read, worst = run_peer("ultralytics", scratch / "checked"), 0.0
        assert read["classes"] == classes
        for sample in client.samples("checked"):
            boxes = np.array(read["boxes"].pop(Path(sample.source).name))
            assert boxes[:, 0].tolist() == [classes.index(each.label) for each in sample.annotations]
            worst = max(worst, np.abs(boxes[:, 1:] - to_array(each.box for each in sample.annotations)).max())
    assert worst < 0.01
    print(f"Ultralytics' loader reads every exported box, the worst {worst:.4f} px off.\n")


def compare_streaming(source: Path, scratch: Path, count: int) -> None:
    with Minio(scratch / "minio") as minio, Client(**minio.settings()) as client:
        client.import_photos("photos", source, format="coco")
        store, keys = open_store(client.settings), [sample.image for sample in client.samples("photos")]

        def read_directly(threads: int) -> None:
            with ThreadPoolExecutor(threads) as pool:
                assert sum(1 for _ in pool.map(store.get, keys)) == count

        def stream() -> None:
            assert (
                sum(len([each.jpeg for each in batch.examples]) for batch in client.batches("photos", seed=0)) == count
            )

        turns = [(timed(stream), min(timed(read_directly, threads) for threads in (2, 8))) for _ in range(TURNS)]
    streamed, direct = map(min, zip(*turns, strict=True))
    print(
        f"Streamed {count / streamed:.0f} photos/s, straight from MinIO {count / direct:.0f}: {direct / streamed:.0%}"
    )


def main(count: int = 2000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_photos(scratch / "source", count, 1024, 768)
        size = sum(path.stat().st_size for path in (scratch / "source/images").iterdir())
        print(f"{count} photos of 1024 x 768, {size / count / 1000:.0f} kB each\n")
        compare_files(scratch / "source", scratch, count)
        check_with_ultralytics(scratch / "source", scratch)
        compare_streaming(scratch / "source", scratch, count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
