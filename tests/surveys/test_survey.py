import csv
import json
import signal

import numpy as np
import pytest

from faceplate import Client
from faceplate.client.register import Register
from faceplate.media.photos import encode_jpeg
from faceplate.media.videos import write_video
from faceplate.store.folder import FolderStore
from faceplate.surveys.rows import read_register
from faceplate.v1.detector_pb2 import Frame
from tests.processes import Service, run
from tests.red_finder import publish
from tests.surveys.walls import Wall, camera_at, pose_of

WALL = Wall((2, 1.4), (4.5, 1.6), (7, 1.5))
HOSTILE = '=HYPERLINK("x")<b>Küche</b>'


def walk(step):
    there = list(np.arange(1.5, 7.6, step))
    return [
        camera_at(x, y=1.5 + 0.08 * np.sin(5 * x), yaw=0.1 * np.sin(3 * x))
        for x in there + there[::-1][: len(there) * 2 // 3]
    ]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    publish(FolderStore(folder), "red", label="socket")
    return folder


def test_video_becomes_a_register_in_which_names_stay_text(store, tmp_path):
    cameras, video, out = walk(0.07), tmp_path / "Hall.mp4", tmp_path / "out"
    with write_video(video) as add, (tmp_path / "poses.jsonl").open("w") as poses:
        for number, camera in enumerate(cameras):
            add(WALL.film(camera), number / 30)
            matrix = np.reshape(pose_of(camera, "ARKIT").camera_to_world, (4, 4)).tolist()
            if number % 2 == 0:
                line = {"time": number / 30, "intrinsics": [520, 520, 320, 240], "camera_to_world": matrix}
                print(json.dumps(line), file=poses)
    with (tmp_path / "spaces.csv").open("w", newline="") as file:
        csv.writer(file).writerow(["0:00.8", HOSTILE])
    arguments = (
        "survey",
        video,
        "--out",
        out,
        "--spaces",
        tmp_path / "spaces.csv",
        "--poses",
        tmp_path / "poses.jsonl",
    )

    assert "other convention" in run(*arguments, store=store, check=False).stderr
    assert "Hall: 1 socket" in run(*arguments, "--pose-convention", "ARKit", store=store).stdout
    rows = read_register(out / "register.csv")
    assert [row.space for row in rows] == ["Hall", HOSTILE, HOSTILE]
    assert np.array([row.position for row in rows]) == pytest.approx(WALL.plates, abs=0.05)
    assert [row.as_dict() for row in rows] == json.loads((out / "register.json").read_text())
    assert all((out / row.photo).stat().st_size for row in rows)
    assert [line[2][0] for line in csv.reader((out / "register.csv").read_text().splitlines()[2:])] == ["'", "'"]
    assert "<b>Küche" not in (out / "index.html").read_text()
    assert "holds register.csv already" in run(*arguments, store=store, check=False).stderr


@pytest.mark.parametrize("killed_at", [1, 36])
def test_killing_a_replica_mid_walk_loses_and_doubles_no_row(store, killed_at):
    frames = [
        Frame(encoded=encode_jpeg(WALL.film(camera)), time=n / 10, space="Hall") for n, camera in enumerate(walk(0.2))
    ]
    register, ids = Register(), set()
    with (
        Service("detector", store=store) as one,
        Service("detector", store=store) as two,
        Client(detector=f"ipv4:{one.address},{two.address}") as client,
    ):
        for response in client.stream(frames, keep=True, register=register):
            ids |= {found.fixture_id for found in response.answer.detections}
            if response.frame_id == killed_at:
                with Client(detector=one.address) as first:
                    (one if first.status().open_streams else two).stop(signal.SIGKILL)
    assert response.frame_id == len(frames) - 1
    assert response.survey.counts == {"socket": 3}
    assert [(row.id, row.space) for row in register.rows()] == [(1, "Hall"), (2, "Hall"), (3, "Hall")]
    assert all(row.evidence.photo for row in register.rows())
