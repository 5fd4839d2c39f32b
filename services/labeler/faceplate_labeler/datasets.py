"""Makes a dataset. It copies samples' records, and no picture."""

import functools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faceplate.classes import Spellings
from faceplate.errors import Corrupt, InvalidInput, NotFound
from faceplate.exports.layout import SPLIT_NAMES
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.catalog import Catalog, describe, plural
from faceplate_labeler.duplicates import FINGERPRINT_BYTES, duplicate_groups
from faceplate_labeler.splits import (
    MAX_RENDERS_HELD_OUT,
    MIN_IMAGES_TO_HOLD_OUT,
    Numbers,
    hold_out,
    join_places,
    leaking,
    sample_rows,
    stable_number,
)

# All that choosing needs to know of an image.
_ROW = np.dtype(
    [
        ("image_set", np.int32),
        ("index", np.int32),
        ("split", np.int64),
        ("synthetic", bool),
        ("draft", bool),
        ("place", np.int64),
        ("lot", np.int64),
        ("fingerprint", f"V{FINGERPRINT_BYTES}"),
    ]
)
Rows = NDArray[Any]


@dataclass(frozen=True)
class _Source:
    image_set: pb.ImageSet
    rows: Rows


def create_dataset(catalog: Catalog, request: pb.CreateDatasetRequest) -> pb.Dataset:
    names = list(dict.fromkeys(draw.image_set for draw in (*request.train, *request.val, *request.test)))
    if made := catalog.datasets.find(request.name):
        catalog.datasets.claim(request.name, request, names)
        with suppress(Corrupt, NotFound):  # Making it again writes the same pages.
            for page in (*made.train.pages, *made.val.pages, *made.test.pages):
                catalog.store.load(page)
            return made
    sources = {name: _read_source(catalog, name, number, request.seed) for number, name in enumerate(names)}
    notes: list[str] = []
    rows = _choose(sources, request, notes)
    catalog.datasets.claim(request.name, request, names)

    spell = functools.cache(Spellings())
    taught, scored = (
        {spell(label) for number in np.unique(part) for label in sources[names[number]].image_set.classes}
        for part in (rows["image_set"][rows["split"] == pb.SPLIT_TRAIN], rows["image_set"])
    )
    dataset = pb.Dataset(
        name=request.name, classes=sorted(taught), untaught_classes=sorted(scored - taught), notes=notes
    )
    for split, word in SPLIT_NAMES.items():
        samples = _samples(catalog, list(sources.values()), rows[rows["split"] == split], spell, sorted(scored))
        getattr(dataset, word).CopyFrom(catalog.write_samples(request.name, samples))
    summary = "; ".join(f"{word}: {describe(getattr(dataset, word))}" for word in SPLIT_NAMES.values())
    return catalog.datasets.publish(request.name, dataset, summary)


def _read_source(catalog: Catalog, name: str, number: int, seed: int) -> _Source:
    image_set = catalog.image_sets.get(name)
    rows = (
        (
            number,
            index,
            sample.split or pb.SPLIT_TRAIN,
            sample.synthetic,
            sample.draft,
            stable_number(sample.place) if sample.place else 0,
            stable_number(f"{seed} {sample.source}"),
            sample.fingerprint,
        )
        for index, sample in enumerate(catalog.samples(image_set.pages))
    )
    return _Source(image_set, np.fromiter(rows, _ROW))


def _choose(sources: dict[str, _Source], request: pb.CreateDatasetRequest, notes: list[str]) -> Rows:
    parts = []
    for split, word in SPLIT_NAMES.items():
        draws = getattr(request, word)
        if len({draw.image_set for draw in draws}) < len(draws):
            raise InvalidInput(f"--{word} names one image set twice.")
        parts += [_draw(sources[draw.image_set], draw, split) for draw in draws]
        for draw in () if draws else request.train:  # The training sets' own validation and test photos.
            rows = sources[draw.image_set].rows
            if (rows["split"] == pb.SPLIT_TRAIN).any():
                parts.append(rows[(rows["split"] == split) & ~rows["draft"]])
    rows = np.concatenate([np.empty(0, _ROW), *parts])
    rows = _without_scored_renders(rows, request, notes)
    groups = duplicate_groups(np.frombuffer(rows["fingerprint"].tobytes(), np.uint8).reshape(-1, FINGERPRINT_BYTES))
    if not request.val and not (rows["split"] == pb.SPLIT_VAL).any():
        _set_aside(rows, groups, notes)
    leaks = leaking(groups, rows["split"])
    for split, word in SPLIT_NAMES.items():
        if count := np.count_nonzero(leaks & (rows["split"] == split)):
            later = "test" if split == pb.SPLIT_VAL else "val or test"
            notes.append(f"Left out of {word}: {plural(count, 'image')} with a copy in {later}.")
    rows = rows[~leaks]
    if not (rows["split"] == pb.SPLIT_TRAIN).any():
        raise InvalidInput(" ".join(["No image is left to train on.", *notes, "Give --train other image sets."]))
    return rows


