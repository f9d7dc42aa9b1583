"""Moves, rounds and positions in words."""

import os
import re
from collections.abc import Sequence

from .._core.cards import CARD_NAMES
from .._core.hands import wins_match
from .._core.rules import Rules
from ..kernels import layout as at
from ..kernels.deck import NO_CARD
from ..kernels.jit import uncompiled
from ..kernels.play import mover_at
from ..kernels.state import DRAWING, NO_ROUND, NOBODY, OVER, Game
from ..plumbing import in_words, printable

_LONGEST_NAME = 24


def _ending(name: str, room: int = _LONGEST_NAME) -> str:
    """The end of a long name, from between two words if that loses little."""
    if len(name) <= room:
        return name
    end = name[1 - room :]
    gap = re.search(r"[\W_]", end[: room // 2])
    return f"…{end[gap.start() if gap else 0 :]}"


def _where_they_differ(name: str, shared: int) -> str:
    """A long name, from the start of the word in which it parts from another."""
    start = max(len(re.sub(r"[^\W_]*$", "", name[:shared])), shared - _LONGEST_NAME // 2)
    shown = "…" * bool(start) + name[start:]
    return shown if len(shown) <= _LONGEST_NAME else f"{shown[: _LONGEST_NAME - 1]}…"


def short_names(players: Sequence[object]) -> list[str]:
    """The two names, short enough for a table, and never alike."""
    names = [printable(str(name)) for name in players]
    shown = [_ending(name) for name in names]
    if shown[0] == shown[1] and names[0] != names[1]:
        shown = [_where_they_differ(name, len(os.path.commonprefix(names))) for name in names]  # noqa: RUF071
    if shown[0].split() == shown[1].split():
        shown = [f"{_ending(name, _LONGEST_NAME - 4)} ({number})" for number, name in enumerate(names, 1)]
    return shown


def count_of(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if abs(number) == 1 else 's'}"


def close_in_words(kind: str, rules: Rules) -> str:
    wild = "the wild ace" if rules.wild_ace else "a joker"
    return {
        "chinchon": "a Chinchón" + ", which wins the match" * wins_match(kind, rules),
        "joker_chinchon": f"a {in_words(rules.hand_size)}-card run with {wild}",
        "clean": "every card melded",
        "standard": "a standard close",
    }[kind]


def move_in_words(action: int, taken: int, rules: Rules) -> str:
    """A move as both players saw it, so a card drawn from the stock is not named."""
    if action < at.DISCARD:
        return "drew from the stock" if action == at.DRAW_STOCK else f"took {CARD_NAMES[taken]}"
    closes, card = divmod(action - at.DISCARD, at.sizes_of(rules).cards)
    return f"discarded {CARD_NAMES[card]}{' and closed' * closes}"


def just_drawn(game: Game) -> str:
    """The card that has just left the stock. It still stands in its place there."""
    return str(CARD_NAMES[game["stock"][game["stock_size"]]])


def last_move(game: Game, rules: Rules, names: Sequence[str]) -> str:
    action = int(game["last_action"])
    if action != NO_CARD:
        seat = uncompiled(mover_at)(int(game["first"]), int(game["turn"]) - (action >= at.DISCARD))
        return f"{names[seat]} {move_in_words(action, game['last_taken'], rules)}."
    if game["kind"] == NO_ROUND:
        return ""
    added = ", ".join(f"{name} {points:+}" for name, points in zip(names, game["points"], strict=True))
    return f"{'Stalemate' if game['closer'] == NOBODY else 'Last round'}: {added}."


def what_next(game: Game, names: Sequence[str]) -> str:
    if game["phase"] != OVER:
        return f"{names[game['mover']]} to {'draw' if game['phase'] == DRAWING else 'discard'}."
    if game["winner"] == NOBODY:
        return "It ended with no winner." if game["truncated"] else "It is a draw."
    return f"{names[game['winner']]} won."
