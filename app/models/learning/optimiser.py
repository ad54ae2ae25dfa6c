"""Muon for weight matrices and AdamW for the rest.

torch has a Muon, but it takes no convolutions and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_DECAY = 0.03


class Muon(torch.optim.Optimizer):
    """Momentum whose singular values are all brought near one, scaled so that AdamW's learning rate fits."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                update = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * _DECAY)
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5)


def optimisers_for(network: nn.Module) -> list[torch.optim.Optimizer]:
    def is_matrix(weight: Tensor) -> bool:
        return weight.ndim > 1 and min(weight.flatten(1).shape) >= 16

    weights = [weight for weight in network.parameters() if weight.requires_grad]
    others = [weight for weight in weights if not is_matrix(weight)]
    return [
        Muon(filter(is_matrix, weights)),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):  # Newton-Schulz steps, with the coefficients of Jordan et al. (2024)
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
