"""The labeler's gRPC shell."""

from faceplate.serving.host import Host
from faceplate.serving.items import mount_items


def mount(host: Host) -> None:
    mount_items(host)
