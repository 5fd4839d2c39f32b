"""Made-up photos with labels in both YOLO and COCO, for the labeler's benchmarks."""

import json
from pathlib import Path

import cv2
import numpy as np

from faceplate.media.photos import encode_jpeg

CLASSES = ["socket", "switch", "thermostat"]
BOXES_PER_PHOTO = 4


def write_photos(folder: Path, count: int, width: int, height: int, seed: int = 0) -> None:
    """Each photo is unlike the others, and has the grain that gives it a real one's bytes per pixel."""
    rng = np.random.default_rng(seed)
    grain = rng.integers(0, 14, (height, width, 1), np.uint8).repeat(3, 2)
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    images, annotations = [], []
    for number in range(count):
        blotches = cv2.resize(rng.integers(0, 240, (12, 16, 3), np.uint8), (width, height))
        (folder / f"images/{number:06}.jpg").write_bytes(encode_jpeg(blotches + grain, 85))
        images.append({"id": number, "file_name": f"{number:06}.jpg", "width": width, "height": height})
        lines = []
        for x, y, w, h in rng.uniform((0.2, 0.2, 0.05, 0.05), (0.8, 0.8, 0.3, 0.3), (BOXES_PER_PHOTO, 4)).tolist():
            label = int(rng.integers(len(CLASSES)))
            lines.append(f"{label} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n")
            bbox = [round(value, 2) for value in ((x - w / 2) * width, (y - h / 2) * height, w * width, h * height)]
            ids = {"id": len(annotations), "image_id": number, "category_id": label}
            annotations.append(ids | {"bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0})
        (folder / f"labels/{number:06}.txt").write_text("".join(lines))
    categories = [{"id": number, "name": name} for number, name in enumerate(CLASSES)]
    (folder / "coco.json").write_text(
        json.dumps({"categories": categories, "images": images, "annotations": annotations})
    )
    (folder / "data.yaml").write_text(f"train: images\nnames: {CLASSES}\n")
