"""A model's page: its scores, its curves, and its worst mistakes."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from faceplate.boxes import to_array
from faceplate.media.drawing import class_colour, close_up
from faceplate.media.photos import decode_photo
from faceplate.reports.page import chart_uri, new_chart, picture_uri, write_page
from faceplate.reports.scores import round_outcome, score_rows, scored_on, weakness_rows
from faceplate.v1.trainer_pb2 import Evaluation, Mistake, Model

if TYPE_CHECKING:
    from faceplate.client import Client

DETAIL_SIDE = 240


def write_model_report(client: "Client", name: str, path: Path) -> Path:
    return write_page(path, "model.html", title=name, **model_values(client, client.model(name)))


def model_values(client: "Client", model: Model) -> dict[str, Any]:
    """Return what the template `model.html` shows."""
    evaluations = {split: getattr(model, split) for split in ("validation", "test") if model.HasField(split)}
    return {
        "model": model,
        "learning_charts": _learning_charts(model),
        "rounds": [(round_outcome(n, one), weakness_rows(one), one.recipe) for n, one in enumerate(model.rounds, 1)],
        "splits": [
            {
                "name": split,
                "scored_on": scored_on(evaluation),
                "synthetic": evaluation.synthetic,
                "rows": score_rows(evaluation),
                "chart": _precision_chart(evaluation),
                "mistakes": _mistakes(client, evaluation),
            }
            for split, evaluation in evaluations.items()
        ],
    }


def _learning_charts(model: Model) -> list[str]:
    loss = new_chart("Training loss", "step")
    loss.plot([point.step for point in model.learning], [point.loss for point in model.learning])
    charts = [loss]
    if scored := [point for point in model.learning if point.HasField("ap50")]:
        charts.append(new_chart("Validation AP50, mean over classes", "step"))
        charts[-1].plot([point.step for point in scored], [point.ap50 for point in scored], "o-")
        charts[-1].set(xlim=(0, 1.03 * model.steps), ylim=(0, 100))
    return [chart_uri(chart) for chart in charts]


def _precision_chart(evaluation: Evaluation) -> str:
    chart = new_chart("Precision and recall at an overlap of 0.5", "recall, %", "precision, %")
    for scores in evaluation.classes:
        if scores.boxes:
            chart.plot(scores.precision_curve, label=scores.label, color=np.array(class_colour(scores.label)) / 300)
    if chart.lines:
        chart.legend(frameon=False, loc="lower left")
    chart.set(xlim=(0, 100), ylim=(0, 102))
    return chart_uri(chart)


def _mistakes(client: "Client", evaluation: Evaluation) -> list[tuple[Mistake, str]]:
    def detail(mistake: Mistake) -> str:
        photo = decode_photo(client.picture(mistake.sample.image), 2048)
        return picture_uri(close_up(photo, to_array([mistake.box])[0], class_colour(mistake.label), DETAIL_SIDE))

    return [(mistake, detail(mistake)) for mistake in evaluation.mistakes]
