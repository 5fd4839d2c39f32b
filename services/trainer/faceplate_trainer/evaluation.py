"""Searches labelled pictures as the detector would, and scores the answers."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

from faceplate.boxes import to_array, to_box
from faceplate.inference.closer import search_closely
from faceplate.inference.detections import Detections
from faceplate.inference.judge import Judge
from faceplate.inference.runtime import Session
from faceplate.inference.search import PHOTO_SIZE, Forward, photo_sizes
from faceplate.media.photos import decode_photo
from faceplate.serving.jobs import Report
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import ClassScores, Evaluation, Mistake
from faceplate_trainer.matching import Case, match_all, match_case
from faceplate_trainer.thresholds import FEWEST_BOXES, best_threshold, quieten

AREA_RANGES = {"ap_small": (0.0, 32.0**2), "ap_medium": (32.0**2, 96.0**2), "ap_large": (96.0**2, np.inf)}
MISTAKES_OF_EACH_KIND = 18


def search_samples(
    forward: Forward, samples: Iterable[Sample], read: Callable[[str], bytes], judge: Judge | None = None
) -> Iterator[Detections]:
    for sample in samples:
        photo = decode_photo(read(sample.image), PHOTO_SIZE)
        yield search_closely(forward, photo, photo_sizes(max(photo.width, photo.height)), judge=judge)


class Results:
    """A model's answers beside the truth. A class is scored only on the pictures that label it."""

    def __init__(self, classes: Sequence[str], samples: Sequence[Sample], answers: Sequence[Detections]) -> None:
        self._samples = samples
        self._cases = _cases(classes, samples, answers)
        self.matches = {label: match_all([case for _, case in pairs]) for label, pairs in self._cases.items()}
        # AP ranks every score. What concerns a threshold goes by what a user sees, which is one class to a box.
        self._seen = _cases(classes, samples, [answer.one_class_each() for answer in answers])
        self._seen_matches = {label: match_all([case for _, case in pairs]) for label, pairs in self._seen.items()}

    @property
    def boxes(self) -> int:
        return sum(matches.boxes for matches in self.matches.values())

    def mean_ap50(self, classes: Container[str]) -> float:
        scores = [matches.ap50() for label, matches in self.matches.items() if matches.boxes and label in classes]
        return float(np.mean(scores or [0]))

    def thresholds(self) -> dict[str, float]:
        """Choose a threshold for each class that has boxes enough to tell."""
        enough = {label: one for label, one in self._seen_matches.items() if one.boxes >= FEWEST_BOXES}
        return {label: best_threshold(matches) for label, matches in enough.items()}

    def quietened(self, thresholds: Mapping[str, float]) -> dict[str, float]:
        """Raise thresholds until few of the photos that show no fixture raise an alarm."""
        alarms: dict[str, dict[str, float]] = {}
        for label, pairs in self._seen.items():
            for sample, case in pairs:
                if not sample.annotations:
                    alarms.setdefault(sample.image, {})[label] = float(case.scores.max(initial=0))
        return quieten(thresholds, list(alarms.values()), self._seen_matches)

    def findings(self, label: str) -> Iterator[tuple[Sample, Annotation, bool]]:
        """Yield each box, and whether it is found at the threshold that suits these pictures best."""
        threshold = best_threshold(self._seen_matches[label])
        for sample, case in self._seen[label]:
            found = match_case(case, ~case.ignore)[case.scores >= threshold, 0]
            truth = [annotation for annotation in sample.annotations if annotation.label == label]
            yield from ((sample, one, index in found) for index, one in enumerate(truth) if not one.ignore)

    def evaluation(self, model: str, thresholds: Mapping[str, float]) -> Evaluation:
        mistakes = [mistake for label in self._cases for mistake in self._mistakes(label, thresholds[label])]
        misses = sorted((mistake for mistake in mistakes if mistake.missed), key=lambda mistake: mistake.score)
        alarms = sorted((mistake for mistake in mistakes if not mistake.missed), key=lambda mistake: -mistake.score)
        labelled = {label for sample in self._samples for label in sample.labelled_classes}
        return Evaluation(
            model=model,
            images=len(self._samples),
            synthetic=any(sample.synthetic for sample in self._samples),
            classes=[self._class_scores(label, thresholds[label]) for label in sorted(self._cases)],
            mistakes=misses[:MISTAKES_OF_EACH_KIND] + alarms[:MISTAKES_OF_EACH_KIND],
            unknown_classes=sorted(labelled - set(thresholds)),
        )

    def _class_scores(self, label: str, threshold: float) -> ClassScores:
        matches = self.matches[label]
        right, wrong = self._seen_matches[label].counts(threshold)
        scores = ClassScores(label=label, boxes=matches.boxes, false_alarms=wrong)
        if right + wrong:
            scores.precision = 100 * right / (right + wrong)
        if matches.boxes:
            scores.ap50, scores.ap, scores.recall = matches.ap50(), matches.ap(), 100 * right / matches.boxes
            scores.precision_curve.extend((100 * matches.precision_curve()).round(1).tolist())
        for field, area_range in AREA_RANGES.items():
            sized = match_all([case for _, case in self._cases[label]], area_range)
            if sized.boxes:
                setattr(scores, field, sized.ap())
        return scores

    def _mistakes(self, label: str, threshold: float) -> Iterator[Mistake]:
        for sample, case in self._seen[label]:
            picture = Sample(image=sample.image, source=sample.source, width=sample.width, height=sample.height)
            taken = match_case(case, ~case.ignore)[:, 0]
            for row in np.flatnonzero((taken < 0) & (case.scores >= threshold)):
                yield Mistake(sample=picture, label=label, box=to_box(case.found[row]), score=case.scores[row])
            for index in np.flatnonzero(~case.ignore):
                score = case.scores[taken == index].max(initial=0)
                if score < threshold:
                    yield Mistake(sample=picture, label=label, box=to_box(case.truth[index]), score=score, missed=True)


def results_of(session: Session, samples: Sequence[Sample], read: Callable[[str], bytes], report: Report) -> Results:
    answers = []
    for answer in search_samples(session, samples, read, session.judge):
        answers.append(answer)
        report("scoring", len(answers), len(samples))
    return Results(session.classes, samples, answers)


def _cases(
    classes: Sequence[str], samples: Sequence[Sample], answers: Sequence[Detections]
) -> dict[str, list[tuple[Sample, Case]]]:
    cases: dict[str, list[tuple[Sample, Case]]] = {}
    for sample, answer in zip(samples, answers, strict=True):
        for class_id, label in enumerate(classes):
            if label in sample.labelled_classes:
                truth = [annotation for annotation in sample.annotations if annotation.label == label]
                ignore = np.array([annotation.ignore for annotation in truth], bool)
                found = answer[answer.class_ids == class_id]
                case = Case(to_array(annotation.box for annotation in truth), ignore, found.boxes, found.scores)
                cases.setdefault(label, []).append((sample, case))
    return cases
