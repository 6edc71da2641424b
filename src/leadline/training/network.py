"""The default detector: a small U-Net on bird's-eye images."""

from collections.abc import Sequence
from typing import ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.detection import layout
from leadline.detection.encoding import BAND_COUNT, CHANNELS
from leadline.training.base import TrainableNetwork
from leadline.training.crops import SHADES

WIDTHS = (32, 64, 96, 112)  # at strides 2, 4, 8 and 16


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *_convolution(width, width), *list(_convolution(width, width))[:2]
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class _Merge(nn.Module):
    """Add a coarser level's features to a finer one's."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.mix = nn.Conv2d(coarse, fine, 1), _convolution(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(fine + functional.interpolate(self.narrow(coarse), scale_factor=2.0))


class Detector(TrainableNetwork):
    """Maps images to the outputs that `leadline.detection.layout` describes."""

    output_names = ("cells", "voxels")
    free_axes: ClassVar = {2: "rows", 3: "columns"}
    is_settled = False

    def __init__(self, label_count: int) -> None:
        super().__init__()
        w2, w4, w8, w16 = WIDTHS
        self.down2 = nn.Sequential(_convolution(CHANNELS, w2, 4, 2), _convolution(w2, w2))
        self.down4 = nn.Sequential(_convolution(w2, w4, stride=2), _Residual(w4))
        self.down8 = nn.Sequential(_convolution(w4, w8, stride=2), _Residual(w8))
        self.down16 = nn.Sequential(_convolution(w8, w16, stride=2), _Residual(w16))
        self.up8, self.up4, self.up2 = _Merge(w16, w8), _Merge(w8, w4), _Merge(w4, w2)
        self.neck = _convolution(w4, w4)
        self.cells = nn.Conv2d(w4, layout.FIRST_LABEL + label_count, 1)
        self.voxels = nn.Conv2d(w2, 4 * BAND_COUNT, 1)
        assert self.cells.bias is not None and self.voxels.bias is not None
        nn.init.constant_(self.cells.bias[layout.PRESENCE], -4)  # most of a bed is bare
        nn.init.constant_(self.voxels.bias, -2)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        at2 = self.down2(image)
        at4 = self.down4(at2)
        at8 = self.down8(at4)
        at4 = self.up4(self.up8(self.down16(at8), at8), at4)
        return self.cells(self.neck(at4)), self.voxels(self.up2(at4, at2))

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        cells, voxels = self(inputs / SHADES)
        return cells, functional.pixel_shuffle(voxels, 2)

    def prepare_to_teach(self, known: int, unknown: int) -> None:
        """Guard what it knows: the encoder, batch norms' statistics and old outputs stay fixed.

        The output of each label after the `known` ones starts as `unknown`'s, and learns fast.
        """
        self.is_settled, self.eager = True, ("cells.weight", "cells.bias")
        for level in (self.down2, self.down4, self.down8, self.down16):
            level.requires_grad_(False)
        first = layout.FIRST_LABEL + known
        for values in self.cells.parameters():
            values.data[first:] = values.data[layout.FIRST_LABEL + unknown]
            values.register_hook(lambda slope: torch.cat([0 * slope[:first], slope[first:]]))

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.is_settled)

    def example(self) -> Tensor:
        return torch.zeros(1, CHANNELS, 32, 32)

    def loss(self, features: tuple[Tensor, Tensor], truth: Sequence[Tensor]) -> Tensor:
        cells, voxels = features
        present, presence_weight, label, box, box_weight, voxel, on_object = truth
        cells = cells.flatten(2).transpose(1, 2).float()
        presence = functional.binary_cross_entropy_with_logits(
            cells[..., layout.PRESENCE], present, presence_weight, reduction="sum"
        )
        naming = functional.cross_entropy(
            cells[..., layout.FIRST_LABEL :].flatten(0, 1), label.flatten(), reduction="none"
        ).view_as(label)
        miss = (cells[..., layout.OFFSET] - box[..., :2]).abs().mean(dim=2) / box[..., 2].exp()
        shape = (cells[..., layout.SHAPE] - box[..., 2:]).abs().sum(dim=2)
        log_error = cells[..., layout.LOG_ERROR].clamp(min=-20) + layout.LOG_ERROR_START
        doubt = miss.detach() * torch.exp(-log_error) + log_error + 3
        objects = (box_weight * (naming + 4 * miss + 1.2 * shape + 0.15 * doubt)).sum()
        points = functional.binary_cross_entropy_with_logits(
            voxels.flatten(1).gather(1, voxel).float(), on_object
        )
        return (presence / 6 + objects) / (3 * len(cells)) + 5 * points
