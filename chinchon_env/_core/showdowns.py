"""How the last round of each game ended."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.state import KINDS, NOBODY
from .hands import Settlement, arrange, settle
from .rules import Rules


@dataclasses.dataclass(frozen=True)
class Showdowns:
    """The last finished round of each game, as arrays. Index it for one game's `Settlement`, or None."""

    kind: NDArray[np.str_]
    """(n,). Empty until a round of the match has ended."""
    closer: NDArray[np.int64]
    """(n,). The seat that closed, or -1."""
    hands: NDArray[np.int64]
    """(n, 2). The cards that each seat showed."""
    points: NDArray[np.int64]
    """(n, 2). What each seat added."""
    laid_off: NDArray[np.int64]
    """(n,). The points that layoffs saved the defender."""
    turns: NDArray[np.int64]
    """(n,). Turns of both seats together."""
    _rules: Rules = dataclasses.field(repr=False)

    def __getitem__(self, game: int) -> Settlement | None:
        closer, hands = self.closer[game], self.hands[game]
        if closer != NOBODY:
            return settle(hands[closer], hands[1 - closer], rules=self._rules)
        if not self.kind[game]:
            return None
        first, second = (arrange(hand, rules=self._rules) for hand in hands)
        no_layoffs = ((),) * len(first.melds)
        return Settlement("stalemate", first.deadwood, second.deadwood, first, second, no_layoffs, self._rules)


def showdowns_of(state: NDArray[Any], rules: Rules) -> Showdowns:
    numbers = (state[field].astype(np.int64) for field in ("closer", "shown", "points", "laid_off", "turns"))
    closer, hands, points, laid_off, turns = numbers
    return Showdowns(np.array(KINDS)[state["kind"]], closer, hands, points, laid_off, turns, rules)
