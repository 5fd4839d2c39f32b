"""The assets in the store."""

import math
from collections.abc import Sequence
from pathlib import Path

from faceplate.classes import class_key
from faceplate.errors import InvalidInput, blamed
from faceplate.serving.jobs import Job
from faceplate.settings import Settings
from faceplate.store.base import Store
from faceplate.store.items import Items, find_item
from faceplate.store.uploads import Uploads
from faceplate.v1.bim_pb2 import Asset, AssetOrder
from faceplate_renderer.assets.facing import AXES
from faceplate_renderer.assets.preparing import prepare_asset
from faceplate_renderer.assets.preview import draw_preview
from faceplate_renderer.assets.sizing import UNITS
from faceplate_renderer.children import isolated
from faceplate_renderer.meshes import pack
from faceplate_renderer.recipe import OTHERS


class Assets:
    def __init__(self, store: Store, uploads: Uploads, limits: Settings) -> None:
        self._store, self._uploads, self._limits = store, uploads, limits
        self._items = Items(store, "asset", Asset)

    def add(self, written: AssetOrder, job: Job) -> Asset:
        """The name is claimed only once the file has been read, so that a bad one leaves nothing behind."""
        try:
            order = _checked(written)
            if find_item(self._store, order.name):
                self._items.claim(order.name, order)
            asset = self._items.find(order.name) or self._make(order, job)
        finally:
            self._uploads.discard_unclaimed(written.name)
        self._uploads.discard(asset.name)
        return asset

    def named(self, names: Sequence[str]) -> list[Asset]:
        """No names mean every asset."""
        return [self._items.get(name) for name in sorted(set(names))] or self._items.finished()

    def _make(self, order: AssetOrder, job: Job) -> Asset:
        upload = self._uploads.open(order.name, order.upload)
        if order.path not in upload.paths:
            raise InvalidInput(f"The upload has no file {order.path[:200]}.")
        job.report(f"reading {order.path}")
        with upload.laid_out() as folder, blamed(order.path):
            asset, mesh, preview = isolated(_read, folder, order, self._limits, what="It", check=job.check)
        self._items.claim(order.name, order)
        asset.mesh = self._store.save(f"assets/{order.name}", ".npz", mesh)
        asset.preview = self._store.save(f"assets/{order.name}", ".jpg", preview)
        size = " x ".join(f"{side * 1000:.0f}" for side in asset.size)
        return self._items.publish(order.name, asset, f"{asset.label}, {size} mm")


def _read(folder: Path, order: AssetOrder, limits: Settings) -> tuple[Asset, bytes, bytes]:
    asset, parts = prepare_asset(folder, order, limits)
    return asset, pack({"": parts}), draw_preview(asset, parts)


def _checked(written: AssetOrder) -> AssetOrder:
    """Return an order in our own spelling."""
    order = AssetOrder()
    order.CopyFrom(written)
    order.label, order.unit, order.mount = class_key(order.label), order.unit.lower(), order.mount.lower()
    order.up, order.front = (axis and axis.lower().rjust(2, "+") for axis in (order.up, order.front))
    if order.label in ("", OTHERS) or len(order.label) > 60:
        raise InvalidInput(f"{order.label[:80]!r} cannot be a class. Give a short name, such as socket or fire_bell.")
    for option, choices in (("unit", UNITS), ("up", AXES), ("front", AXES), ("mount", ("wall", "ceiling", "floor"))):
        if getattr(order, option) not in ("", *choices):
            raise InvalidInput(f"--{option} is {getattr(order, option)[:20]!r}. Choose from {', '.join(choices)}.")
    if order.up and order.up[1:] == order.front[1:]:
        raise InvalidInput("--up and --front lie along one axis. For a ceiling, give only one of them.")
    if (order.unit and order.length) or not 0 <= order.length < math.inf:
        raise InvalidInput("Give either --unit, or --length as the longest side in metres.")
    return order
