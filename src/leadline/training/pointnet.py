"""PointNet (Qi, Su, Mo and Guibas, 2017), with both T-Nets and the regulariser."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.training.base import Perceptron, PointNetwork, narrowed

ORTHOGONALITY = 0.001  # the regulariser's weight


class _Pooled(nn.Module):
    """A shared perceptron, and the greatest value of each of its features over the points.

    The last norm and ReLU follow the maximum. They keep order, so the features can be the same,
    and the widest layer then costs far less.
    """

    def __init__(self, *channels: int) -> None:
        super().__init__()
        self.shared = Perceptron(*channels[:-1])
        self.widen = nn.Linear(channels[-2], channels[-1], bias=False)
        self.norm = nn.BatchNorm1d(channels[-1])

    def forward(self, features: Tensor) -> Tensor:
        features = self.shared(features)
        greatest = self._winners(features) if self.training else self.widen(features).amax(dim=1)
        return self.norm(greatest).relu()

    def _winners(self, features: Tensor) -> Tensor:
        """The same maxima, computed again from the points that won, which alone have a gradient."""
        with torch.no_grad():
            wide = self.widen(features)[:, None].permute(0, 3, 1, 2)  # pooling beats argmax
            winner = functional.max_pool2d(wide, wide.shape[2:], return_indices=True)[1].flatten(1)
            winner += features.shape[1] * torch.arange(len(winner), device=winner.device)[:, None]
        won = features.flatten(0, 1).float().index_select(0, winner.flatten())
        return (won.view(*winner.shape, -1) * self.widen.weight).sum(dim=2)


class TNet(nn.Module):
    """A small PointNet that gives a matrix to align its own input by; at first the identity."""

    def __init__(self, size: int, width: float) -> None:
        super().__init__()
        c64, c128, c256, c512, c1024 = (narrowed(c, width) for c in (64, 128, 256, 512, 1024))
        self.size, self.pooled = size, _Pooled(size, c64, c128, c1024)
        self.hidden, self.matrix = Perceptron(c1024, c512, c256), nn.Linear(c256, size * size)
        nn.init.zeros_(self.matrix.weight)
        nn.init.zeros_(self.matrix.bias)

    def forward(self, features: Tensor) -> Tensor:
        change = self.matrix(self.hidden(self.pooled(features))).view(-1, self.size, self.size)
        return change + torch.eye(self.size, device=features.device)


def skewness(matrices: Tensor) -> Tensor:
    """The mean over a batch of |I - A Aᵀ|², which is 0 for rotations."""
    identity = torch.eye(int(matrices.shape[-1]), device=matrices.device)
    return (identity - matrices @ matrices.transpose(1, 2)).square().sum(dim=(1, 2)).mean()


class PointNet(PointNetwork):
    def __init__(self, label_count: int, width: float, points: int) -> None:
        super().__init__(width, points)
        c64, c128, c256, c512, c1024 = (narrowed(c, width) for c in (64, 128, 256, 512, 1024))
        self.align_points, self.local = TNet(3, width), Perceptron(3, c64, c64)
        self.align_features, self.pooled = TNet(c64, width), _Pooled(c64, c64, c128, c1024)
        self.hidden = Perceptron(c1024, c512, c256, dropout=0.3 * width**0.5)
        self.labels = nn.Linear(c256, label_count)

    def features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        local = self.local(inputs @ self.align_points(inputs))
        alignment = self.align_features(local)
        logits = self.labels(self.hidden(self.pooled(local @ alignment)))
        return logits, ORTHOGONALITY * skewness(alignment)
