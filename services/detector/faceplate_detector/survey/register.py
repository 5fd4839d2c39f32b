"""The fixtures of a survey: what each sighting adds to one, and when two are the same."""

from collections import Counter
from typing import NamedTuple

from faceplate.boxes import Floats, long_sides, to_box
from faceplate.v1.survey_pb2 import Fixture, Surroundings, Survey, SurveyUpdate
from faceplate_detector.survey import belief, positions
from faceplate_detector.survey.surroundings import is_bare, recognise

SCORES_KEPT = 3
VIEWS_KEPT = 4
# Without poses, a fixture is compared with so many of the latest of its kind, or a long video would slow down.
MOST_RIVALS = 32
DOUBTFUL_METRES = 0.3


class Sighting(NamedTuple):
    box: Floats
    pixels: float  # Its length, as it was searched.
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
        belief.add_sighting(track, sighting.score / sighting.threshold, sighting.pixels)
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

    def merge_by_position(self, fixture: Fixture) -> Fixture:
        """If a fixture that is in view is one of the others, make them one, under the earlier id."""
        gaps = {other.id: positions.separation(fixture, other) for other in self._rivals(fixture) if other.position}
        nearest = min(gaps, key=gaps.__getitem__, default=0)
        return (
            self._merge(fixture, self.fixtures[nearest]) if gaps and gaps[nearest] < positions.SAME_PLACE else fixture
        )

    def merge_by_view(self, fixture: Fixture, view: Surroundings) -> Fixture:
        """Keep a new view of a fixture, and look for it among the others of its room: like rooms are not one."""
        views = fixture.evidence.surroundings
        if len(views) == VIEWS_KEPT:
            del views[1]  # The first stays: a walk often comes back the way that it first came.
        views.append(view)
        self.has_new_evidence(fixture)
        rivals = [other for other in self._rivals(fixture) if other.space == fixture.space][-MOST_RIVALS:]
        earlier = [(other, each) for other in rivals for each in other.evidence.surroundings]
        if not (match := recognise(view, [each for _, each in earlier])):
            return fixture
        fixture.track.loosely_joined |= not match.sure
        return self._merge(fixture, earlier[match.view][0])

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
        ours.best_belief += theirs.best_belief
        ours.loosely_joined |= theirs.loosely_joined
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
        best[:] = sorted(best, reverse=True)[:SCORES_KEPT]
    fixture.label = max(sorted(track.votes), key=track.votes.__getitem__)
    fixture.score = sum(track.scores) / len(track.scores)


def _doubts(fixture: Fixture) -> list[str]:
    track, doubts = fixture.track, []
    if track.strengths[-1] < 1.2:
        doubts.append("low score")
    if track.misses > 2 * track.sightings:
        doubts.append("missed in most frames")
    if track.loosely_joined:
        doubts.append("may stand for two")
    rivals = [label for label, votes in track.votes.items() if votes > 0.6 * track.votes[fixture.label]]
    doubts += [f"may be a {label}" for label in sorted(rivals) if label != fixture.label]
    if fixture.position and positions.uncertainty_metres(fixture) > DOUBTFUL_METRES:
        doubts.append("seen from one place only")
    elif positions.has_odd_size(fixture):
        doubts.append(f"{100 * positions.size_metres(fixture):.0f} cm long")
    return doubts
