"""Places a fixture in the world from the rays on which it was seen."""

import numpy as np

from faceplate.boxes import Floats
from faceplate.cameras import Camera, Doubles
from faceplate.v1.survey_pb2 import Fixture

# A class's usual long side in metres, and the deviation of its logarithm. It gives a depth until the camera moves.
USUAL_SIZES = {
    "socket": (0.11, 0.3),
    "switch": (0.105, 0.3),
    "thermostat": (0.11, 0.3),
    "extinguisher": (0.5, 0.3),
    "exit_sign": (0.32, 0.4),
    "smoke_detector": (0.12, 0.3),
    "radiator": (0.9, 0.5),
}
UNKNOWN_SIZE = (0.25, 1.0)
MAX_RAYS = 24
SAME_VIEWPOINT_METRES = 0.05
# A ray's errors: the pose's, and that of the box's centre as a share of the fixture's size.
POSE_METRES = 0.02
POSE_RADIANS = 0.004
CENTRE_SHARE = 0.1
# How far poses drift between two visits to a fixture.
DRIFT_METRES = 0.05
SAME_PLACE = 12  # Chi-squared with three degrees of freedom, at 99%.


def ray_to(box: Floats, camera: Camera) -> Doubles:
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    centre, *edges = camera.directions(np.array([(x, y), (left, y), (right, y), (x, top), (x, bottom)]))
    angle = max(np.linalg.norm(edges[1] - edges[0]), np.linalg.norm(edges[3] - edges[2]))
    return np.array([*camera.position, *centre, angle])


def rays_of(fixture: Fixture) -> Doubles:
    return np.array(fixture.track.rays).reshape(-1, 7)


def add_rays(fixture: Fixture, new: Doubles) -> None:
    """Keep rays from viewpoints far apart, since many from one say no more than one, and place the fixture anew."""
    rays = np.vstack([rays_of(fixture), new])
    while len(rays) > 1:
        apart = np.linalg.norm(rays[:, None, :3] - rays[:, :3], axis=2) + np.tril(np.full(len(rays), np.inf))
        if len(rays) <= MAX_RAYS and apart.min() >= SAME_VIEWPOINT_METRES:
            break
        rays = np.delete(rays, np.unravel_index(apart.argmin(), apart.shape)[1], axis=0)
    position, covariance = _triangulate(rays, *USUAL_SIZES.get(fixture.label, UNKNOWN_SIZE))
    fixture.track.rays[:], fixture.track.covariance[:] = rays.ravel(), covariance.ravel()
    fixture.position[:] = position


def uncertainty_metres(fixture: Fixture) -> float:
    return float(np.sqrt(np.trace(np.reshape(fixture.track.covariance, (3, 3)))))


def size_metres(fixture: Fixture) -> float:
    rays = rays_of(fixture)
    return float(np.median(np.linalg.norm(np.array(fixture.position) - rays[:, :3], axis=1) * rays[:, 6]))


def has_odd_size(fixture: Fixture) -> bool:
    size, deviation = USUAL_SIZES.get(fixture.label, UNKNOWN_SIZE)
    return bool(fixture.position and abs(np.log(size_metres(fixture) / size)) > 3 * deviation)


def separation(one: Fixture, other: Fixture) -> float:
    """Return the squared distance between two fixtures, in units of its own uncertainty."""
    gap = np.subtract(one.position, other.position)
    if np.linalg.norm(gap) > 3:
        return np.inf
    if _wall_between(rays_of(one), rays_of(other), gap):  # Sockets often sit back to back.
        return np.inf
    covariance = np.add(one.track.covariance, other.track.covariance).reshape(3, 3) + DRIFT_METRES**2 * np.eye(3)
    return float(gap @ np.linalg.solve(covariance, gap))


def _wall_between(ours: Doubles, theirs: Doubles, gap: Doubles) -> bool:
    """Grazing views along one wall face each other too. Only across a wall is each fixture in front of the other."""
    return bool((ours[:, 3:6] @ theirs[:, 3:6].T).max() < -0.2 and ours[:, 3:6].mean(axis=0) @ gap < -0.03)


def _triangulate(rays: Doubles, size: float, size_deviation: float) -> tuple[Doubles, Doubles]:
    """Gauss-Newton on the angles. Minimising distances to the rays would pull the point towards the cameras."""
    origins, directions, angles = rays[:, :3], rays[:, 3:6], rays[:, 6]
    position = np.median(origins + directions * (size / angles)[:, None], axis=0)
    for _ in range(6):
        distances = np.maximum(np.linalg.norm(position - origins, axis=1), 0.05)
        towards = (position - origins) / distances[:, None]
        deviations = np.sqrt(POSE_RADIANS**2 + (POSE_METRES / distances) ** 2 + (CENTRE_SHARE * angles) ** 2)
        errors = (towards - directions) / deviations[:, None]
        weights = 1 / (1 + (errors**2).sum(axis=1) / 9)  # A stray ray counts for little.
        slopes = (np.eye(3) - towards[:, :, None] * towards[:, None]) / (distances * deviations)[:, None, None]
        size_error = np.log(distances * angles / size).mean() / size_deviation
        size_slope = (towards / distances[:, None]).mean(axis=0) / size_deviation
        information = np.einsum("n,nij,nik->jk", weights, slopes, slopes) + np.outer(size_slope, size_slope)
        covariance = np.linalg.inv(information + 1e-3 * np.eye(3))
        step = covariance @ (np.einsum("n,nij,ni->j", weights, slopes, errors) + size_error * size_slope)
        position = position - step * min(1, 0.5 * distances.min() / max(float(np.linalg.norm(step)), 1e-9))
    # Neighbouring rays share their pose's error, so many are worth fewer than their number.
    return position, covariance * max(1, len(rays) / 4)
