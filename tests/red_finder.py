"""A real ONNX model whose right answer is known: it boxes a picture's red pixels."""

import json

import numpy as np
import onnx

from faceplate.store.models import Models
from faceplate.v1.trainer_pb2 import Model, TrainRequest

_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
red (uint8[B, H, W, 3] images) => (float[B, 1, 4] boxes, float[B, 1, 1] scores)
<float[3] weights = {1, -1, 0}, float[1] least = {100}, float[1] sure = {0.9}, float[4] far = {0, 0, 1, 1},
 int64[1] second = {1}>
{
    levels = Cast<to = 1>(images)
    redness = MatMul(levels, weights)
    is_red = Greater(redness, least)
    mask = Cast<to = 1>(is_red)
    columns = ReduceMax<axes = [1], keepdims = 0>(mask)
    rows = ReduceMax<axes = [2], keepdims = 0>(mask)
    left = ArgMax<axis = 1>(columns)
    top = ArgMax<axis = 1>(rows)
    right = ArgMax<axis = 1, select_last_index = 1>(columns)
    bottom = ArgMax<axis = 1, select_last_index = 1>(rows)
    indices = Concat<axis = 1>(left, top, right, bottom)
    corners = Cast<to = 1>(indices)
    box = Add(corners, far)
    boxes = Unsqueeze(box, second)
    any = ReduceMax<axes = [1, 2]>(mask)
    scores = Mul(any, sure)
}
"""
_JUDGE = """
<ir_version: 8, opset_import: ["" : 17]>
judge (uint8[B, H, W, 3] images) => (float[B, 2] chances)
<float[3] weights = {1, -1, 0}, float[1] least = {100}, float[1] one = {1}, int64[1] second = {1}>
{
    levels = Cast<to = 1>(images)
    redness = MatMul(levels, weights)
    is_red = Greater(redness, least)
    mask = Cast<to = 1>(is_red)
    shares = ReduceMean<axes = [1, 2], keepdims = 0>(mask)
    red = Unsqueeze(shares, second)
    rest = Sub(one, red)
    chances = Concat<axis = 1>(rest, red)
}
"""


def red_judge():
    """Its chance of "red" is the share of the square that is red."""
    model = onnx.parser.parse_model(_JUDGE)
    onnx.helper.set_model_props(model, {"classes": json.dumps(["grey", "red"])})
    return model.SerializeToString()


def red_finder(label="red"):
    model = onnx.parser.parse_model(_GRAPH)
    onnx.helper.set_model_props(model, {"classes": json.dumps([label]), "thresholds": "[0.5]", "precision": "float32"})
    return model.SerializeToString()


def publish(store, name, onnx_file=None, label="red", promote=True, dataset=""):
    models = Models(store)
    request = TrainRequest(name=name, arch="small", dataset=dataset)
    models.items.claim(name, request)
    key = store.save(f"models/{name}", ".onnx", onnx_file or red_finder(label))
    model = Model(name=name, classes=[label], thresholds={label: 0.5}, onnx=key, request=request, steps=1)
    models.items.publish(name, model, "finds red")
    if promote:
        models.set_promotions([*models.promotions(), name])


def picture(width=640, height=480, box=(96, 64, 192, 128)):
    pixels = np.full((height, width, 3), 128, np.uint8)
    pixels[box[1] : box[3], box[0] : box[2]] = (230, 20, 20)
    return pixels


def only_box(answer):
    (found,) = answer.detections
    return [found.box.left, found.box.top, found.box.right, found.box.bottom]
