"""A patterned wall with red plates on it, filmed by a camera whose pose is known exactly."""

import cv2
import numpy as np

from faceplate.cameras import FLIP_Y_AND_Z, Camera

SIZE = (640, 480)
PIXELS_PER_METRE = 400
PLATE = 0.1


class Wall:
    """It lies in the plane z = 0, 10 m wide and 3 m high, with y down. Cameras stand at negative z."""

    def __init__(self, *plates):
        rng = np.random.default_rng(0)
        self.plates = np.array([(x, y, 0.0) for x, y in plates])
        self.pixels = np.full((3 * PIXELS_PER_METRE, 10 * PIXELS_PER_METRE, 3), 150, np.uint8)
        for _ in range(2500):
            corners = rng.integers(0, self.pixels.shape[1::-1]) + rng.integers(-40, 40, (3, 2))
            cv2.fillPoly(self.pixels, [corners], [int(rng.integers(40, 240))] * 3)
        for left, top in ((self.plates[:, :2] - PLATE / 2) * PIXELS_PER_METRE).round().astype(int):
            self.pixels[top : top + 40, left : left + 40] = (230, 20, 20)

    def film(self, camera):
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * SIZE
        rays = camera.directions(corners)
        on_wall = (camera.position - rays * camera.position[2] / rays[:, 2:])[:, :2] * PIXELS_PER_METRE
        mapping = cv2.getPerspectiveTransform(np.float32(on_wall), np.float32(corners))
        return cv2.warpPerspective(self.pixels, mapping, SIZE, borderValue=(150, 150, 150))


def camera_at(x, z=-1.5, yaw=0.0, y=1.5):
    rotation = cv2.Rodrigues(np.array([0.0, yaw, 0]))[0]
    return Camera(np.array([520.0, 520]), np.array(SIZE) / 2, rotation, np.array([x, y, z]))


def boxes_of(positions, camera):
    """Return the boxes of the plates that are wholly in the frame."""
    centres, depths = camera.project(positions)
    halves = (PLATE / 2 * camera.focal[0] / np.maximum(depths, 1e-6))[:, None]
    boxes = np.hstack([centres - halves, centres + halves])
    return boxes[(depths > 0) & (boxes[:, :2] > 0).all(axis=1) & (boxes[:, 2:] < SIZE).all(axis=1)].astype(np.float32)


def pose_of(camera, convention="UNSPECIFIED", flipped=None):
    flipped = convention != "UNSPECIFIED" if flipped is None else flipped
    rotation = camera.rotation @ FLIP_Y_AND_Z if flipped else camera.rotation
    pose = Camera(camera.focal, camera.centre, rotation, camera.position).to_pose()
    pose.convention = f"POSE_CONVENTION_{convention}"
    return pose
