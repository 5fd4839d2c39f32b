import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from faceplate.media.photos import encode_jpeg
from faceplate.media.videos import read_video
from tests.processes import run
from tests.red_finder import only_box, picture

TIMES = [0, 0.04, 0.3, 0.34, 1.0]


def write_clip(
    path, pixels, codec="libx264", pixel_format="yuv420p", rotation=0, transfer=None, times=TIMES, **options
):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, options={"x265-params": "log-level=none"} if "265" in codec else {})
        stream.height, stream.width, stream.pix_fmt = *pixels.shape[:2], pixel_format
        stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if transfer:
            stream.codec_context.color_trc = transfer
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "turns"),
    [
        ("clip.mp4", "libx264", "yuv420p", 0),
        ("portrait.MOV", "libx265", "yuv420p10le", 1),
        ("portrait.mp4", "libx264", "yuv420p", 3),
        ("clip.webm", "libvpx-vp9", "yuv420p", 0),
    ],
)
def test_video_gives_upright_frames_with_true_times(client, tmp_path, name, codec, pixel_format, turns):
    upright = picture(1280, 720, (320, 160, 480, 320))
    # The container's rotation is anticlockwise, as numpy's is.
    clip = write_clip(tmp_path / name, np.rot90(upright, -turns), codec, pixel_format, rotation=90 * turns)
    results = list(client.detect(clip, out=tmp_path / "out"))
    assert [(result.frame, result.time) for result in results] == [
        (index, pytest.approx(time, abs=0.002)) for index, time in enumerate(TIMES)
    ]
    assert (results[0].answer.width, results[0].answer.height) == (1280, 720)
    assert only_box(results[-1].answer) == pytest.approx([320, 160, 480, 320], abs=5)
    (copy,) = (tmp_path / "out").iterdir()
    assert [frame.time for frame in read_video(copy)] == pytest.approx(TIMES, abs=0.002)


# ITU-R BT.2408 gives the signal for an 18% grey card, which is 118 in sRGB, and for white.
@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)], ids=["PQ", "HLG"])
def test_hdr_video_gets_ordinary_levels(tmp_path, transfer, grey, white):
    pixels = np.full((64, 128, 3), round(255 * grey), np.uint8)
    pixels[:, 64:] = round(255 * white)
    clip = write_clip(tmp_path / "hdr.mov", pixels, "libx265", "yuv420p10le", transfer=transfer)
    shown = next(read_video(clip)).photo().pixels
    assert 95 < shown[32, 16, 1] < 125
    assert shown[32, 112, 1] > 225


def test_unreadable_files_are_named_and_the_rest_are_done(red_store, tmp_path):
    folder = tmp_path / "Küche 1"
    (folder / "__MACOSX").mkdir(parents=True)
    for name in ("a.JPG", "z.jpg", "._a.JPG", "__MACOSX/b.jpg", "Thumbs.db"):
        (folder / name).write_bytes(encode_jpeg(picture()))
    Image.fromarray(picture()).save(folder / "a.png")
    (folder / "broken.jpg").write_bytes(b"")
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile z.jpg\n")
    (folder / "notes.txt").symlink_to("nowhere")
    (tmp_path / "empty").mkdir()
    paths = (folder, tmp_path / "absent.jpg", tmp_path / "empty")
    done = run("detect", *paths, "--json", "--out", folder, store=red_store, check=False)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [Path(line["source"]).name for line in lines] == ["a.JPG", "a.png", "z.jpg"]
    assert lines[1]["detections"] == [{"label": "red", "score": 0.9, "box": pytest.approx([96, 64, 192, 128], abs=1)}]
    assert [line.split(": ")[1].rpartition("/")[2] for line in done.stderr.splitlines()] == [
        *("broken.jpg", "list.mp4", "absent.jpg", "empty")
    ]
    assert (folder / "z.jpg").read_bytes() == encode_jpeg(picture()) != (folder / "z-2.jpg").read_bytes()


@pytest.mark.parametrize(("name", "options"), [("cut.mp4", {"movflags": "faststart"}), ("cut.mkv", {})])
def test_cut_off_video_is_reported_after_its_frames(client, tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    clip = write_clip(tmp_path / name, noise, "mpeg4", times=np.arange(100) / 10, **options)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    *frames, last = client.detect(clip)
    assert frames
    assert last.error
