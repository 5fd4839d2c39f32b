"""Surveys shaky pans back and forth over real photos, whose sockets `detect` finds, and checks the counts.

python -m benchmarks.survey_pans COCO_FOLDER
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from faceplate import Client
from faceplate.boxes import overlaps, to_array
from faceplate.media.photos import decode_photo
from faceplate.media.videos import write_video

FRAMES = 120
WINDOW = 0.55  # Of the photo's width, so that sockets leave the view.


def findable(client: Client, folder: Path) -> Iterator[tuple[Path, int, int]]:
    """Yield the photos in which `detect` finds every socket and no other, with how many, and its ignore regions."""
    coco = json.loads((folder / "annotations.json").read_text())
    (socket,) = (category["id"] for category in coco["categories"] if category["name"] == "socket")
    for image in coco["images"]:
        own = [box for box in coco["annotations"] if box["image_id"] == image["id"] and box["category_id"] == socket]
        truth = np.array([box["bbox"] for box in own if not box["iscrowd"]], np.float32).reshape(-1, 4)
        truth[:, 2:] += truth[:, :2]
        if len(truth):
            answer = client.detect_photo((folder / image["file_name"]).read_bytes())
            found = to_array(each.box for each in answer.detections if each.label == "socket")
            if len(found) == len(truth) and (overlaps(truth, found).max(axis=1) > 0.5).all():
                yield folder / image["file_name"], len(truth), len(own) - len(truth)


def film(photo: Path, video: Path, rng: np.random.Generator) -> None:
    """Pan from side to side three times in four seconds, with shake, roll, motion blur and noise."""
    pixels = decode_photo(photo.read_bytes()).pixels
    height, width = pixels.shape[:2]
    size = (int(WINDOW * width), height)
    shake = cv2.GaussianBlur(rng.normal(0, 1, (3, FRAMES + 1)), (9, 1), 1.5).T * (0.008 * width, 0.008 * width, 1.5)
    sweep = np.clip(0.5 - 0.53 * np.cos(np.linspace(0, 3 * np.pi, FRAMES + 1)), 0, 1) * (width - size[0])
    path = shake + np.outer(sweep, (1, 0, 0))

    def view(x: float, y: float, degrees: float) -> np.ndarray:
        matrix = cv2.getRotationMatrix2D((x + size[0] / 2, height / 2), degrees, 1) - [(0, 0, x), (0, 0, y)]
        return cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    noise = rng.integers(0, 7, (height + FRAMES, size[0], 3), np.uint8)
    with write_video(video) as add:
        for n in range(FRAMES):  # The shutter is open for a quarter of each frame.
            frame = cv2.addWeighted(view(*path[n]), 0.5, view(*(0.75 * path[n] + 0.25 * path[n + 1])), 0.5, -3)
            add(cv2.add(frame, noise[n : n + height]), n / 30)


def main(folder: str) -> None:
    exact, clean = [], []
    with Client() as client, tempfile.TemporaryDirectory() as scratch:
        for number, (photo, sockets, unclear) in enumerate(findable(client, Path(folder))):
            film(photo, Path(scratch, "pan.mp4"), np.random.default_rng(number))
            rows = client.survey(Path(scratch, "pan.mp4"), out=Path(scratch, str(number)))
            counted = sum(row.label == "socket" for row in rows)
            exact.append(counted == sockets)
            clean += exact[-1:] * (not unclear)
            if not exact[-1]:
                print(f"{photo.name}: {counted} rows for {sockets} sockets and {unclear} ignore regions", flush=True)
    print(f"{sum(exact)} of {len(exact)} pans give the exact count.")
    print(f"So do {sum(clean)} of the {len(clean)} over photos with no ignore region, which may hide a socket.")


if __name__ == "__main__":
    main(*sys.argv[1:])
