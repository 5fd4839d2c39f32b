"""The ItemService, which each owner of items serves."""

from collections.abc import Callable, Iterator

import grpc

from faceplate.errors import InvalidInput, NotFound, Refused
from faceplate.serving.host import Host
from faceplate.serving.jobs import Job
from faceplate.store.items import delete_item, get_item
from faceplate.store.models import overview
from faceplate.v1 import items_pb2 as pb
from faceplate.v1 import items_pb2_grpc


def mount_items(host: Host, release: Callable[[str], None] = lambda name: None) -> None:
    """`release` has the owner let go of an item that is about to be deleted, or raise if it must be kept."""
    host.expose(items_pb2_grpc.add_ItemServiceServicer_to_server, _Servicer(host, release))


class _Servicer(items_pb2_grpc.ItemServiceServicer):
    def __init__(self, host: Host, release: Callable[[str], None]) -> None:
        self._host = host
        self._release = release

    def ListItems(self, request: pb.ListItemsRequest, context: grpc.ServicerContext) -> pb.ListItemsResponse:
        return pb.ListItemsResponse(items=overview(self._host.store))

    def GetItem(self, request: pb.GetItemRequest, context: grpc.ServicerContext) -> pb.GetItemResponse:
        return pb.GetItemResponse(item=get_item(self._host.store, request.name))

    def DeleteItem(self, request: pb.DeleteItemRequest, context: grpc.ServicerContext) -> pb.DeleteItemResponse:
        item = get_item(self._host.store, request.name)
        if item.owner != self._host.service:
            raise InvalidInput(f"{item.name} belongs to the {item.owner}. Ask that service to delete it.")
        if self._host.jobs.find(item.name):
            raise Refused(f"{item.name} is being made. Run `faceplate cancel {item.name}` first.")
        delete_item(self._host.store, item.name, self._release)
        return pb.DeleteItemResponse()

    def WatchJob(self, request: pb.WatchJobRequest, context: grpc.ServicerContext) -> Iterator[pb.WatchJobResponse]:
        if not get_item(self._host.store, request.name).finished:
            for progress in self._job(request.name).follow():
                yield pb.WatchJobResponse(progress=progress)

    def CancelJob(self, request: pb.CancelJobRequest, context: grpc.ServicerContext) -> pb.CancelJobResponse:
        self._host.jobs.cancel(self._job(request.name))
        return pb.CancelJobResponse()

    def _job(self, name: str) -> Job:
        job = self._host.jobs.find(name)
        if job is None:
            raise NotFound(f"No job is making {name}. If it is unfinished, repeat the command that began it.")
        return job
