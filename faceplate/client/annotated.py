"""Writes copies of photos and videos with their detections drawn on them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from faceplate.client.results import Result
from faceplate.media.drawing import detection_marks, draw_marks
from faceplate.media.photos import decode_photo, encode_jpeg

# Copies are for looking at.
PHOTO_SIDE = 4096
VIDEO_SIDE = 1920


def write_annotated(results: Iterable[Result], folder: Path) -> Iterator[Result]:
    """Pass the results on, writing as they go by."""
    folder.mkdir(parents=True, exist_ok=True)
    for (source, failed, is_video), group in groupby(results, lambda r: (r.source, bool(r.error), r.time is not None)):
        if failed:
            yield from group
        elif is_video:
            yield from _write_video(source, group, _free_path(folder, source, ".mp4"))
        else:
            for result in group:
                photo = decode_photo(source.read_bytes(), PHOTO_SIDE)
                pixels = draw_marks(photo, detection_marks(result.answer), PHOTO_SIDE)
                _free_path(folder, source, ".jpg").write_bytes(encode_jpeg(pixels))
                yield result


def _write_video(source: Path, results: Iterable[Result], path: Path) -> Iterator[Result]:
    from faceplate.media.videos import read_video, write_video

    with write_video(path) as add:
        for result, frame in zip(results, read_video(source), strict=False):
            add(draw_marks(frame.photo(VIDEO_SIDE), detection_marks(result.answer)), frame.time)
            yield result


def _free_path(folder: Path, source: Path, suffix: str) -> Path:
    """Never overwrite: the folder may hold the originals, and two sources may share a name."""
    path, number = folder / f"{source.stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{source.stem}-{number}{suffix}"
    return path
