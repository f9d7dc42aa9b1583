"""From a name, a policy file or `module:Class` to an agent."""

import difflib
import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any, cast

from chinchon_env import Rules
from chinchon_env._adapters.versus import Agent, reseed
from chinchon_env._core.rules import check_rules
from chinchon_env._records.files import MAX_NAME
from chinchon_env.plumbing import Refusal, brief, check_seed

from .baselines import Greedy, Lookahead, Random
from .policy import Policy
from .policy_file import POLICY_FILE, read_policy
from .search import Search

# Paths are tested with os.path, whose functions never raise, whatever the text.
# ruff: noqa: PTH110, PTH111, PTH112

AgentLike = Agent | str | os.PathLike[str]
NAMES = ("random", "greedy", "lookahead", "search", "champion")
CHAMPION = Path(__file__).with_name("champion-1.onnx")
_OPTION = re.compile(r"(.+):(\w+)=([^:]*)")
_CLASS = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def load(agent: AgentLike, *, seed: int | None = None, rules: Rules | None = None, **options: Any) -> Agent:
    """An agent by name, from a policy file or a run folder, or from `"my_module:MyAgent"`.

    The names are random, greedy, lookahead, search and champion. `search` takes the option `guesses`, and a policy
    takes `temperature`. An option can also follow the name, as in `"search:guesses=64"`. An agent that is
    already made is returned as it is, but one of ours that was made for other rules is made again for `rules`.
    """
    rules, chosen_seed = check_rules(rules), check_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        _allow(options, "an agent that is already made")
        ours = isinstance(agent, Lookahead | Search | Policy)
        return cast(Any, agent)._under(rules) if ours else _checked(agent, brief(agent))
    name = name_of(agent)
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"an agent's name must be printable and at most {MAX_NAME:,} characters, not {brief(name)}")
    is_text = isinstance(agent, str)  # a path object is a path, whatever it is called
    if is_text and not os.path.exists(name) and (written := _OPTION.fullmatch(name)):
        name, option, value = written.groups()
        options = {option: _number(option, value), **options}
    match name.lower() if is_text else None:
        case "random" | "greedy" | "lookahead" as simple:
            _allow(options, simple)
            return Random(chosen_seed) if simple == "random" else Greedy() if simple == "greedy" else Lookahead(rules)
        case "search":
            return Search(rules, chosen_seed, **_allow(options, "search", "guesses"))
        case "champion":
            path, name = CHAMPION, "champion"
        case str() if (found := _CLASS.fullmatch(name)) and not os.path.exists(name):
            _allow(options, name)
            made = _import(*found.groups())
            if seed is not None:
                reseed(made, seed)
            return made
        case _:
            path = _policy_path(name)
    _allow(options, "a policy", "temperature")
    return Policy(read_policy(path, name), name, seed=chosen_seed, **options)._under(rules)


def name_of(agent: AgentLike) -> str:
    """What to call an agent in a table: the text that it was loaded from, its `name`, or its class."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent).strip()
    name = getattr(agent, "name", None)
    return name[:MAX_NAME] if isinstance(name, str) else type(agent).__name__


def _number(option: str, text: str) -> float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise Refusal(f"the option {option} must be a number, not {brief(text)}") from None


def _allow(options: dict[str, Any], agent: str, *allowed: str) -> dict[str, Any]:
    if unknown := options.keys() - set(allowed):
        raise Refusal(f"{agent} has no option {brief(min(unknown))}; it takes {', '.join(allowed) or 'none'}")
    return options


def _checked(agent: object, name: str) -> Agent:
    if isinstance(agent, type):
        raise Refusal(f"{name} is a class: call it to make an agent")
    if not callable(getattr(agent, "act", None)):
        raise Refusal(f"{name} is not an agent: it has no method act(observation, action_mask)")
    return cast(Agent, agent)


def _import(module: str, attribute: str) -> Agent:
    if str(Path.cwd()) not in sys.path:  # an installed command does not look in the current folder
        sys.path.append(str(Path.cwd()))
    try:
        made = getattr(importlib.import_module(module.removesuffix(".py")), attribute)()
    except Exception as error:
        raise Refusal(f"cannot make the agent {module}:{attribute}: {type(error).__name__}: {error}") from error
    return _checked(made, f"{module}:{attribute}")


def _policy_path(name: str) -> Path:
    if script := re.fullmatch(r"(?:.*[/\\])?(\w+)\.py(:\w+)?", name):
        raise Refusal(f"name an agent in a script as {script[1]}{script[2] or ':MyAgent'}, from the script's folder")
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return Path(path) / POLICY_FILE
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
