"""`selfplay` and `exploit`: the same learner, against itself and a mix of others, or against one agent."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import nn

from chinchon_agents import duel, load
from chinchon_agents.stored import MAX_POLICY_BYTES, RunFile
from chinchon_env import Rules
from chinchon_env.plumbing import Refusal, brief, derive_seed, write_atomically

from .._runs.export import is_network_of
from .._runs.folder import Checkpoint, lasting_name
from .._runs.generators import seeded
from .._runs.keeper import Keeper
from .._runs.loop import RunResult, train
from .._runs.metrics import Metrics
from .exploiting import with_start
from .learner import Learner
from .network import Network
from .settings import PAST, SELF, ExploitSettings, SelfPlaySettings, read_mix
from .snapshots import Snapshots
from .user_network import UserNetwork
from .weights import network_of

_MOST_THREADS = 256

Settings = TypeVar("Settings", bound=SelfPlaySettings)


@dataclasses.dataclass(frozen=True)
class Update:
    """What a callback is told after each rollout has been learned from."""

    steps: int
    """The learner's decisions, in the whole run so far."""
    seconds: float
    """The time since its first update."""
    figures: Metrics
    """This update's `entropy`, `critic_loss` and `kl`."""
    metrics: list[Metrics]
    """The evaluations so far, as in metrics.csv."""
    network: nn.Module
    """The module that is learning, not a copy."""


Callback = Callable[[Update], object]


def _new_network(settings: SelfPlaySettings, rules: Rules) -> Network:
    if settings.width is None or settings.depth is None:
        if settings.resume:
            raise Refusal(f"the run in {settings.out} trains a network of your own: give it as network= to resume")
        raise Refusal("width and depth may be None only with start or network")
    with torch.device("meta"):  # which allocates nothing
        size = sum(weight.nbytes for weight in Network(settings.width, settings.depth, rules).parameters())
    if size > MAX_POLICY_BYTES:
        raise Refusal(
            f"width {settings.width} and depth {settings.depth} make weights of {size:,} bytes, "
            f"and the limit for a policy is {MAX_POLICY_BYTES:,}"
        )
    return Network(settings.width, settings.depth, rules)


def _network(settings: SelfPlaySettings, given: nn.Module | None) -> Network | UserNetwork:
    rules, own = Rules.parse(settings.rules), Path(settings.out) / RunFile.POLICY
    if given is not None and settings.start is not None:
        raise Refusal("give start or network, not both")
    if given is not None and type(given) is not Network:
        if settings.belief:
            raise Refusal("belief adds to our own network, and cannot to another")
        fitted = UserNetwork(given, rules)
        if settings.resume and own.is_file() and not is_network_of(own.read_bytes(), given, rules):
            raise Refusal(f"network is not the one that the run in {settings.out} trains: with its weights it differs")
        return fitted
    if isinstance(given, Network):
        network = given
    elif settings.start is not None:  # which may be gone by the time that the run is resumed
        network = network_of(own if settings.resume and own.exists() else settings.start, rules)
    else:
        network = _new_network(settings, rules)
    network.adapt(rules, belief=settings.belief)
    return network


def _learner(
    settings: Settings,
    given: nn.Module | None,
    mix: Mapping[str, float],
    agents: Mapping[str, Any],
    device: torch.device,
) -> Learner:
    with seeded(derive_seed(settings.seed, "weights")):
        network = _network(settings, given)
    width, depth = (network.width, network.depth) if isinstance(network, Network) else (None, None)
    true = dataclasses.replace(settings, width=width, depth=depth, belief=network.belief is not None)
    return Learner(network.to(device), true, mix, agents)


def _as_stored(settings: Settings, network: nn.Module | None) -> Settings:
    """What was asked for, as a run's folder would have it, so that the same call can resume."""
    asked: dict[str, Any] = {name: getattr(settings, name) for name in settings._given}
    if "opponents" in asked:
        shares = read_mix(asked["opponents"]).items()  # as text again, so that two names of one agent are refused
        asked["opponents"] = ",".join(f"{lasting_name(name, settings.rules)}={share!r}" for name, share in shares)
    if settings.start is not None or network is not None:  # which decide these
        asked = {name: value for name, value in asked.items() if name not in ("width", "depth")}
    if not settings.belief and (settings.start or network is not None or isinstance(settings, ExploitSettings)):
        asked.pop("belief", None)  # a network that has one keeps it
    return type(settings)(**asked)


