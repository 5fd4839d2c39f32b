"""Trains a model that has seen no black or horizontal socket, and has one round of `improve` find and mend that.

    python -m benchmarks.improve COCO_FOLDER

The folder holds the real validation photos. A control is tuned as the round is, on as many unweighted renders, and all
three models are scored on fresh renders. It works in the usual store, and repeating it resumes.
"""

import sys
import tempfile
from pathlib import Path

from faceplate import Client
from faceplate.cli.console import progress_bar, table
from faceplate.reports.scores import round_outcome, weakness_rows

RENDERS = 200
STEPS = 500
GAPS = (("colour", "black"), ("orientation", "horizontal"))


def main(folder: str) -> None:
    with Client() as client, progress_bar() as on_progress, tempfile.TemporaryDirectory() as scratch:

        def render(name: str, count: int, seed: int, recipe: str = "") -> None:
            (path := Path(scratch, "recipe.toml")).write_text(recipe)
            client.render(name, count, seed, path, ["socket"], on_progress)

        client.import_photos("gap-photos", folder, classes=["socket"])
        render("gap-renders", RENDERS, 1, "colours.black = 0\norientations.horizontal = 0")
        client.dataset("gap-data", ["gap-renders"], val=["gap-photos"])
        client.train("gap-model", "gap-data", steps=STEPS, parent="imagenet", on_progress=on_progress)
        (only,) = client.improve(
            "gap-improved", "gap-model", renders=RENDERS, steps=STEPS, on_progress=on_progress
        ).rounds
        render("gap-unweighted", RENDERS, 2)
        client.dataset("gap-control-data", ["gap-renders", "gap-unweighted"], val=["gap-photos"])
        client.train("gap-control", "gap-control-data", steps=STEPS, parent="gap-model", on_progress=on_progress)
        render("gap-check", RENDERS * 3 // 4, 3, "views_per_room = 4")
        rows = [["model", "AP50 on photos", *(f"{value}: {part}" for _, value in GAPS for part in ("recall", "gap"))]]
        for model in ("gap-model", only.model, "gap-control"):
            slices = {(one.attribute, one.value): one for one in client.evaluate(model, "gap-check").slices}
            figures = [client.model(model).validation.classes[0].ap50]
            for one in map(slices.__getitem__, GAPS):
                figures += [one.recall, one.recall_of_rest - one.recall]
            rows.append([model, *(f"{figure:.1f}" for figure in figures)])
    print(round_outcome(1, only), table(*weakness_rows(only)), only.recipe, table(*rows), sep="\n\n")
    print(*(f"{slices[gap].boxes} {gap[1]} boxes" for gap in GAPS), sep=", ")


if __name__ == "__main__":
    main(*sys.argv[1:])
