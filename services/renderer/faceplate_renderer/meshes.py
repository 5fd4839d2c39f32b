"""Users' triangles: joining them up, and keeping them in the store."""

import io
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from faceplate_renderer.scene import Floats, Part, Surface, area_vectors

_FACE_SHARE = 0.08


def loose(surface: Surface, corners: Floats, uv: Floats | None = None) -> Part:
    """Return triangles that share no vertices, given the three corners of each."""
    vertices = np.asarray(corners, float).reshape(-1, 3)
    triangles = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    if surface.picture is None or uv is None:
        return Part(surface, vertices, triangles)
    return Part(surface, vertices, triangles, np.asarray(uv, float).reshape(-1, 2))


def welded(parts: Sequence[Part]) -> list[Part]:
    """Return one part for each surface, with shared vertices so that its curves shade smoothly."""
    alike: dict[object, list[Part]] = defaultdict(list)
    for part in parts:
        alike[part.surface.colour, part.surface.finish, id(part.surface.picture), part.uv is None].append(part)
    return [_weld(group) for group in alike.values()]


def _weld(parts: Sequence[Part]) -> Part:
    corners = np.concatenate([part.vertices[part.triangles.ravel()] for part in parts])
    uvs = [part.uv[part.triangles.ravel()] for part in parts if part.uv is not None]
    uv = np.concatenate(uvs) if uvs else np.zeros((len(corners), 2))
    vectors = np.concatenate([area_vectors(part) for part in parts])
    areas = np.linalg.norm(vectors, axis=1) + 1e-30
    _, planes = np.unique(np.rint(vectors / areas[:, None] * 300).astype(int), axis=0, return_inverse=True)
    planes = planes.ravel()
    # A large flat face keeps vertices of its own, or its bevel would bend its shading.
    faces = np.where(np.bincount(planes, areas)[planes] > _FACE_SHARE * areas.sum(), planes, -1)
    places = (corners - corners.min(axis=0)) / (np.ptp(corners, axis=0).max() or 1)
    keys = np.rint(np.column_stack([places * 1e6, uv * 1e4, faces.repeat(3)])).astype(np.int64)
    _, first, indices = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    triangles = indices.reshape(-1, 3).astype(np.int32)
    proper = (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)
    return Part(parts[0].surface, corners[first], triangles[proper], uv[first] if uvs else None)


def pack(groups: Mapping[str, Sequence[Part]]) -> bytes:
    """Vertices are kept as float32, so they should lie near the origin."""
    named = [(name, part) for name, parts in groups.items() for part in parts]
    index = [
        (name, len(part.vertices), len(part.triangles), part.surface.colour, part.surface.finish)
        for name, part in named
    ]
    arrays: dict[str, Any] = {
        "index": np.frombuffer(json.dumps(index).encode(), np.uint8),
        "vertices": np.concatenate([part.vertices for _, part in named], dtype=np.float32),
        "triangles": np.concatenate([part.triangles for _, part in named]),
    }
    for number, (_, part) in enumerate(named):
        if part.surface.picture is not None and part.uv is not None:
            arrays |= {f"picture{number}": part.surface.picture, f"uv{number}": part.uv}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def unpack(data: bytes) -> dict[str, list[Part]]:
    """A group that was not packed is empty."""
    arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
    vertices, triangles = arrays["vertices"].astype(float), arrays["triangles"]
    groups: dict[str, list[Part]] = defaultdict(list)
    for number, (name, points, faces, colour, finish) in enumerate(json.loads(arrays["index"].tobytes())):
        surface = Surface(tuple(colour), finish, picture=arrays.get(f"picture{number}"))
        groups[name].append(Part(surface, vertices[:points], triangles[:faces], arrays.get(f"uv{number}")))
        vertices, triangles = vertices[points:], triangles[faces:]
    return groups
