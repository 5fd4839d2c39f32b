"""Times `faceplate survey` at 1280 x 720 on a video, and on ten times its length, with each process's peak memory.

python -m benchmarks.survey_length VIDEO POSES
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from faceplate.media.videos import read_video, video_seconds, write_video
from faceplate.surveys.poses import Poses
from faceplate.surveys.walks import write_poses
from tests.processes import children_of, peak_megabytes

SIZE = (1280, 720)
FRAMES_PER_SECOND = 30


def lengthen(video: Path, poses: Poses, times: int, folder: Path) -> None:
    cameras = []
    with write_video(folder / "video.mp4") as add:
        for _ in range(times):
            for frame in read_video(video):
                picture, camera = Image.fromarray(frame.photo().pixels), poses.at(frame.time)
                fitted = ImageOps.fit(picture, SIZE, Image.Resampling.BILINEAR)
                add(np.asarray(fitted), len(cameras) / FRAMES_PER_SECOND)
                scale = max(np.divide(SIZE, picture.size))
                centre = (camera.centre - np.divide(picture.size, 2)) * scale + np.divide(SIZE, 2)
                cameras.append(replace(camera.scaled(scale), centre=centre))
    write_poses(folder / "poses.jsonl", cameras, FRAMES_PER_SECOND)


def measure(video: Path, out: Path, *options: str | Path) -> None:
    command = [sys.executable, "-m", "faceplate", "survey", video, "--out", out, *options]
    began, peaks = time.perf_counter(), {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as survey:
        while survey.poll() is None:
            with suppress(OSError, IndexError):  # A process has just ended.
                peaks |= {pid: peak_megabytes(pid) for pid in (survey.pid, *children_of(survey.pid))}
            time.sleep(0.1)
    seconds, length = time.perf_counter() - began, video_seconds(video)
    rows = json.loads((out / "register.json").read_text())
    print(
        f"{length:.0f} s, {out.name}: {seconds / length:.0%} of its length, {len(rows)} rows, "
        f"command {peaks.pop(survey.pid)} MB, detector {max(peaks.values())} MB",
        flush=True,
    )


def main(video: Path, poses: Path) -> None:
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            lengthen(video, Poses(poses, video_seconds(video)), times, folder)
            measure(folder / "video.mp4", folder / "without poses")
            measure(folder / "video.mp4", folder / "with poses", "--poses", folder / "poses.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
