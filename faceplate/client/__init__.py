"""The Python client."""

from faceplate.client.items import ItemVerbs


class Client(ItemVerbs):
    """The command line's verbs. Services that have no address are started when needed, and end with it."""
