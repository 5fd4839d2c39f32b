"""Chooses what each training step sees: renders, real photos, and crops that the parent model left."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.random import Generator

from faceplate.boxes import long_sides, to_array
from faceplate.inference.search import PHOTO_SIZE
from faceplate.media.photos import Photo, decode_photo, encode_jpeg
from faceplate.v1.labeler_pb2 import Annotation, Sample
from faceplate.v1.trainer_pb2 import Rehearsal
from faceplate_trainer.camera_effects import photograph
from faceplate_trainer.crops import Crop, cut_crop

CROPS_PER_PICTURE = 2  # Decoding costs as much as all that follows it.
BACKGROUND_SHARE = 0.2
REHEARSAL_SHARE = 0.25
REHEARSAL_CROPS_PER_CLASS = 48
MAX_REHEARSAL_CROPS = 2000


class Pool:
    """Pictures to draw from, such that a rare class comes up more often than its share."""

    def __init__(self, read: Callable[[str], bytes], crop_side: int) -> None:
        self._read, self._crop_side = read, crop_side
        self._samples: list[bytes] = []
        self.showing: dict[str, list[int]] = defaultdict(list)

    def add(self, sample: Sample) -> None:
        """Keep only what a crop needs, serialised, which is a few hundred bytes."""
        for annotation in _wanted(sample):
            self.showing[annotation.label].append(len(self))
        lean = Sample(
            image=sample.image, width=sample.width, height=sample.height, labelled_classes=sample.labelled_classes
        )
        lean.annotations.extend(
            Annotation(label=one.label, box=one.box, ignore=one.ignore) for one in sample.annotations
        )
        self._samples.append(lean.SerializeToString())

    def __len__(self) -> int:
        return len(self._samples)

    def draw(self, rng: Generator, label: str | None = None) -> list[Crop]:
        """Cut crops from one picture, the first round a fixture of this class or of a random one."""
        if label is None and self.showing and rng.random() > BACKGROUND_SHARE:
            weights = np.array([len(indices) for indices in self.showing.values()]) ** 0.7
            label = list(self.showing)[rng.choice(len(weights), p=weights / weights.sum())]
        choices = self.showing[label] if label else range(len(self))
        sample = Sample.FromString(self._samples[choices[rng.integers(len(choices))]])
        photo = self._decode(sample)
        wanted = _wanted(sample)
        subjects = [_pick([annotation for annotation in wanted if annotation.label == label], rng)]
        subjects += [_pick(wanted, rng) if rng.random() > 0.4 else None for _ in range(CROPS_PER_PICTURE - 1)]
        return [cut_crop(photo, sample, subject, self._crop_side, rng) for subject in subjects]

    def _decode(self, sample: Sample) -> Photo:
        """Decode a large photo at no more than its smallest fixture needs."""
        smallest = long_sides(to_array(annotation.box for annotation in _wanted(sample))).min(initial=1e9)
        needed = max(1.5 * PHOTO_SIZE, max(sample.width, sample.height) * min(48 / smallest, 0.5))
        return decode_photo(self._read(sample.image), round(min(needed, 4096)))


class Sampler:
    def __init__(
        self, samples: Iterable[Sample], read: Callable[[str], bytes], inherited: Rehearsal, crop_side: int
    ) -> None:
        self._renders, self._photos = Pool(read, crop_side), Pool(read, crop_side)
        for sample in samples:
            (self._renders if sample.synthetic else self._photos).add(sample)
        self._taught = {*self._renders.showing, *self._photos.showing}
        self._inherited = _without(inherited, self._taught)
        self._rehearsal = Pool(lambda index: self._inherited.pictures[int(index)], crop_side)
        for sample in self._inherited.samples:
            self._rehearsal.add(sample)
        self.photographed = set(self._photos.showing)
        self.rehearsed = set(self._rehearsal.showing)

    def batch(self, size: int, progress: float, rng: Generator) -> list[Crop]:
        """`progress` runs from 0 to 1. The later it is, the more real photos weigh."""
        crops: list[Crop] = []
        while len(crops) < size:
            crops += self._choose_pool(progress, rng).draw(rng)
        return [Crop(photograph(crop.pixels, rng), crop.annotations, crop.labelled_classes) for crop in crops[:size]]

    def rehearsal(self, rng: Generator) -> Rehearsal:
        """Gather crops of every class, for models that will be tuned from this one."""
        kept = Rehearsal()
        for label in sorted(self._taught):
            pools = [pool for pool in (self._photos, self._renders) if label in pool.showing]
            for number in range(REHEARSAL_CROPS_PER_CLASS):
                crop = pools[number % len(pools)].draw(rng, label)[0]
                kept.pictures.append(encode_jpeg(crop.pixels, quality=80))
                side = len(crop.pixels)
                kept.samples.add(
                    width=side, height=side, annotations=crop.annotations, labelled_classes=crop.labelled_classes
                )
        kept.MergeFrom(self._inherited)
        chosen = rng.permutation(len(kept.samples))[:MAX_REHEARSAL_CROPS].tolist()
        return Rehearsal(samples=[kept.samples[i] for i in chosen], pictures=[kept.pictures[i] for i in chosen])

    def _choose_pool(self, progress: float, rng: Generator) -> Pool:
        if len(self._rehearsal) and rng.random() < REHEARSAL_SHARE:
            return self._rehearsal
        if not len(self._photos) or not len(self._renders):
            return self._photos or self._renders
        # A handful of photos would be learnt by heart at the share that a hundred deserve.
        balanced = (0.25 + 0.3 * progress) * min(1, (len(self._photos) / 80) ** 0.5)
        natural = len(self._photos) / (len(self._photos) + len(self._renders))
        return self._photos if rng.random() < max(balanced, natural) else self._renders


def _without(rehearsal: Rehearsal, retaught: set[str]) -> Rehearsal:
    """Keep the crops that show other classes, silent on retaught ones: the user may box those another way."""
    kept = Rehearsal()
    for sample, picture in zip(rehearsal.samples, rehearsal.pictures, strict=True):
        shown = {annotation.label for annotation in sample.annotations}
        if any(annotation.label not in retaught for annotation in _wanted(sample)):
            kept.samples.add(
                image=str(len(kept.pictures)),
                width=sample.width,
                height=sample.height,
                annotations=[annotation for annotation in sample.annotations if annotation.label not in retaught],
                labelled_classes=[label for label in sample.labelled_classes if label not in shown & retaught],
            )
            kept.pictures.append(picture)
    return kept


def _wanted(sample: Sample) -> list[Annotation]:
    return [annotation for annotation in sample.annotations if not annotation.ignore]


def _pick(annotations: Sequence[Annotation], rng: Generator) -> Annotation | None:
    return annotations[rng.integers(len(annotations))] if annotations else None
