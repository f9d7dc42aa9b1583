"""Reading our network back from a policy file, and from what 1.0.0 saved."""

import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from chinchon_agents import Policy, load
from chinchon_env import Rules
from chinchon_env.plumbing import Refusal, brief

from .._runs.export import read_weights
from .kernels.records import HIDDEN_FEATURES
from .network import NAME, VERSION, Network

# What version 1 called a weight, and how many features it had of each kind.
_OLD_NAMES = {"thrift": "deadwood_cost"}
_OLD_CARD_FEATURES, _OLD_TABLE_FEATURES, _OLD_HIDDEN_FEATURES = 48, 40, 16


def _old_shapes(network: Network) -> dict[str, tuple[int, ...]]:
    """Of the weights that have grown since version 1."""
    width, critic_inputs = network.width, network.critic[0].in_features
    assert isinstance(critic_inputs, int)
    return {
        "card_in.weight": (width, _OLD_CARD_FEATURES),
        "table_in.weight": (2 * width, _OLD_TABLE_FEATURES),
        "critic.0.weight": (width, critic_inputs - HIDDEN_FEATURES + _OLD_HIDDEN_FEATURES),
        "critic.1.weight": (1, width),
        "critic.1.bias": (1,),
    }


def _grown(network: Network, name: str, stored: Tensor) -> Tensor:
    """Zeros for the features that are new leave the network as it was."""
    if stored.shape != _old_shapes(network).get(name):
        return stored
    grown = stored.new_zeros(network.get_parameter(name).shape)
    grown[tuple(map(slice, stored.shape))] = stored
    return grown


def upgraded(network: Network, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    if not _OLD_NAMES.keys() & weights.keys():
        return dict(weights)
    return {_OLD_NAMES.get(name, name): _grown(network, name, weight) for name, weight in weights.items()}


def accept_old_checkpoints(network: Network, optimisers: list[torch.optim.Optimizer]) -> None:
    """Let each of these load the state of a version 1 network too."""

    def upgrade_weights(module: nn.Module, weights: dict[str, Tensor], *_: object) -> None:
        assert isinstance(module, Network)
        new = upgraded(module, weights)
        weights.clear()
        weights.update(new)

    def upgrade_moments(optimiser: torch.optim.Optimizer, saved: dict[str, Any]) -> None:
        names = {weight: name for name, weight in network.named_parameters()}
        for number, weight in enumerate(optimiser.param_groups[0]["params"]):
            moments = saved["state"].get(number, {})
            moments.update({kind: _grown(network, names[weight], moment) for kind, moment in moments.items()})

    network.register_load_state_dict_pre_hook(upgrade_weights)  # type: ignore[no-untyped-call]
    for optimiser in optimisers:
        optimiser.register_load_state_dict_pre_hook(upgrade_moments)


def _check_architecture(policy: Policy) -> None:
    try:
        named = json.loads(policy.metadata.get("chinchon.architecture", "null"))
        name, version = (NAME, 1) if named is None else (named["name"], named["version"])
    except (ValueError, KeyError, TypeError, RecursionError):
        name = version = None
    if name != NAME:
        raise Refusal(f"{policy.name} has the architecture {brief(policy.metadata['chinchon.architecture'])}, not ours")
    if version not in range(1, VERSION + 1):
        raise Refusal(f"{policy.name} has version {brief(version)} of our network: upgrade chinchon-env")


def network_of(source: object, rules: Rules | None) -> Network:
    """With every weight of the policy, or a refusal. A policy file holds no critic, which starts afresh."""
    if not isinstance(source, str | os.PathLike | Policy):
        raise Refusal(f"a network is loaded from a name, a path or a policy, not {brief(source)}")
    with warnings.catch_warnings(action="ignore"):  # that it was trained under other rules
        policy = source if isinstance(source, Policy) else load(source)
    file = policy.path.read_bytes() if isinstance(policy, Policy) and policy.path else None
    weights = {name: w for name, w in (read_weights(file) if file else {}).items() if not name.startswith("describe.")}
    if not isinstance(policy, Policy) or "card_in.weight" not in weights:
        name = brief(getattr(policy, "name", source))
        raise Refusal(f"a network or a start must be champion, or a policy with the network of selfplay, not {name}")
    if hashlib.sha256(file or b"").hexdigest() != policy.sha256:
        raise Refusal(f"{policy.path} has changed since it was loaded")
    _check_architecture(policy)

    width, depth = len(weights["card_in.weight"]), sum(name.endswith(".card.weight") for name in weights)
    believes = any(name.startswith("belief.") for name in weights)
    network = Network(width, depth, rules or policy.rules or Rules(), belief=believes)
    constants = dict(network.named_buffers())
    weights = {name: weight for name, weight in upgraded(network, weights).items() if name not in constants}
    critic = {name: weight for name, weight in network.state_dict().items() if name.startswith("critic.")}
    try:
        network.load_state_dict(critic | weights)
    except RuntimeError as error:
        raise Refusal(f"{policy.name} does not fit our network: {' '.join(str(error).split())}") from None
    return network


def load_network(source: str | os.PathLike[str] | Policy, *, rules: Rules | None = None) -> nn.Module:
    """A champion, or what `selfplay` or `exploit` made, as a torch module from observations to `(logits, value)`.

    One that has a belief gives that third. Its features follow `rules`, by default those that it was trained under.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # `torch.manual_seed` would seed every GPU too
        return network_of(source, None if rules is None else Rules.parse(rules))
