"""Label Studio's tasks, with boxes as predictions to correct: https://labelstud.io/guide/predictions."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import msgspec

from faceplate.exports.layout import Folder, tool_label, tool_labels
from faceplate.v1 import labeler_pb2 as pb


def write_label_studio(folder: Folder, classes: list[str], examples: Iterable[pb.Example], is_dataset: bool) -> None:
    with (folder.root / "tasks.json").open("wb") as tasks:
        tasks.write(b"[")
        for number, example in enumerate(examples):
            sample, path = example.sample, f"images/{folder.new_stem(example.sample)}.jpg"
            folder.write(path, example.jpeg)
            results = [_result(index, annotation, sample) for index, annotation in enumerate(sample.annotations)]
            task = {
                "data": {"image": f"/data/local-files/?d={quote(path)}"},
                "predictions": [{"model_version": "faceplate", "result": results}],
            }
            tasks.write((b",\n" if number else b"\n") + msgspec.json.encode(task))
        tasks.write(b"\n]\n")
    lines = [
        "<View>",
        '  <Image name="image" value="$image" zoom="true"/>',
        '  <RectangleLabels name="label" toName="image" canRotate="false">',
        *(f"    <Label value={quoteattr(label)}/>" for label in tool_labels(classes)),
        "  </RectangleLabels>",
        "</View>\n",
    ]
    folder.write("config.xml", "\n".join(lines).encode())


def _result(index: int, annotation: pb.Annotation, sample: pb.Sample) -> dict[str, Any]:
    box = annotation.box
    return {
        "id": f"box{index}",
        "type": "rectanglelabels",
        "from_name": "label",
        "to_name": "image",
        "original_width": sample.width,
        "original_height": sample.height,
        "image_rotation": 0,
        "value": {
            "x": 100 * box.left / sample.width,
            "y": 100 * box.top / sample.height,
            "width": 100 * (box.right - box.left) / sample.width,
            "height": 100 * (box.bottom - box.top) / sample.height,
            "rotation": 0,
            "rectanglelabels": [tool_label(annotation)],
        },
    }
