"""Named items: a request claims the name, data is written, and a manifest publishes it."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic

from google.protobuf.message import Message

from faceplate.errors import Corrupt, InvalidInput, NameTaken, NotFound, Refused
from faceplate.store.base import BUCKETS, Store
from faceplate.store.records import RecordT, encode_records, find_record
from faceplate.v1.items_pb2 import Item

OWNERS = {
    "asset": "renderer",
    "building": "renderer",
    "image set": "labeler",
    "dataset": "labeler",
    "model": "trainer",
    "study": "trainer",
}
RESERVED_NAMES = {"starter", "imagenet"}
_DAMAGED = "damaged: restore it, or delete it"


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise InvalidInput(
            f"{name[:120]!r} cannot be a name. "
            "Use up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit."
        )
    return name


class Items(Generic[RecordT]):
    """The items of one kind, whose manifests hold a record of one type."""

    def __init__(self, store: Store, kind: str, record_type: type[RecordT]) -> None:
        self._store = store
        self._kind = kind
        self._record_type = record_type

    def claim(self, name: str, request: Message, depends_on: Iterable[str] = ()) -> None:
        """Take a name for a fully resolved request. The same request may do so any number of times."""
        if name.lower() in RESERVED_NAMES:
            raise NameTaken(f"The name {name} is built in. Choose another.")
        item = Item(
            name=name,
            kind=self._kind,
            owner=OWNERS[self._kind],
            depends_on=sorted(set(depends_on) - RESERVED_NAMES),
        )
        item.create_time.GetCurrentTime()
        if self._store.create(_claim_key(name), encode_records(item, request)):
            return
        holder = _claimed(self._store, name)
        earlier = find_request(self._store, name, type(request))
        if holder.kind != self._kind or earlier != request:
            raise NameTaken(
                f"The name {name} belongs to {_a(holder.kind)} made from another request"
                f"{_difference(earlier, request)}. Choose another name, or run `faceplate delete {name}`."
            )

    def publish(self, name: str, record: RecordT, summary: str, depends_on: Iterable[str] = ()) -> RecordT:
        """Write the manifest, after all the data. If a rival was first, return its record."""
        item = _claimed(self._store, name)
        item.finished, item.summary = True, summary
        item.depends_on[:] = sorted({*item.depends_on, *depends_on} - RESERVED_NAMES)
        self._store.create(manifest_key(name), encode_records(item, record))
        return self.get(name)

    def find(self, name: str) -> RecordT | None:
        """Return the record of a finished item of this kind."""
        return find_record(self._store, manifest_key(name), self._record_type)

    def finished(self) -> list[RecordT]:
        """Return the record of every finished item of this kind, by name."""
        names = sorted(item.name for item in list_items(self._store) if item.kind == self._kind and item.finished)
        return [self.get(name) for name in names]

    def get(self, name: str) -> RecordT:
        record = self.find(name)
        if record is not None:
            return record
        item = find_item(self._store, name)
        if item is None:
            raise NotFound(f"There is no {self._kind} named {name}. `faceplate list` shows what there is.")
        if item.kind != self._kind:
            raise InvalidInput(f"{name} is {_a(item.kind)}, but {_a(self._kind)} is needed here.")
        raise Refused(f"The {self._kind} {name} is unfinished. Repeat the command that began it.")


def find_request(store: Store, name: str, request_type: type[RecordT]) -> RecordT | None:
    """Return the request that claimed a name, if there is one and it is of this type."""
    return find_record(store, _claim_key(name), request_type)


def find_item(store: Store, name: str) -> Item | None:
    finished = find_record(store, manifest_key(name), Item)
    return finished or find_record(store, _claim_key(name), Item)


def get_item(store: Store, name: str) -> Item:
    if name in RESERVED_NAMES:
        raise InvalidInput(f"{name} is built in, and is not in the store.")
    item = _describe(store, name)
    if item is None:
        raise NotFound(f"Nothing is named {name}. `faceplate list` shows what there is.")
    return item


def list_items(store: Store) -> list[Item]:
    names = {key.split("/")[1] for key in store.keys("items")}
    with ThreadPoolExecutor(8) as pool:
        items = [item for item in pool.map(lambda name: _describe(store, name), names) if item]
    return sorted(items, key=lambda item: item.create_time.ToNanoseconds())


def delete_item(store: Store, name: str, release: Callable[[str], None] = lambda name: None) -> None:
    """Unpublish, free the data, then free the name, so that an interrupted delete can be repeated."""
    items = list_items(store)
    users = [item.name for item in items if name in item.depends_on]
    # A damaged item is of no use to them, and making it again gives them back what they need.
    if users and not any(item.name == name and item.summary == _DAMAGED for item in items):
        raise Refused(f"{name} is used by {', '.join(users)}. Delete that first.")
    release(name)
    store.delete(manifest_key(name))
    for bucket in reversed(BUCKETS):
        store.clear(f"{bucket}/{name}")


def _describe(store: Store, name: str) -> Item | None:
    """Like `find_item`, but a damaged item can still be listed and deleted."""
    try:
        return find_item(store, name)
    except Corrupt:
        item = Item(name=name, owner="labeler")
        with suppress(Corrupt):
            item = find_record(store, _claim_key(name), Item) or item
        item.summary = _DAMAGED
        return item


def _claimed(store: Store, name: str) -> Item:
    item = find_record(store, _claim_key(name), Item)
    if item is None:
        raise Refused(f"{name} was deleted meanwhile. Repeat the command to make it again.")
    return item


def _difference(earlier: Message | None, request: Message) -> str:
    names = [field.name for field in request.DESCRIPTOR.fields]
    changed = [name for name in names if earlier and getattr(earlier, name) != getattr(request, name)]
    return f" (it differs in {', '.join(changed)})" if changed else ""


def _claim_key(name: str) -> str:
    return f"items/{check_name(name)}/claim.json"


def manifest_key(name: str) -> str:
    return f"items/{check_name(name)}/manifest.json"


def frame_key(name: str, index: int) -> str:
    """Where the renderer leaves a frame's record for the labeler."""
    return f"renders/{name}/frames/{index:06}.json"


def _a(kind: str) -> str:
    return f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
