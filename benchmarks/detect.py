"""Times the detector over gRPC, beside YOLO26n and beside our bare session, on 1280 x 720 JPEG frames.

python -m benchmarks.detect peers|load|memory PHOTO_FOLDER
"""

import itertools
import json
import os
import queue
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.peers import ULTRALYTICS, ULTRALYTICS_VARIABLES, peer_python
from faceplate import Client
from faceplate.cli.console import table
from faceplate.inference.runtime import Session, open_session
from faceplate.media.photos import decode_photo, encode_jpeg, resize
from faceplate.store import open_store
from faceplate.store.models import Models
from faceplate.v1.detector_pb2 import Frame

ADDRESS = "127.0.0.1:50154"
FRAMES = 40
ROUNDS = 4  # The first warms up.
LOAD_SECONDS = 12


@contextmanager
def detector() -> Iterator[tuple[Client, int]]:
    """Give a client of a detector on TCP loopback, and that detector's process id."""
    command = [sys.executable, "-m", "faceplate", "serve", "detector", "--listen", ADDRESS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            server.stdout.readline()
            with Client(detector=ADDRESS) as client:
                yield client, server.pid
        finally:
            server.terminate()


def round_trips(client: Client, frames: list[bytes], size: int) -> list[float]:
    """Send each frame when the previous one has been answered."""
    outbox, seconds = queue.SimpleQueue(), []
    responses = client.stream(iter(outbox.get, None), size=size)
    for frame in frames:
        began = time.perf_counter()
        outbox.put(frame)
        assert next(responses).answer.width == 1280
        seconds.append(time.perf_counter() - began)
    outbox.put(None)
    return seconds


def bare(session: Session, frames: list[bytes], size: int) -> list[float]:
    seconds = []
    for frame in frames:
        began = time.perf_counter()
        session(resize(decode_photo(frame, size).pixels, size, size * 9 // 16))
        seconds.append(time.perf_counter() - began)
    return seconds


def peers(client: Client, _: int, frames: list[bytes]) -> None:
    models = Models(open_store(client.settings))
    session = open_session(models, models.get(""), client.settings)
    command = [peer_python("ultralytics", *ULTRALYTICS), Path(__file__).with_name("detect_peer.py").resolve()]
    with tempfile.TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            Path(folder, f"{number}.jpg").write_bytes(frame)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=folder, env=os.environ | ULTRALYTICS_VARIABLES, **pipes) as peer:
            print(f"Ultralytics {peer.stdout.readline().strip()}; ours: {session.precision} on {session.provider}")
            seconds = defaultdict(list)
            for _, size in itertools.product(range(ROUNDS), (640, 1280)):
                print(size, file=peer.stdin, flush=True)
                seconds["YOLO26n", size].append(json.loads(peer.stdout.readline()))
                time.sleep(0.3)  # Its threads spin for a moment after the last frame.
                seconds["faceplate over gRPC", size].append(round_trips(client, frames, size))
                seconds["decode and bare session", size].append(bare(session, frames, size))
    rows = [("size", "what", "median ms", "frames/s", "latency vs YOLO26n", "frames/s vs YOLO26n")]
    for (name, size), rounds in seconds.items():
        ours, theirs = np.ravel(rounds[1:]), np.ravel(seconds["YOLO26n", size][1:])
        ratios = f"1/{np.median(theirs) / np.median(ours):.1f}", f"{theirs.mean() / ours.mean():.1f}x"
        rows.append((size, name, f"{1000 * np.median(ours):.1f}", f"{1 / ours.mean():.0f}", *ratios))
    print(table(*rows))


def load(client: Client, _: int, frames: list[bytes]) -> None:
    """A frame's age runs from its capture to its answer's arrival."""

    def camera() -> Iterator[Frame]:
        start = time.perf_counter() + np.random.default_rng().uniform(0, 1 / 30)
        for number in range(30 * LOAD_SECONDS):
            time.sleep(max(0, start + number / 30 - time.perf_counter()))
            yield Frame(encoded=frames[number % len(frames)], time=time.perf_counter())

    def ages_ms(size: int) -> list[float]:
        ages = [1000 * (time.perf_counter() - response.time) for response in client.stream(camera(), size=size)]
        return ages[:-1]  # No newer frame replaces the last while it waits, so its age is that of the queue.

    rows = [("size", "streams", "p50 ms", "p99 ms", "p99 of halves", "dropped", "answers/s each")]
    for size in (0, 640):
        unloaded = 1000 * np.array(round_trips(client, frames * 4, size)[FRAMES:])
        rows.append((size or "default", "unloaded", *np.percentile(unloaded, [50, 99]).round(1), "", "", ""))
        for streams in (1, 4, 16):
            with ThreadPoolExecutor(streams) as pool:
                ages = list(pool.map(ages_ms, [size] * streams))
            halves = [np.concatenate(half) for half in zip(*(np.array_split(one, 2) for one in ages), strict=True)]
            rates = [len(one) / LOAD_SECONDS for one in ages]
            rows.append(
                (
                    *(size or "default", streams, *np.percentile(np.concatenate(ages), [50, 99]).round(1)),
                    ", ".join(f"{np.percentile(half, 99):.0f}" for half in halves),
                    f"{1 - np.mean(rates) / 30:.0%}",
                    f"{min(rates):.1f} to {max(rates):.1f}",
                )
            )
    print(table(*rows))


def memory(client: Client, pid: int, frames: list[bytes]) -> None:
    """The frames are searched at 160 pixels, so that 100,000 take minutes."""
    for response in client.stream(itertools.islice(itertools.cycle(frames), 100_001), size=160, keep=True):
        if response.frame_id in (1000, 25_000, 50_000, 75_000, 100_000):
            pages = [int(Path(f"/proc/{process}/statm").read_text().split()[1]) for process in (pid, "self")]
            print(
                "{:>7} frames: detector {:.1f} MiB, client {:.1f} MiB".format(response.frame_id, *np.divide(pages, 256))
            )


def main(part: str, folder: str) -> None:
    photos = (Image.fromarray(decode_photo(path.read_bytes()).pixels) for path in sorted(Path(folder).glob("*.jpg")))
    frames = [
        encode_jpeg(np.asarray(ImageOps.fit(photo, (1280, 720))), 85) for photo in itertools.islice(photos, FRAMES)
    ]
    with detector() as (client, pid):
        {"peers": peers, "load": load, "memory": memory}[part](client, pid, frames)


if __name__ == "__main__":
    main(*sys.argv[1:])
