"""From the best weights of a run to the model's files, thresholds and scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import nn

from faceplate.inference.runtime import Session
from faceplate.serving.jobs import Report
from faceplate.settings import Settings
from faceplate.store import Store
from faceplate.v1.labeler_pb2 import Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.learning.calibration import Calibration
from faceplate_trainer.learning.export import agreement, export_onnx, quantize
from faceplate_trainer.learning.state import encode_tensors
from faceplate_trainer.sampling import Sampler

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
    """Fill in the record. Its thresholds and its judge are at first the parent's."""
    report("exporting")
    folder, rng = f"models/{model.name}", np.random.default_rng(model.request.seed)
    crops = [crop.pixels for crop in sampler.batch(CALIBRATION_CROPS + AGREEMENT_CROPS, 1, rng)]
    exported = export_onnx(network, model.classes, crops[0])
    quantized = quantize(exported, crops[:CALIBRATION_CROPS])
    sessions = Session(exported, settings.cores), Session(quantized, settings.cores)
    model.int8_agreement = agreement(*sessions, crops[CALIBRATION_CROPS:])
    model.onnx = store.save(folder, ".onnx", exported)
    if model.int8_agreement >= LEAST_AGREEMENT:
        model.onnx_int8 = store.save(folder, ".onnx", quantized)
    else:
        model.notes.append(f"CPUs serve the float file: int8 confirmed {model.int8_agreement:.1%} of its sure boxes.")
    if not model.request.parent and not model.request.upload:
        model.notes.append("It started from random weights. Give --weights yolov4.conv.137 for a useful model.")

    calibration = Calibration(model, store, settings, report)
    calibration.keep_judge_where_it_helps(sampler.photographed, splits["validation"])
    calibration.set_thresholds_and_scores(splits)
    # Half precision is ample for filters, but not for the variances of batch normalisation.
    weights = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in network.state_dict().items()}
    model.weights = store.save(folder, ".safetensors", encode_tensors(weights))
    model.rehearsal = store.save(folder, ".pb", sampler.rehearsal(rng).SerializeToString())
