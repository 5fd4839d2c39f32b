"""The fixtures of a survey: what each sighting adds to one, and when two are the same."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from faceplate.boxes import Floats, long_sides, to_box
from faceplate.v1.survey_pb2 import Fixture, Survey, SurveyUpdate
from faceplate_detector.survey import positions
from faceplate_detector.survey.surroundings import is_bare, likeness

# Fewer sightings are a flicker. The second best must reach its class's threshold.
SIGHTINGS_TO_CONFIRM = 3
VIEWS_KEPT = 4
DOUBTFUL_METRES = 0.3


class Sighting(NamedTuple):
    box: Floats
    label: str
    score: float
    threshold: float
    whole: bool  # The frame's edge does not cut it.


class Register:
    def __init__(self, survey: Survey) -> None:
        self.fixtures = {fixture.id: fixture for fixture in survey.fixtures}
        self._next_id = max(survey.next_id, *(number + 1 for number in self.fixtures), 1)
        self._changed: set[int] = set()
        self._new_evidence: set[int] = set()
        self._removed: list[int] = []

    def live(self) -> list[Fixture]:
        return [fixture for fixture in self.fixtures.values() if fixture.track.HasField("box")]

    def add(self) -> Fixture:
        fixture = self.fixtures[self._next_id] = Fixture(id=self._next_id)
        self._next_id += 1
        return fixture

    def sight(self, fixture: Fixture, sighting: Sighting, time: float, space: str) -> None:
        track, side = fixture.track, float(long_sides(sighting.box[None])[0])
        track.box.CopyFrom(to_box(sighting.box))
        track.slack, track.unseen, track.last_seen = 0, 0, time
        track.sightings += 1
        track.strengths.append(sighting.score / sighting.threshold)
        track.scores.append(sighting.score)
        track.votes[sighting.label] += sighting.score
        if side > track.largest:
            track.largest, fixture.space = side, space
        _sum_up(fixture)

    def lose(self, fixture: Fixture) -> None:
        fixture.track.ClearField("box")
        self._changed.add(fixture.id)
        if not fixture.confirmed:
            self._remove(fixture)

    def has_new_evidence(self, fixture: Fixture) -> None:
        self._new_evidence.add(fixture.id)

    def merge_repeat(self, fixture: Fixture, by_surroundings: bool) -> Fixture:
        """If a fixture that is in view is one of the others, make them one, under the earlier id."""
        rivals = self._rivals(fixture)
        fits = [_fit(fixture, other, by_surroundings) for other in rivals]
        return self._merge(fixture, rivals[int(np.argmax(fits))]) if any(fits) else fixture

    def update(self) -> SurveyUpdate:
        counts = Counter(fixture.label for fixture in self.fixtures.values() if fixture.confirmed)
        update = SurveyUpdate(removed=self._removed, next_id=self._next_id, counts=counts)
        for number in sorted((self._changed | {fixture.id for fixture in self.live()}) & self.fixtures.keys()):
            fixture = self.fixtures[number]
            fixture.doubts[:] = _doubts(fixture) + ["may be a repeat"] * self._may_repeat(fixture)
            update.fixtures.append(fixture)
            if number not in self._new_evidence:
                update.fixtures[-1].ClearField("evidence")
        self._changed, self._new_evidence, self._removed = set(), set(), []
        return update

    def _rivals(self, fixture: Fixture) -> list[Fixture]:
        return [
            other
            for other in self.fixtures.values()
            if other is not fixture
            and other.confirmed
            and other.id not in fixture.track.seen_with
            and set(other.track.votes) & set(fixture.track.votes)
        ]

    def _may_repeat(self, fixture: Fixture) -> bool:
        if fixture.position or not any(map(is_bare, fixture.evidence.surroundings)):
            return False
        alike = (
            other for other in self._rivals(fixture) if (other.label, other.space) == (fixture.label, fixture.space)
        )
        return any(other.id < fixture.id for other in alike)

    def _merge(self, seen: Fixture, other: Fixture) -> Fixture:
        """The fixture in view takes over the other's history."""
        ours, theirs = seen.track, other.track
        ours.sightings += theirs.sightings
        ours.misses += theirs.misses
        ours.strengths.extend(theirs.strengths)
        ours.scores.extend(theirs.scores)
        ours.seen_with[:] = sorted({*ours.seen_with, *theirs.seen_with})
        for label, votes in theirs.votes.items():
            ours.votes[label] += votes
        if theirs.largest > ours.largest:
            ours.largest, seen.space = theirs.largest, other.space
        views = [*other.evidence.surroundings, *seen.evidence.surroundings]
        kept = Fixture(evidence=max(seen.evidence, other.evidence, key=lambda evidence: evidence.quality)).evidence
        del kept.surroundings[:]
        kept.surroundings.extend(views[:: -(-len(views) // VIEWS_KEPT) or 1])
        seen.evidence.CopyFrom(kept)
        _sum_up(seen)
        if theirs.rays:
            positions.add_rays(seen, positions.rays_of(other))
        seen.id, other.id = sorted((seen.id, other.id))
        self.fixtures[seen.id] = seen
        self._remove(other)
        for neighbour in (self.fixtures[number] for number in ours.seen_with if number in self.fixtures):
            neighbour.track.seen_with[:] = sorted({*neighbour.track.seen_with, seen.id} - {other.id})
            self._changed.add(neighbour.id)
        self.has_new_evidence(seen)
        return seen

    def _remove(self, fixture: Fixture) -> None:
        del self.fixtures[fixture.id]
        self._removed.append(fixture.id)


def _sum_up(fixture: Fixture) -> None:
    track = fixture.track
    for best in (track.strengths, track.scores):
        best[:] = sorted(best, reverse=True)[:SIGHTINGS_TO_CONFIRM]
    fixture.label = max(sorted(track.votes), key=track.votes.__getitem__)
    fixture.score = sum(track.scores) / len(track.scores)
    fixture.confirmed = track.sightings >= SIGHTINGS_TO_CONFIRM and track.strengths[1] >= 1


def _fit(fixture: Fixture, other: Fixture, by_surroundings: bool) -> float:
    """Return how well two fixtures fit as one, or 0. Without positions, like rooms must not be taken for one."""
    if fixture.position and other.position:
        return max(0, positions.SAME_PLACE - positions.separation(fixture, other))
    if not by_surroundings or other.space != fixture.space:
        return 0
    return max((likeness(view, fixture.evidence.surroundings[-1]) for view in other.evidence.surroundings), default=0)


def _doubts(fixture: Fixture) -> list[str]:
    track, doubts = fixture.track, []
    if track.strengths[-1] < 1.1:
        doubts.append("low score")
    if track.misses > 2 * track.sightings:
        doubts.append("missed in most frames")
    rivals = [label for label, votes in track.votes.items() if votes > 0.6 * track.votes[fixture.label]]
    doubts += [f"may be a {label}" for label in sorted(rivals) if label != fixture.label]
    if fixture.position and positions.uncertainty_metres(fixture) > DOUBTFUL_METRES:
        doubts.append("seen from one place only")
    elif fixture.position and not positions.has_usual_size(fixture):
        doubts.append(f"{100 * positions.size_metres(fixture):.0f} cm long")
    return doubts
