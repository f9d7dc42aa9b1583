"""The agents that come with the package."""

import functools
from pathlib import Path
from typing import Any

from chinchon_env import Rules
from chinchon_env.plumbing import Refusal

from .._players.baselines import Greedy, Lookahead, Random
from .._players.policy import Policy
from .._players.policy_file import PolicyFile, read_policy
from .._search.master import Master
from .._search.search import Search
from .names import allow, name_of

CHAMPIONS = ("champion-1", "champion-2")  # each is a file in `_players`, and keeps its moves for ever
CHAMPION = CHAMPIONS[-1]
NAMES = ("random", "greedy", "lookahead", "search", "champion", "master", *CHAMPIONS)


@functools.cache
def _champion(name: str) -> PolicyFile:
    return read_policy(Path(__file__).parent.with_name("_players") / f"{name}.onnx", name)


def shipped_policy() -> Policy:
    """The champion, from a file that is read only once."""
    return Policy(_champion(CHAMPION), CHAMPION)


def policy_of(agent: object) -> Policy | None:
    """The network that an agent of ours plays by, if any."""
    return agent._engine.policy if isinstance(agent, Master) else agent if isinstance(agent, Policy) else None


def _master(rules: Rules, seed: int, policy: Any = None, **budget: int) -> Master:
    if not isinstance(policy, Policy | None):
        raise Refusal(f"master searches on a policy, such as champion or a policy.onnx, not on {name_of(policy)}")
    shipped = shipped_policy()
    return Master(policy or shipped, shipped, rules, seed, **budget)


def built_in(name: str, seed: int, rules: Rules, options: dict[str, Any]) -> Any:
    """The agent that one of NAMES stands for. The option `policy` is an agent that is already made."""
    match name:
        case "random" | "greedy" | "lookahead":
            allow(options, name)
            return Random(seed) if name == "random" else Greedy() if name == "greedy" else Lookahead(rules)
        case "search":
            return Search(rules, seed, **allow(options, name, "guesses"))
        case "master":
            return _master(rules, seed, **allow(options, name, "guesses", "policy"))
    file = _champion(CHAMPION if name == "champion" else name)
    return Policy(file, name, seed=seed, **allow(options, "a policy", "temperature"))
