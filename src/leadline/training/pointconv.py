"""PointConv (Wu, Qi and Li, 2019): convolution on points, weighted by their inverse density."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from leadline.core.arrays import Array
from leadline.detection.samples import CENTRE_SHARE, farthest_first
from leadline.training.base import Perceptron, PointNetwork, narrowed

CHANNELS = ((64, 64, 128), (128, 128, 256), (256, 512, 1024))
BANDWIDTHS = (0.1, 0.2, 0.4)  # of each layer's kernel density estimate
DENSITY_STEP = 4  # the estimate counts one point in so many


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between the points of each sample, in full precision, since neighbours are ranked by it."""
    with torch.autocast(a.device.type, enabled=False):
        lengths = a.square().sum(dim=2, keepdim=True) + b.square().sum(dim=2)[:, None]
        return torch.baddbmm(lengths, a, b.transpose(1, 2), alpha=-2)


class Convolution(nn.Module):
    """The tire paper's equation 13, round the first `centres` points, or once round the origin."""

    def __init__(
        self, channels: Sequence[int], bases: int, bandwidth: float, centres: int, neighbours: int
    ) -> None:
        super().__init__()
        self.bandwidth, self.centres, self.neighbours = bandwidth, centres, neighbours
        self.shared = Perceptron(3 + channels[0], *channels[1:])
        self.weight = Perceptron(3, 8, bases)
        self.density = nn.Sequential(Perceptron(1, 8), nn.Linear(8, 1), nn.Sigmoid())
        self.mix = Perceptron(channels[-1] * bases, channels[-1])

    def forward(self, xyz: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """The centres, and their features."""
        centres, offsets, features, scale = self.gather(xyz, features)
        features = self.shared(torch.cat([offsets.to(features.dtype), features], dim=-1))
        # The memory-efficient form: sum over the neighbours against the weight function's last
        # hidden layer, and apply its final linear map once, to the sums.
        sums = features.transpose(2, 3) @ (self.weight(offsets) * scale)
        return centres, self.mix(sums.flatten(2))

    def gather(self, xyz: Tensor, features: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The centres, and their neighbours' offsets, features and density weights."""
        others = xyz[:, ::DENSITY_STEP] if self.centres else xyz
        kernels = (squared_distances(xyz, others) * (-0.5 / self.bandwidth**2)).clamp(min=-20).exp()
        sparseness = 1 / kernels.sum(dim=2, keepdim=True).clamp(min=1)
        scale = self.density(sparseness / sparseness.amax(dim=1, keepdim=True))
        if not self.centres:
            return 0 * xyz[:, :1], xyz[:, None], features[:, None], scale[:, None]
        centres = xyz[:, : self.centres]
        nearest = squared_distances(centres, xyz).topk(self.neighbours, largest=False).indices
        first = torch.arange(xyz.shape[0], device=xyz.device) * xyz.shape[1]
        rows = (nearest + first[:, None, None]).flatten()
        near, features, scale = (
            values.flatten(0, 1)
            .index_select(0, rows)
            .view(-1, self.centres, self.neighbours, values.shape[2])
            for values in (xyz, features, scale)
        )
        return centres, near - centres[:, :, None], features, scale


class PointConv(PointNetwork):
    """Takes samples that `farthest_first` has ordered, so that each layer's centres come first."""

    def __init__(self, label_count: int, width: float, points: int) -> None:
        super().__init__(width, points)
        first, neighbours = points // CENTRE_SHARE, min(max(points // 32, 12), 32)
        groups = ((first, neighbours), (first // 4, min(2 * neighbours, first)), (0, 0))
        self.layers, inputs = nn.ModuleList(), 3
        for published, bandwidth, group in zip(CHANNELS, BANDWIDTHS, groups, strict=True):
            channels = [inputs, *(narrowed(c, width) for c in published)]
            self.layers.append(Convolution(channels, narrowed(16, width), bandwidth, *group))
            inputs = channels[-1]
        c512, c256 = narrowed(512, width), narrowed(256, width)
        self.hidden = Perceptron(inputs, c512, c256, dropout=0.4 * width**0.5)
        self.labels = nn.Linear(c256, label_count)

    def collate(self, samples: Sequence[tuple]) -> list[Array]:
        points, labels = super().collate(samples)
        return [farthest_first(points), labels]

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        xyz, features = inputs, inputs
        for layer in self.layers:
            xyz, features = layer(xyz, features)
        return self.labels(self.hidden(features[:, 0])), inputs.new_zeros(())
