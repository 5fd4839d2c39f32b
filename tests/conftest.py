import os
import uuid

import hypothesis
import pytest

from faceplate.settings import Settings
from faceplate.store import open_store
from tests.processes import Minio

# Property tests try the same examples on every run and machine.
hypothesis.settings.register_profile("seeded", deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_home(tmp_path_factory):
    """Keep the tests away from the store and settings of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FACEPLATE_")]:
            patch.delenv(name)
        # Without cached bytecode, each of the tests' many processes would compile torch and gRPC anew.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("FACEPLATE_STORE", str(tmp_path_factory.mktemp("default-store")))
        yield


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(params=["folder", "minio"])
def store_settings(request, tmp_path):
    """Settings for an empty store of each kind, as keywords for `Settings`, `Client` or `Service`."""
    if request.param == "folder":
        return {"store": str(tmp_path / "store")}
    return request.getfixturevalue("minio").settings(f"test-{uuid.uuid4().hex[:12]}")


@pytest.fixture
def store(store_settings):
    return open_store(Settings(**store_settings))
