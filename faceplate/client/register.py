"""The client's copy of a survey's fixtures, which is the only lasting one."""

from faceplate.v1.survey_pb2 import Fixture, Survey, SurveyUpdate


class Register:
    def __init__(self, recording: str = "") -> None:
        # Names the video or walk that is being sent.
        self.recording = recording
        self._fixtures: dict[int, Fixture] = {}
        self._next_id = 0

    def rows(self) -> list[Fixture]:
        """Return the confirmed fixtures, in the order in which they were first seen."""
        return [fixture for _, fixture in sorted(self._fixtures.items()) if fixture.confirmed]

    def apply(self, update: SurveyUpdate) -> None:
        for number in update.removed:
            self._fixtures.pop(number, None)
        for changed in update.fixtures:
            fixture = Fixture()  # A copy, since a part of a message keeps all of it in memory.
            fixture.CopyFrom(changed)
            if not fixture.HasField("evidence") and fixture.id in self._fixtures:
                fixture.evidence.CopyFrom(self._fixtures[fixture.id].evidence)
            self._fixtures[fixture.id] = fixture
        self._next_id = update.next_id

    def survey(self, resuming: bool) -> Survey:
        return Survey(
            fixtures=self._fixtures.values(), next_id=self._next_id, recording=self.recording, resuming=resuming
        )
