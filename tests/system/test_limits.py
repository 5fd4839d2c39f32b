"""Every limit at its default, in processes whose memory is capped far below what the refused input would take."""

import io
import queue
import struct
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from faceplate import Client
from faceplate.errors import InvalidInput, OverLimit
from faceplate.media.photos import encode_jpeg
from faceplate.settings import GIB, MIB
from faceplate.store.folder import FolderStore
from faceplate.v1.detector_pb2_grpc import DetectorServiceStub
from faceplate.v1.uploads_pb2 import UploadedFile, UploadRequest
from faceplate.v1.uploads_pb2_grpc import UploadServiceStub
from tests.labeler.sources import photo, write
from tests.processes import Service, capped, run, wait_for
from tests.red_finder import only_box, picture, publish

JPEG = encode_jpeg(picture())
# The same file, but for a header that says 16,000 x 16,000.
BOMB = JPEG.replace(struct.pack(">HH", 480, 640), struct.pack(">HH", 16_000, 16_000), 1)
PHONE_PHOTOS = """
from PIL import Image
image, turned = Image.new("RGB", (16320, 12240), "grey"), Image.Exif()
image.paste("red", (4000, 3000, 6000, 5000))
image.save("upright.jpg")
turned[274] = 6
data, tag = open("upright.jpg", "rb").read(), turned.tobytes()
open("turned.jpg", "wb").write(data[:2] + b"\\xff\\xe1" + (len(tag) + 2).to_bytes(2) + tag + data[2:])
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    publish(store := FolderStore(tmp_path_factory.mktemp("store")), "red")
    with (
        Service("detector", under=capped(1900), store=store.root, threads=2) as detector,
        Service("labeler", under=capped(1900), store=store.root, threads=2) as labeler,
        Client(detector=detector.address, labeler=labeler.address) as client,
    ):
        yield client


def sparse(path, size):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


def zip_stating(path, name, size, members=1):
    """Write a zip whose directory lists one member many times over, and states any size for it."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"")
        archive.filelist[0].file_size = size
    start, end = (file.getvalue().index(mark) for mark in (b"PK\1\2", b"PK\5\6"))
    head, directory = file.getvalue()[:start], file.getvalue()[start:end] * members
    ending = struct.pack("<4sQ2H2L4Q", b"PK\6\6", 44, 45, 45, 0, 0, members, members, len(directory), start)
    locator = struct.pack("<4sLQL", b"PK\6\7", 0, start + len(directory), 1)
    path.write_bytes(head + directory + ending + locator + b"PK\5\6" + bytes(18))
    return path


COMMANDS = {
    "detect": ("PHOTO_BYTES", lambda at: ["detect", sparse(at / "a.jpg", 256 * MIB + 1)]),
    "import": ("PHOTO_BYTES", lambda at: ["import", "x", sparse(at / "a.tif", 50 * GIB).parent, "--background"]),
    "asset": ("3D_FILE_BYTES", lambda at: ["asset", "add", sparse(at / "a.obj", 2 * GIB + 1), "--class", "socket"]),
    "zipped asset": (
        "3D_FILE_BYTES",
        lambda at: ["asset", "add", zip_stating(at / "a.zip", "a.stl", 2 * GIB + 1), "--class", "socket"],
    ),
    "building": ("3D_FILE_BYTES", lambda at: ["building", "add", "x", sparse(at / "a.ifc", 2 * GIB + 1)]),
    "zip's size": ("ARCHIVE_BYTES", lambda at: ["import", "x", zip_stating(at / "a.zip", "a.txt", 100 * GIB + 1)]),
    "zip's files": ("ARCHIVE_FILES", lambda at: ["import", "x", zip_stating(at / "a.zip", "a.jpg", 0, 10**6 + 1)]),
}


@pytest.mark.parametrize("case", COMMANDS)
def test_command_refuses_what_is_past_a_limit_and_names_it(client, tmp_path, case):
    limit, arguments = COMMANDS[case]
    addresses = {"detector": client.settings.detector, "labeler": client.settings.labeler}
    done = run(*arguments(tmp_path), check=False, under=capped(250), **addresses)
    assert done.returncode == 1
    assert [f"FACEPLATE_MAX_{limit}" in line for line in done.stderr.splitlines()] == [True]


def test_services_refuse_photos_and_frames_past_a_limit_and_go_on(client, tmp_path):
    with pytest.raises(OverLimit, match="250 megapixels"):
        client.detect_photo(BOMB)
    with pytest.raises(OverLimit, match="256 MiB"):
        client.detect_photo(bytes(256 * MIB + 1))
    with pytest.raises(InvalidInput, match=r"a\.jpg: .*250 megapixels"):
        client.import_photos("bomb", write(tmp_path, {"a.jpg": BOMB}), background=True)
    at_limit = JPEG.ljust(32 * MIB, b"\0")
    heavy, wide, good = client.stream([at_limit + b"\0", BOMB, at_limit], keep=True)
    assert ("32 MiB" in heavy.error, "250 megapixels" in wide.error) == (True, True)
    assert only_box(good.answer) == pytest.approx([96, 64, 192, 128], abs=3)


@pytest.mark.parametrize(("files", "size", "limit"), [(1, 100 * GIB + 1, "100 GiB"), (10**6 + 1, 0, "1,000,000 files")])
def test_service_refuses_an_upload_past_a_limit_before_its_bytes_come(client, files, size, limit):
    request = UploadRequest(name="huge")
    request.MergeFromString(UploadRequest(files=[UploadedFile(path="a", size=size)]).SerializeToString() * files)
    with pytest.raises(OverLimit, match=limit):
        UploadServiceStub(client.channel("labeler")).Upload([request])


def test_several_200_megapixel_photos_at_once_are_searched_and_imported(client, tmp_path):
    """One photo's pixels take 600 MB."""
    subprocess.run([sys.executable, "-c", PHONE_PHOTOS], cwd=tmp_path, check=True, timeout=120)
    upright = (tmp_path / "upright.jpg").read_bytes()
    with ThreadPoolExecutor(4) as pool:
        for answer in pool.map(client.detect_photo, [upright] * 4):
            assert only_box(answer) == pytest.approx([4000, 3000, 6000, 5000], abs=30)
    write(tmp_path, {"turned too.jpg": (tmp_path / "turned.jpg").read_bytes(), "small.jpg": photo()})
    client.import_photos("phone", tmp_path, background=True)
    samples = list(client.samples("phone"))
    assert [sample.width for sample in samples] == [200, 12240, 12240, 16320]
    assert Image.open(io.BytesIO(client.picture(samples[1].image))).size == (12240, 16320)


def test_the_65th_stream_is_refused_and_other_calls_go_on(client):
    stub, cameras = DetectorServiceStub(client.channel("detector")), [queue.SimpleQueue() for _ in range(64)]
    streams = [stub.DetectStream(iter(camera.get, None)) for camera in cameras]
    wait_for(lambda: client.status().open_streams == 64)
    with pytest.raises(OverLimit, match="limit of 64"):
        list(client.stream([JPEG]))
    assert client.detect_photo(JPEG).detections
    streams[0].cancel()
    wait_for(lambda: client.status().open_streams == 63)
    assert len(list(client.stream([JPEG]))) == 1
    for camera in cameras:
        camera.put(None)
