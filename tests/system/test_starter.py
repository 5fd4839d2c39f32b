"""The shipped model, on real photos. The floors catch a broken pipeline; the docs hold the measured figures."""

import pytest

from faceplate import Client
from faceplate.classes import BUILT_IN
from faceplate.store.models import PACKAGED
from tests.processes import shared_path


def test_starter_knows_every_class_and_fits_its_budget():
    with Client() as client:
        assert sorted(client.status().classes) == sorted(BUILT_IN)
    assert sum(path.stat().st_size for path in PACKAGED.root.rglob("*") if path.is_file()) < 15_000_000


@pytest.mark.parametrize(
    ("photos", "label", "floor"), [("sockets-near", "socket", 75), ("exit-signs", "exit_sign", 75)]
)
def test_starter_finds_fixtures_in_real_photos(tmp_path, photos, label, floor):
    with Client(store=tmp_path) as client:
        client.import_photos("photos", shared_path(f"photos/{photos}"))
        scores = {scores.label: scores.ap50 for scores in client.evaluate("starter", "photos").classes}
    assert scores[label] > floor
