import itertools
import json
import queue
import signal
import subprocess
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from faceplate import Client
from faceplate.inference.runtime import Session
from faceplate.media.photos import encode_jpeg
from faceplate.v1 import detector_pb2 as pb
from faceplate.v1.detector_pb2_grpc import DetectorServiceStub
from faceplate_detector.batching import Batcher
from faceplate_detector.turns import Turns
from tests.processes import Service, wait_for
from tests.red_finder import picture, red_finder

JPEG = encode_jpeg(picture())


def request(number, size=0, **fields):
    frame = pb.Frame(id=number, encoded=JPEG)
    return pb.DetectStreamRequest(frame=frame, options=pb.DetectOptions(size=size), **fields)


def open_stream(client):
    requests = queue.SimpleQueue()
    return requests, DetectorServiceStub(client.channel("detector")).DetectStream(iter(requests.get, None))


def test_under_overload_the_newest_frame_wins_and_drops_are_reported(client):
    stub = DetectorServiceStub(client.channel("detector"))
    responses = list(stub.DetectStream(request(number, size=3000) for number in range(100)))
    assert len(responses) < 50
    assert responses[-1].frame_id == 99
    assert [response.dropped + 1 for response in responses] == list(np.diff([-1] + [r.frame_id for r in responses]))


def test_kept_frames_are_all_answered_in_order(client):
    assert [response.frame_id for response in client.stream([JPEG] * 50, keep=True)] == list(range(50))


def test_error_in_the_callers_frames_reaches_the_caller(client):
    def frames():
        yield JPEG
        raise KeyError("camera")

    with pytest.raises(KeyError, match="camera"):
        list(client.stream(frames()))


def test_reader_that_never_reads_holds_nobody_up(red_store):
    with Service("detector", store=red_store, threads=1) as service, Client(detector=service.address) as client:
        requests, _unread = open_stream(client)
        for number in range(3000):
            requests.put(request(number, size=32, keep=True))
        assert len(list(client.stream([JPEG] * 20, keep=True))) == 20


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_client_reconnects_and_loses_no_kept_frame(red_store, how):
    with Service("detector", store=red_store) as service, Client(detector=service.address) as client:
        responses = client.stream([JPEG] * 40, keep=True)
        first = list(itertools.islice(responses, 5))
        assert service.stop(how) == (0 if how == signal.SIGTERM else -how)
        service.start()
        assert [response.frame_id for response in [*first, *responses]] == list(range(40))


def test_turns_go_round_in_order():
    turns, order = Turns(1), []

    def busy(name):
        for _ in range(20):
            with turns.take():
                order.append(name)
                wait_for(lambda: len(turns._queue) == 2 or len(order) > 58)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(busy, "abc"))
    assert order == order[:3] * 20


def test_pictures_that_arrive_during_a_run_share_the_next_batch():
    session, sizes, gate = Session(red_finder(), threads=1), [], threading.Event()

    def run_batch(images):
        sizes.append(len(images))
        gate.wait()
        return session.run_batch(images)

    batcher = Batcher(run_batch)
    with ThreadPoolExecutor(6) as pool:
        futures = [pool.submit(batcher, picture(64, 64, (0, 0, 9, 9)))]
        wait_for(lambda: sizes)
        futures += [pool.submit(batcher, picture(64 if n < 5 else 32, 64, (n, 0, 9, 9))) for n in range(1, 6)]
        wait_for(lambda: len(batcher._waiting) == 5)
        gate.set()
    assert [future.result()[0][0, 0] for future in futures] == list(range(6))
    assert sorted(sizes) == [1, 1, 4]


def test_node_client_made_from_the_protos_streams(detector, tmp_path):
    (tmp_path / "frame.jpg").write_bytes(JPEG)
    example = Path(__file__).parents[2] / "examples/node/stream.js"
    output = subprocess.check_output(["node", example, detector.address, *[tmp_path / "frame.jpg"] * 3], timeout=60)
    last = json.loads(output.splitlines()[-1])
    assert last["answer"]["detections"][0]["box"]["left"] == pytest.approx(96, abs=2)


def test_grpcurl_calls_through_reflection(detector):
    command = ["grpcurl", "-plaintext", "-d", "@", detector.address, "faceplate.v1.DetectorService/Detect"]
    output = subprocess.check_output(command, input=json.dumps({"photo": b64encode(JPEG).decode()}), text=True)
    assert json.loads(output)["answer"]["detections"][0]["label"] == "red"
