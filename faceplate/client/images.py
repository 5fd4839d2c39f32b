"""Verbs that make image sets."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceplate.client.connection import OnProgress, follow
from faceplate.client.detecting import DetectingVerbs
from faceplate.client.recipes import recipe_files
from faceplate.client.uploads import upload
from faceplate.errors import InvalidInput, blamed
from faceplate.limits import check_photo_bytes
from faceplate.v1 import labeler_pb2 as pb
from faceplate.v1.labeler_pb2_grpc import LabelerServiceStub
from faceplate.v1.renderer_pb2 import ListFramesRequest, PlanRunRequest, RenderOrder, RenderShardRequest, Shard
from faceplate.v1.renderer_pb2_grpc import RendererServiceStub

if TYPE_CHECKING:
    from faceplate.surveys.walks import Walk

PathLike = str | os.PathLike[str]


class ImageVerbs(DetectingVerbs):
    def render(
        self,
        name: str,
        count: int,
        seed: int = 0,
        recipe: PathLike | None = None,
        classes: Iterable[str] = (),
        on_progress: OnProgress = None,
        *,
        assets: Iterable[str] = (),
        building: str = "",
        rooms: Iterable[str] = (),
    ) -> pb.ImageSet:
        """Render and label an image set on every renderer. `recipe` is a TOML file. Repeating the call resumes."""
        order = self._order(name, count, seed, recipe, classes=classes, assets=assets, building=building, rooms=rooms)
        return self._generate(order, on_progress)

    def walk(
        self,
        name: str,
        out: PathLike,
        count: int = 0,
        seed: int = 0,
        recipe: PathLike | None = None,
        classes: Iterable[str] = (),
        on_progress: OnProgress = None,
        *,
        assets: Iterable[str] = (),
        building: str = "",
        rooms: Iterable[str] = (),
    ) -> "Walk":
        """Render a walk as an image set, and write its video, poses and true fixtures into the folder `out`.

        It goes through a building's `rooms`, or else a built-in room. With no `count`, it lasts as long as it needs.
        """
        from faceplate.surveys.walks import write_walk

        order = self._order(name, count, seed, recipe, classes=classes, assets=assets, building=building, rooms=rooms)
        order.walk = True
        self._generate(order, on_progress)
        frames = RendererServiceStub(self.channel("renderer")).ListFrames(ListFramesRequest(name=name))
        return write_walk(Path(out), name, frames, seed)

    def render_shard(
        self,
        name: str,
        count: int,
        shard: tuple[int, int],
        seed: int = 0,
        recipe: PathLike | None = None,
        classes: Iterable[str] = (),
        on_progress: OnProgress = None,
        *,
        assets: Iterable[str] = (),
        building: str = "",
        rooms: Iterable[str] = (),
    ) -> pb.ImageSet | None:
        """Render part I of N, counting from 0. The call that finds every frame there returns the image set."""
        if not 0 <= shard[0] < shard[1] < 2**32:
            raise InvalidInput(f"There is no shard {shard[0]}/{shard[1]}. Shards of N count from 0/N.")
        order = self._order(name, count, seed, recipe, classes=classes, assets=assets, building=building, rooms=rooms)
        renderer = RendererServiceStub(self.channel("renderer"))
        renderer.PlanRun(PlanRunRequest(order=order))
        request = RenderShardRequest(name=name, shard=Shard(index=shard[0], count=shard[1]))
        for update in renderer.RenderShard(request):
            if on_progress:
                on_progress(update.progress)
        last = follow(
            LabelerServiceStub(self.channel("labeler")).PublishRun(pb.PublishRunRequest(name=name)), on_progress
        )
        return last.image_set if last.HasField("image_set") else None

    def _generate(self, order: RenderOrder, on_progress: OnProgress) -> pb.ImageSet:
        labeler = LabelerServiceStub(self.channel("labeler", calling=["renderer"]))
        return follow(labeler.Generate(pb.GenerateRequest(order=order)), on_progress).image_set

    def _order(self, name: str, count: int, seed: int, recipe: PathLike | None, **choices: Any) -> RenderOrder:
        if not (0 <= count < 2**32 and 0 <= seed < 2**32):
            raise InvalidInput("The count runs from 1, and the seed from 0, to 4294967295.")
        try:
            text = Path(recipe).read_text("utf-8-sig") if recipe else ""
        except UnicodeDecodeError:
            raise InvalidInput(f"{recipe} is not UTF-8 text. Save it as UTF-8.") from None
        with recipe_files(text, Path(recipe or "").parent, self.settings) as files:
            sent = upload(self, "renderer", name, files) if files else ""
        return RenderOrder(name=name, count=count, seed=seed, recipe=text, upload=sent, **choices)

    def import_photos(
        self,
        name: str,
        path: PathLike,
        classes: Iterable[str] = (),
        *,
        format: str | None = None,
        background: bool = False,
        draft: bool = False,
        on_progress: OnProgress = None,
    ) -> pb.ImageSet:
        """Make an image set from a folder, a zip or an annotation file. Its `notes` say what was left out.

        In `classes`, "OLD=NEW" renames or merges, "OLD=" leaves out, and a bare "NAME" leaves out those not listed.
        Photos without labels are left out, unless they are `background` or the served model is to `draft` them.
        """
        if draft and background:
            raise InvalidInput("Photos are either drafted or backgrounds. Give one of the two.")
        self.start("labeler")  # It loads while the imports below do.
        from faceplate.client.sources import gather

        request = pb.ImportPhotosRequest(name=name, background=background, draft=draft)
        for rule in classes:
            old, equals, new = (part.strip() for part in rule.partition("="))
            request.renames[old] = new if equals else old
            request.only_renamed |= not equals
        with gather(Path(path), [old for old, new in request.renames.items() if new], self.settings) as gathered:
            if heaviest := max(gathered.photos, key=lambda photo: photo.size, default=None):
                with blamed(heaviest.path):
                    check_photo_bytes(heaviest.size, self.settings)
            found = gathered
            if draft:
                from faceplate.client.drafts import with_drafts

                found = with_drafts(self, gathered, on_progress)
            request.format = _label_format(format) if format and not draft else found.format
            request.notes.extend(found.notes)
            request.upload = upload(self, "labeler", name, [*found.labels, *found.photos], on_progress)
        faults: list[str] = []
        try:
            for update in LabelerServiceStub(self.channel("labeler")).ImportPhotos(request):
                faults += update.faults.faults
                if on_progress and update.progress.stage:
                    on_progress(update.progress)
        except InvalidInput as error:
            raise InvalidInput("\n  ".join([str(error), *faults])) from None
        return update.image_set


def _label_format(name: str) -> pb.LabelFormat.ValueType:
    try:
        return pb.LabelFormat.Value(f"LABEL_FORMAT_{name.upper().replace('-', '_')}")
    except ValueError:
        raise InvalidInput(f"{name} is not one of yolo, coco, voc, open-images and label-studio.") from None
