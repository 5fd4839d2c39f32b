"""Decides whether a track is a fixture, by a running sum of the evidence for it (Page's cumulative sum test).

A class's threshold is set for one photo. Among a video's hundred views of a leaflet, a few reach it by chance.
"""

import math

import numpy as np

from faceplate.v1.survey_pb2 import Fixture, Track
from faceplate_detector.survey import positions

# Fewer sightings are a flicker.
FEWEST_SIGHTINGS = 3
CONVINCING = 0.5
# A strength is a score as a multiple of its class's threshold. A fixture that is shown small scores less, so the
# strength that counts neither way rises with its length in pixels.
NEUTRAL_STRENGTHS = {16: 0.92, 48: 0.99}
MISS = 0.35
ODD_SIZE = 0.15


def add_sighting(track: Track, strength: float, pixels: float) -> None:
    neutral = np.interp(math.log(pixels), np.log(list(NEUTRAL_STRENGTHS)), list(NEUTRAL_STRENGTHS.values()))
    track.sightings += 1
    track.belief = max(0, track.belief + strength - float(neutral))
    track.best_belief = max(track.best_belief, track.belief)


def add_miss(track: Track) -> None:
    track.misses += 1
    track.belief = max(0, track.belief - MISS)


def is_convincing(fixture: Fixture) -> bool:
    """Something of a size that its class seldom has, such as a notice taken for a switch, must score higher."""
    track = fixture.track
    needed = CONVINCING + ODD_SIZE * track.sightings * positions.has_odd_size(fixture)
    return track.sightings >= FEWEST_SIGHTINGS and track.best_belief >= needed
