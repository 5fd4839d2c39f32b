"""A camera's pose as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faceplate.errors import InvalidInput
from faceplate.v1.shared_pb2 import Pose

Doubles = NDArray[np.float64]
FLIP_Y_AND_Z = np.diag([1.0, -1, -1])
_QUARTER_TURN = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])


@dataclass(frozen=True)
class Camera:
    """Its x is right, y down and z forward."""

    focal: Doubles
    centre: Doubles
    rotation: Doubles  # From the camera's axes to the world's.
    position: Doubles

    @staticmethod
    def from_pose(pose: Pose) -> "Camera":
        intrinsics, values = np.array(pose.intrinsics), np.array(pose.camera_to_world)
        if intrinsics.shape != (4,) or not np.isfinite(intrinsics).all() or (intrinsics[:2] <= 0).any():
            raise InvalidInput("A pose's intrinsics must be four numbers: fx, fy, cx and cy in pixels.")
        if values.shape != (16,) or not np.isfinite(values).all():
            raise InvalidInput("A pose's camera_to_world must be four rows of four numbers.")
        matrix = values.reshape(4, 4)
        if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-3:
            raise InvalidInput("A pose's last row must be 0, 0, 0, 1. ARKit and ARCore list columns: transpose it.")
        rotation = matrix[:3, :3]
        if np.abs(rotation.T @ rotation - np.eye(3)).max() > 0.02 or np.linalg.det(rotation) < 0:
            raise InvalidInput("A pose's camera_to_world must only turn and move the camera, not scale or mirror it.")
        rotation = rotation @ FLIP_Y_AND_Z if pose.convention else rotation
        return Camera(intrinsics[:2], intrinsics[2:], rotation, matrix[:3, 3])

    def to_pose(self) -> Pose:
        matrix = np.vstack([np.column_stack([self.rotation, self.position]), (0, 0, 0, 1)])
        return Pose(intrinsics=[*self.focal, *self.centre], camera_to_world=matrix.ravel())

    def scaled(self, factor: float) -> "Camera":
        return Camera(self.focal * factor, self.centre * factor, self.rotation, self.position)

    def moved(self, matrix: Doubles) -> "Camera":
        """Return this camera in other coordinates, given the four rows of four that lead to them."""
        return Camera(self.focal, self.centre, matrix[:3, :3] @ self.rotation, (matrix @ [*self.position, 1])[:3])

    def turned(self, quarters_clockwise: int, width: float, height: float) -> "Camera":
        """Return the camera of this one's picture after it is turned, given the size that it then has."""
        if not quarters_clockwise:
            return self
        before = self.turned(quarters_clockwise - 1, height, width)
        centre = np.array([width - before.centre[1], before.centre[0]])
        return Camera(before.focal[::-1], centre, before.rotation @ _QUARTER_TURN, self.position)

    def directions(self, points: NDArray[np.float32] | Doubles) -> Doubles:
        """Return unit vectors in the world through points of the picture."""
        rays = np.column_stack([(points - self.centre) / self.focal, np.ones(len(points))]) @ self.rotation.T
        return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))

    def project(self, positions: Doubles) -> tuple[Doubles, Doubles]:
        """Return points in the picture, and depths. A point means nothing where its depth is not positive."""
        local = (positions - self.position) @ self.rotation
        return local[..., :2] / np.maximum(local[..., 2:], 1e-6) * self.focal + self.centre, local[..., 2]
