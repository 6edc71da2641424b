"""The loss and the training loop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.core.arrays import Rng
from leadline.core.progress import Progress
from leadline.detection import layout
from leadline.io.staging import staged_file
from leadline.training.crops import Crop

BATCH = 16
CHECKPOINT_STEPS = 200


def fit(
    network: nn.Module,
    draw: Callable[[Rng], Crop],
    steps: int,
    rate: float,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> None:
    """Train in place, going on from `checkpoint` if it exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    quick_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser, first, recent = _Optimiser(network), 0, None
    if checkpoint.exists():
        first, weights, moments = torch.load(checkpoint, device, weights_only=True)
        network.load_state_dict(weights)
        optimiser.load(moments)
    for step in range(first, steps):
        rng = np.random.default_rng([seed, step])
        crops = [draw(rng) for _ in range(BATCH)]
        image, *lessons = (
            torch.from_numpy(np.stack(a)).to(device) for a in zip(*crops, strict=True)
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=quick_bfloat16):
            cells, voxels = network(image.contiguous(memory_format=torch.channels_last))
        loss = _loss(cells, voxels, *lessons)
        loss.backward()
        optimiser.step(rate * min((step + 1) / 50, 1, (steps - step) / (0.7 * steps)))
        recent = loss.item() if recent is None else 0.98 * recent + 0.02 * loss.item()
        progress((step + 1) / steps, f"training, loss {recent:.3f}")
        if (step + 1) % CHECKPOINT_STEPS == 0:
            with staged_file(checkpoint) as scratch:
                torch.save((step + 1, network.state_dict(), optimiser.moments()), scratch)
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]


def _loss(
    cells: Tensor,
    voxels: Tensor,
    present: Tensor,
    presence_weight: Tensor,
    label: Tensor,
    box: Tensor,
    box_weight: Tensor,
    voxel: Tensor,
    on_object: Tensor,
) -> Tensor:
    cells = cells.flatten(2).transpose(1, 2).float()
    presence = functional.binary_cross_entropy_with_logits(
        cells[..., layout.PRESENCE], present, presence_weight, reduction="sum"
    )
    voting = box_weight > 0
    votes, box, weight = cells[voting], box[voting], box_weight[voting]
    naming = functional.cross_entropy(
        votes[:, layout.FIRST_LABEL :], label[voting], reduction="none"
    )
    miss = (votes[:, layout.OFFSET] - box[:, :2]).abs().mean(dim=1) / box[:, 2].exp()
    shape = (votes[:, layout.SHAPE] - box[:, 2:]).abs().sum(dim=1)
    log_error = votes[:, layout.LOG_ERROR] + layout.LOG_ERROR_START
    doubt = miss.detach() * torch.exp(-log_error) + log_error + 3
    objects = (weight * (naming + 4 * miss + 1.2 * shape + 0.15 * doubt)).sum()
    points = functional.binary_cross_entropy_with_logits(
        voxels.flatten(1).gather(1, voxel).float(), on_object
    )
    return (presence / 6 + objects) / (3 * len(cells)) + 5 * points


class _Optimiser:
    """Muon for the inner convolutions, which learn faster by it, and AdamW for the rest."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network
        self.inner = [p for p in network.parameters() if p.ndim == 4 and p.shape[-1] > 1]
        self.matrices = [nn.Parameter(self._as_matrix(p.data)) for p in self.inner]
        rest = [p for p in network.parameters() if not any(p is q for q in self.inner)]
        self.parts = (
            torch.optim.Muon(self.matrices, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, weight_decay=0, fused=True),
        )

    @staticmethod
    def _as_matrix(kernels: Tensor) -> Tensor:
        """Muon takes matrices; channels-last kernels can be viewed as one without a copy."""
        return kernels.permute(0, 2, 3, 1).flatten(1)

    def step(self, rate: float) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 5)
        for kernels, matrix in zip(self.inner, self.matrices, strict=True):
            assert kernels.grad is not None
            matrix.grad = self._as_matrix(kernels.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()
        self.network.zero_grad()

    def moments(self) -> list[dict]:
        return [part.state_dict() for part in self.parts]

    def load(self, moments: list[dict]) -> None:
        for part, state in zip(self.parts, moments, strict=True):
            part.load_state_dict(state)
