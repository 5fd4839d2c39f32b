"""Small photos and label files, made on the spot."""

import functools
import io
import json
from pathlib import PurePath

import numpy as np
from PIL import Image

WIDTH, HEIGHT = 200, 100


def scene(seed, size=(WIDTH, HEIGHT)):
    """Return a smooth picture that is unlike that of any other seed."""
    blotches = np.random.default_rng(seed).integers(0, 256, (12, 16, 3), np.uint8)
    return Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@functools.cache
def photo(seed=0):
    return encoded(scene(seed), quality=90)


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=1) if isinstance(content, dict | list) else content
        (folder / path).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def coco(boxes_by_photo, classes=("socket", "switch"), **image_fields):
    """A box is (class, left, top, right, bottom), with a sixth value if it is a crowd."""
    return {
        "images": [
            {"id": number, "file_name": path, "width": WIDTH, "height": HEIGHT}
            | {key: values[number] for key, values in image_fields.items()}
            for number, path in enumerate(boxes_by_photo)
        ],
        "annotations": [
            {
                "image_id": number,
                "category_id": classes.index(label) + 1,
                "bbox": [left, top, right - left, bottom - top],
                "iscrowd": len(crowd),
            }
            for number, boxes in enumerate(boxes_by_photo.values())
            for label, left, top, right, bottom, *crowd in boxes
        ],
        "categories": [{"id": number, "name": label} for number, label in enumerate(classes, 1)],
    }


def photo_set(seeds, label="socket", folder="", **image_fields):
    """Return the files of a COCO set whose photos are named by their seeds, and have one box each."""
    photos = {f"{folder}{seed}.jpg": photo(seed) for seed in seeds}
    labels = coco({path: [(label, 20, 10, 60, 70)] for path in photos}, (label,), **image_fields)
    return {**photos, f"{folder}annotations.json": labels}


def boxes_of(sample):
    """Return a sample's boxes as `coco` takes them."""
    return sorted(
        (
            each.label,
            *(round(edge, 1) for edge in (box.left, box.top, box.right, box.bottom)),
            *["ignore"] * each.ignore,
        )
        for each in sample.annotations
        for box in [each.box]
    )


def boxes_by_stem(samples):
    return {PurePath(sample.source).stem: boxes_of(sample) for sample in samples}


def voc(file_name, boxes, size=(WIDTH, HEIGHT)):
    objects = "".join(
        f"<object><name>{label}</name><difficult>{len(hard)}</difficult><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>\n"
        for label, left, top, right, bottom, *hard in boxes
    )
    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation>\n<filename>{file_name}</filename>\n{sides}\n{objects}</annotation>\n"
