"""The Python client."""

from faceplate.client.datasets import DatasetVerbs
from faceplate.client.images import ImageVerbs
from faceplate.client.items import ItemVerbs
from faceplate.client.outputs import OutputVerbs
from faceplate.client.surveying import SurveyingVerbs
from faceplate.client.training import TrainingVerbs


class Client(ImageVerbs, OutputVerbs, DatasetVerbs, SurveyingVerbs, TrainingVerbs, ItemVerbs):
    """The command line's verbs. Services that have no address are started when needed, and end with it."""
