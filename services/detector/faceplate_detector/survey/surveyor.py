"""One stream's survey, frame by frame."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from faceplate.boxes import Floats, long_sides, to_array
from faceplate.cameras import Camera
from faceplate.errors import Refused
from faceplate.inference.detections import Detections
from faceplate.media.drawing import class_colour, close_up
from faceplate.media.photos import Photo, Rgb, encode_jpeg
from faceplate.media.sharpness import sharpness
from faceplate.v1.detector_pb2 import Frame
from faceplate.v1.survey_pb2 import Fixture, Survey
from faceplate_detector.survey import belief, positions
from faceplate_detector.survey.motion import estimate_motion, small_grey
from faceplate_detector.survey.pose_check import PoseCheck
from faceplate_detector.survey.register import Register, Sighting
from faceplate_detector.survey.surroundings import Landmarks
from faceplate_detector.survey.tracking import advance, associate

EDGE = 0.004
PHOTO_SIDE = 320
MAX_NEIGHBOURS = 64


class _Moment(NamedTuple):
    frame: Frame
    photo: Photo
    grey: Rgb
    camera: Camera | None


class Surveyor:
    """Each frame goes to `follow`, and then, if it is searched, its detections go to `sight`."""

    # A detection at this share of its threshold keeps a track going, though it cannot confirm one.
    WEAK_SHARE = 0.6

    def __init__(self, survey: Survey) -> None:
        self.register = Register(survey)
        self._recording = survey.recording
        self._resuming = survey.resuming
        self._pose_check = PoseCheck()
        self._now: _Moment | None = None
        if not survey.resuming:
            for fixture in self.register.live():
                self.register.lose(fixture)

    def follow(self, frame: Frame, photo: Photo) -> None:
        camera = None
        if frame.HasField("pose"):
            camera = Camera.from_pose(frame.pose).turned(frame.rotation // 90, photo.width, photo.height)
            _check_centre(camera, photo)
            camera = camera.scaled(1 / max(photo.width, photo.height))
        before, self._now = self._now, _Moment(frame, photo, small_grey(photo), camera)
        if before:
            self._resuming = False
            motion = estimate_motion(before.grey, self._now.grey)
            if camera and before.camera:
                self._pose_check.add(motion, before.camera, camera)
            advance(self.register, motion, camera, frame.time)

    def sight(self, found: Detections, classes: Sequence[str], thresholds: Floats) -> list[int]:
        """Return each detection's fixture id, which is 0 in the frame that a survey resumes from."""
        assert self._now
        frame, photo, grey, camera = self._now
        if self._resuming:  # This frame has been counted before.
            return [0] * len(found)
        scale = 1 / max(photo.width, photo.height)
        boxes, size = found.boxes * scale, np.array([photo.width, photo.height], np.float32) * scale
        lengths = (long_sides(found.boxes) * photo.pixels.shape[1] / photo.width).tolist()
        sightings = [
            Sighting(box, pixels, classes[class_id], float(score), float(thresholds[class_id]), _is_inside(box, size))
            for box, pixels, score, class_id in zip(boxes, lengths, found.scores, found.class_ids, strict=True)
        ]
        landmarks = functools.cache(lambda: Landmarks(photo, boxes))
        ids = []
        for fixture, sighting in zip(self._note(sightings, size, camera, frame), sightings, strict=True):
            self._photograph(fixture, sighting, photo, sharpness(grey), frame.time)
            ids.append(self._recognise(fixture, sighting, landmarks).id)
        return ids

    def _note(self, sightings: list[Sighting], size: Floats, camera: Camera | None, frame: Frame) -> list[Fixture]:
        """Give each sighting to its track, or to a new one."""
        live = self.register.live()
        for fixture in live:
            fixture.track.unseen += 1
        tracks = associate(live, sightings)
        fixtures = [tracks.get(row) or self.register.add() for row in range(len(sightings))]
        for fixture, sighting in zip(fixtures, sightings, strict=True):
            self.register.sight(fixture, sighting, frame.time, frame.space)
            if camera and (sighting.whole or not fixture.position):
                positions.add_rays(fixture, positions.ray_to(sighting.box, camera)[None])
            fixture.confirmed = belief.is_convincing(fixture)
        for one, other in itertools.permutations(fixtures, 2):
            if other.id not in one.track.seen_with:
                one.track.seen_with[:] = [*one.track.seen_with, other.id][-MAX_NEIGHBOURS:]
        for fixture in live:
            if fixture.track.unseen and _is_inside(to_array([fixture.track.box])[0], size):
                belief.add_miss(fixture.track)
        return fixtures

    def _recognise(self, fixture: Fixture, sighting: Sighting, landmarks: Callable[[], Landmarks]) -> Fixture:
        """Return the fixture that this one turns out to be, which is mostly itself."""
        if not fixture.confirmed:
            return fixture
        if fixture.position:
            return self.register.merge_by_position(fixture)
        if _is_new_view(sighting.box, to_array(view.box for view in fixture.evidence.surroundings)):
            return self.register.merge_by_view(fixture, landmarks().round(sighting.box))
        return fixture

    def _photograph(self, fixture: Fixture, sighting: Sighting, photo: Photo, sharp: float, time: float) -> None:
        side = min(float(long_sides(sighting.box[None])[0]), 0.15)
        quality = min(max(sharp - 0.25, 0.01), 0.25) * side**0.5 * sighting.score * (1 if sighting.whole else 0.2)
        evidence = fixture.evidence
        if quality > 1.1 * evidence.quality:
            box = sighting.box * max(photo.width, photo.height)
            evidence.photo = encode_jpeg(close_up(photo, box, class_colour(fixture.label), PHOTO_SIDE), quality=85)
            evidence.recording, evidence.time, evidence.quality = self._recording, time, quality
            self.register.has_new_evidence(fixture)


def _check_centre(camera: Camera, photo: Photo) -> None:
    if np.abs(camera.centre / (photo.width, photo.height) - 0.5).max() > 0.08:
        across, down = 200 * camera.centre / (photo.width, photo.height)
        raise Refused(
            f"The poses' intrinsics are for a picture {across:.0f}% as wide and {down:.0f}% as high as these frames. "
            "Scale and turn them as the frames were."
        )


def _is_inside(box: Floats, size: Floats) -> bool:
    return bool((box[:2] > EDGE).all() and (box[2:] < size - EDGE).all())


def _is_new_view(box: Floats, earlier: Floats) -> bool:
    """A view shows other surroundings when the fixture is elsewhere in the frame, or nearer or farther."""
    moved = np.linalg.norm(earlier[:, :2] - box[:2], axis=1) > 0.15
    resized = np.abs(np.log(long_sides(earlier) / long_sides(box[None]))) > 0.25
    return bool((moved | resized).all())
