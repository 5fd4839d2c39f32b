"""What `detect` gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faceplate.v1 import detector_pb2 as pb


@dataclass(frozen=True)
class Result:
    """The answer for one photo or video frame, or why a file has none."""

    source: Path
    answer: pb.Answer
    frame: int | None = None
    time: float | None = None
    error: str = ""

    def as_dict(self) -> dict[str, Any]:
        """Return the line that `faceplate detect --json` prints."""
        line: dict[str, Any] = {"source": str(self.source), "width": self.answer.width, "height": self.answer.height}
        if self.time is not None:
            line |= {"frame": self.frame, "time": round(self.time, 6)}
        line["detections"] = [
            {
                "label": found.label,
                "score": round(found.score, 4),
                "box": [round(edge, 2) for edge in (found.box.left, found.box.top, found.box.right, found.box.bottom)],
            }
            for found in self.answer.detections
        ]
        return line
