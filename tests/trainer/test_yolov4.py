import configparser
import struct

import cv2
import numpy as np
import pytest
import torch

from faceplate.boxes import overlaps, to_box
from faceplate.errors import InvalidInput
from faceplate.inference.runtime import Session
from faceplate.v1.labeler_pb2 import Annotation
from faceplate_trainer.crops import Crop
from faceplate_trainer.darknet import read_weights
from faceplate_trainer.learning.export import export_onnx
from faceplate_trainer.learning.feeding import collate
from faceplate_trainer.learning.loss import detection_loss
from faceplate_trainer.learning.yolov4 import YoloV4
from tests.processes import shared_path
from tests.red_finder import picture

HEADER = struct.pack("<iiiq", 0, 2, 5, 0)
PIXELS = np.random.default_rng(0).integers(0, 255, (128, 160, 3), np.uint8)


@pytest.fixture(scope="module")
def layers():
    """Random numbers for each layer of Darknet's own definition, laid out as Darknet saves them."""
    rng, channels, files = np.random.default_rng(0), [], []
    for section in shared_path("yolov4/yolov4.cfg").read_text().split("[")[2:]:
        parser = configparser.ConfigParser()
        parser.read_string("[" + section)
        layer, inputs, arrays = parser[parser.sections()[0]], channels[-1] if channels else 3, [[]]
        outputs = layer.getint("filters", inputs)
        if layer.name == "route":
            outputs = sum(channels[int(number)] for number in layer["layers"].split(","))
        if layer.name == "convolutional":
            fan_in = inputs * layer.getint("size") ** 2
            arrays = [rng.normal(0, 0.2, outputs)]
            if "batch_normalize" in layer:
                arrays += [rng.uniform(0.7, 1.3, outputs), rng.normal(0, 0.2, outputs), rng.uniform(0.7, 1.3, outputs)]
            arrays.append(rng.standard_normal(outputs * fan_in, np.float32) * (1.1 / fan_in) ** 0.5)
        channels.append(outputs)
        files.append(np.concatenate(arrays, dtype="<f4").tobytes())
    return files


def loaded(data, classes):
    network = YoloV4(classes).eval()
    network.load_darknet(*read_weights(data))
    return network


def test_exported_network_gives_opencvs_boxes_and_scores(layers):
    weights = HEADER + b"".join(layers)
    assert len(weights) == 257_717_640  # As the published yolov4.weights.
    config = np.fromfile(shared_path("yolov4/yolov4.cfg"), np.uint8)
    opencv = cv2.dnn.readNetFromDarknet(config, np.frombuffer(weights, np.uint8))
    opencv.setInput(cv2.dnn.blobFromImage(PIXELS, 1 / 255))
    theirs = np.concatenate(opencv.forward(opencv.getUnconnectedOutLayersNames()))
    boxes, scores = Session(export_onnx(loaded(weights, 80), list(map(str, range(80))), PIXELS), 2)(PIXELS)
    centres_and_sizes = np.hstack([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    np.testing.assert_allclose(centres_and_sizes, theirs[:, :4] * (160, 128, 160, 128), rtol=2e-3, atol=0.02)
    reported = theirs[:, 5:] > 0  # OpenCV zeroes the scores under 0.2.
    assert reported.mean() > 0.3
    assert theirs[:, 5:][reported].std() > 0.03
    np.testing.assert_allclose(scores[reported], theirs[:, 5:][reported], atol=5e-4)
    assert scores[~reported].max() < 0.2005


@pytest.mark.parametrize(
    ("count", "last", "fresh"),
    [(105, "backbone.5.join.0", "before_pooling.0.0"), (137, "top_down.1.2.4.0", "towers.0.0")],
)
def test_file_of_the_first_layers_loads_those_alone(layers, count, last, fresh):
    old_header = struct.pack("<iiii", 0, 1, 0, 0)
    weights = loaded(old_header + b"".join(layers[:count]), 2).state_dict()
    assert layers[count - 1].endswith(weights[f"{last}.weight"].numpy().tobytes())
    assert not layers[count].endswith(weights[f"{fresh}.weight"].numpy().tobytes())


def test_whole_file_for_other_classes_gives_its_boxes(layers):
    weights, images = HEADER + b"".join(layers), torch.tensor(PIXELS[None, :64, :64])
    with torch.no_grad():
        torch.testing.assert_close(loaded(weights, 2)(images).boxes, loaded(weights, 80)(images).boxes)


@pytest.mark.parametrize("data", [b"", b"<html>Not found</html>", HEADER + bytes(4000)], ids=["empty", "page", "cut"])
def test_other_file_is_refused(data):
    with pytest.raises(InvalidInput, match="not Darknet weights"):
        read_weights(data)


def test_it_learns_a_few_pictures_by_heart():
    torch.manual_seed(0)
    boxes = np.array([(4, 6, 28, 40), (30, 34, 60, 56), (36, 4, 54, 26)])
    crops = [Crop(picture(64, 64, box), [Annotation(label="a", box=to_box(box))], ["a"]) for box in boxes]
    images, targets = collate(crops, ["a"])
    network = YoloV4(1)
    optimizer = torch.optim.AdamW(network.parameters(), 3e-4, fused=True)
    for _ in range(30):
        predictions = network(images)
        optimizer.zero_grad()
        detection_loss(predictions, targets).backward()
        optimizer.step()
    best = predictions.boxes[range(3), predictions.logits[..., 0].argmax(1)].detach().numpy()
    assert (overlaps(best, boxes.astype(np.float32)).diagonal() > 0.6).all()
