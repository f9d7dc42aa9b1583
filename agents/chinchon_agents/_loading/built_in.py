"""The agents that come with the package."""

from typing import Any

from chinchon_env import Rules
from chinchon_env.plumbing import Refusal

from .._players.baselines import Greedy, Lookahead, Random
from .._players.champions import CHAMPIONS, champion_file, champion_for
from .._players.policy import Policy
from .._players.policy_file import read_policy
from .._search.master import Master
from .names import allow, name_of

NAMES = ("random", "greedy", "lookahead", "search", "champion", "master", *CHAMPIONS)


def policy_of(agent: object) -> Policy | None:
    """The network that an agent of ours plays by, if any."""
    policy = agent._search.policy if isinstance(agent, Master) else agent
    return policy if isinstance(policy, Policy) else None


def _master(rules: Rules, seed: int, policy: Any = None, **budget: int) -> Master:
    if not isinstance(policy, Policy | None):
        raise Refusal(f"master searches on a policy, such as champion or a policy.onnx, not on {name_of(policy)}")
    return Master(policy, rules, seed, **budget)


def built_in(name: str, seed: int, rules: Rules, options: dict[str, Any]) -> Any:
    """The agent that one of NAMES stands for. The option `policy` is an agent that is already made."""
    match name:
        case "random" | "greedy" | "lookahead":
            allow(options, name)
            return Random(seed) if name == "random" else Greedy(rules) if name == "greedy" else Lookahead(rules)
        case "search":
            return Master(Lookahead(rules), rules, seed, **allow(options, name, "guesses"))
        case "master":
            return _master(rules, seed, **allow(options, name, "guesses", "policy"))
    file = read_policy(champion_file(champion_for(rules) if name == "champion" else name), name)
    return Policy(file, name, seed=seed, **allow(options, "a policy", "temperature"))
