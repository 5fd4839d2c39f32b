"""Verbs for items of any kind."""

from faceplate.client.connection import Connection, OnProgress
from faceplate.store import open_store
from faceplate.store.models import overview
from faceplate.v1 import items_pb2 as pb
from faceplate.v1.items_pb2_grpc import ItemServiceStub


class ItemVerbs(Connection):
    def item(self, name: str) -> pb.Item:
        return self._items().GetItem(pb.GetItemRequest(name=name)).item

    def delete(self, name: str) -> None:
        """Free an item's name and storage, unless another item depends on it."""
        self._items(self.item(name).owner).DeleteItem(pb.DeleteItemRequest(name=name))

    def watch(self, name: str, on_progress: OnProgress = None) -> pb.Item:
        """Wait for the job that is making an item."""
        for update in self._items(self.item(name).owner).WatchJob(pb.WatchJobRequest(name=name)):
            if on_progress:
                on_progress(update.progress)
        return self.item(name)

    def cancel(self, name: str) -> None:
        """Stop the job that is making an item, and keep its work."""
        self._items(self.item(name).owner).CancelJob(pb.CancelJobRequest(name=name))

    def list(self) -> tuple[pb.Item, ...]:
        """Return the starter and then every item, finished or not, oldest first."""
        if not self._external("labeler"):  # Starting one would double the wait.
            return tuple(overview(open_store(self.settings)))
        return tuple(self._items().ListItems(pb.ListItemsRequest()).items)

    def _items(self, service: str = "labeler") -> ItemServiceStub:
        return ItemServiceStub(self.channel(service))
