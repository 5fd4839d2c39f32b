"""Reads an upload's labels, then checks and stores its photos. One fault anywhere, and nothing is published."""

import functools
import threading
from array import array
from collections.abc import Callable, Iterator

import msgspec

from faceplate.classes import Spellings, class_key
from faceplate.errors import InvalidInput, OverLimit
from faceplate.exports.layout import IGNORE_SUFFIX
from faceplate.limits import check_photo_bytes
from faceplate.media.names import is_photo
from faceplate.parallel import map_ahead
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.uploads import Upload
from faceplate.v1 import labeler_pb2 as pb
from faceplate_labeler.catalog import WAITERS, Catalog, plural
from faceplate_labeler.imports.boxes import annotate_photo
from faceplate_labeler.imports.pictures import prepare_picture
from faceplate_labeler.readers import read_labels
from faceplate_labeler.readers.source import MAX_FAULTS, Labels, Source, split_of_folder
from faceplate_labeler.spool import Spool, open_spool

_UNLABELLED = -1
_decode_labels = msgspec.msgpack.Decoder(Labels).decode


class FaultySource(InvalidInput):
    def __init__(self, faults: list[str]) -> None:
        count = plural(len(faults), "fault") + (" or more" if len(faults) == MAX_FAULTS else "")
        super().__init__(f"Nothing was imported, because of {count}.")
        self.faults = faults


def import_photos(
    catalog: Catalog, upload: Upload, request: pb.ImportPhotosRequest, job: Job, settings: Settings
) -> pb.ImageSet:
    with open_spool() as spool:
        return _Import(catalog, Source(upload), request, job, settings, spool).run()


class _Import:
    def __init__(
        self,
        catalog: Catalog,
        source: Source,
        request: pb.ImportPhotosRequest,
        job: Job,
        limits: Settings,
        spool: Spool,
    ) -> None:
        self._catalog, self._source, self._request, self._job, self._limits = catalog, source, request, job, limits
        self._spool = spool
        self._decoding = threading.Semaphore(limits.cores)
        self._pictures = f"datasets/{request.name}/files"
        self._spooled_at = array("l", [_UNLABELLED]) * len(source.paths)
        self._rename = functools.cache(_renamer(request))

    def run(self) -> pb.ImageSet:
        self._read_labels()
        photos = self._choose_photos()
        classes = self._classes()
        counts = self._catalog.write_samples(self._request.name, self._samples(photos, classes))
        if self._source.faults:
            raise FaultySource(self._source.faults)
        self._job.report("saving")
        self._catalog.store.flush(self._pictures)
        notes = [*self._request.notes, *self._source.notes()]
        return self._catalog.publish_image_set(self._request.name, classes, counts, notes)

    def _read_labels(self) -> None:
        source = self._source
        self._job.report("reading labels")
        for labels in read_labels(source, self._request.format):
            self._job.check()
            if self._spooled_at[labels.photo] != _UNLABELLED:
                earlier = self._labels(labels.photo).where
                source.fault(labels.where, f"{source.paths[labels.photo]} is also labelled by {earlier}. Keep one.")
            self._spooled_at[labels.photo] = len(self._spool)
            self._spool.append(msgspec.msgpack.encode(labels))

    def _labels(self, photo: int) -> Labels:
        if self._spooled_at[photo] == _UNLABELLED:
            return Labels(photo, self._source.paths[photo], split=split_of_folder(self._source.paths[photo]))
        return _decode_labels(self._spool[self._spooled_at[photo]])

    def _choose_photos(self) -> "array[int]":
        source, photos = self._source, array("l")
        for index, path in enumerate(source.paths):
            if is_photo(path) and (self._request.background or self._spooled_at[index] != _UNLABELLED):
                photos.append(index)
            elif is_photo(path):
                source.note("Photos without labels, left out (--background says that they show no fixture)", path)
        if photos or source.faults:
            return photos
        if not any(map(is_photo, source.paths)):
            raise InvalidInput("There is no JPEG, PNG, HEIC, WebP, TIFF or BMP photo here.")
        others = [path for path in source.paths if not is_photo(path)]
        raise InvalidInput(
            "These photos have no YOLO, COCO, Pascal VOC, Open Images or Label Studio labels"
            f"{f' (none were found in {others[0]})' if others else ''}. "
            "Add --draft to have the served model draft their boxes, or --background if they show no fixture."
        )

    def _classes(self) -> list[str]:
        known = set(map(class_key, self._source.classes))
        if not self._source.faults and (
            unknown := [old for old in self._request.renames if class_key(old) not in known]
        ):
            names = ", ".join(list(self._source.classes)[:40]) or "none"
            raise InvalidInput(f"--class names {', '.join(sorted(unknown))}, but the source's classes are: {names}.")
        if "" in known:
            self._source.fault("the labels", "a class has no name.")
        classes = self._renamed(list(self._source.classes))
        if known and not classes and not self._source.faults:
            raise InvalidInput("--class leaves no class. Keep at least one.")
        return classes

    def _renamed(self, classes: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._rename, classes))))

    def _samples(self, photos: "array[int]", classes: list[str]) -> Iterator[pb.Sample]:
        source = self._source
        stored = map_ahead(self._store_picture, map(self._read_photo, photos), self._limits.cores + WAITERS)
        for done, (photo, sample) in enumerate(zip(photos, stored, strict=True), 1):
            if done % 16 == 1:
                self._job.report("importing", done, len(photos))
            if isinstance(sample, Exception):
                source.fault(source.paths[photo], str(sample))
                continue
            labels = self._labels(photo)
            sample.source, sample.image_set, sample.place = source.paths[photo], self._request.name, labels.place
            sample.split, sample.synthetic = pb.Split.ValueType(labels.split), labels.synthetic
            sample.draft = self._request.draft
            sample.labelled_classes.extend(classes if labels.classes is None else self._renamed(labels.classes))
            sample.annotations.extend(annotate_photo(source, labels, sample.width, sample.height, self._rename))
            yield sample

    def _read_photo(self, photo: int) -> bytes | OverLimit:
        try:
            check_photo_bytes(self._source.upload.size(photo), self._limits)
        except OverLimit as error:
            return error
        return self._source.upload.read(photo)

    def _store_picture(self, data: bytes | OverLimit) -> pb.Sample | Exception:
        if isinstance(data, OverLimit):
            return data
        try:
            with self._decoding:
                self._job.check()
                picture = prepare_picture(data, self._limits)
        except (InvalidInput, OverLimit) as error:
            return error
        sample = pb.Sample(width=picture.width, height=picture.height, fingerprint=picture.fingerprint)
        if not self._source.faults:  # After one, the rest are only checked.
            sample.image = self._catalog.store.save(self._pictures, ".jpg", picture.jpeg, durable=False)
        return sample


def _renamer(request: pb.ImportPhotosRequest) -> Callable[[str], str]:
    """Return a function that gives a class its name in the image set, or "" to leave it out."""
    renames, spell = {class_key(old): new for old, new in request.renames.items()}, Spellings()

    def rename(label: str) -> str:
        label = label.removesuffix(IGNORE_SUFFIX)
        return spell(renames.get(class_key(label), "" if request.only_renamed else label))

    return rename
