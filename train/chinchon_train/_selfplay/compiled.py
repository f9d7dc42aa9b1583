"""Our network, trained by kernels. Its weights and its optimisers' state stay in torch's objects, as views."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from chinchon_agents.network.kernels.forward import Model
from chinchon_agents.network.kernels.vectors import GRAIN
from chinchon_agents.network.layers import aligned_zeros, lay_out, layer_names, starts_of, whole_vectors

from .descent import Optimisers, clip
from .kernels import descent, passes
from .kernels.passes import Learning, Loss
from .network import Network
from .rollout import Rollout, Rows

_CRITIC = ["critic.0", "critic.1"]


class Compiled:
    """An `Engine` for our network on the CPU, at a width that is whole vectors."""

    def __init__(self, network: Network, rollout: Rollout) -> None:
        self.network, self.rollout, self.threads = network, rollout, rollout.threads
        # The flat weights: Muon's matrices, then Adam's weights, and `deadwood_cost` last.
        named, hidden = dict(network.named_parameters()), set(network.hidden_layers())
        names = layer_names({name: weight.shape for name, weight in named.items()}) + _CRITIC
        used = sorted(
            (name for name in named if name.rpartition(".")[0] in names), key=lambda n: named[n] not in hidden
        )
        shapes = {name: named[name].shape for name in (*used, "deadwood_cost")}
        self.starts = {named[name]: start for name, start in starts_of(shapes).items()}
        self.size, self.adam_start = self.starts[network.deadwood_cost] + 1, self.starts[named[used[len(hidden)]]]
        self.layers, workspace = lay_out(names, shapes)

        self.flat = descent.Descent(*(aligned_zeros(self.size) for _ in descent.Descent._fields))
        self.gradients = aligned_zeros(self.threads.size, whole_vectors(self.size))[:, : self.size]
        self.models = []
        for gradient in self.gradients:
            arrays = self.flat.weights, self.flat.transposed, aligned_zeros(workspace)
            policy, critic = (Model(layers, *arrays) for layers in np.split(self.layers, [-len(_CRITIC)]))
            self.models.append(Learning(policy, critic, gradient))
        for weight in self.starts:
            weight.data = self._view(self.flat.weights, weight).copy_(weight.detach())
        self.refresh()

        sizes = self.layers["inputs"] * self.layers["outputs"]
        by_size = self.layers[np.argsort(sizes, kind="stable")]
        under_muon = by_size[by_size["weight"] < self.adam_start]
        self.shares = [under_muon[member :: self.threads.size].copy() for member in range(self.threads.size)]
        self.workspaces = [aligned_zeros(5 * sizes.max()) for _ in self.shares]
        self.under_adam = self.layers[self.layers["weight"] >= self.adam_start]
        self.steps = torch.zeros(())
        self._compile()

    def _compile(self) -> None:
        """Call each kernel on nothing, so that the first run ever does not spend its budget on compiling."""
        model, rows = self.models[0], self.rollout.rows
        passes.play_alone(model, 0, 0, np.uint64(0), self.rollout.tables, rows)
        passes.learn(model, np.arange(0), Loss(0.0, 0.0, 0.0, 0.0, 0.0), rows, np.zeros(GRAIN))
        descent.adam(self.flat, self.size, 0.0, 1.0)
        descent.muon(self.flat, self.layers[:0], 0.0, self.workspaces[0])

    def _view(self, flat: NDArray[np.float32], weight: nn.Parameter) -> torch.Tensor:
        return torch.from_numpy(flat[self.starts[weight] :][: weight.numel()]).view(weight.shape)

    def refresh(self) -> None:
        descent.transpose_layers(self.layers, self.flat.weights, self.flat.transposed)

    def take_over(self, optimisers: Optimisers) -> None:
        """Go on from the optimisers' state, which from now on shows ours."""
        moments = {"exp_avg": self.flat.momentum, "exp_avg_sq": self.flat.squares}
        for weight, start in self.starts.items():
            under_adam = start >= self.adam_start
            state = (optimisers.adam if under_adam else optimisers.muon).state[weight]
            for name, flat in (moments if under_adam else {"momentum": self.flat.momentum}).items():
                state[name] = self._view(flat, weight).copy_(state.get(name, torch.zeros(())))
            if under_adam:
                state["step"] = self.steps.copy_(state.get("step", self.steps))

    def think(self, first: int, last: int) -> None:
        rows = self.rollout.rows
        self.threads.share(
            first, last, lambda member, start, stop: passes.think(self.models[member], start, stop, rows)
        )

    def play_alone(self, stream: np.uint64) -> bool:
        """With no Python between the steps, so that threads never wait for each other."""
        tables, rows = self.rollout.tables, self.rollout.rows
        self.threads.share(
            0,
            self.rollout.size,
            lambda member, start, stop: passes.play_alone(self.models[member], start, stop, stream, tables, rows),
        )
        return True

    def learn(self, batch: Rows, loss: Loss, rate: float) -> NDArray[np.float64]:
        by_member, rows = np.zeros((self.threads.size, GRAIN)), self.rollout.rows  # each on a cache line of its own
        self.threads.share(
            0,
            len(batch),
            lambda member, start, stop: passes.learn(
                self.models[member], batch[start:stop], loss, rows, by_member[member]
            ),
        )
        share = 1 / max(len(batch), 1)
        figures: NDArray[np.float64] = by_member.sum(0)[: passes.LOSS + 1] * share
        np.sum(self.gradients, 0, out=self.flat.gradient)
        clip(torch.from_numpy(self.flat.gradient).mul_(share), figures[passes.LOSS])

        descent.adam(self.flat, self.adam_start, rate, float(self.steps.add_(1)))
        descent.transpose_layers(self.under_adam, self.flat.weights, self.flat.transposed)
        self.threads.each(lambda member: descent.muon(self.flat, self.shares[member], rate, self.workspaces[member]))
        return figures
