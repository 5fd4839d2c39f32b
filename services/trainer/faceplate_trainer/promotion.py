"""Chooses the served model."""

from collections.abc import Callable, Sequence

from faceplate.errors import Refused
from faceplate.store.models import STARTER, Models
from faceplate.v1.labeler_pb2 import SPLIT_VAL, Sample
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.evaluation import Results
from faceplate_trainer.matching import interval, resampled_ap50
from faceplate_trainer.splits import Splits, picture_id

# A loss of fewer AP50 points is no reason to refuse, however sure it is.
TOLERATED_LOSS = 3


def validation_pictures(rivals: Sequence[Model], models: Models, splits: Splits) -> list[Sample]:
    """Return the validation pictures of these models that none was trained on: the real ones, if there are any."""
    datasets = {model.request.dataset for model in rivals if model.name != STARTER}
    pictures = {picture_id(one): one for name in sorted(datasets) for one in splits.samples(name, SPLIT_VAL)}
    for trained_on in (one for model in rivals for one in splits.trained_on(model, models)):
        pictures.pop(trained_on, None)
    return [sample for sample in pictures.values() if not sample.synthetic] or list(pictures.values())


def check_promotion(
    candidate: Model, served: Model, samples: Sequence[Sample], score: Callable[[Model, Sequence[Sample]], Results]
) -> None:
    way_out = f"Use --force to serve {candidate.name} anyway."
    if lacking := [label for label in served.classes if label not in candidate.classes]:
        raise Refused(
            f"{candidate.name} does not know {', '.join(lacking)}, as the served {served.name} does. {way_out}"
        )
    ours, theirs = (score(model, samples).matches for model in (candidate, served))
    losses = [
        f"{label} (AP50 {ours[label].ap50():.1f} against {rival.ap50():.1f})"
        for label, rival in theirs.items()
        if ours[label].ap50() < rival.ap50() - TOLERATED_LOSS
        and interval(resampled_ap50(ours[label]) - resampled_ap50(rival))[1] < 0
    ]
    if losses:
        raise Refused(
            f"On {len(samples)} validation pictures, {candidate.name} is clearly worse than the served "
            f"{served.name} at {', '.join(losses)}. {way_out}"
        )


def promote(models: Models, name: str) -> None:
    if models.served() != name:
        models.set_promotions([*models.promotions(), name])


def roll_back(models: Models) -> None:
    if not models.promotions():
        raise Refused(f"There is no promotion to undo. {STARTER} is being served.")
    models.set_promotions(models.promotions()[:-1])


def release(models: Models, name: str) -> None:
    """Prepare for a model's deletion, so that no rollback leads to it or to a later one of that name."""
    if name == models.served():
        raise Refused(f"{name} is being served. Promote another model, or roll back, before you delete it.")
    if name in models.promotions():
        models.set_promotions([other for other in models.promotions() if other != name])
