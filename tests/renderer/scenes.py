"""A wall with boxes on it, whose picture can be worked out by hand."""

import numpy as np

from faceplate_renderer.scene import Camera, Fixture, Light, Scene, Surface, View, shift, turn
from faceplate_renderer.shapes import box

GREY, RED = Surface((0.6, 0.6, 0.6)), Surface((1.0, 0.0, 0.0), "glow")
WIDTH, HEIGHT, FOCAL, DISTANCE = 160, 96, 200, 2.0
# It looks at the wall z = 0 from the side of positive z, with y up.
CAMERA = Camera(WIDTH, HEIGHT, FOCAL, shift(z=DISTANCE) @ turn("x", 180))


def plate(x, y, z=(0, 0.01)):
    return Fixture("socket", "plain", [box(RED, x, y, z)], shift())


def wall_scene(fixtures, obstacles=(), camera=CAMERA):
    view = View(camera, "cold", [Light("bulb", shift(z=1.5), (1, 1, 1), 20, 0.1)])
    wall = box(GREY, (-5, 5), (-5, 5), (-0.1, 0))
    return Scene("office", [wall, *obstacles], fixtures, [], np.zeros((4, 8, 3), np.float32), [view])


def pixel(x, y, z):
    return WIDTH / 2 + FOCAL * x / (DISTANCE - z), HEIGHT / 2 - FOCAL * y / (DISTANCE - z)


def box_round(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
