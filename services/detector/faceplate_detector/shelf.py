"""The models that are loaded, kept in step with the store."""

import threading

import structlog
from prometheus_client import Gauge

from faceplate.errors import FaceplateError, NotFound, Unavailable
from faceplate.inference.runtime import CUDA, open_network, open_session
from faceplate.inference.search import Forward
from faceplate.settings import Settings
from faceplate.store.models import Models
from faceplate.v1.trainer_pb2 import Model
from faceplate_detector.batching import Batcher

log = structlog.get_logger()
SERVED = Gauge("faceplate_served_model", "1 for the model that is being served.", ["model", "provider", "precision"])
POLL_SECONDS = 1
MAX_LOADED = 8


class LoadedModel:
    def __init__(self, models: Models, model: Model, settings: Settings) -> None:
        self.name, self.file = model.name, model.onnx
        self.session = open_session(models, model, settings)
        self._crowded: Forward
        self._alone: Forward
        if self.session.provider == CUDA:
            self._alone = self._crowded = Batcher(self.session.run_batch)
        else:
            self._alone, self._crowded = self.session, open_network(models, model, settings, threads=1)

    def forward(self, crowded: bool) -> Forward:
        """On a CPU, a lone picture gets every core, and each of several gets one."""
        return self._crowded if crowded else self._alone


class Shelf:
    """Loading happens beside serving, and a frame keeps the model that it began with, so a change loses none."""

    def __init__(self, models: Models, settings: Settings) -> None:
        self._models = models
        self._settings = settings
        self._loaded: dict[str, LoadedModel] = {}  # The served model is under the empty name.
        self._loading = threading.Lock()
        self._complaints: dict[str, str] = {}

    def get(self, name: str) -> LoadedModel:
        if loaded := self._loaded.get(name):
            return loaded
        with self._loading:
            return self._loaded.get(name) or self._load(name)

    def keep_current(self, stopping: threading.Event) -> None:
        while not stopping.wait(POLL_SECONDS):
            for name in list(self._loaded):
                self._refresh(name)

    def _refresh(self, name: str) -> None:
        try:
            model, loaded = self._models.get(name), self._loaded.get(name)
            if loaded and (model.name, model.onnx) != (loaded.name, loaded.file):
                if not name and not self._models.has_promotions():
                    raise Unavailable("The store has lost its promotions. Is it still mounted?")
                with self._loading:
                    self._load(name)
            self._complaints.pop(name, None)
        except FaceplateError as error:
            if name and isinstance(error, NotFound):
                self._loaded.pop(name, None)
            elif self._complaints.get(name) != str(error):
                self._complaints[name] = str(error)
                log.warning("keeping the loaded model", error=str(error))

    def _load(self, name: str) -> LoadedModel:
        loaded = self._loaded[name] = LoadedModel(self._models, self._models.get(name), self._settings)
        for oldest in [other for other in self._loaded if other][:-MAX_LOADED]:
            self._loaded.pop(oldest, None)
        facts = {"model": loaded.name, "provider": loaded.session.provider, "precision": loaded.session.precision}
        log.info("model loaded", **facts)
        if not name:
            SERVED.clear()
            SERVED.labels(**facts).set(1)
        return loaded
