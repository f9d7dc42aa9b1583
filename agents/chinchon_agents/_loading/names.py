"""What an agent is called, and the options that may follow its name."""

import contextlib
import os
import re
from typing import Any, TypeAlias

from chinchon_env.plumbing import Refusal, brief

from .._players.agent import AnyAgent, as_bot

AgentLike: TypeAlias = AnyAgent | str | os.PathLike[str]
MAX_NAME = 1_000
_OPTION = re.compile(r"(.+):(\w+)=(.*)")  # the last, whose value may be a path or an address


def name_of(agent: AgentLike) -> str:
    """What to call an agent in a table: the text that it was loaded from, its `name`, or its function or class."""
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent).strip()
    name = getattr(agent, "name", getattr(agent, "__name__", None))
    return name[:MAX_NAME] if isinstance(name, str) else type(agent).__name__


def lasting_name(given: AgentLike, agent: AnyAgent) -> str:
    """What a result calls an agent for the record: with its options, and never by an alias or a file's path."""
    return as_bot(agent).lasting_name or name_of(given)


def split_options(text: str) -> tuple[str, dict[str, Any]]:
    """`name:option=value:...` as the name and the options. A file's own name may look like that too."""
    options: dict[str, Any] = {}
    while not os.path.exists(text) and (written := _OPTION.fullmatch(text)):  # noqa: PTH110, as it never raises
        text, option, value = written.groups()
        if option in options:
            raise Refusal(f"the option {brief(option)} is given twice")
        options[option] = value if option == "policy" else _value(value)
    return text, options


def _value(text: str) -> Any:
    """A number, true, false or none if it is one, and otherwise text."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None}.get(text.strip().lower(), text)


def allow(options: dict[str, Any], agent: str, *allowed: str) -> dict[str, Any]:
    """The options, unless one of them is not among those allowed."""
    if unknown := options.keys() - set(allowed):
        raise Refusal(f"{agent} has no option {brief(min(unknown))}; it takes {', '.join(allowed) or 'none'}")
    return options
