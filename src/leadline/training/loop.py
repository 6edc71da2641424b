"""The loop that trains every network."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leadline.core.arrays import Rng
from leadline.core.progress import Progress
from leadline.io.staging import staged_file
from leadline.training.base import TrainableNetwork
from leadline.training.muon import Muon
from leadline.training.workers import CORES, in_workers

CHECKPOINT_STEPS = 200
REPORT_STEPS = 20  # on a GPU, where reading the loss stalls the queue
EAGERNESS = 16  # times the rate, for a network's `eager` weights
LARGEST_MATRIX = 2**18  # of a linear layer for Muon, whose step would outlast the batch


def fit(
    network: TrainableNetwork,
    draw: Callable[[Rng], tuple],
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> None:
    """Train in place on the samples that `draw` makes, going on from `checkpoint` if it exists.

    Each step's random numbers depend on the seed and the step alone, so an interrupted run ends
    as an unbroken one does.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    quick_bfloat16 = _has_bfloat16(device)
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser, first, recent = _Optimiser(network, quick_bfloat16), 0, None
    if checkpoint.exists():
        first, weights, moments = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(weights)
        optimiser.load(moments)

    def batch(step: int) -> list[Tensor]:
        rng = np.random.default_rng([seed, step])
        samples = [draw(rng) for _ in range(network.batch)]
        return [torch.from_numpy(arrays) for arrays in network.collate(samples)]

    on_gpu = device.type == "cuda"  # a CPU's cores are all busy with the network
    batches = in_workers(batch, range(first, steps), (CORES - 1) * on_gpu, pinned=on_gpu)
    for step, tensors in enumerate(batches, first):
        torch.manual_seed(seed * steps + step)
        inputs, *truth = (each.to(device, non_blocking=True) for each in tensors)
        if inputs.ndim == 4:
            inputs = inputs.contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, enabled=quick_bfloat16):
            features = network.features(inputs)
        loss = network.loss(features, truth)
        loss.backward()
        optimiser.step(rate * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps)))
        recent = loss.detach() if recent is None else recent.lerp(loss.detach(), 0.02)
        if not on_gpu or (step + 1) % REPORT_STEPS == 0:
            progress((step + 1) / steps, f"training, loss {recent.item():.3f}")
        if (step + 1) % CHECKPOINT_STEPS == 0:
            with staged_file(checkpoint) as scratch:
                torch.save((step + 1, network.state_dict(), optimiser.moments()), scratch)
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


class _Optimiser:
    """Muon for the inner layers, which learn faster by it, and AdamW for the rest."""

    def __init__(self, network: TrainableNetwork, quick_bfloat16: bool) -> None:
        self.weights = [p for p in network.parameters() if p.requires_grad]
        self.inner = [p for p in self.weights if self._is_inner(p)]
        self.matrices = [nn.Parameter(self._as_matrix(p.data)) for p in self.inner]
        eager = [p for name, p in network.named_parameters() if name in network.eager]
        rest = [p for p in self.weights if not self._is_inner(p) and id(p) not in map(id, eager)]
        self.parts = [
            Muon(self.matrices, 0.08, torch.bfloat16 if quick_bfloat16 else torch.float32),
            torch.optim.AdamW(rest, weight_decay=0, fused=True),
        ]
        if eager:
            self.parts.append(torch.optim.AdamW(eager, weight_decay=0, fused=True))

    @staticmethod
    def _is_inner(weights: Tensor) -> bool:
        if weights.ndim == 2:
            return min(weights.shape) >= 16 and weights.numel() <= LARGEST_MATRIX
        return weights.ndim == 4 and weights.shape[-1] > 1

    @staticmethod
    def _as_matrix(kernels: Tensor) -> Tensor:
        """Muon takes matrices; channels-last kernels can be viewed as one without a copy."""
        return kernels.movedim(1, -1).flatten(1)

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self.weights, 5)
        for kernels, matrix in zip(self.inner, self.matrices, strict=True):
            assert kernels.grad is not None
            matrix.grad = self._as_matrix(kernels.grad)
        for part, factor in zip(self.parts, (1, 1, EAGERNESS), strict=False):
            for group in part.param_groups:
                group["lr"] = rate * factor
            part.step()
        for weights in self.weights:
            weights.grad = None

    def moments(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def load(self, moments: list[dict]) -> None:
        for part, state in zip(self.parts, moments, strict=True):
            part.load_state_dict(state)
