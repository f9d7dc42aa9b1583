"""`selfplay` and `exploit`: the same learner, against itself or against a fixed agent."""

import dataclasses
import json
from pathlib import Path

import torch
from torch import Tensor

from chinchon_agents import Policy, duel, load
from chinchon_env.plumbing import Refusal, brief, derive_seed, write_atomically

from .._runs.export import read_weights
from .._runs.loop import RunResult, train
from .._runs.settings import POLICY_FILE, ExploitSettings, Named, SelfPlaySettings
from .learner import Learner
from .network import Network

REPORT = "exploit.json"


def _weights_of(start: Named) -> dict[str, Tensor]:
    policy = load(start)
    weights = read_weights(policy.path.read_bytes()) if isinstance(policy, Policy) and policy.path else {}
    if "card_in.weight" not in weights:
        raise Refusal(f"start must be champion, or a policy that selfplay or exploit made, not {brief(start)}")
    return weights


def _network(settings: SelfPlaySettings) -> Network:
    """A network to start from sets the width and the depth. A policy file holds no critic, which starts afresh."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive_seed(settings.seed, "weights"))
        if settings.start is None:
            return Network(settings.width, settings.depth)
        own = Path(settings.out) / POLICY_FILE  # by the time that a run is resumed, its start may be gone
        weights = _weights_of(own if settings.resume and own.exists() else settings.start)
        network = Network(len(weights["card_in.weight"]), sum(name.endswith(".card.weight") for name in weights))
    network.load_state_dict(weights, strict=False)
    return network


def selfplay(settings: SelfPlaySettings) -> RunResult:
    """Train a policy by playing against itself. It is measured against `greedy`, but never learns from it."""
    return train("selfplay", settings, lambda s, device: (Learner(_network(s).to(device), s, None), "greedy"))[1]


def exploit(settings: ExploitSettings) -> RunResult:
    """Train a best response to `settings.agent`.

    The result's `evaluation` is its duel on fresh deals: a lower bound on how exploitable the agent is.
    """
    settings, result = train(
        "exploit", settings, lambda s, device: (Learner(_network(s).to(device), s, load(s.agent)), str(s.agent))
    )
    if result.evaluation is None:
        return result
    seed = derive_seed(settings.seed, "fresh deals") >> 32
    final = duel(result.policy, settings.agent, matches=settings.matches, seed=seed)
    write_atomically(Path(settings.out) / REPORT, (json.dumps(final.to_dict(), indent=2) + "\n").encode())
    return dataclasses.replace(result, evaluation=final)
