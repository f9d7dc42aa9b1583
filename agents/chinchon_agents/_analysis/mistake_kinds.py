"""What kind of mistake a move was, given the better one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels import prospects, terms_of
from chinchon_env.kernels.deck import WIDE_CARDS
from chinchon_env.kernels.layout import DISCARD
from chinchon_env.kernels.possible import THEM
from chinchon_env.kernels.terms import wild_card

from .reasons import card_of, deadwood_to_expect, ends_round

KINDS = (
    "closing too early",
    "closing too late",
    "the wrong draw",
    "feeding the opponent",
    "throwing a joker",
    "the wrong discard",
)
EARLY, LATE, DRAW, FEEDING, JOKER, OTHER = KINDS
_LEAST_FED = 0.5  # points of deadwood


def _fed(guesses: NDArray[Any], rules: ce.Rules) -> NDArray[np.float64]:
    """By card: the deadwood that it saves the opponent beyond a draw from the stock, on average over GAME records."""
    [terms], after = terms_of(rules), np.zeros((len(guesses), WIDE_CARDS), np.int64)
    for hand, own in zip(guesses["hands"][:, THEM].tolist(), after, strict=True):
        prospects.foresee(hand, int(terms["deck"]) & ~hand, own, terms)
    stock = guesses["stock"][:, : guesses["stock_size"][0]]
    usual = np.take_along_axis(after, stock, 1) if stock.size else guesses["deadwood"][:, THEM, None]
    return np.asarray((usual.mean(axis=1, keepdims=True) - after).clip(0).mean(axis=0))


def kind_of(played: int, better: int, position: ce.Position, guesses: NDArray[Any]) -> str:
    """A discard feeds the opponent if, beside the better one, it saves them more deadwood than it costs its hand."""
    if played < DISCARD:
        return DRAW
    card, better_card = (card_of(action, position) for action in (played, better))
    if ends_round(played, position):
        return OTHER if ends_round(better, position) else EARLY
    if card == wild_card(position.rules) != better_card:
        return JOKER
    if ends_round(better, position):
        return LATE
    fed = _fed(guesses, position.rules)
    spoilt = deadwood_to_expect(card, position) - deadwood_to_expect(better_card, position)
    return FEEDING if fed[card] - fed[better_card] > max(spoilt, _LEAST_FED) else OTHER
