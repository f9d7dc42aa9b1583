"""What opens a checkpoint of an earlier version of our network, which had fewer features, or a smaller critic too."""

from typing import Any

import torch
from torch import Tensor, nn

from chinchon_agents.network.old_formats import grown, is_old, upgraded

from .network import Network


def _grown(stored: Tensor, like: Tensor) -> Tensor:
    fits = stored.ndim != like.ndim or stored.shape == like.shape
    return stored if fits else torch.from_numpy(grown(stored.cpu().numpy(), like.shape))


def accept_old_checkpoints(network: Network, optimisers: list[torch.optim.Optimizer]) -> None:
    """Let each of these load the state of an earlier version too."""

    def upgrade_weights(module: nn.Module, weights: dict[str, Tensor], *_: object) -> None:
        if is_old(weights):
            new, own = upgraded({name: weight.cpu().numpy() for name, weight in weights.items()}), module.state_dict()
            weights.clear()
            for name, weight in new.items():
                weights[name] = _grown(torch.from_numpy(weight), own.get(name, torch.from_numpy(weight)))

    def upgrade_moments(optimiser: torch.optim.Optimizer, saved: dict[str, Any]) -> None:
        for number, weight in enumerate(optimiser.param_groups[0]["params"]):
            moments = saved["state"].get(number, {})
            moments.update({kind: _grown(moment, weight) for kind, moment in moments.items()})

    network.register_load_state_dict_pre_hook(upgrade_weights)  # type: ignore[no-untyped-call]
    for optimiser in optimisers:
        optimiser.register_load_state_dict_pre_hook(upgrade_moments)
