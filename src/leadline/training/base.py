"""What the training loop and the exporter need of every network."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.core.arrays import Array

LEAST_SIDE = 128
FULL_WIDTH_RATE = 1e-3  # a wide layer sums the steps of more weights, so each must be smaller


class TrainableNetwork(nn.Module):
    """`forward` is what the model file computes. Training calls `features` and then `loss`."""

    batch: int = 16
    rate: float = 3e-3
    input_name: ClassVar[str] = "image"
    output_names: ClassVar[tuple[str, ...]]
    free_axes: ClassVar[dict[int, str]] = {}  # of the input
    eager: tuple[str, ...] = ()  # the names of weights that should learn faster than the rest

    def collate(self, samples: Sequence[tuple]) -> list[Array]:
        """A batch's input, and then each thing that `loss` needs to know of it."""
        return [np.stack(arrays) for arrays in zip(*samples, strict=True)]

    def features(self, inputs: Tensor) -> Any:
        """The costly part of training, which may run in bfloat16."""
        return self(inputs)

    def loss(self, features: Any, truth: Sequence[Tensor]) -> Tensor:
        raise NotImplementedError

    def example(self) -> Tensor:
        """An input to trace for export."""
        raise NotImplementedError


class BoxNetwork(TrainableNetwork):
    """Maps flat images to the outputs that `leadline.detection.boxes` describes.

    Attributes:
        window: the side in pixels of its images in use.
        side: that in training. At full width they are whole, as in the tire paper. A narrow
            network, which is meant for a CPU, learns sooner from crops round the objects.
    """

    output_names = ("boxes", "confidences")

    def __init__(self, width: float, window: int) -> None:
        super().__init__()
        self.window = window
        self.side = max(int(window * width**0.5) // 32 * 32, LEAST_SIDE)
        self.rate = min(self.rate, FULL_WIDTH_RATE / width**0.5)

    def collate(self, samples: Sequence[tuple]) -> list[Array]:
        """Images with fewer boxes than others are given empty ones, labelled -1."""
        images, boxes, labels = zip(*samples, strict=True)
        most = max(1, *map(len, labels))
        return [
            np.stack(images),
            np.stack([np.pad(each, ((0, most - len(each)), (0, 0))) for each in boxes]),
            np.stack([np.pad(each, (0, most - len(each)), constant_values=-1) for each in labels]),
        ]

    def example(self) -> Tensor:
        noise = torch.rand(1, 1, self.window, self.window, generator=torch.Generator())
        return noise.round()


class PointNetwork(TrainableNetwork):
    """Maps samples of points to the odds that `leadline.detection.samples` describes."""

    batch = 32
    rate = 8e-3
    input_name = "points"
    output_names = ("odds",)
    free_axes: ClassVar = {0: "samples"}

    def __init__(self, width: float, points: int) -> None:
        super().__init__()
        self.points = points
        self.rate = min(self.rate, 2 * FULL_WIDTH_RATE / width)

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """A logit for each label, and a penalty to add to the loss."""
        raise NotImplementedError

    def forward(self, points: Tensor) -> Tensor:
        return self.features(points)[0].softmax(dim=1)

    def loss(self, features: tuple[Tensor, Tensor], truth: Sequence[Tensor]) -> Tensor:
        logits, penalty = features
        return functional.cross_entropy(logits.float(), truth[0], label_smoothing=0.1) + penalty

    def example(self) -> Tensor:
        return torch.rand(2, self.points, 3, generator=torch.Generator())


class Perceptron(nn.Module):
    """Layers that treat every point alike: each is linear, then a batch norm and a ReLU."""

    def __init__(self, *channels: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(channels):
            linear = nn.Linear(inputs, outputs, bias=False)
            self.layers.extend([linear, nn.BatchNorm1d(outputs), nn.ReLU(inplace=True)])
            if dropout:
                self.layers.append(nn.Dropout(dropout))
        self.outputs = channels[-1]

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features.flatten(0, -2)).view(*features.shape[:-1], self.outputs)


def narrowed(channels: int, width: float) -> int:
    """A layer's channels at a share of the published width, in the eights that CPUs like."""
    return max(8, 8 * round(channels * width / 8))
