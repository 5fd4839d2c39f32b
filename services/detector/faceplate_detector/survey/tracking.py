"""Follows fixtures from frame to frame, by where the camera's motion must have taken them."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from faceplate.boxes import Floats, long_sides, to_array, to_box
from faceplate.cameras import Camera
from faceplate.v1.survey_pb2 import Fixture
from faceplate_detector.survey import positions
from faceplate_detector.survey.motion import Motion
from faceplate_detector.survey.register import Register, Sighting

# A track is lost when it could be this far off, or has gone unseen this long. It may still be recognised later.
MOST_SLACK = 0.3
UNSEEN_SECONDS = {"doubted": 1.0, "placed": 2.0, "believed": 30.0}
LEAST_REACH = 0.015
MOST_GROWTH = 1.9
# A sighting with under this share of a track's score gets little slack, or a false alarm would lead the track astray.
FAINT_SHARE, FAINT_SLACK = 0.65, 0.04
_NEVER = 1e6


def advance(register: Register, motion: Motion, camera: Camera | None, time: float) -> None:
    """Move each live track to where it should be in a new frame."""
    for fixture in register.live():
        track = fixture.track
        if camera and fixture.position:
            box, track.slack = _projected(fixture, camera)
        else:
            box, parallax = motion.move(to_array([track.box])[0])
            track.slack += motion.slack + (0 if track.slack else parallax)
        kind = "doubted" if not (fixture.confirmed or track.belief) else "placed" if fixture.position else "believed"
        # Frames count too: they may come seconds apart, or carry no time.
        unseen_seconds = max(time - track.last_seen, track.unseen / 30) if track.unseen else 0
        if box is None or track.slack > MOST_SLACK or unseen_seconds > UNSEEN_SECONDS[kind]:
            register.lose(fixture)
        else:
            track.box.CopyFrom(to_box(box))


def associate(live: Sequence[Fixture], sightings: Sequence[Sighting]) -> dict[int, Fixture]:
    """Return the track of each sighting that has one. Squared distances keep a row of sockets in its order."""
    if not live or not sightings:
        return {}
    seen, expected = np.array([sighting.box for sighting in sightings]), to_array(each.track.box for each in live)
    distances = np.linalg.norm((seen[:, None, :2] + seen[:, None, 2:] - expected[:, :2] - expected[:, 2:]) / 2, axis=2)
    slacks = np.array([fixture.track.slack for fixture in live])
    faint = np.array([[sighting.score < FAINT_SHARE * fixture.score for fixture in live] for sighting in sightings])
    reach = 0.7 * long_sides(expected) + LEAST_REACH + np.where(faint, slacks.clip(max=FAINT_SLACK), slacks)
    growth = np.abs(np.log(long_sides(seen)[:, None] / long_sides(expected)))
    other_class = np.array([[sighting.label != fixture.label for fixture in live] for sighting in sightings])
    costs = (distances / reach) ** 2 + growth**2 + 0.4 * other_class + slacks + [0.1 * (not f.confirmed) for f in live]
    # A change of class is believed only where the box has hardly moved.
    possible = (distances < np.where(other_class, 0.5 * long_sides(expected), reach)) & (growth < np.log(MOST_GROWTH))
    rows, columns = linear_sum_assignment(np.where(possible, costs, _NEVER))
    return {row: live[column] for row, column in zip(rows.tolist(), columns, strict=True) if possible[row, column]}


def _projected(fixture: Fixture, camera: Camera) -> tuple[Floats | None, float]:
    position = np.array(fixture.position)
    centre, depth = camera.project(position)
    if depth < 0.05:
        return None, 0
    box = to_array([fixture.track.box])
    half = (box[0, 2:] - box[0, :2]) / long_sides(box)[0] * positions.size_metres(fixture) * camera.focal / depth / 2
    towards = (position - camera.position) / np.linalg.norm(position - camera.position)
    covariance = np.reshape(fixture.track.covariance, (3, 3))
    sideways = np.sqrt(max(0, np.trace(covariance) - towards @ covariance @ towards))
    slack = min(2 * sideways * camera.focal[0] / depth, MOST_SLACK / 2)
    return np.concatenate([centre - half, centre + half]).astype(np.float32), float(slack)
