"""`load`: telling a built-in name, a user's module and a policy's path apart."""

from __future__ import annotations

import difflib
import os
import re
from pathlib import Path
from typing import Any

from chinchon_env import Driver, Rules
from chinchon_env.plumbing import Refusal, brief, check_seed, reseed

from .._exact.players import SUFFIX, read_solution
from .._players.agent import Bot, RulesLike, warn_of_other_rules
from .._players.policy import Policy
from .._players.policy_file import read_policy
from ..stored import RunFile
from .built_in import NAMES, built_in
from .importing import imported
from .names import MAX_NAME, AgentLike, allow, name_of, split_options
from .programs import is_command

# Paths are tested with os.path, whose functions never raise, whatever the text.
# ruff: noqa: PTH110, PTH111, PTH112

_CLASS = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def load(agent: AgentLike, *, seed: int | None = None, rules: RulesLike = None, **options: Any) -> Any:
    """Make an agent from its name.

    Args:
        agent: One of these. Options may follow a name, as in `"master:guesses=64:policy=runs/mine"`.

            - `random`, `greedy`, `lookahead`, `search`, `master`, `champion-1`, `champion-2`, `champion-3`,
              `champion-argentina-1`, `champion-spain-1`, or `champion` for the latest that suits `rules`. These always
              mean the built-in agent: write `./master` for a path of that name.
            - The path of a policy file, of a run folder, or of a solution that was saved.
            - `"my_module:MyAgent"`, which is imported, from the current folder first, and called if it is a class or
              needs no argument. Options are its keywords.
            - An agent that is already made. One of ours that was made for other rules is made again.
        seed: Fixes the agent's chances. By default they are fresh.
        rules: Those that it will play under: a `Rules`, or text such as `"jokers=0"`. A network that learned others
            gets a warning.
        **options: `guesses` for `search` and `master`, the `policy` for `master` to search on, `temperature` for a
            policy, and any for an agent of your own.

    Returns:
        The agent. A champion or a file gives a `Policy`.

    Raises:
        ValueError: If there is no such agent, it has no such option, or its network has another layout than `rules`.
    """
    given, rules = rules is not None, Rules.parse(rules)
    made = _made(agent, seed, rules, options)
    try:
        fitted = _under(made, rules)
    except Refusal:
        if given:
            raise
        return made  # a network for the other layout, which refuses these observations itself
    warn_of_other_rules(fitted, name_of(fitted), rules)
    return fitted if given or not isinstance(made, Policy) else made  # with no rules named, a policy keeps its own


def load_quietly(agent: AgentLike, seed: int | None, rules: Rules, /, **options: Any) -> Any:
    """With no warning about rules, for a caller whose result says so itself."""
    return _under(_made(agent, seed, rules, options), rules)


def _under(agent: Any, rules: Rules) -> Any:
    return agent.under(rules) if isinstance(agent, Bot) else agent


def _made(agent: AgentLike, seed: int | None, rules: Rules, options: dict[str, Any]) -> Any:
    chosen_seed = check_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        allow(options, "an agent that is already made")
        Driver(agent)  # which refuses whatever has no form of agent
        return agent
    name = name_of(agent)
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"an agent's name must be printable and at most {MAX_NAME:,} characters, not {brief(name)}")
    if is_command(agent):
        raise Refusal(f"{brief(name)} is a program, and only duel, league and benchmark run one")
    if isinstance(agent, str):  # a path object is a path, whatever it is called
        name, written = split_options(name)
        options = written | options
        if name.lower() == "master" and options.get("policy") is not None:
            options["policy"] = load_quietly(options["policy"], None, rules)
        if name.lower() in NAMES:
            return built_in(name.lower(), chosen_seed, rules, options)
        if (found := _CLASS.fullmatch(name)) and not os.path.exists(name):
            made = imported(found[1], found[2], options)
            if seed is not None:
                reseed(made, seed)
            return made
    if (path := _policy_path(name)).suffix.lower() == SUFFIX:
        return read_solution(path, name, chosen_seed, **allow(options, "a solution"))
    return Policy(read_policy(path, name), name, seed=chosen_seed, **allow(options, "a policy", "temperature"))


def _policy_path(name: str) -> Path:
    if script := re.fullmatch(r"(?:.*[/\\])?(\w+)\.py(:\w+)?", name):
        raise Refusal(f"name an agent in a script as {script[1]}{script[2] or ':MyAgent'}, from the script's folder")
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return Path(path) / RunFile.POLICY
    if os.path.exists(path):
        return Path(path)
    if name.lower().endswith((".onnx", SUFFIX)):
        raise Refusal(f"there is no {'policy' if name.lower().endswith('.onnx') else 'solution'} file {brief(name)}")
    if bare := re.fullmatch(r"[\w.]+:\w+:(\w+)", name):
        raise Refusal(f"the option {brief(bare[1])} needs a value, as in {bare[1]}=1")
    similar = difflib.get_close_matches(name.lower(), NAMES, 1)
    hint = (
        f"did you mean {similar[0]}?"
        if similar
        else f"give one of {', '.join(NAMES)}, a policy.onnx, or my_module:MyAgent"
    )
    raise Refusal(f"unknown agent {brief(name)}: {hint}")
