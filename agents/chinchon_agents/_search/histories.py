"""Filling in the history that a typed position leaves out.

A belief network has seen only whole rounds. Told of three turns and no card passed over, it concludes that the opponent
found something precious. So it is shown several histories that could be the missing one, and its answers are averaged.
"""

import numpy as np

from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import JOKER, PLAYERS, suit_cards
from chinchon_env.kernels.layout import plane_of
from chinchon_env.kernels.terms import deck_of, wild_card

from .._players.agent import Observations
from .._players.policy import Floats

HISTORIES = 32
_MOST_TURNS = 16  # that are filled in; few rounds are longer


def readiness_of(rules: Rules) -> Floats:
    """How readily each card is let go, and never a wild one. Too many low ones would mean that they hold a joker."""
    readiness = np.zeros(layout.sizes_of(rules).cards)
    for suit in range(rules.suits):
        readiness[suit_cards(suit, rules.ranks)] = np.arange(1, rules.ranks + 1) ** 2
    readiness[wild_card(rules)] = 0
    return readiness


def _count(row: Observations, plane: int) -> int:
    return int(plane_of(row, plane).sum())


def _let_go(row: Observations, plane: int, likely: Observations, ready: Floats, generator: np.random.Generator) -> None:
    """Add a card to their discards or passes: a `likely` one, or any other in the pile, or else an unseen one."""
    pile = plane_of(row, layout.PILE)
    free = pile * (ready > 0) * (plane_of(row, layout.THEIR_DISCARDS) + plane_of(row, layout.THEIR_PASSES) == 0)
    unseen = (1 - pile - plane_of(row, layout.HAND) - plane_of(row, layout.THEIR_KNOWN)) * (row[layout.STOCK] > 0)
    for weights in (free * likely, free, unseen.clip(0) * ready):
        if weights.any():
            card = generator.choice(len(ready), p=weights.astype(float) / weights.sum(dtype=float))
            row[layout.STOCK] -= (1 - pile[card]) / layout.SCALE
            plane_of(row, plane)[card] = pile[card] = 1
            return


def _is_whole(row: Observations, turn: int, rules: Rules) -> bool:
    """Whether each draw from the stock has its card passed over, and each of their turns shows what they drew."""
    drawn = len(deck_of(rules)) - PLAYERS * rules.hand_size - 1 - int(row[layout.STOCK] * layout.SCALE)
    their_turns, passes = (turn + 1) // PLAYERS, _count(row, layout.THEIR_PASSES)
    both = plane_of(row, layout.THEIR_DISCARDS) * plane_of(row, layout.MY_DISCARDS)
    thrown_back = int(both.sum() - both[JOKER])
    thrown_back += turn % PLAYERS and their_turns > 2  # the first up-card, which nobody had discarded
    return (
        passes + _count(row, layout.MY_PASSES) >= min(drawn, turn + 1)
        and passes + _count(row, layout.THEIR_KNOWN) + thrown_back >= their_turns
        and _count(row, layout.THEIR_DISCARDS) >= min(their_turns, 1)
    )


def whole_histories(row: Observations, rules: Rules, n: int) -> Observations:
    """The observation alone, if it leaves nothing out; or else `n` completions."""
    turn = int(row[layout.TURN] * layout.SCALE)
    turn = min(turn, _MOST_TURNS + turn % PLAYERS)
    if turn == 0 or not row[layout.STOCK] or _is_whole(row, turn, rules):
        return row[None]
    rows, generator = np.tile(row, (n, 1)), np.random.default_rng(row.view(np.uint32))
    rows[:, layout.TURN], their_turns = turn / layout.SCALE, (turn + 1) // PLAYERS
    mine, top, ready = plane_of(row, layout.MY_DISCARDS), plane_of(row, layout.UP_CARD), readiness_of(rules)
    for own in rows:
        for earlier in range(their_turns - _count(row, layout.THEIR_DISCARDS)):
            _let_go(own, layout.THEIR_DISCARDS, 1 - mine if earlier else top, ready, generator)
        for _ in range(their_turns - _count(row, layout.THEIR_PASSES) - _count(row, layout.THEIR_KNOWN)):
            _let_go(own, layout.THEIR_PASSES, mine, ready, generator)
    return rows
