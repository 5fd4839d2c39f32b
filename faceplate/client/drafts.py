"""Has the served model draft the boxes of unlabelled photos."""

from collections.abc import Sequence

import msgspec

from faceplate.client.connection import OnProgress
from faceplate.client.detecting import DetectingVerbs
from faceplate.client.files import LocalFile
from faceplate.client.sources import Gathered
from faceplate.errors import InvalidInput, OverLimit
from faceplate.exports.coco import coco_bbox
from faceplate.parallel import map_ahead
from faceplate.v1.detector_pb2 import Answer
from faceplate.v1.labeler_pb2 import LABEL_FORMAT_COCO
from faceplate.v1.shared_pb2 import Progress


def with_drafts(client: DetectingVerbs, found: Gathered, on_progress: OnProgress) -> Gathered:
    """Put a COCO file of the model's boxes in the place of any labels."""
    status = client.status()
    answers = _answers(client, found.photos, status.model, on_progress)
    coco = {
        "categories": [{"id": label, "name": label} for label in status.classes],
        "images": [{"id": number, "file_name": photo.path} for number, photo in enumerate(found.photos)],
        "annotations": [
            {"image_id": number, "category_id": box.label, "bbox": bbox, "score": round(box.score, 3)}
            for number, answer in enumerate(answers)
            for box in answer.detections
            if min((bbox := coco_bbox(box.box))[2:]) > 1
        ],
    }
    notes = [*found.notes, f"The model {status.model} drafted these boxes, and nobody has checked them."]
    if found.labels:
        notes.append(f"Files that may hold labels, such as {found.labels[0].path}, were not read.")
    drafts = LocalFile.in_memory("drafts.json", msgspec.json.encode(coco))
    return Gathered([drafts], found.photos, LABEL_FORMAT_COCO, notes)


def _answers(client: DetectingVerbs, photos: Sequence[LocalFile], model: str, on_progress: OnProgress) -> list[Answer]:
    def answer(photo: LocalFile) -> Answer | str:
        try:
            return client.detect_photo(photo.read(), model=model)
        except (InvalidInput, OverLimit) as error:
            return f"{photo.path}: {error}"

    answers: list[Answer | str] = []
    for done, result in enumerate(map_ahead(answer, photos, 2), 1):
        answers.append(result)
        if on_progress:
            on_progress(Progress(stage="drafting", done=done, total=len(photos)))
    if faults := [result for result in answers if isinstance(result, str)]:
        raise InvalidInput("\n  ".join(["Nothing was imported, because some photos cannot be read.", *faults]))
    return [result for result in answers if isinstance(result, Answer)]
