"""A picture of an asset as it will be mounted, from the front and from the side."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from faceplate.media.photos import encode_jpeg
from faceplate.v1.bim_pb2 import Asset
from faceplate_renderer.assets.looks import out_of_the_wall
from faceplate_renderer.blender.loading import load_blender
from faceplate_renderer.developing import develop
from faceplate_renderer.scene import Camera, Light, Part, Scene, Surface, View, bounds, moved, scale, shift, turn
from faceplate_renderer.shapes import box

_SIDE_PX = 288
_SAMPLES = 3


def draw_preview(asset: Asset, parts: Sequence[Part]) -> bytes:
    load_blender()
    from faceplate_renderer.blender.studio import Studio

    shown = moved(out_of_the_wall(parts), scale(1 / max(asset.size)))
    low, high = bounds(shown)
    backdrop = [box(Surface((0.5, 0.58, 0.66)), (-9, 9), (-9, 9), (-1, -0.001))]
    if asset.mount == "floor":
        backdrop.append(box(Surface((0.55, 0.47, 0.38)), (-9, 9), (low[1] - 1, low[1]), (-1, 9)))
    aside = turn("x", 55) if asset.mount == "ceiling" else turn("y", 55) @ turn("x", -15)
    lights = [
        Light("bulb", shift(-1.2, 1.8, 3), (1, 1, 1), 300, 0.5),
        Light("bulb", shift(3, -0.5, 2), (1, 1, 1), 70, 1),
    ]
    poses = [shift(*(low + high) / 2) @ swing @ shift(z=3) @ turn("x", 180) for swing in (np.eye(4), aside)]
    views = [View(Camera(_SIDE_PX, _SIDE_PX, _SIDE_PX * 2.1, pose), "", lights) for pose in poses]
    studio = Studio(Path(tempfile.gettempdir()))
    studio.stage(Scene("", [*backdrop, *shown], [], [], np.full((2, 4, 3), 0.3, np.float32), views))
    radiance = np.hstack([studio.photograph(view, _SAMPLES, (), 0) for view in views])
    picture = np.pad(develop(radiance, 0.55, np.zeros(radiance.shape[:2], bool)), ((0, 26), (0, 0), (0, 0)))
    caption = f"{asset.name[:30]}: {' x '.join(f'{side * 1000:.0f}' for side in asset.size)} mm, {asset.mount}"
    cv2.putText(picture, caption, (8, _SIDE_PX + 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return encode_jpeg(picture, 90)
