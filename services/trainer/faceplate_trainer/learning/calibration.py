"""Chooses a model's thresholds and where its judge is heard, and scores it."""

from collections.abc import Mapping, Sequence

from faceplate.inference.runtime import open_session
from faceplate.serving.jobs import Report
from faceplate.settings import Settings
from faceplate.store import Store
from faceplate.store.models import Models
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.architectures import is_tuning
from faceplate_trainer.evaluation import Results, results_of
from faceplate_trainer.learning.export import describe
from faceplate_trainer.thresholds import DEFAULT_THRESHOLD, FEWEST_BOXES

MAX_JUDGE_PICTURES = 200


class Calibration:
    """Settles what validation pictures decide, for a model whose files are stored but not yet published."""

    def __init__(self, model: Model, store: Store, settings: Settings, report: Report) -> None:
        self._model, self._store, self._settings, self._report = model, store, settings, report
        self._models, self._folder = Models(store), f"models/{model.name}"

    def keep_judge_where_it_helps(self, photographed: set[str], validation: Sequence[Sample]) -> None:
        """It has never seen the user's fixtures, so on the classes of their photos it must prove itself."""
        model, inherited = self._model, set(self._model.judged)
        pictures = validation[:: len(validation) // MAX_JUDGE_PICTURES + 1]
        tested = inherited & {box.label for picture in pictures for box in picture.annotations if not box.ignore}
        kept = inherited - tested - photographed
        if tested:
            heard = self._results(pictures)
            model.ClearField("judged")
            alone = self._results(pictures)
            kept |= {label for label in tested if heard.mean_ap50([label]) >= alone.mean_ap50([label])}
        model.judged[:] = sorted(kept)
        model.judge = self._store.save(self._folder, ".onnx", self._models.load(model.judge)) if model.judged else ""

    def set_thresholds_and_scores(self, splits: Mapping[str, Sequence[Sample]]) -> None:
        model, store = self._model, self._store
        results = {name: self._results(samples) for name, samples in splits.items() if samples}
        model.thresholds.update({label: model.thresholds.get(label, DEFAULT_THRESHOLD) for label in model.classes})
        # Renders are too easy: a threshold chosen on them would miss fixtures in real photos.
        rendered = any(one.synthetic for one in splits["validation"])
        _choose_thresholds(model, None if rendered else results.get("validation"))
        thresholds = {label: round(model.thresholds[label], 4) for label in model.classes}
        for field, precision in (("onnx", "float32"), ("onnx_int8", "int8")):
            if draft := getattr(model, field):
                key = store.save(self._folder, ".onnx", describe(store.load(draft), thresholds, precision))
                setattr(model, field, key)
                if key != draft:
                    store.delete(draft)
        for name, scored in results.items():
            getattr(model, name).CopyFrom(scored.evaluation(model.name, model.thresholds))

    def _results(self, samples: Sequence[Sample]) -> Results:
        session = open_session(self._models, self._model, self._settings)
        return results_of(session, samples, self._store.load, self._report)


def _choose_thresholds(model: Model, validation: Results | None) -> None:
    before = dict(model.thresholds)
    chosen = validation.thresholds() if validation else {}
    model.thresholds.update(validation.quietened(before | chosen) if validation else {})
    if kept := [label for label in model.classes if label not in chosen and model.thresholds[label] == before[label]]:
        source = f"{model.request.parent}'s, or the default" if is_tuning(model.request) else "the default"
        model.notes.append(
            f"The threshold stays {source} for {', '.join(kept)}: "
            f"choosing one takes {FEWEST_BOXES} boxes in real validation photos."
        )
