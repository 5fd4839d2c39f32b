"""Sends photos down a default stream, and prints what `faceplate detect --json --min-score 0.01` would, for scoring.

python -m benchmarks.stream_photos PHOTO...
"""

import json
import sys
from pathlib import Path

from faceplate import Client
from faceplate.client.results import Result

paths = [Path(name) for name in sys.argv[1:]]
with Client() as client:
    for response in client.stream((path.read_bytes() for path in paths), min_score=0.01, keep=True):
        print(json.dumps(Result(paths[response.frame_id], response.answer).as_dict()))
