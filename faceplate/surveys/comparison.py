"""A register beside a building's model."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from faceplate.classes import class_key
from faceplate.surveys.rows import Row
from faceplate.surveys.trail import Trail
from faceplate.v1.bim_pb2 import Building, MatchSurveyResponse, ModelFixture


class Count(NamedTuple):
    """`found` is None for a class that the detector does not know, and `modelled` in a room that the model lacks."""

    found: int | None
    modelled: int | None


@dataclass(frozen=True)
class Comparison:
    building: Building
    rows: list[Row]
    """With the model's rooms, and in its coordinates if they are aligned."""
    trail: Trail
    classes: Collection[str]
    entered: Collection[str]
    is_aligned: bool
    """Only then do the three lists say anything."""
    found: list[tuple[Row, ModelFixture]]
    not_in_model: list[Row]
    not_found: list[ModelFixture]
    """In the model, and in clear view."""

    @classmethod
    def of(
        cls, building: Building, rows: Sequence[Row], trail: Trail, classes: Sequence[str], match: MatchSurveyResponse
    ) -> "Comparison":
        matrix = np.reshape(match.to_building, (4, 4)) if match.to_building else np.eye(4)
        fixtures = {fixture.id: fixture for fixture in building.fixtures}
        rows = [
            replace(
                row,
                space=match.rooms.get(row.id, row.space),
                position=row.position and tuple((matrix @ [*row.position, 1])[:3].tolist()),
            )
            for row in rows
        ]
        return cls(
            building,
            rows,
            trail.moved(matrix),
            {class_key(label) for label in classes},
            set(match.visited),
            bool(match.to_building),
            [(row, fixtures[match.matches[row.id]]) for row in rows if row.id in match.matches],
            [row for row in rows if match.to_building and row.position and row.id not in match.matches],
            [fixtures[name] for name in match.missed],
        )

    @cached_property
    def visited(self) -> set[str]:
        """The rooms that were entered, or looked into."""
        return {*self.entered, *(row.space for row in self.rows)}

    @property
    def labels(self) -> list[str]:
        return sorted({*(class_key(row.label) for row in self.rows), *(each.label for each in self.building.fixtures)})

    @property
    def unvisited(self) -> list[str]:
        return [room.name for room in self.building.rooms if room.name not in self.visited]

    def counts(self) -> Iterator[tuple[str, list[Count]]]:
        """Yield each room that was visited, with a count for each of `labels`."""
        found = Counter((row.space, class_key(row.label)) for row in self.rows)
        modelled = Counter((fixture.room, fixture.label) for fixture in self.building.fixtures)
        rooms, labels = {room.name for room in self.building.rooms}, self.labels
        for room in sorted(self.visited):
            seen = [found[room, label] or (0 if label in self.classes else None) for label in labels]
            expected = [modelled[room, label] if room in rooms else None for label in labels]
            yield room, list(map(Count, seen, expected))
