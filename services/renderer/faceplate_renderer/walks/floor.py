"""Where a person can hold a camera, and the ways between those places."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components, dijkstra

from faceplate_renderer.rays import Caster
from faceplate_renderer.scene import Floats

EYE_M = 1.45
_CELL_M = 0.15
_CLEARANCE_M = 0.23
"""More than a cell's diagonal, so that no wall fits between two neighbours."""
_ROOMY_M = 0.5
_ROUND = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(16) * np.pi / 8])


class Floor:
    """A grid of places at eye height."""

    def __init__(self, area: shapely.Geometry, obstacles: Caster) -> None:
        left, near, right, far = shapely.bounds(area)
        xs, ys = np.meshgrid(np.arange(left, right, _CELL_M), np.arange(near, far, _CELL_M))
        inside = shapely.contains_xy(area, xs, ys)
        places = np.column_stack([xs[inside], ys[inside], np.full(inside.sum(), EYE_M)])
        elbow_room = obstacles.cast(places[:, None], _ROUND)[1].min(axis=1)
        drop, rise = obstacles.cast(places[:, None], [(0, 0, -1), (0, 0, 1)])[1].T
        free = (elbow_room >= _CLEARANCE_M) & (drop > 0.4) & (drop < EYE_M + 0.4) & (rise > 0.25)
        self.places: Floats = places[free]
        # A camera can be held over a bed or a table, but seldom is.
        self.awkwardness: Floats = (4 * (drop < EYE_M - 0.25) + 4 * (_ROOMY_M - elbow_room).clip(min=0))[free]
        numbers = np.full(inside.shape, -1)
        numbers[inside] = np.where(free, free.cumsum() - 1, -1)
        self._graph = self._join(np.pad(numbers, 1, constant_values=-1))
        self.islands: NDArray[np.int32] = connected_components(self._graph, directed=False)[1]

    def _join(self, numbers: NDArray[np.int64]) -> coo_matrix:
        rows, columns = np.nonzero(numbers >= 0)
        steps = [numbers[rows + down, columns + across] for down, across in ((0, 1), (1, -1), (1, 0), (1, 1))]
        here, there = np.tile(numbers[rows, columns], 4), np.concatenate(steps)
        here, there = here[there >= 0], there[there >= 0]
        lengths = np.linalg.norm(self.places[here] - self.places[there], axis=1)
        efforts = lengths * (1 + (self.awkwardness[here] + self.awkwardness[there]) / 2)
        return coo_matrix((efforts, (here, there)), shape=(len(self.places),) * 2).tocsr()

    def ways_from(self, start: int) -> tuple[Floats, NDArray[np.int32]]:
        """Return the effort, in metres, of reaching each place, and the place before it on the way."""
        efforts, before = dijkstra(self._graph, directed=False, indices=start, return_predecessors=True)
        return efforts, before

    def path(self, before: NDArray[np.int32], end: int) -> Floats:
        cells = [end]
        while before[cells[-1]] >= 0:
            cells.append(int(before[cells[-1]]))
        points = self.places[cells[::-1]]
        points[1:-1] = (points[:-2] + points[1:-1] + points[2:]) / 3
        return points
