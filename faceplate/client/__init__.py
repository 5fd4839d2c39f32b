"""The Python client."""

from faceplate.client.datasets import DatasetVerbs
from faceplate.client.images import ImageVerbs
from faceplate.client.items import ItemVerbs


class Client(ImageVerbs, DatasetVerbs, ItemVerbs):
    """The command line's verbs. Services that have no address are started when needed, and end with it."""
