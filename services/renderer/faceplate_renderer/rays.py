"""Casts rays at a scene, for placing cameras and for ground truth that no engine can change."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import ArrayLike, NDArray

from faceplate_renderer.scene import Camera, Part, merged


class Caster:
    def __init__(self, meshes: Sequence[Sequence[Part]]) -> None:
        self._scene = EmbreeScene(robust=True)
        for parts in meshes:
            vertices, triangles = merged(parts)
            TriangleMesh(self._scene, vertices.astype(np.float32), triangles)

    def cast(self, origin: ArrayLike, directions: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Return the mesh that each ray hits, or -1, and after how many lengths of its direction."""
        hits = self.hits(origin, directions)
        return hits["geomID"], np.where(hits["geomID"] < 0, np.inf, hits["tfar"])

    def hits(self, origins: ArrayLike, directions: ArrayLike) -> dict[str, NDArray[Any]]:
        """Return all that Embree says of each ray: geomID, primID, tfar, u, v and the normal Ng."""
        starts, rays = np.broadcast_arrays(np.asarray(origins, np.float32), np.asarray(directions, np.float32))
        hits = self._scene.run(starts.reshape(-1, 3), rays.reshape(-1, 3), output=1)
        return {key: values.reshape(rays.shape[:-1] + values.shape[1:]) for key, values in hits.items()}

    def look(self, camera: Camera, xs: ArrayLike, ys: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Cast through a grid of pixel coordinates. Return meshes, and depths along the camera's axis."""
        right, down, forward = camera.to_world[:3, :3].T
        across = np.outer(np.subtract(xs, camera.width / 2) / camera.focal_px, right)
        along = np.outer(np.subtract(ys, camera.height / 2) / camera.focal_px, down) + forward
        return self.cast(camera.position, across.astype(np.float32)[None] + along.astype(np.float32)[:, None])
