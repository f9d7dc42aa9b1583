"""Reading our network back from a policy file."""

from __future__ import annotations

import hashlib
import json
import os
import warnings

import numpy as np
import onnx
import torch
from torch import nn

from chinchon_agents import Policy, load
from chinchon_agents.network.graphs import weights_of
from chinchon_agents.network.old_formats import upgraded
from chinchon_env import Rules
from chinchon_env.kernels.layout import sizes_of
from chinchon_env.plumbing import Refusal, brief

from .._runs.agents import examples
from .._runs.folder import lasting_name
from .network import NAME, VERSION, Network

_ROUNDING = 1e-3  # of a probability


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
        source = lasting_name(source, rules) if isinstance(source, str) else source
        policy = source if isinstance(source, Policy) else load(source)
    file = policy.path.read_bytes() if isinstance(policy, Policy) and policy.path else None
    weights = weights_of(onnx.load_from_string(file)) if file else {}
    if not isinstance(policy, Policy) or "card_in.weight" not in weights:
        name = brief(getattr(policy, "name", source))
        raise Refusal(f"a network or a start must be champion, or a policy with the network of selfplay, not {name}")
    if hashlib.sha256(file or b"").hexdigest() != policy.sha256:
        raise Refusal(f"{policy.path} has changed since it was loaded")
    _check_architecture(policy)

    width, depth = len(weights["card_in.weight"]), sum(name.endswith(".card.weight") for name in weights)
    believes = any(name.startswith("belief.") for name in weights)
    network = Network(width, depth, policy.rules or Rules(), belief=believes)
    critic = {name: weight for name, weight in network.state_dict().items() if name.startswith("critic.")}
    try:
        network.load_state_dict(critic | {name: torch.tensor(weight) for name, weight in upgraded(weights).items()})
    except RuntimeError as error:
        raise Refusal(f"{policy.name} does not fit our network: {' '.join(str(error).split())}") from None
    rows, masks = examples(67, network.rules), np.ones((67, sizes_of(network.rules).actions), bool)
    with torch.no_grad():
        ours = Policy(lambda rows: network(torch.from_numpy(rows))[0].numpy())
        own, its = (one.evaluate(rows, masks).probabilities for one in (ours, policy.under(network.rules)))
    if not np.allclose(own, its, atol=_ROUNDING):
        raise Refusal(f"{policy.name} has our network's weights, but its graph was changed and plays otherwise")
    network.adapt(rules or network.rules)
    return network


def load_network(source: str | os.PathLike[str] | Policy, *, rules: Rules | None = None) -> nn.Module:
    """A champion, or what `selfplay` or `exploit` made, as a torch module from observations to `(logits, value)`.

    One that has a belief gives that third. Its features follow `rules`, by default those that it was trained under.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # `torch.manual_seed` would seed every GPU too
        return network_of(source, None if rules is None else Rules.parse(rules))
