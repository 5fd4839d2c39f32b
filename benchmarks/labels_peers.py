"""The peers' side of labels.py, which runs it in their own environment. It prints JSON."""

import json
import shutil
import sys
import time
from pathlib import Path


def supervision(kind: str, source: Path, out: Path) -> dict[str, float]:
    import supervision as sv

    started = time.perf_counter()
    if kind == "yolo":
        dataset = sv.DetectionDataset.from_yolo(f"{source}/images", f"{source}/labels", f"{source}/data.yaml")
    else:
        dataset = sv.DetectionDataset.from_coco(f"{source}/images", f"{source}/coco.json")
    loaded = time.perf_counter()
    if kind == "yolo":
        dataset.as_yolo(f"{out}/images", f"{out}/labels", f"{out}/data.yaml")
    else:
        dataset.as_coco(f"{out}/images", f"{out}/coco.json")
    seconds = {"load": loaded - started, "export": time.perf_counter() - loaded}
    assert len(list((out / "images").iterdir())) == len(dataset)
    shutil.rmtree(out)
    return seconds


def ultralytics(export: Path) -> dict[str, object]:
    """Return the classes, and each picture's boxes in pixels, as Ultralytics' own loader reads them."""
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset
    from ultralytics.utils.ops import xywhn2xyxy

    data = check_det_dataset(str(export / "data.yaml"), autodownload=False)
    boxes = {
        Path(label["im_file"]).name: [
            [int(class_id), *box]
            for [class_id], box in zip(
                label["cls"], xywhn2xyxy(label["bboxes"], *label["shape"][::-1]).tolist(), strict=True
            )
        ]
        for label in YOLODataset(data["train"], data=data, augment=False).labels
    }
    return {"classes": list(data["names"].values()), "boxes": boxes}


if __name__ == "__main__":
    peer, *paths = sys.argv[1:]
    print(json.dumps(ultralytics(Path(paths[0])) if peer == "ultralytics" else supervision(peer, *map(Path, paths))))
