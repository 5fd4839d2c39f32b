import pytest

from faceplate import Client
from faceplate.store.folder import FolderStore
from tests.processes import Service
from tests.red_finder import publish


@pytest.fixture(scope="session")
def red_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("red-store")
    publish(FolderStore(folder), "red")
    return folder


@pytest.fixture(scope="session")
def detector(red_store):
    with Service("detector", store=red_store) as service:
        yield service


@pytest.fixture
def client(detector):
    with Client(detector=detector.address) as client:
        yield client
