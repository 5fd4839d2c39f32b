"""The verb that turns videos into a register."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from faceplate.client.connection import OnProgress
from faceplate.client.detecting import DetectingVerbs
from faceplate.client.register import Register
from faceplate.errors import InvalidInput, Refused
from faceplate.v1.shared_pb2 import Progress

if TYPE_CHECKING:
    from faceplate.surveys.rows import Row

Files = str | Path | Sequence[str | Path]
_OUTPUTS = ("register.csv", "register.json", "index.html", "photos")


class SurveyingVerbs(DetectingVerbs):
    def survey(
        self,
        *videos: str | Path,
        out: str | Path,
        model: str = "",
        spaces: Files = (),
        poses: Files = (),
        pose_convention: str = "opencv",
        on_progress: OnProgress = None,
    ) -> list["Row"]:
        """Write the register of some videos into a folder. `spaces` and `poses` name a file for each video."""
        self.start("detector")
        from faceplate.reports.survey import write_survey_page
        from faceplate.surveys.frames import Recording, short_names
        from faceplate.surveys.rows import rows_of, write_register

        folder = Path(out)
        if taken := [name for name in _OUTPUTS if (folder / name).exists()]:
            raise Refused(f"{folder} holds {taken[0]} already, which a survey would replace. Give another folder.")
        sidecars = zip(_one_each(spaces, videos, "spaces"), _one_each(poses, videos, "poses"), strict=True)
        recordings = [
            Recording(Path(video), name, *files, pose_convention)
            for video, name, files in zip(videos, short_names(videos), sidecars, strict=True)
        ]
        folder.mkdir(parents=True, exist_ok=True)
        register = Register()
        for recording in recordings:
            register.recording = recording.name
            for response in self.stream(recording.frames(), model=model, keep=True, register=register):
                if response.error:
                    raise InvalidInput(f"{recording.video} at {response.time:.1f} s: {response.error}")
                if on_progress and response.answer.model:
                    note = ", ".join(f"{count} {label}" for label, count in sorted(response.survey.counts.items()))
                    seconds = {"done": int(response.time), "total": int(recording.seconds)}
                    on_progress(Progress(stage=f"surveying {recording.name}", note=note, **seconds))
        rows = rows_of(register.rows())
        write_register(folder, rows, [fixture.evidence.photo for fixture in register.rows()])
        write_survey_page(folder, rows)
        return rows


def _one_each(files: Files, videos: Sequence[object], kind: str) -> Sequence[Path | None]:
    paths = [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files]
    if paths and len(paths) != len(videos):
        raise InvalidInput(
            f"There are {len(videos)} videos and {len(paths)} {kind} files. Give one for each, in order."
        )
    return paths or [None] * len(videos)
