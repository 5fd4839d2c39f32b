"""A study's page: its tables, and each arm's curves."""

from pathlib import Path

from faceplate.reports.page import chart_uri, new_chart, write_page
from faceplate.reports.scores import study_tables
from faceplate.v1.trainer_pb2 import Study


def write_study_report(study: Study, path: Path) -> Path:
    ap50, loss = new_chart("Validation AP50, mean over classes", "step"), new_chart("Training loss", "step")
    for arm in study.arms:
        scored = [point for point in arm.learning if point.HasField("ap50")]
        ap50.plot([point.step for point in scored], [point.ap50 for point in scored], "o-")
        label = f"{arm.mix.real} real, {arm.mix.synthetic} renders"
        loss.plot([point.step for point in arm.learning], [point.loss for point in arm.learning], label=label)
    ap50.set(xlim=(0, 1.03 * study.request.steps), ylim=(0, 100))
    loss.legend(frameon=False)
    values = {"request": study.request, "tables": study_tables(study), "charts": [chart_uri(ap50), chart_uri(loss)]}
    return write_page(path, "study.html", title=study.request.name, **values)
