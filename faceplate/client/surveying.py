"""Verbs that turn videos into a register, and compare it with a building."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from faceplate.client.bim import BimVerbs
from faceplate.client.connection import OnProgress
from faceplate.client.detecting import DetectingVerbs
from faceplate.client.register import Register
from faceplate.client.training import TrainingVerbs
from faceplate.errors import InvalidInput, Refused
from faceplate.v1.bim_pb2 import Building
from faceplate.v1.shared_pb2 import Progress

if TYPE_CHECKING:
    from faceplate.surveys.comparison import Comparison
    from faceplate.surveys.rows import Row

Files = str | Path | Sequence[str | Path]
_OUTPUTS = ("register.csv", "register.json", "survey.json", "index.html", "photos")


class SurveyingVerbs(DetectingVerbs, BimVerbs, TrainingVerbs):
    def survey(
        self,
        *videos: str | Path,
        out: str | Path,
        model: str = "",
        spaces: Files = (),
        poses: Files = (),
        pose_convention: str = "opencv",
        building: str = "",
        on_progress: OnProgress = None,
    ) -> list["Row"]:
        """Write the register of some videos into a folder. `spaces` and `poses` name a file for each video.

        With a `building`, its page compares it with the model, as `match` does.
        """
        self.start("detector")
        from faceplate.reports.survey import write_survey_page
        from faceplate.surveys.frames import Recording, short_names
        from faceplate.surveys.rows import rows_of, write_register
        from faceplate.surveys.trail import Trail

        folder, site = _unused(out), self.building(building) if building else None
        sidecars = zip(_one_each(spaces, videos, "spaces"), _one_each(poses, videos, "poses"), strict=True)
        recordings = [
            Recording(Path(video), name, *files, pose_convention)
            for video, name, files in zip(videos, short_names(videos), sidecars, strict=True)
        ]
        folder.mkdir(parents=True, exist_ok=True)
        register, answered_by = Register(), model
        for recording in recordings:
            register.recording = recording.name
            for response in self.stream(recording.frames(), model=model, keep=True, register=register):
                if response.error:
                    raise InvalidInput(f"{recording.video} at {response.time:.1f} s: {response.error}")
                answered_by = response.answer.model or answered_by
                if on_progress and response.answer.model:
                    note = ", ".join(f"{count} {label}" for label, count in sorted(response.survey.counts.items()))
                    seconds = {"done": int(response.time), "total": int(recording.seconds)}
                    on_progress(Progress(stage=f"surveying {recording.name}", note=note, **seconds))
        rows = rows_of(register.rows())
        write_register(folder, rows, [fixture.evidence.photo for fixture in register.rows()])
        write_survey_page(folder, rows)
        Trail.of(recordings, rows, answered_by, () if model else self.status().classes).write(folder)
        return self._compare(site, rows, folder, folder, {}).rows if site else rows

    def match(
        self, building: str, survey: str | Path, out: str | Path, anchors: Mapping[str, str] | None = None
    ) -> "Comparison":
        """Compare the survey in a folder with a building, and write it to another, with the model's rooms.

        `anchors` lead from three or more rows' ids to those of the model's fixtures. They bring poses that have
        coordinates of their own into the building's.
        """
        from faceplate.surveys.rows import read_register

        source, folder = Path(survey), _unused(out)
        rows = read_register(source / "register.csv")
        comparison = self._compare(self.building(building), rows, source, folder, anchors or {})
        if (source / "photos").is_dir():
            shutil.copytree(source / "photos", folder / "photos")
        return comparison

    def _compare(
        self, building: Building, rows: Sequence["Row"], source: Path, folder: Path, anchors: Mapping[str, str]
    ) -> "Comparison":
        from faceplate.reports.survey import write_survey_page
        from faceplate.surveys.comparison import Comparison
        from faceplate.surveys.rows import write_tables
        from faceplate.surveys.trail import Trail

        trail = Trail.read(source)
        classes = trail.classes or self.model(trail.model).classes
        match = self._bim().MatchSurvey(trail.request(building.name, rows, classes, anchors))
        comparison = Comparison.of(building, rows, trail, classes, match)
        folder.mkdir(parents=True, exist_ok=True)
        write_tables(folder, comparison.rows)
        comparison.trail.write(folder)
        write_survey_page(folder, comparison.rows, comparison)
        return comparison


def _unused(out: str | Path) -> Path:
    if taken := [name for name in _OUTPUTS if Path(out, name).exists()]:
        raise Refused(f"{out} holds {taken[0]} already, which a survey would replace. Give another folder.")
    return Path(out)


def _one_each(files: Files, videos: Sequence[object], kind: str) -> Sequence[Path | None]:
    paths = [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files]
    if paths and len(paths) != len(videos):
        raise InvalidInput(
            f"There are {len(videos)} videos and {len(paths)} {kind} files. Give one for each, in order."
        )
    return paths or [None] * len(videos)
