"""A backbone's first layer, rearranged to run fast on raw pixels. It keeps its ImageNet weights."""

import torch
from torch import Tensor, nn

from faceplate.media.photos import PADDING_GREY

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


class Stem(nn.Module):
    """Normalisation, a convolution of stride 2, batch normalisation and ReLU, as one convolution.

    It reads four pixels of a row as twelve channels, and writes two. That costs no copy, and the int8 kernels,
    which are slow on three channels, then take a third of the time.
    """

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        assert norm.running_mean is not None
        assert norm.running_var is not None
        self.channels, size = conv.out_channels, conv.kernel_size[0]
        mean, std = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_STD))
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight = conv.weight * gain.view(-1, 1, 1, 1) / std
        bias = norm.bias - gain * norm.running_mean + (weight * (PADDING_GREY - mean)).sum((1, 2, 3))
        # The filter of each output pixel, laid over three groups of four input pixels.
        wide = torch.cat([nn.functional.pad(weight, (at - size // 2, 11 - at - size // 2)) for at in (4, 6)])
        self.conv = nn.Conv2d(12, 2 * self.channels, (size, 3), stride=(2, 1), padding=(size // 2, 1))
        folded = {"weight": wide.unflatten(3, (3, 4)).permute(0, 4, 1, 2, 3).flatten(1, 2), "bias": bias.repeat(2)}
        self.conv.load_state_dict(folded)
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """Take uint8 pictures as picture, row, column, RGB, whose width is a multiple of four."""
        grouped = images.reshape(images.shape[0], images.shape[1], -1, 12).permute(0, 3, 1, 2)
        pairs: Tensor = self.conv(grouped.float() - PADDING_GREY).relu_().permute(0, 2, 3, 1)
        return pairs.reshape(pairs.shape[0], pairs.shape[1], -1, self.channels).permute(0, 3, 1, 2)