def _draw(source: _Source, draw: pb.Draw, split: pb.Split.ValueType) -> Rows:
    """Take the set's own part for this split if it has one, and else all of it."""
    word, own = SPLIT_NAMES[split], source.rows["split"] == split
    rows: Rows = source.rows[own] if own.any() else source.rows.copy()
    if split != pb.SPLIT_TRAIN and rows["draft"].any():
        raise InvalidInput(
            f"{draw.image_set} holds drafts, which cannot be in --{word}. Export and correct them, and import those."
        )
    if draw.HasField("count"):
        if draw.count > len(rows):
            raise InvalidInput(f"{draw.image_set} has {plural(len(rows), 'image')} for --{word}, not {draw.count}.")
        rows = rows[sample_rows(rows["lot"], draw.count)]
    rows["split"] = split
    return rows


def _without_scored_renders(rows: Rows, request: pb.CreateDatasetRequest, notes: list[str]) -> Rows:
    scored = (rows["split"] != pb.SPLIT_TRAIN) & rows["synthetic"]
    if not scored.any() or (rows["synthetic"] | rows["draft"]).all():
        return rows
    for split, word in SPLIT_NAMES.items():
        if getattr(request, word) and (scored & (rows["split"] == split)).any():
            raise InvalidInput(f"--{word} holds renders, but a dataset with real photos is scored on those alone.")
    notes.append(f"Left out of val and test: {plural(np.count_nonzero(scored), 'render')}, as there are real photos.")
    return np.delete(rows, scored)


def _set_aside(rows: Rows, duplicates: Numbers, notes: list[str]) -> None:
    """Move a fifth of the real training photos to validation, or with no real photo at all, a tenth of the renders."""
    real = ~rows["synthetic"] & ~rows["draft"]
    pool = np.flatnonzero((real if real.any() else rows["synthetic"]) & (rows["split"] == pb.SPLIT_TRAIN))
    noun = "photo" if real.any() else "render"
    if len(pool) < MIN_IMAGES_TO_HOLD_OUT:
        notes.append(f"Nothing is set aside for val, which takes {MIN_IMAGES_TO_HOLD_OUT} checked {noun}s, or --val.")
        return
    wanted = round(len(pool) / 5) if real.any() else min(len(pool) // 10, MAX_RENDERS_HELD_OUT)
    sites = join_places(duplicates, rows["place"])[pool]
    held = hold_out(sites, rows["lot"][pool], wanted)
    if not held.any() and len(np.unique(sites)) > 1:  # Every place is large, so the smallest must do.
        numbers, sizes = np.unique(sites, return_counts=True)
        held = sites == numbers[sizes.argmin()]
    if not held.any() and real.any():
        held = hold_out(duplicates[pool], rows["lot"][pool], wanted)
        notes.append("All the photos are of one place, so val shares it with train, and will flatter a model.")
    rows["split"][pool[held]] = pb.SPLIT_VAL
    caveat = "" if real.any() else " With no real photo, every score is synthetic."
    notes.append(f"Set aside for val: {plural(np.count_nonzero(held), noun)}.{caveat}")


def _samples(
    catalog: Catalog, sources: list[_Source], rows: Rows, spell: Callable[[str], str], classes: list[str]
) -> Iterator[pb.Sample]:
    for number in np.unique(rows["image_set"]):
        image_set = sources[number].image_set
        chosen = np.zeros(image_set.images, bool)
        chosen[rows["index"][rows["image_set"] == number]] = True
        respelt = any(spell(label) != label for label in image_set.classes)
        for sample, is_chosen in zip(catalog.samples(image_set.pages), chosen.tolist(), strict=True):
            if not is_chosen:
                continue
            sample.split = pb.Split.ValueType(int(rows["split"][0]))
            if not image_set.classes:  # Backgrounds show no fixture of any class.
                sample.labelled_classes[:] = classes
            if respelt:
                sample.labelled_classes[:] = map(spell, sample.labelled_classes)
                for annotation in sample.annotations:
                    annotation.label = spell(annotation.label)
            yield sample
