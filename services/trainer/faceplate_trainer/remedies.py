"""Writes the recipe that renders more of what a model is weak at."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from faceplate.v1.trainer_pb2 import Slice
from faceplate_trainer.slices import RENDERED_ATTRIBUTES

# The recipe's weights that give more of a trait of real photos. A rendered trait has a weight of its own name.
_LOOKS_LIKE = {
    ("size", "small"): [("distance", "far"), ("distance", "mid")],
    ("size", "large"): [("distance", "close")],
    ("aspect", "wide"): [("orientation", "horizontal")],
    ("brightness", "dark"): [("colour", "black"), ("light", "dim")],
    ("brightness", "bright"): [("light", "flash")],
    ("contrast", "low"): [("colour", "white"), ("colour", "ivory")],
    ("contrast", "high"): [("colour", "black"), ("colour", "metal")],
    ("occlusion", "partly hidden"): [("room", "kitchen")],  # Things stand on worktops, in front of the sockets.
}
GREATEST_GAIN = 0.45
UNTOLD_WEIGHT = 3
GREATEST_WEIGHT = 12


def remedy(slices: Sequence[Slice], *, false_alarms: bool) -> str:
    """Return TOML. `slices` are those of one or more whole evaluations, weak or not."""
    tables: dict[str, dict[str, float]] = defaultdict(dict)
    for weak in (one for one in slices if one.weak):
        trait = weak.attribute, weak.value
        for attribute, value in [trait] if weak.attribute in RENDERED_ATTRIBUTES else _LOOKS_LIKE.get(trait, []):
            tables[attribute][value] = max(tables[attribute].get(value, 1), _weight(weak, attribute, value, slices))
    lines = []
    if false_alarms:
        lines += ["lookalikes_per_room = 70", "empty_share = 0.2"]
        tables["room"].setdefault("storeroom", 3)
    for attribute, weights in sorted(tables.items()):
        raised = [f"{json.dumps(value)} = {weight:.1f}" for value, weight in weights.items() if weight > 1]
        lines += [f"[{attribute}s]", *raised] if raised else []
    return "".join(f"{line}\n" for line in lines)


def _weight(weak: Slice, attribute: str, value: str, slices: Iterable[Slice]) -> float:
    """Let a rendered trait take as much of the others' share as the slice's recall falls short of theirs."""
    boxes = {one.value: one.boxes for one in slices if (one.label, one.attribute) == (weak.label, attribute)}
    if value not in boxes:  # The class does not come in it, or too rarely for the probe to tell.
        return UNTOLD_WEIGHT
    share = boxes[value] / sum(boxes.values())
    wanted = share + min(GREATEST_GAIN, (1 - weak.recall / weak.recall_of_rest)) * (1 - share)
    return min(GREATEST_WEIGHT, wanted / (1 - wanted) / (share / (1 - share)))
