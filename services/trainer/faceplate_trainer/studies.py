"""Trains models that differ only in their mix of real photos and renders, and compares them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from faceplate.classes import class_key
from faceplate.errors import InvalidInput
from faceplate.serving.jobs import Job
from faceplate.store.items import Items
from faceplate.v1 import trainer_pb2 as pb
from faceplate.v1.labeler_pb2 import SPLIT_TEST, SPLIT_TRAIN, SPLIT_VAL, CreateDatasetRequest, Draw
from faceplate.v1.renderer_pb2 import RenderOrder
from faceplate_trainer.architectures import IMAGENET
from faceplate_trainer.matching import Matches, interval, resampled_ap50
from faceplate_trainer.workshop import Workshop, digest

PAPER = "paper"
PAPER_PHOTOS = 112
PAPER_MIXES = ((112, 0), (66, 66), (112, 100), (112, 888))
PAPER_RECIPE = Path(__file__).with_name("paper.toml")
STEPS = {"": 1200, PAPER: 2000}


def studies_in(workshop: Workshop) -> Items[pb.Study]:
    return Items(workshop.store, "study", pb.Study)


class Experiment:
    """Making one refuses what cannot be studied, and claims the name."""

    def __init__(self, workshop: Workshop, request: pb.RunStudyRequest) -> None:
        self._workshop, self._request = workshop, pb.RunStudyRequest()
        self._check_preset(request)
        real = workshop.splits.image_set(request.real)
        if real.synthetic or real.draft:
            raise InvalidInput(
                f"{real.name} holds {'drafts' if real.draft else 'renders'}. --real takes checked photos."
            )
        self._classes = {class_key(label): label for label, boxes in real.instances.items() if boxes}
        self._own_splits = Counter(sample.split or SPLIT_TRAIN for sample in workshop.splits.samples(real.name))
        self._photos = self._own_splits[SPLIT_TRAIN]
        if not self._photos or (self._own_splits[SPLIT_TEST] and not self._own_splits[SPLIT_VAL]):
            raise InvalidInput(
                f"{real.name} has its own splits, but no train or no val. Import its training photos alone."
            )
        self._request.CopyFrom(request)
        self._request.steps = request.steps or STEPS[request.preset]
        self._request.mixes.extend([] if request.mixes else self._usual_mixes())
        self._check_sets()
        self._order = self._render_order()
        sets = filter(None, [request.real, *request.test, request.renders])
        studies_in(workshop).claim(request.name, self._request, depends_on=sets)

    def run(self, job: Job) -> None:
        request, workshop, study = self._request, self._workshop, pb.Study(request=self._request)
        first: dict[tuple[str, str], Matches] = {}
        for number, mix in enumerate(request.mixes, 1):
            title = f"arm {number} of {len(request.mixes)}"
            if mix.synthetic and self._order.count:
                workshop.render(self._order, job, title)
            model = workshop.train(self._claim_arm(mix), job, title)
            data = workshop.splits.dataset(model.request.dataset)
            used = pb.Mix(real=data.train.real and data.train.real + data.val.real, synthetic=data.train.synthetic)
            arm = study.arms.add(mix=used, model=model.name, learning=model.learning)
            # Only the dataset's own test photos are known to have no copy in its training.
            tests = list(workshop.splits.samples(data.name, SPLIT_TEST))
            for name in request.test:
                results = workshop.score(model, [one for one in tests if one.image_set == name], job, title)
                for key, matches in sorted((class_key(label), one) for label, one in results.matches.items()):
                    if matches.boxes and (label := self._classes.get(key)):
                        arm.scores.append(_score(name, label, matches, first.setdefault((name, label), matches)))
        summary = f"{request.real} and renders, in arms of {request.steps} steps"
        studies_in(workshop).publish(request.name, study, summary)

    def _check_preset(self, request: pb.RunStudyRequest) -> None:
        if request.preset not in STEPS:
            raise InvalidInput(f"There is no preset {request.preset}. The only one is {PAPER}.")
        if (request.preset == PAPER) != bool(request.upload):
            raise InvalidInput("--preset paper and --weights go together: the paper tuned Darknet's yolov4.conv.137.")
        if request.upload:
            self._workshop.check_weights(request.name, request.upload)

    def _usual_mixes(self) -> Iterator[pb.Mix]:
        """The paper's own counts, or as many more or fewer as the user has photos."""
        preset = self._request.preset
        scale = min(1, self._photos / PAPER_PHOTOS) if preset else self._photos / PAPER_PHOTOS
        for real, synthetic in PAPER_MIXES if preset else (*PAPER_MIXES, (0, PAPER_MIXES[-1][1])):
            yield pb.Mix(real=round(real * scale), synthetic=round(synthetic * scale))

    def _check_sets(self) -> None:
        request, splits = self._request, self._workshop.splits
        if not request.test or request.real in request.test or len(set(request.test)) < len(request.test):
            raise InvalidInput("--test names one or more image sets to score on, once each, and not the --real one.")
        for test in map(splits.image_set, request.test):
            if (
                test.synthetic
                or test.draft
                or not any(n and class_key(label) in self._classes for label, n in test.instances.items())
            ):
                raise InvalidInput(f"{test.name} has no checked photo with a box of a class of {request.real}.")
        renders = splits.image_set(request.renders) if request.renders else None
        if renders and not renders.synthetic:
            raise InvalidInput(f"{renders.name} holds real photos. --renders takes an image set of renders.")
        for mix in request.mixes:
            if not mix.real and not mix.synthetic:
                raise InvalidInput("A mix needs at least one photo or render.")
            if mix.real > self._photos:
                raise InvalidInput(f"A mix asks for {mix.real} photos, but {request.real} has {self._photos}.")
            if renders and mix.synthetic > renders.images:
                raise InvalidInput(f"A mix asks for {mix.synthetic} renders, but {renders.name} has {renders.images}.")

    def _render_order(self) -> RenderOrder:
        """Return an order for no frames if there is nothing to render."""
        request = self._request
        if request.renders or not (count := max(mix.synthetic for mix in request.mixes)):
            return RenderOrder(name=request.renders)
        order = RenderOrder(count=count, seed=request.seed)
        order.classes[:] = self._workshop.renderable(self._classes, request.real)
        order.recipe = PAPER_RECIPE.read_text() if request.preset else ""
        assets = [asset for asset in self._workshop.assets() if asset.label in order.classes]
        order.name = f"study-renders-{count}-{digest(order, *assets)}"
        return order

    def _claim_arm(self, mix: pb.Mix) -> str:
        """An arm is named after all that it is made from, so a study with more mixes does not train it again."""
        request = self._request
        data = CreateDatasetRequest(test=[Draw(image_set=name) for name in request.test], seed=request.seed)
        for image_set, count in ((request.real, mix.real), (self._order.name, mix.synthetic)):
            data.train.extend([Draw(image_set=image_set, count=count)] if count else [])
        # A sample holds every smaller one, and the labeler leaves validation photos out of training.
        fifths = 2 if request.preset and mix == [*self._usual_mixes()][-1] else 1
        held_out = None if self._own_splits[SPLIT_VAL] else round((mix.real or self._photos) * fifths / 5)
        data.val.add(image_set=request.real, count=held_out)
        training = pb.TrainRequest(parent=IMAGENET, steps=request.steps, seed=request.seed)
        if request.upload:
            training.upload, training.upload_name = request.upload, request.name
        training.name = f"study-{mix.real}-{mix.synthetic}-{digest(data, training)}"
        training.dataset = data.name = f"{training.name}.data"
        self._workshop.splits.create(data)
        self._workshop.claim(training)
        return training.name


def _score(images: str, label: str, matches: Matches, first: Matches) -> pb.ArmScore:
    resampled = resampled_ap50(matches)
    ap50 = dict(zip(("low", "high"), interval(resampled), strict=True))
    gain = dict(zip(("low", "high"), interval(resampled - resampled_ap50(first)), strict=True))
    return pb.ArmScore(
        images=images,
        label=label,
        boxes=matches.boxes,
        ap50=pb.Estimate(value=matches.ap50(), **ap50),
        gain=pb.Estimate(value=matches.ap50() - first.ap50(), **gain),
    )
