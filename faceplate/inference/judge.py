"""A small classifier that tells what a search has found from its look-alikes, such as blank plates."""

import json
from collections.abc import Container, Sequence

import numpy as np
import onnxruntime

from faceplate.boxes import Floats
from faceplate.media.photos import Photo
from faceplate.media.squares import square_round

# It is shown a square of this side, in which the thing is this long.
SIDE, SHOWN_SIDE = 64, 52


class Judge:
    """It speaks of the `judged` among a model's `classes`."""

    def __init__(self, network: onnxruntime.InferenceSession, classes: Sequence[str], judged: Container[str]) -> None:
        self._network = network
        known = json.loads(network.get_modelmeta().custom_metadata_map["classes"])
        self.judges = np.array([label in judged for label in classes])
        self._columns = [known.index(label) if label in judged else 0 for label in classes]

    def __call__(self, photo: Photo, boxes: Floats) -> Floats:
        """Return, for each box, the chance that it is of each class."""
        squares = np.stack([square_round(photo, box, SHOWN_SIDE, SIDE) for box in boxes])
        (chances,) = self._network.run(["chances"], {"images": squares})
        return np.asarray(chances[:, self._columns])
