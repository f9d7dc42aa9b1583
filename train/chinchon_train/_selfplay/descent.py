"""From a loss to a step: Muon for the hidden layers, which learned more from each decision, and Adam for the rest."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from .._runs import processes
from .._runs.loop import Diverged
from .kernels.descent import ADAM_BETAS, ADAM_EPSILON, ITERATIONS, MOMENTUM, NEWTON_SCHULZ, TYPICAL_STEP, WEIGHT_DECAY

MAX_GRADIENT = 1.0


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values pushed to about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Muon(torch.optim.Optimizer):
    """Nesterov momentum for matrices, with each step orthogonalised.

    torch's own needs bfloat16, which most CPUs can only emulate, slowly.
    """

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__([{"params": weights}], {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 1 - MOMENTUM)
                direction = _orthogonalised(weight.grad.lerp(momentum, MOMENTUM))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.sub_(direction * (group["lr"] * TYPICAL_STEP * max(weight.shape) ** 0.5))


def clip(gradient: Tensor, loss: float) -> None:
    """Average a flat gradient over the processes, and bound its length. All of them take the same step, or all stop."""
    if not math.isfinite(loss):
        gradient[0] = math.nan
    processes.average(gradient)
    length = float(gradient.norm())
    if not math.isfinite(length):
        raise Diverged("the loss is not finite")
    if length > MAX_GRADIENT:
        gradient *= MAX_GRADIENT / length


class Optimisers:
    def __init__(self, network: nn.Module, hidden_layers: list[nn.Parameter]) -> None:
        hidden = set(hidden_layers)
        self.adam = torch.optim.Adam([w for w in network.parameters() if w not in hidden], 0, ADAM_BETAS, ADAM_EPSILON)
        self.muon = Muon(hidden_layers)

    def descend(self, loss: Tensor, part: nn.Module | list[nn.Parameter], rate: float) -> None:
        """One step for the weights of that part of the network. The others, and their state, stay as they are."""
        weights = [w for w in (part.parameters() if isinstance(part, nn.Module) else part) if w.requires_grad]
        slopes = torch.autograd.grad(loss, weights, materialize_grads=True)
        gradient = torch.cat([slope.flatten() for slope in slopes])
        clip(gradient, float(loss.detach()))
        for weight, slope in zip(weights, gradient.split([weight.numel() for weight in weights]), strict=True):
            weight.grad = slope.view(weight.shape)
        for optimiser in (self.adam, self.muon):
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        for weight in weights:
            weight.grad = None
