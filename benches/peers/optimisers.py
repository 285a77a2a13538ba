"""A stage's optimisers, with their schedule."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """PyTorch's own works in bfloat16 on one matrix at a time, which on a CPU is far slower than this."""

    def __init__(self, matrices: list[nn.Parameter], rate: float, decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__(
            [{"params": alike} for alike in by_shape.values()], {"lr": rate, "decay": decay, "velocity": 0}
        )

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            gradients = torch.stack([matrix.grad for matrix in group["params"]])
            group["velocity"] = 0.9 * group["velocity"] + gradients
            updates = orthogonalised(gradients + 0.9 * group["velocity"]) * 0.2 * math.sqrt(max(gradients.shape[1:]))
            torch._foreach_mul_(group["params"], 1 - group["lr"] * group["decay"])
            torch._foreach_sub_(group["params"], updates.unbind(), alpha=group["lr"])


def orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445
        )
    return matrices


def peak_rate(name: str, rates: dict[str, float]) -> float:
    return rates[max((group for group in rates if name.startswith(group + ".")), key=len, default="head")]


def for_stage(model: nn.Module, recipe: dict[str, Any], stage: dict[str, Any]) -> list[torch.optim.Optimizer]:
    """Freezes whatever has no rate."""
    by_rate, hidden = defaultdict(list), []
    for name, weights in model.named_parameters():
        rate = peak_rate(name, {"head": 0, **stage["rates"]})
        weights.requires_grad_(rate > 0)
        if recipe.get("muon_rate") and weights.ndim == 2 and name.startswith(("layers.", "embed.2")):
            hidden.append(weights)
        elif rate > 0:
            by_rate[rate].append(weights)
    groups = [{"params": weights, "lr": rate} for rate, weights in by_rate.items()]
    adamw = torch.optim.AdamW(groups, weight_decay=recipe["weight_decay"], fused=True)
    return [adamw, Muon(hidden, recipe["muon_rate"], recipe["weight_decay"])] if hidden else [adamw]


def share_of_peak(schedule: str, along: float) -> float:
    def rise(part: float) -> float:
        return (1 - math.cos(math.pi * part)) / 2

    if schedule == "one-cycle":
        return 0.04 + 0.96 * rise(along / 0.3) if along < 0.3 else 1 - rise((along - 0.3) / 0.7)
    return 1 - rise(along) if schedule == "cosine" else 1
