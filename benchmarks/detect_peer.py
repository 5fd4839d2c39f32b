"""Ultralytics YOLO26n on ONNX Runtime, decoding and predicting in its own process. `detect.py` drives it.

For each size on standard input, it prints the seconds that each JPEG in the working folder took.
"""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import ultralytics

answers, sys.stdout = sys.stdout, sys.stderr
frames = [np.fromfile(path, np.uint8) for path in sorted(Path().glob("*.jpg"))]
shapes = {640: (384, 640), 1280: (736, 1280)}  # The smallest that hold 16:9, which is fastest for it.
models = {}
for size, shape in shapes.items():
    # Untrained, it has the same network, and no box to slow its last steps.
    exported = Path(ultralytics.YOLO("yolo26n.yaml").export(format="onnx", imgsz=shape))
    models[size] = ultralytics.YOLO(exported.rename(f"{size}.onnx"), task="detect")
print(ultralytics.__version__, file=answers, flush=True)

for line in sys.stdin:
    seconds = []
    for frame in frames:
        began = time.perf_counter()
        models[int(line)].predict(cv2.imdecode(frame, cv2.IMREAD_COLOR), imgsz=shapes[int(line)], verbose=False)
        seconds.append(time.perf_counter() - began)
    print(json.dumps(seconds), file=answers, flush=True)
