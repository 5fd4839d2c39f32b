"""From the best weights of a run to the model's files, thresholds and scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import nn

from faceplate.inference.runtime import Session, open_session
from faceplate.serving.jobs import Report
from faceplate.settings import Settings
from faceplate.store import Store
from faceplate.store.models import Models
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.architectures import is_tuning
from faceplate_trainer.evaluation import Results, results_of
from faceplate_trainer.learning.export import agreement, describe, export_onnx, quantize
from faceplate_trainer.learning.state import encode_tensors
from faceplate_trainer.sampling import Sampler
from faceplate_trainer.thresholds import DEFAULT_THRESHOLD, FEWEST_BOXES

CALIBRATION_CROPS = 64
AGREEMENT_CROPS = 300
LEAST_AGREEMENT = 0.95


def finish(
    model: Model,
    network: nn.Module,
    sampler: Sampler,
    splits: Mapping[str, Sequence[Sample]],
    store: Store,
    settings: Settings,
    report: Report,
) -> None:
    """Fill in the record. Its thresholds are at first the parent's."""
    report("exporting")
    folder, rng = f"models/{model.name}", np.random.default_rng(model.request.seed)
    crops = [crop.pixels for crop in sampler.batch(CALIBRATION_CROPS + AGREEMENT_CROPS, 1, rng)]
    files = {"float32": export_onnx(network, model.classes, crops[0])}
    quantized = quantize(files["float32"], crops[:CALIBRATION_CROPS])
    sessions = Session(files["float32"], settings.cores), Session(quantized, settings.cores)
    model.int8_agreement = agreement(*sessions, crops[CALIBRATION_CROPS:])
    if model.int8_agreement >= LEAST_AGREEMENT:
        files["int8"] = quantized
    else:
        model.notes.append(f"CPUs serve the float file: int8 confirmed {model.int8_agreement:.1%} of its sure boxes.")

    if not model.request.parent and not model.request.upload:
        model.notes.append("It started from random weights. Give --weights yolov4.conv.137 for a useful model.")

    def save_files() -> list[str]:
        thresholds = {label: round(model.thresholds.get(label, DEFAULT_THRESHOLD), 4) for label in model.classes}
        model.thresholds.update(thresholds)
        keys = [store.save(folder, ".onnx", describe(data, thresholds, kind)) for kind, data in files.items()]
        model.onnx, model.onnx_int8 = [*keys, ""][:2]
        return keys

    drafts = save_files()
    session = open_session(Models(store), model, settings)
    results = {name: results_of(session, samples, store.load, report) for name, samples in splits.items() if samples}
    # Renders are too easy: a threshold chosen on them would miss fixtures in real photos.
    _choose_thresholds(model, None if any(one.synthetic for one in splits["validation"]) else results.get("validation"))
    for key in set(drafts) - set(save_files()):
        store.delete(key)
    for name, scored in results.items():
        getattr(model, name).CopyFrom(scored.evaluation(model.name, model.thresholds))
    # Half precision is ample for filters, but not for the variances of batch normalisation.
    weights = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in network.state_dict().items()}
    model.weights = store.save(folder, ".safetensors", encode_tensors(weights))
    model.rehearsal = store.save(folder, ".pb", sampler.rehearsal(rng).SerializeToString())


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
