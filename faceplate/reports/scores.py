"""Evaluations, rounds of improvement and studies in words and rows, for the terminal and for pages."""

from typing import Any

from faceplate.v1.trainer_pb2 import Evaluation, Round, Slice, Study

_COLUMNS: dict[Any, str] = {
    "ap50": "AP50",
    "ap": "AP50:95",
    "ap_small": "small",
    "ap_medium": "medium",
    "ap_large": "large",
    "precision": "precision",
    "recall": "recall",
}


def scored_on(evaluation: Evaluation) -> str:
    text = f"{evaluation.images} real photos."
    if evaluation.synthetic:
        text = f"{evaluation.images} synthetic images, so these scores say little about real photos."
    if evaluation.unknown_classes:
        text += f" The model does not know {', '.join(evaluation.unknown_classes)}."
    return text


def score_rows(evaluation: Evaluation) -> list[list[str]]:
    """Return a header, then a row for each class."""
    rows = [["class", "boxes", *_COLUMNS.values(), "false alarms"]]
    for scores in evaluation.classes:
        cells = [f"{getattr(scores, field):.1f}" if scores.HasField(field) else "-" for field in _COLUMNS]
        rows.append([scores.label, str(scores.boxes), *cells, str(scores.false_alarms)])
    return rows


def slice_name(one: Slice) -> str:
    return f"{one.label} {one.attribute} {one.value}"


def slice_recall(one: Slice) -> str:
    return f"recall {one.recall:.0f} against {one.recall_of_rest:.0f} for the rest"


def round_outcome(number: int, one: Round) -> str:
    return (
        f"Round {number} is {'kept' if one.kept else 'dropped'}. On the validation photos, AP50 went from "
        f"{one.ap50_before:.1f} to {one.ap50_after:.1f}, and false alarms from {one.false_alarms_before} "
        f"to {one.false_alarms_after}.{'' if one.weaknesses else ' No kind of fixture was clearly weak.'}"
    )


def weakness_rows(one: Round) -> list[list[str]]:
    """Return a header, then a row for each weak slice. Its gap is the rest's recall less its own."""
    rows = [["weak slice", "in", "boxes", "recall before", "after", "gap before", "after"]]
    for weakness in one.weaknesses:
        slices = weakness.before, weakness.after
        figures = [*(each.recall for each in slices), *(each.recall_of_rest - each.recall for each in slices)]
        where = "renders" if weakness.synthetic else "photos"
        rows.append([slice_name(slices[0]), where, str(slices[0].boxes), *(str(round(each)) for each in figures)])
    return rows


def study_tables(study: Study) -> dict[str, list[list[str]]]:
    """Return a table for each test set and class, by its title."""
    tables: dict[str, list[list[str]]] = {}
    for arm in study.arms:
        for score in arm.scores:
            header = ["real", "renders", "AP50", "95% interval", "gain", "95% interval", "model"]
            rows = tables.setdefault(f"{score.label} in {score.images}, {score.boxes} boxes", [header])
            ap50, gain = score.ap50, score.gain
            cells = [f"{ap50.value:.1f}", f"{ap50.low:.1f} to {ap50.high:.1f}"]
            cells += [f"{gain.value:+.1f}", f"{gain.low:+.1f} to {gain.high:+.1f}"] if len(rows) > 1 else ["", ""]
            rows.append([str(arm.mix.real), str(arm.mix.synthetic), *cells, arm.model])
    return tables
