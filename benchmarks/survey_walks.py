"""Surveys rendered walks with and without their drifting poses, and checks the registers against the truth.

    faceplate render tour --building duplex --walk --room A202 --room A203
    python -m benchmarks.survey_walks tour... [--ifc FILE...]

With the building's IFC files, it also compares each survey with a copy of the model in which one socket has been
moved half a metre up its wall. That must show as one socket that the model lacks, and one that was not found.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import ifcopenshell
import ifcopenshell.api.geometry
import numpy as np
from ifcopenshell.util.placement import get_local_placement
from ifcopenshell.util.unit import calculate_unit_scale

from faceplate import Client
from faceplate.surveys.rows import Row

SAME_FIXTURE_METRES = 0.5
FEWEST_FRAMES = 3
RAISED_METRES = 0.5


def check(rows: list[Row], truth: list[dict[str, Any]]) -> None:
    errors: list[list[float]] = [[] for _ in truth]
    false = []
    for row in rows:
        gaps = [np.linalg.norm(np.subtract(one["position"], row.position)) for one in truth]
        nearest = int(np.argmin([gap + 9 * (one["class"] != row.label) for gap, one in zip(gaps, truth, strict=True)]))
        if gaps[nearest] < SAME_FIXTURE_METRES and truth[nearest]["class"] == row.label:
            errors[nearest].append(float(gaps[nearest]))
        else:
            false.append(row)
    clear = [own for own, one in zip(errors, truth, strict=True) if one["class"] == "socket" and one["clear_frames"]]
    print(
        f"  With poses, {sum(len(own) == 1 for own in clear)} of {len(clear)} sockets in clear view have one row. "
        f"Of {len(rows)} rows, {len(false)} are false and {sum(len(own[1:]) for own in errors)} repeats. "
        f"The median error is {100 * np.median(np.concatenate(errors)):.1f} cm."
    )
    for row in false:
        print(f"    Row {row.id} is a false {row.label}: {row.review or 'not flagged'}.")


def check_lists(client: Client, survey: Path, files: list[Path], socket: dict[str, Any]) -> None:
    copies = [survey / file.name for file in files]
    for file, copy in zip(files, copies, strict=True):
        model = ifcopenshell.open(file)
        for element in (one for one in model.by_type("IfcElement") if one.GlobalId == socket["global_id"]):
            placement = get_local_placement(element.ObjectPlacement)
            placement[2, 3] += RAISED_METRES / calculate_unit_scale(model)
            ifcopenshell.api.geometry.edit_object_placement(model, element, placement, is_si=False)
        model.write(copy)
    client.add_building(survey.name, *copies)
    lists = client.match(survey.name, survey, survey / "compared")
    extra = [np.subtract(row.position, socket["position"]) for row in lists.not_in_model]
    missed = [np.subtract(one.position, socket["position"]) - (0, 0, RAISED_METRES) for one in lists.not_found]
    for name, offsets in (("not in the model", extra), ("not found", missed)):
        moved = sum(np.linalg.norm(offset) < 0.15 for offset in offsets)
        print(f"  Listed as {name}: {moved} at the moved socket, and {len(offsets) - moved} elsewhere.")


def main(walks: list[Path], files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch, Client(store=Path(scratch, "store")) as client:
        for number, walk in enumerate(walks):
            print(walk)
            (video,), truth = walk.glob("*.mp4"), json.loads((walk / "fixtures.json").read_text())
            survey = Path(scratch, f"walk-{number}")
            check(client.survey(video, out=survey, poses=walk / "poses-drifting.jsonl"), truth)
            if files:
                # A low one, since cupboards would hide one that is raised above a worktop.
                sockets = [one for one in truth if one["class"] == "socket" and one["clear_frames"]]
                best = max(sockets, key=lambda one: (-round(one["position"][2], 1), len(one["clear_frames"])))
                check_lists(client, survey, files, best)
            rows = client.survey(video, out=survey / "bare")
            print(
                f"  Without poses, {len(rows)} rows ({sum('repeat' in row.review for row in rows)} may be repeats), "
                f"for {sum(bool(one['clear_frames']) for one in truth)} fixtures in clear view "
                f"and {sum(len(one['frames']) >= FEWEST_FRAMES for one in truth)} in {FEWEST_FRAMES} frames or more."
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("walks", type=Path, nargs="+")
    parser.add_argument("--ifc", type=Path, nargs="+", default=[])
    arguments = parser.parse_args()
    main(arguments.walks, arguments.ifc)
