"""A survey's page: counts by room, and a photo of each fixture."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from faceplate.reports.page import write_page
from faceplate.reports.plans import floor_plans
from faceplate.surveys.comparison import Comparison
from faceplate.surveys.rows import Row


def write_survey_page(folder: Path, rows: Sequence[Row], comparison: Comparison | None = None) -> Path:
    return write_page(
        folder / "index.html",
        "survey.html",
        title="Asset register",
        rows=rows,
        comparison=comparison,
        plans=floor_plans(comparison) if comparison else [],
        labels=sorted({row.label for row in rows}),
        spaces=list(dict.fromkeys(row.space for row in rows)),
        counts=Counter((row.space, row.label) for row in rows),
    )
