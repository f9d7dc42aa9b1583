"""The rules that a player may choose for a new match."""

import contextlib
from typing import Any

import chinchon_env as ce
from chinchon_env.plumbing import Refusal

from .._loading import load_quietly
from .opponents import LADDER
from .session import Session

_NAMED = ("standard", "argentina", "spain", "mini", "tiny")


def rule_sets(asked: ce.Rules) -> list[ce.Rules]:
    """The named ones, and those that the command asked for."""
    return list(dict.fromkeys([*map(ce.Rules.parse, _NAMED), asked]))


def offer(rules: ce.Rules, own_bot: Any) -> dict[str, Any]:
    """For the page: a name or None, how these differ from the standard game, and whether the bot can play them."""
    name, fits = rules.describe() or _NAMED[0], own_bot is None
    with contextlib.suppress(Refusal):
        fits = fits or load_quietly(own_bot, 0, rules) is not None
    changes = Session(LADDER[0], 0, rules).record().page().data()["rules"]["changes"]
    return {"name": name if name in _NAMED else None, "changes": changes, "ownBotFits": fits}
