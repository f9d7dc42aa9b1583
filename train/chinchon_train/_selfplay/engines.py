"""The ways to train a network, and which one a network gets."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from torch import nn

from chinchon_agents.network.kernels.vectors import GRAIN

from .autograd import Autograd, UserAutograd
from .compiled import Compiled
from .descent import Optimisers
from .kernels.passes import Loss
from .network import Network
from .rollout import Rollout, Rows
from .user_network import UserNetwork


class Engine(Protocol):
    """What the learner needs done with a network. Everything else is the same for all of them."""

    def take_over(self, optimisers: Optimisers) -> None:
        """Go on from the state of these optimisers."""

    def refresh(self) -> None:
        """Take note of weights that something else has changed."""

    def think(self, first: int, last: int) -> None:
        """Write the logits and the critic's outputs for these rows, which are of the step in play."""

    def play_alone(self, stream: np.uint64) -> bool:
        """Play a whole rollout against itself, if it has a faster way than step by step."""

    def learn(self, batch: Rows, loss: Loss, rate: float) -> NDArray[np.float64]:
        """Take one step on these rows. Returns the entropy, the critic's loss, the KL divergence and the whole loss."""


def is_compiled(network: nn.Module) -> bool:
    on_cpu = all(weight.requires_grad and weight.is_cpu for weight in network.parameters())
    return isinstance(network, Network) and network.is_plain() and network.width % GRAIN == 0 and on_cpu


def engine_for(network: nn.Module, rollout: Rollout) -> Engine:
    if isinstance(network, UserNetwork):
        return UserAutograd(network, rollout)
    assert isinstance(network, Network)
    return Compiled(network, rollout) if is_compiled(network) else Autograd(network, rollout)
