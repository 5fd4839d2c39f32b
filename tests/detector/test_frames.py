import io

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from faceplate.errors import InvalidInput, NotFound
from faceplate.media.frames import decode_frame
from faceplate.media.photos import encode_jpeg
from faceplate.settings import Settings
from faceplate.v1 import detector_pb2 as pb
from tests.red_finder import only_box, picture

BOX = pytest.approx([96, 64, 192, 128], abs=2.5)


def raw_frame(pixels, layout, padding=0, full_range=False, **fields):
    """FFmpeg makes the planes, so that they do not come from the library that reads them."""
    height, width = pixels.shape[:2]
    name = {"NV21": "nv21", "NV12": "nv12", "BGRA": "bgra", "RGB": "rgb24"}[layout]
    levels = {"dst_color_range": "JPEG" if full_range else "MPEG"} if layout.startswith("NV") else {}
    converted = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24").reformat(format=name, **levels)
    row_bytes = width * {"BGRA": 4, "RGB": 3}.get(layout, 1)
    planes = [np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, :row_bytes] for plane in converted.planes]
    data = np.pad(np.vstack(planes), ((0, 0), (0, padding)), constant_values=255).tobytes()
    raw = pb.RawImage(
        data=data[: len(data) - padding],
        format=f"PIXEL_FORMAT_{layout}",
        width=width,
        height=height,
        row_stride=row_bytes + padding if padding else 0,
        full_range=full_range,
    )
    return pb.Frame(raw=raw, **fields)


@pytest.mark.parametrize("padding", [0, 24])
@pytest.mark.parametrize("layout", ["NV21", "NV12", "BGRA", "RGB"])
def test_all_four_rotations_of_a_raw_frame_give_the_same_box(client, layout, padding):
    frames = [raw_frame(np.rot90(picture(), turns), layout, padding, rotation=90 * turns) for turns in range(4)]
    answers = [response.answer for response in client.stream(frames, keep=True)]
    assert [(answer.width, answer.height) for answer in answers] == [(640, 480)] * 4
    assert [only_box(answer) for answer in answers] == [only_box(answers[0])] * 4
    assert only_box(answers[0]) == BOX


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("colour", [(10, 10, 10), (245, 245, 245), (200, 60, 30)])
def test_yuv_levels_give_the_true_colour(colour, full_range):
    frame = raw_frame(np.full((16, 16, 3), colour, np.uint8), "NV21", full_range=full_range)
    assert decode_frame(frame, 640, Settings()).pixels[8, 8] == pytest.approx(np.array(colour), abs=3)


def test_answer_names_its_frame_model_and_timings(client):
    frames = [pb.Frame(encoded=encode_jpeg(np.rot90(picture())), rotation=90, time=12.5)]
    (response,) = client.stream(frames)
    assert (response.frame_id, response.time, response.answer.model) == (0, 12.5, "red")
    assert response.answer.detections[0].label == "red"
    assert only_box(response.answer) == BOX
    assert response.answer.timings.decode_ms > 0 < response.answer.timings.infer_ms


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (pb.Frame(time=1), "no image"),
        (pb.Frame(encoded=b"not a picture"), "not a JPEG"),
        (pb.Frame(encoded=encode_jpeg(picture())[:900]), "damaged"),
        (pb.Frame(encoded=encode_jpeg(picture()), rotation=45), "rotation is 45"),
        (pb.Frame(encoded=bytes(33 * 2**20)), "limit of 32 MiB"),
        (pb.Frame(raw=pb.RawImage(data=bytes(12), width=2, height=2)), "format"),
        (pb.Frame(raw=pb.RawImage(data=bytes(11), format="PIXEL_FORMAT_RGB", width=2, height=2)), "11 bytes"),
        (pb.Frame(raw=pb.RawImage(data=bytes(99), format="PIXEL_FORMAT_RGB", width=2, height=2)), "99 bytes"),
        (pb.Frame(raw=pb.RawImage(data=bytes(9), format="PIXEL_FORMAT_NV12", width=3, height=2)), "even"),
        (pb.Frame(raw=pb.RawImage(format="PIXEL_FORMAT_RGB", width=2, height=2, row_stride=5)), "stride is 5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frame_gets_an_error_and_the_stream_goes_on(client, frame, cause):
    bad, good = client.stream([frame, picture()], keep=True)
    assert cause in bad.error
    assert only_box(good.answer) == BOX


def test_frame_over_the_default_message_size_works(client):
    (response,) = client.stream([picture(3840, 2160, (960, 640, 1920, 1280))])
    assert only_box(response.answer) == pytest.approx([960, 640, 1920, 1280], abs=12)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_refer_to_the_upright_photo(client, orientation):
    stored = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # Pillow's transposition that each orientation undoes.
    image, file, exif = Image.fromarray(picture()), io.BytesIO(), Image.Exif()
    exif[274] = orientation
    (image.transpose(stored[orientation]) if orientation > 1 else image).save(file, "JPEG", exif=exif, quality=95)
    assert only_box(client.detect_photo(file.getvalue())) == BOX


def test_options_are_honoured_and_bad_ones_refused(client):
    photo = encode_jpeg(picture())
    assert not client.detect_photo(photo, min_score=0.95).detections
    assert only_box(client.detect_photo(photo, size=40)) == [96, 64, 192, 128]  # Whole cells of 16 pixels.
    with pytest.raises(InvalidInput, match="32 to 4096"):
        client.detect_photo(photo, size=5000)
    with pytest.raises(InvalidInput, match="from 0 to 1"):
        list(client.stream([photo], min_score=50))
    with pytest.raises(NotFound, match="no model named blue"):
        client.detect_photo(photo, model="blue")


def test_advice_names_what_is_wrong_with_the_frame(client):
    tiles = np.kron(np.random.default_rng(0).integers(60, 220, (12, 16)), np.ones((40, 40))).astype(np.uint8)
    sharp = np.dstack([tiles] * 3)
    distant = sharp.copy()
    distant[100:110, 100:110] = (230, 20, 20)
    frames = [sharp, picture(box=(0, 0, 0, 0)), cv2.blur(sharp, (25, 1)), sharp // 6, distant]
    advice = [list(response.answer.advice) for response in client.stream(frames, keep=True)]
    assert advice == [[], [], [pb.ADVICE_HOLD_STILL], [pb.ADVICE_ADD_LIGHT], [pb.ADVICE_MOVE_CLOSER]]
