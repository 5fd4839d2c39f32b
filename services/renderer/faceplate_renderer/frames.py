"""What a worker is asked for, and the encoded frames that it answers with."""

from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from faceplate.v1.renderer_pb2 import RenderedFixture, RenderedFrame
from faceplate.v1.shared_pb2 import Pose
from faceplate_renderer.cameras import DISTANCES_M
from faceplate_renderer.library import Library
from faceplate_renderer.recipe import Recipe
from faceplate_renderer.scene import Picture, Scene, View, shift
from faceplate_renderer.sightlines import faces
from faceplate_renderer.truth import Truth


class Task(NamedTuple):
    """Some frames of a run, all of one scene."""

    recipe: Recipe
    seed: int
    indices: tuple[int, ...]
    library: Library
    walk_frames: int = 0
    """The length of the walk that the run is, if it is one."""


class Frame(NamedTuple):
    record: RenderedFrame
    color_jpeg: bytes
    instance_ids_png: bytes
    depth_png: bytes


def encode_frame(index: int, scene: Scene, view: View, truth: Truth, photo: Picture) -> Frame:
    camera, to_building = view.camera, shift(*scene.origin)
    intrinsics = [camera.focal_px, camera.focal_px, camera.width / 2, camera.height / 2]
    record = RenderedFrame(
        index=index,
        width=camera.width,
        height=camera.height,
        camera=Pose(intrinsics=intrinsics, camera_to_world=(to_building @ camera.to_world).ravel()),
        attributes={"room": scene.room, "setting": scene.setting, "light": view.lighting},
    )
    for instance, area in truth.unoccluded_areas.items():
        fixture = scene.fixtures[instance - 1]
        attributes = {"style": fixture.style, "colour": fixture.colour, "orientation": fixture.orientation}
        distance = float(np.linalg.norm(fixture.centre - camera.position))
        attributes["distance"] = next((band for band, (_, end) in DISTANCES_M.items() if distance < end), "far")
        whole = np.count_nonzero(truth.instance_ids == instance) >= 0.9 * area
        record.fixtures.append(
            RenderedFixture(
                instance_id=instance,
                label=fixture.label,
                attributes={name: value for name, value in attributes.items() if value},
                object_to_world=(to_building @ fixture.pose).ravel(),
                distance=distance,
                unoccluded_area=area,
                centre=fixture.centre + scene.origin,
                in_clear_view=whole and bool(faces(fixture.centre, fixture.pose[:3, 2], camera.position)),
                room=fixture.room,
                global_id=fixture.global_id,
            )
        )
    jpeg = simplejpeg.encode_jpeg(photo, quality=94, colorsubsampling="444")
    return Frame(record, jpeg, _png(truth.instance_ids), _png(truth.depth_mm))


def _png(image: NDArray[np.uint16]) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()
