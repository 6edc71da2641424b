"""Muon (Jordan and others, 2024): momentum, orthogonalised by a Newton-Schulz iteration."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
COEFFICIENTS, ITERATIONS = (3.4445, -4.7750, 2.0315), 5
ADAMW_RMS = 0.2  # steps are scaled to AdamW's usual size, so that one rate suits both


class Muon(torch.optim.Optimizer):
    """As PyTorch's, but in a chosen precision, and for all matrices of one shape at once.

    PyTorch's always works in bfloat16. On a CPU without it, that takes most of a training step.
    """

    def __init__(
        self, matrices: Iterable[nn.Parameter], weight_decay: float, precision: torch.dtype
    ) -> None:
        alike = defaultdict(list)
        for matrix in matrices:
            alike[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in alike.values()], {"lr": 0.0})
        self.weight_decay, self.precision = weight_decay, precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            slopes = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            state["momentum"] = slopes.lerp(state.get("momentum", 0 * slopes), MOMENTUM)
            steps = _orthogonalised(slopes.lerp(state["momentum"], MOMENTUM).to(self.precision))
            size = rate * ADAMW_RMS * max(matrices[0].shape) ** 0.5
            for matrix, step in zip(matrices, steps, strict=True):
                matrix.mul_(1 - rate * self.weight_decay).sub_(step, alpha=size)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Each with its singular values brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = COEFFICIENTS
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
