"""YOLOv3 (Redmon and Farhadi, 2018): Darknet-53, three scales and three anchors at each."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.core.arrays import Array
from leadline.training.base import BoxNetwork, narrowed

STAGES = ((64, 1), (128, 2), (256, 8), (512, 8), (1024, 4))  # channels, residual blocks
STRIDES = (8, 16, 32)
# Width and height in 4 cm pixels, three for each stride: tires, then drums and blocks, then pipes.
ANCHORS = ((10, 10), (16, 16), (25, 25), (18, 40), (40, 18), (38, 38), (30, 90), (90, 30), (70, 70))
LAMBDA_COORD, LAMBDA_NOOBJ = 5.0, 0.5
IGNORED_IOU = 0.5  # a box this good is not punished for lacking the best anchor
OBJECTNESS, FIRST_LABEL = 4, 5  # after t_x, t_y, t_w and t_h


def _convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.1, inplace=True),
    )


class _DarknetBlock(nn.Module):
    def __init__(self, wide: int, narrow: int) -> None:
        super().__init__()
        self.squeeze, self.expand = _convolution(wide, narrow, 1), _convolution(narrow, wide, 3)
        nn.init.constant_(self.expand.get_parameter("1.weight"), 0.2)  # 23 in a row start gently

    def forward(self, features: Tensor) -> Tensor:
        return features + self.expand(self.squeeze(features))


class Darknet53(nn.Module):
    """The 52 convolutions before its classifier. Gives the features at strides 8, 16 and 32."""

    def __init__(self, width: float) -> None:
        super().__init__()
        self.stem, self.stages = _convolution(1, narrowed(32, width), 3), nn.ModuleList()
        for channels, blocks in STAGES:
            half, wide = narrowed(channels // 2, width), narrowed(channels, width)
            residuals = (_DarknetBlock(wide, half) for _ in range(blocks))
            self.stages.append(nn.Sequential(_convolution(half, wide, 3, 2), *residuals))

    def forward(self, image: Tensor) -> list[Tensor]:
        levels = [self.stem(image)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[-len(STRIDES) :]


class _DetectionHead(nn.Module):
    """Five convolutions, which take in the coarser scale, and the predictions from them."""

    def __init__(self, channels: int, width: float, coarser: bool, outputs: int) -> None:
        super().__init__()
        wide, half = narrowed(channels, width), narrowed(channels // 2, width)
        self.lateral = _convolution(wide, half, 1) if coarser else None
        self.neck = nn.Sequential(_convolution(wide + half * coarser, half, 1))
        for _ in range(2):
            self.neck.extend([_convolution(half, wide, 3), _convolution(wide, half, 1)])
        predict = nn.Conv2d(wide, 3 * outputs, 1)
        assert predict.bias is not None
        nn.init.constant_(predict.bias[OBJECTNESS::outputs], -5)  # most of a bed is bare
        self.head = nn.Sequential(_convolution(half, wide, 3), predict)

    def forward(self, features: Tensor, coarser: Tensor | None) -> tuple[Tensor, Tensor]:
        if self.lateral is not None:
            risen = functional.interpolate(self.lateral(coarser), scale_factor=2.0)
            features = torch.cat([features, risen], dim=1)
        features = self.neck(features)
        return features, self.head(features)


class Yolo(BoxNetwork):
    def __init__(self, label_count: int, width: float, window: int) -> None:
        super().__init__(width, window)
        self.outputs = FIRST_LABEL + label_count
        self.backbone = Darknet53(width)
        self.scales = nn.ModuleList(
            _DetectionHead(channels, width, channels < STAGES[-1][0], self.outputs)
            for channels, _ in STAGES[-len(STRIDES) :]
        )

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The raw prediction in each slot, which is one anchor of one cell, and the slots."""
        levels, coarser, predictions = self.backbone(inputs), None, []
        for level, scale in reversed(list(zip(levels, self.scales, strict=True))):
            coarser, raw = scale(level, coarser)
            predictions.append(raw.permute(0, 2, 3, 1).reshape(len(inputs), -1, self.outputs))
        slots = torch.from_numpy(_slots(int(inputs.shape[-1]))).to(inputs.device)
        return torch.cat(predictions[::-1], dim=1).float(), slots

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        raw, slots = self.features(image)
        confidences = raw[..., OBJECTNESS, None].sigmoid() * raw[..., FIRST_LABEL:].sigmoid()
        return _decode(raw, slots), confidences

    def loss(self, features: tuple[Tensor, Tensor], truth: Sequence[Tensor]) -> Tensor:
        """The tire paper's equation 10, for each image."""
        (raw, slots), (boxes, labels) = features, truth
        image, number = torch.nonzero(labels >= 0, as_tuple=True)
        low, high = boxes[image, number].split(2, dim=1)
        centre, size = (low + high) / 2, high - low
        slot = _responsible(slots, centre, size)
        chosen, (corner, stride, anchor) = raw[image, slot], slots[slot].split([2, 1, 2], dim=1)
        position = (chosen[:, :2].sigmoid() - (centre - corner) / stride).square().sum()
        extent = (chosen[:, 2:4] - torch.log(size / anchor)).square().sum()
        wanted = functional.one_hot(labels[image, number], self.outputs - FIRST_LABEL)
        wanted = functional.pad(wanted, (1, 0), value=1).float()  # objectness, then the labels
        naming = functional.binary_cross_entropy_with_logits(
            chosen[:, OBJECTNESS:], wanted, reduction="sum"
        )
        empty = _best_overlap(_decode(raw.detach(), slots), boxes) < IGNORED_IOU
        empty[image, slot] = False
        bare = (functional.softplus(raw[..., OBJECTNESS]) * empty).sum()
        return (LAMBDA_COORD * (position + extent) + naming + LAMBDA_NOOBJ * bare) / len(raw)


@cache
def _slots(side: int) -> Array:
    """For each slot of a square image: its cell's corner, its stride, and its anchor's size."""
    rows = [
        (west, south, stride, *anchor)
        for scale, stride in enumerate(STRIDES)
        for south in range(0, side, stride)
        for west in range(0, side, stride)
        for anchor in ANCHORS[3 * scale : 3 * scale + 3]
    ]
    return np.array(rows, dtype=np.float32)


def _decode(raw: Tensor, slots: Tensor) -> Tensor:
    """The tire paper's equations 5 to 8."""
    centre = slots[:, :2] + slots[:, 2:3] * raw[..., :2].sigmoid()
    half = slots[:, 3:] * raw[..., 2:4].clamp(-3, 3).exp() / 2
    return torch.cat([centre - half, centre + half], dim=-1)


def _responsible(slots: Tensor, centre: Tensor, size: Tensor) -> Tensor:
    """The slot whose cell holds each box's centre and whose anchor is most like the box."""
    offset = centre[:, None] - slots[:, :2]
    holds = ((offset >= 0) & (offset < slots[:, 2:3])).all(dim=2)
    shared = torch.minimum(size[:, None], slots[:, 3:]).prod(dim=2)
    likeness = shared / (size.prod(dim=1, keepdim=True) + slots[:, 3:].prod(dim=1) - shared)
    return (likeness * holds).argmax(dim=1)


def _best_overlap(drawn: Tensor, true: Tensor) -> Tensor:
    """Each drawn box's greatest intersection over union with its image's true boxes."""
    a, b = drawn[:, :, None], true[:, None]
    sides = torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])
    shared = sides.clamp(min=0).prod(dim=-1)
    area_a, area_b = ((box[..., 2:] - box[..., :2]).prod(dim=-1) for box in (a, b))
    return (shared / (area_a + area_b - shared)).amax(dim=2)
