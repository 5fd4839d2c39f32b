"""A model's ONNX file in ONNX Runtime."""

import functools
import json

import cv2
import numpy as np
import onnxruntime

from faceplate.boxes import Floats
from faceplate.errors import Corrupt, Refused
from faceplate.inference.judge import Judge
from faceplate.media.photos import Rgb
from faceplate.settings import Settings
from faceplate.store.models import Models
from faceplate.v1.trainer_pb2 import Model

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
MOST_CUDA_SHAPES = 24
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}
_AVX512_VNNI = 23  # OpenCV's CV_CPU_AVX_512VNNI, which its Python module does not name.


class Session:
    """Calling it runs one picture. Any number of threads may do so at once."""

    def __init__(self, onnx: bytes, threads: int, cuda: bool = False) -> None:
        self.judge: Judge | None = None
        # On CUDA, a session plans its convolutions anew whenever its input changes shape, and a search alternates
        # between shapes. So each of the latest has a session to itself.
        self._session_for = functools.lru_cache(MOST_CUDA_SHAPES)(lambda *_: _open(onnx, threads, cuda))
        try:
            first = self._session_for()
            # A provider that fails to load is dropped with only a warning.
            self.provider: str = first.get_providers()[0]
            metadata = first.get_modelmeta().custom_metadata_map
            self.classes: list[str] = json.loads(metadata["classes"])
            self.thresholds: Floats = np.array(json.loads(metadata["thresholds"]), np.float32)
            self.precision: str = metadata["precision"]
            _, scores = self(np.zeros((64, 64, 3), np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise Corrupt(f"The model cannot be run: {error}") from error
        if not scores.shape[1] == len(self.classes) == len(self.thresholds) or not np.isfinite(scores).all():
            raise Corrupt("The model does not give one score for each of its classes.")

    def __call__(self, pixels: Rgb) -> tuple[Floats, Floats]:
        boxes, scores = self.run_batch(pixels[None])
        return boxes[0], scores[0]

    def run_batch(self, images: Rgb) -> tuple[Floats, Floats]:
        count, rows, columns, _ = images.shape
        padded = (count, -(-rows // 32), -(-columns // 32)) if self.provider == CUDA else ()
        boxes, scores = self._session_for(*padded).run(["boxes", "scores"], {"images": images})
        return boxes, scores


def tries_cuda(settings: Settings) -> bool:
    return settings.device != "cpu" and CUDA in onnxruntime.get_available_providers()


def open_session(models: Models, model: Model, settings: Settings) -> Session:
    """Open a model's network, with its judge."""
    session = open_network(models, model, settings, settings.cores)
    if model.judged:
        onnx = models.load(model.judge)
        try:  # A find takes half a millisecond on one thread of a CPU.
            session.judge = Judge(onnxruntime.InferenceSession(onnx, _options(1), [CPU]), session.classes, model.judged)
        except Exception as error:
            raise Corrupt(f"The model's judge cannot be run: {error}") from error
    return session


def open_network(models: Models, model: Model, settings: Settings, threads: int) -> Session:
    """Open the file that suits the device: float on CUDA, and on a CPU int8 where the model has it."""
    why_not = "this ONNX Runtime has no CUDA provider. Install faceplate's `gpu` extra in place of `cpu`"
    if tries_cuda(settings):
        onnxruntime.preload_dlls()  # Finds CUDA and cuDNN in NVIDIA's Python packages.
        session = Session(models.load(model.onnx), threads, cuda=True)
        if session.provider == CUDA:
            return session
        why_not = "ONNX Runtime could not load CUDA. Check the driver, CUDA and cuDNN against its log above"
    if settings.device == "cuda":
        raise Refused(f"FACEPLATE_DEVICE is cuda, but {why_not}.")
    return Session(models.load(model.onnx_int8 or model.onnx), threads)


def _open(onnx: bytes, threads: int, cuda: bool) -> onnxruntime.InferenceSession:
    providers = [(CUDA, _CUDA_OPTIONS), CPU] if cuda else [CPU]
    session = onnxruntime.InferenceSession(onnx, _options(1 if cuda else threads), providers)
    session.disable_fallback()  # Or a failed run would move it to the CPU unnoticed.
    return session


def _options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Between frames, a spinning thread would take a core from decoding and gRPC.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not cv2.checkHardwareSupport(_AVX512_VNNI):  # Then x86's fast int8 kernels may overflow.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return options
