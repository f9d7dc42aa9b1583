"""From a name, a policy file or `module:Class` to an agent."""

import difflib
import importlib
import inspect
import os
import re
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, cast

from chinchon_env import Driver, Rules
from chinchon_env.plumbing import Refusal, brief, check_seed, reseed

from .._players.agent import AnyAgent, as_bot
from .._players.baselines import Greedy, Lookahead, Random
from .._players.champions import CHAMPION, CHAMPIONS, champion_file
from .._players.policy import Policy, shipped_policy
from .._players.policy_file import read_policy
from .._search.master import Master
from ..stored import RunFile

# Paths are tested with os.path, whose functions never raise, whatever the text.
# ruff: noqa: PTH110, PTH111, PTH112

AgentLike: TypeAlias = AnyAgent | str | os.PathLike[str]
RulesLike: TypeAlias = Rules | Mapping[str, Any] | str | None
NAMES = ("random", "greedy", "lookahead", "search", "champion", "master", *CHAMPIONS)
MAX_NAME = 1_000
_OPTION = re.compile(r"(.+):(\w+)=((?:[A-Za-z]:[/\\])?[^:]*)")  # a path may start with a drive
_CLASS = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def load(agent: AgentLike, *, seed: int | None = None, rules: RulesLike = None, **options: Any) -> Any:
    """An agent by name, from a policy file or a run folder, or from `"my_module:MyAgent"`.

    The names are random, greedy, lookahead, search, master and champion, which is the latest of champion-1 and its
    successors. `search` takes the option `guesses`, `master` takes that and the `policy` to search on, and a policy
    takes `temperature`. Options can also follow the name, as in `"master:guesses=64:policy=runs/mine"`. An agent that
    is already made is returned as it is, but one of ours that was made for other rules is made again for `rules`.
    """
    rules = Rules.parse(rules)
    made = load_quietly(agent, seed, rules, **options)
    if (policy := policy_of(made)) and policy.learned_other(rules):
        warnings.warn(
            f"{policy.name} was trained under other rules: it plays legally, but maybe not well", stacklevel=2
        )
    return made


def policy_of(agent: object) -> Policy | None:
    """The network that an agent of ours plays by, if any."""
    policy = agent._search.policy if isinstance(agent, Master) else agent
    return policy if isinstance(policy, Policy) else None


def load_quietly(agent: AgentLike, seed: int | None, rules: Rules, /, **options: Any) -> Any:
    """With no warning about rules, for a caller whose result says so itself."""
    chosen_seed = check_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        _allow(options, "an agent that is already made")
        ours = isinstance(agent, Lookahead | Master)
        return cast(Any, agent).under(rules) if ours else _checked(agent)
    name = name_of(agent)
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"an agent's name must be printable and at most {MAX_NAME:,} characters, not {brief(name)}")
    is_text = isinstance(agent, str)  # a path object is a path, whatever it is called
    while is_text and not os.path.exists(name) and (written := _OPTION.fullmatch(name)):
        name, option, value = written.groups()
        options = {option: value if option == "policy" else _number(option, value), **options}
    match name.lower() if is_text else None:
        case "random" | "greedy" | "lookahead" as simple:
            _allow(options, simple)
            return Random(chosen_seed) if simple == "random" else Greedy() if simple == "greedy" else Lookahead(rules)
        case "search":
            return Master(Lookahead(rules), rules, chosen_seed, **_allow(options, "search", "guesses"))
        case "master" if not os.path.exists(name):  # such a path had the name first
            return _master(rules, chosen_seed, **_allow(options, "master", "guesses", "policy"))
        case "champion":
            path, name = champion_file(CHAMPION), "champion"
        case str(lasting) if lasting in CHAMPIONS and not os.path.exists(name):  # such a path had the name first
            path, name = champion_file(lasting), lasting
        case str() if (found := _CLASS.fullmatch(name)) and not os.path.exists(name):
            _allow(options, name)
            made = _import(*found.groups())
            if seed is not None:
                reseed(made, seed)
            return made
        case _:
            path = _policy_path(name)
    _allow(options, "a policy", "temperature")
    return Policy(read_policy(path, name), name, seed=chosen_seed, **options)


def _master(rules: Rules, seed: int, policy: AgentLike | None = None, **budget: int) -> Master:
    network = shipped_policy() if policy is None else load_quietly(policy, None, rules)
    if not isinstance(network, Policy):
        raise Refusal(f"master searches on a policy, such as champion or a policy.onnx, not on {name_of(policy or '')}")
    return Master(network, rules, seed, **budget)


def name_of(agent: AgentLike) -> str:
    """What to call an agent in a table: the text that it was loaded from, its `name`, or its function or class."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent).strip()
    name = getattr(agent, "name", getattr(agent, "__name__", None))
    return name[:MAX_NAME] if isinstance(name, str) else type(agent).__name__


def lasting_name(given: AgentLike, agent: AnyAgent) -> str:
    """What a result calls an agent for the record: with its options, and never by an alias or a file's path."""
    return as_bot(agent).lasting_name or name_of(given)


def _number(option: str, text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise Refusal(f"the option {option} must be a number, not {brief(text)}") from None


def _allow(options: dict[str, Any], agent: str, *allowed: str) -> dict[str, Any]:
    if unknown := options.keys() - set(allowed):
        raise Refusal(f"{agent} has no option {brief(min(unknown))}; it takes {', '.join(allowed) or 'none'}")
    return options


def _checked(agent: Any) -> Any:
    Driver(agent)  # which refuses whatever has no form of agent
    return agent


def _is_factory(thing: Any) -> bool:
    """A class, or anything else that can be called with no argument."""
    try:
        return isinstance(thing, type) or inspect.signature(thing).bind() is not None
    except (TypeError, ValueError):
        return False


def _import(module: str, attribute: str) -> Any:
    if str(Path.cwd()) not in sys.path:  # an installed command does not look in the current folder
        sys.path.append(str(Path.cwd()))
    try:
        found = getattr(importlib.import_module(module.removesuffix(".py")), attribute)
        made = found() if _is_factory(found) else found
    except (Exception, SystemExit) as error:
        raise Refusal(f"cannot make the agent {module}:{attribute}: {type(error).__name__}: {error}") from error
    try:
        return _checked(made)
    except Refusal as error:
        raise Refusal(f"{module}:{attribute}: {error}") from None


def _policy_path(name: str) -> Path:
    if script := re.fullmatch(r"(?:.*[/\\])?(\w+)\.py(:\w+)?", name):
        raise Refusal(f"name an agent in a script as {script[1]}{script[2] or ':MyAgent'}, from the script's folder")
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return Path(path) / RunFile.POLICY
    if os.path.exists(path):
        return Path(path)
    if name.lower().endswith(".onnx"):
        raise Refusal(f"there is no policy file {brief(name)}")
    similar = difflib.get_close_matches(name.lower(), NAMES, 1)
    hint = (
        f"did you mean {similar[0]}?"
        if similar
        else f"give one of {', '.join(NAMES)}, a policy.onnx, or my_module:MyAgent"
    )
    raise Refusal(f"unknown agent {brief(name)}: {hint}")
