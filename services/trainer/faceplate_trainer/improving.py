"""Improves a model in rounds: find its weak slices, render more of them, tune, and keep the result if it is better."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from faceplate.errors import InvalidInput
from faceplate.serving.jobs import Job
from faceplate.store.items import check_name, find_request
from faceplate.store.models import STARTER
from faceplate.v1 import trainer_pb2 as pb
from faceplate.v1.labeler_pb2 import SPLIT_VAL, CreateDatasetRequest, Draw, Sample
from faceplate.v1.renderer_pb2 import RenderOrder
from faceplate_trainer.remedies import remedy
from faceplate_trainer.runs import summary
from faceplate_trainer.slices import slices_of
from faceplate_trainer.splits import picture_id, respelt
from faceplate_trainer.workshop import Workshop, digest

DEFAULTS = pb.ImproveRequest(rounds=1, renders=300, steps=1000)
# A round renders more look-alikes if there are at least this many false alarms, and one for so many boxes.
FEWEST_FALSE_ALARMS, BOXES_PER_FALSE_ALARM = 5, 8


class _Scores(NamedTuple):
    on_photos: pb.Evaluation
    ap50: float
    # By whether they are the probe's, then their class, attribute and value.
    slices: dict[tuple[bool, str, str, str], pb.Slice]

    @property
    def false_alarms(self) -> int:
        return sum(scores.false_alarms for scores in self.on_photos.classes)


class Improvement:
    """Making one refuses what cannot be improved, and claims the name."""

    def __init__(self, workshop: Workshop, request: pb.ImproveRequest) -> None:
        self._workshop, self._parent = workshop, workshop.models.get(request.parent)
        if self._parent.name == STARTER and not request.dataset:
            raise InvalidInput("The starter has no dataset here. Give --dataset, with real photos to validate on.")
        self._request = pb.ImproveRequest(dataset=self._parent.request.dataset, parent=self._parent.name)
        self._request.MergeFrom(DEFAULTS)
        self._request.MergeFrom(request)
        check_name(self._part("renders", self._request.rounds))
        dataset = workshop.splits.dataset(self._request.dataset)
        seen = workshop.splits.trained_on(self._parent, workshop.models)
        held_out = respelt(workshop.splits.samples(dataset.name, SPLIT_VAL), self._parent.classes)
        self._photos = [one for one in held_out if not one.synthetic and picture_id(one) not in seen]
        if not self._photos:
            raise InvalidInput(
                f"{dataset.name} has no real validation photo that is new to {self._parent.name}. "
                "Give a --dataset that has some to judge by."
            )
        shown = {box.label for photo in self._photos for box in photo.annotations if not box.ignore}
        self._classes = workshop.renderable(shown & {*self._parent.classes}, f"The validation split of {dataset.name}")
        workshop.models.items.claim(request.name, self._request, depends_on=[dataset.name, self._parent.name])

    def run(self, job: Job) -> None:
        best, dataset, rounds = self._parent, self._request.dataset, []
        for number in range(1, self._request.rounds + 1):
            title = f"round {number} of {self._request.rounds}"
            self._render("probe", number, -(-self._request.renders // 2), "views_per_room = 4", job, f"{title}, probe")
            probe = list(self._workshop.splits.samples(self._part("probe", number)))
            before = self._score(best, probe, job, title)
            recipe = self._recipe(number, before)
            self._render("renders", number, self._request.renders, recipe, job, title)
            tuned = self._tune(best, dataset, number, job, title)
            rounds.append(_round(tuned, recipe, before, self._score(tuned, probe, job, title)))
            if rounds[-1].kept:
                best, dataset = tuned, tuned.request.dataset
        self._publish(best, rounds, before.on_photos)

    def _part(self, kind: str, number: int) -> str:
        return f"{self._request.name}.{digest(self._request)}.{kind}-{number}"

    def _recipe(self, number: int, scores: _Scores) -> str:
        """Keep the first that is written: a job that resumes on another device would score a few boxes otherwise."""
        boxes = sum(one.boxes for one in scores.on_photos.classes)
        noisy = scores.false_alarms >= max(FEWEST_FALSE_ALARMS, boxes / BOXES_PER_FALSE_ALARM)
        key = f"models/{self._request.name}/recipe-{number}.toml"
        self._workshop.store.create(key, remedy(list(scores.slices.values()), false_alarms=noisy).encode())
        return (self._workshop.store.find(key) or b"").decode()

    def _render(self, kind: str, number: int, count: int, recipe: str, job: Job, title: str) -> None:
        name = self._part(kind, number)
        # No other set has this seed, so no model has been trained on a probe's scenes.
        seed = zlib.crc32(name.encode())
        order = RenderOrder(name=name, count=count, seed=seed, recipe=recipe, classes=self._classes)
        self._workshop.render(order, job, title)

    def _tune(self, parent: pb.Model, earlier: str, number: int, job: Job, title: str) -> pb.Model:
        """Train on the same photos, the new renders, and as many earlier renders, which then cannot drown them."""
        splits = self._workshop.splits
        data = find_request(self._workshop.store, earlier, CreateDatasetRequest)
        assert data
        rendered = [(draw, found) for draw in data.train if (found := splits.image_set(draw.image_set)).synthetic]
        for draw, image_set in rendered:
            draw.count = min(draw.count or image_set.images, -(-self._request.renders // len(rendered)))
        data.name = self._part("data", number)
        data.train.append(Draw(image_set=self._part("renders", number)))
        splits.create(data)
        name, steps, seed = self._part("round", number), self._request.steps, self._request.seed
        self._workshop.claim(pb.TrainRequest(name=name, dataset=data.name, parent=parent.name, steps=steps, seed=seed))
        return self._workshop.train(name, job, title)

    def _score(self, model: pb.Model, probe: Sequence[Sample], job: Job, title: str) -> _Scores:
        results = {True: self._workshop.score(model, probe, job, title)}
        results[False] = self._workshop.score(model, self._photos, job, title)
        slices = {
            (synthetic, one.label, one.attribute, one.value): one
            for synthetic, scored in results.items()
            for one in slices_of(scored, self._workshop.store.load)
        }
        # A round may add a class of the dataset, which must not move the mean.
        ap50 = results[False].mean_ap50(self._parent.classes)
        return _Scores(results[False].evaluation(model.name, model.thresholds), ap50, slices)

    def _publish(self, best: pb.Model, rounds: list[pb.Round], parents_scores: pb.Evaluation) -> None:
        """The model gets files of its own, since the starter's change with the package."""
        name, models, model = self._request.name, self._workshop.models, pb.Model()
        model.CopyFrom(best)
        if best is self._parent:
            for field in ("request", "steps", "seconds", "learning", "validation", "test", "notes"):
                model.ClearField(field)
            model.request.CopyFrom(
                pb.TrainRequest(dataset=self._request.dataset, parent=best.name, arch=best.request.arch, steps=0)
            )
            model.validation.CopyFrom(parents_scores)
            model.notes.append(f"No round improved on {best.name}, so {name} is the same network.")
        models.copy_files(model, self._workshop.store, name)
        model.ClearField("rounds")
        model.rounds.extend(rounds)
        models.items.publish(name, model, summary(model), depends_on=[model.request.dataset, model.request.parent])


def _round(tuned: pb.Model, recipe: str, before: _Scores, after: _Scores) -> pb.Round:
    weak = sorted((one.recall - one.recall_of_rest, key) for key, one in before.slices.items() if one.weak)
    return pb.Round(
        model=tuned.name,
        weaknesses=[
            pb.Weakness(before=before.slices[key], after=after.slices[key], synthetic=key[0]) for _, key in weak
        ],
        recipe=recipe,
        ap50_before=before.ap50,
        ap50_after=after.ap50,
        false_alarms_before=before.false_alarms,
        false_alarms_after=after.false_alarms,
        kept=after.ap50 > before.ap50,
    )