def _train(
    trainer: str,
    given: Settings,
    network: nn.Module | None,
    callback: Callback | None,
    opponents: Callable[[Settings], Mapping[str, float]],
) -> tuple[Settings, RunResult]:
    """`opponents` gives the shares of those to learn from."""
    if callback is not None and not callable(callback):
        raise Refusal(f"callback must be a function, not {brief(callback)}")
    snapshots = Snapshots(Path(given.out))

    def build(settings: Settings, device: torch.device) -> tuple[Learner, Mapping[str, object]]:
        mix = opponents(settings)
        agents = {name: load(name, rules=settings.rules) for name in mix if name not in (SELF, PAST)}
        if isinstance(settings, ExploitSettings) and not settings.resume:
            settings = cast(
                Settings, with_start(settings, agents[str(settings.agent)], own_network=network is not None)
            )
        return _learner(settings, network, mix, agents, device), agents

    def watch(keeper: Keeper, reached: Checkpoint) -> bool:
        snapshots.note(keeper, reached)
        update = Update(reached.steps, reached.seconds, dict(keeper.figures), [*reached.metrics], keeper.trainee.model)
        answer = callback(update) if callback else None
        return isinstance(answer, bool | np.bool_ | torch.Tensor) and bool(answer)  # not, say, what a `write` returned

    settings, result = train(trainer, _as_stored(given, network), build, watch=watch, most_threads=_MOST_THREADS)
    if result.evaluation is not None:
        snapshots.rate(settings, result)
    return settings, result


def selfplay(
    settings: SelfPlaySettings, *, network: nn.Module | None = None, callback: Callback | None = None
) -> RunResult:
    """Train a policy against itself, or against `settings.opponents`.

    Args:
        settings: The run's folder, its budget and the rest.
        network: A module to train in place, instead of ours: from observations (n, 419) to logits (n, 84) and a
            value (n,), or with the sizes that `chinchon_env.layout` gives for the rules.
            To resume, give one of the same kind. Its weights then come from the checkpoint.
        callback: A function that is given an `Update` after each rollout, and ends the run by returning True.

    Returns:
        A `RunResult`, with the path of the policy.

    Raises:
        ValueError: For a setting, a folder or a network that can't be used, before anything is written.
        ArithmeticError: If a loss is not finite. The last good policy stays.
        KeyboardInterrupt: On Ctrl-C, once the update in hand is saved.
    """
    return _train("selfplay", settings, network, callback, lambda s: read_mix(s.opponents))[1]


def exploit(
    settings: ExploitSettings, *, network: nn.Module | None = None, callback: Callback | None = None
) -> RunResult:
    """Search for a best response to `settings.agent`, by default from the strongest policy that fits.

    `settings`, `network` and `callback` are as for `selfplay`, and so are the errors.

    Returns:
        A `RunResult`, whose `evaluation` is a duel with the agent on fresh deals. If its verdict is `better`, the
        agent can be beaten at least as often as the low end of its interval. With any other verdict the search
        failed, which says nothing of how exploitable the agent is.
    """
    settings, result = _train("exploit", settings, network, callback, lambda s: {str(s.agent): 1})
    if result.evaluation is None:
        return result
    seed, rules = derive_seed(settings.seed, "fresh deals") >> 32, Rules.parse(settings.rules)
    final = duel(result.policy, settings.agent, matches=settings.matches, seed=seed, rules=rules)
    report = final.to_dict() | {"lower_bound": final.interval[0] if final.verdict == "better" else None}
    write_atomically(Path(settings.out) / RunFile.EXPLOIT, (json.dumps(report, indent=2) + "\n").encode())
    return dataclasses.replace(result, evaluation=final)
