import uuid

import pytest

from faceplate import Client
from tests.labeler.sources import write
from tests.processes import Service


@pytest.fixture(scope="package")
def store_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labeler-store")


@pytest.fixture(scope="package")
def labeler(store_folder):
    with Service("labeler", store=store_folder) as service:
        yield service


@pytest.fixture(scope="package")
def client(labeler, store_folder):
    with Client(labeler=labeler.address, store=store_folder) as client:
        yield client


@pytest.fixture
def name():
    return f"set-{uuid.uuid4().hex[:8]}"


@pytest.fixture(scope="package")
def imported(client, tmp_path_factory):
    """Write files to a new folder and import it, or the `at` within it. Return the image set."""

    def run(files, *classes, at="", **options):
        folder = write(tmp_path_factory.mktemp("source"), files)
        return client.import_photos(f"set-{uuid.uuid4().hex[:8]}", folder / at, classes, **options)

    return run
