import numpy as np
import pytest
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torchvision.transforms.functional import normalize, to_tensor

from faceplate.boxes import to_box
from faceplate.errors import Refused
from faceplate.inference.runtime import Session
from faceplate.store.folder import FolderStore
from faceplate.store.models import Models
from faceplate.v1.labeler_pb2 import Annotation
from faceplate.v1.trainer_pb2 import Model
from faceplate_trainer.architectures import ARCHITECTURES
from faceplate_trainer.crops import Crop
from faceplate_trainer.learning.export import export_onnx
from faceplate_trainer.learning.feeding import collate, in_processes
from faceplate_trainer.learning.loss import detection_loss
from faceplate_trainer.learning.network import Network, Served, inherit
from faceplate_trainer.learning.state import State
from faceplate_trainer.learning.stem import Stem

PIXELS = np.random.default_rng(0).integers(0, 255, (256, 256, 3), np.uint8)


def network(classes=2, arch="small"):
    return Network(ARCHITECTURES[arch], classes, pretrained=False)


def logit_gradients(annotations, labelled):
    images, targets = collate([Crop(PIXELS, annotations, labelled)], ["socket", "switch"])
    predictions = network()(images)
    predictions.logits.retain_grad()
    detection_loss(predictions, targets).backward()
    return predictions.logits.grad[0], predictions.locations


def test_class_that_a_photo_does_not_label_is_not_taught_as_background():
    gradients, _ = logit_gradients([], ["socket"])
    assert (gradients[:, 0] > 0).all()
    assert (gradients[:, 1] == 0).all()


def test_ignore_region_is_neither_fixture_nor_background():
    region = Annotation(label="socket", box=to_box((0, 0, 100, 256)), ignore=True)
    gradients, locations = logit_gradients([region], ["socket", "switch"])
    assert (gradients[locations[:, 0] < 100] == 0).all()
    assert (gradients[locations[:, 0] > 120] > 0).all()


@pytest.mark.parametrize("box", [(101, 101, 106, 111), (10, 10, 250, 250), (0, 120, 256, 126)])
def test_box_of_any_shape_raises_its_own_class_near_it(box):
    gradients, locations = logit_gradients([Annotation(label="switch", box=to_box(box))], ["socket", "switch"])
    raised = gradients < 0
    assert raised[:, 1].any()
    assert not raised[:, 0].any()
    assert (locations[raised[:, 1], 1] > box[1] - 24).all()


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_onnx_gives_torchs_answers_at_any_size(arch):
    trained = network(arch=arch).eval()
    session = Session(export_onnx(trained, ["a", "b"], PIXELS), threads=1)
    for images in (PIXELS[None, :1, :1], np.stack([PIXELS[:64, :97]] * 2)):
        for ours, theirs in zip(session.run_batch(images), Served(trained)(torch.tensor(images)), strict=True):
            np.testing.assert_allclose(ours, theirs.detach(), atol=0.01)


@pytest.mark.parametrize("size", [3, 7])
def test_stem_gives_what_the_layers_that_it_replaces_gave(size):
    conv, norm = torch.nn.Conv2d(3, 8, size, 2, size // 2, bias=False), torch.nn.BatchNorm2d(8).eval()
    for statistic in (norm.running_mean, norm.running_var, norm.weight.data, norm.bias.data):
        statistic.uniform_(0.2, 1)
    expected = norm(conv(normalize(to_tensor(PIXELS), IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)[None])).relu()
    inner = np.s_[..., 2:-2, 2:-2]  # The two pad with slightly different greys.
    torch.testing.assert_close(Stem(conv, norm)(torch.tensor(PIXELS[None]))[inner], expected[inner], atol=1e-4, rtol=0)


def test_added_class_leaves_the_parents_answers_as_they_were():
    parent, child, images = network(2).eval(), network(3).eval(), torch.tensor(PIXELS[None])
    inherit(child, parent.state_dict())
    torch.testing.assert_close(child(images).logits[..., :2], parent(images).logits)


def test_resumed_state_takes_the_same_step_and_a_damaged_checkpoint_is_passed_over(tmp_path):
    def fresh():
        return State(network().to(memory_format=torch.channels_last), FolderStore(tmp_path), Model(name="m"))

    def step(state):
        state.network.train()(torch.tensor(PIXELS[None])).logits.square().mean().backward()
        state.optimizer.step()
        state.optimizer.zero_grad()
        state.model.steps += 1

    first, second = fresh(), fresh()
    with pytest.raises(Refused, match="deleted"):
        first.save()
    Models(FolderStore(tmp_path)).items.claim("m", first.model.request)
    step(first)
    first.save()
    FolderStore(tmp_path).put("models/m/checkpoints/000000099/00.safetensors", b"damaged")
    second.resume()
    step(first)
    step(second)
    assert second.model.steps == 2
    torch.testing.assert_close(second.network.state_dict(), first.network.state_dict())


def test_loader_processes_read_a_store_that_their_parent_has_used_and_keep_the_order(store):
    keys = [store.save("datasets/numbers", ".bin", bytes([number]) * 5000) for number in range(60)]
    made = in_processes(lambda key: torch.tensor(list(store.load(key))), iter(keys), 2)
    assert [tensor.unique().tolist() for tensor in made] == [[number] for number in range(60)]
