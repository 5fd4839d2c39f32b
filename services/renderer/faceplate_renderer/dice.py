"""The one source of randomness in planning."""

import math
import random
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice(random.Random):
    """The standard generator, which draws single numbers faster than NumPy's, with a few more throws."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def pick(self, *options: T) -> T:
        return self.choice(options)

    def spread(self, reach: float) -> float:
        return self.uniform(-reach, reach)

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def arrays(self) -> np.random.Generator:
        return np.random.default_rng(self.getrandbits(64))
