"""A match in which each card that is dealt or drawn is a step of its own, for libraries that list chance's outcomes.

Seat 0 moves first in the first round. A deal is seat 0's hand, seat 1's, and the up-card. A hand is dealt in rising
order, with the chances that make every hand as likely, so that no two deals differ only in their order.
"""

from __future__ import annotations

import collections
import functools
import math
from typing import Any, NamedTuple, Self

import numpy as np

from .._core.history import History
from .._core.position import Position
from .._core.rules import Rules
from ..kernels import explicit, single, terms_of
from ..kernels.deck import JOKER, NO_CARD, PLAYERS
from ..kernels.layout import DISCARD, DRAW_STOCK, sizes_of
from ..kernels.state import GAME, NOBODY, OVER
from ..kernels.terms import deck_of
from ..plumbing import Refusal
from .recall import Recall, in_dealing_order, mover_of, without

_NO_HISTORY = History.empty(0)
_DRAWS = tuple(range(DISCARD))


@functools.lru_cache(maxsize=1 << 14)
def _next_dealt(rules: Rules, dealt: tuple[int, ...]) -> tuple[tuple[int, float], ...]:
    """A card is the lowest of those still to come if it is among them, and the others are all above it."""
    cards, begun = in_dealing_order(without(deck_of(rules), dealt)), len(dealt) % rules.hand_size
    wanted = rules.hand_size - begun if len(dealt) < PLAYERS * rules.hand_size else 1
    if begun:
        cards = [card for card in cards if card == JOKER or JOKER != dealt[-1] < card]
    ways = collections.Counter[int]()
    for place, card in enumerate(cards):
        ways[card] += math.comb(len(cards) - 1 - place, wanted - 1)
    return _outcomes(ways)


def _outcomes(ways: collections.Counter[int]) -> tuple[tuple[int, float], ...]:
    total = ways.total()
    return tuple((card, many / total) for card, many in sorted(ways.items()) if many)


class Moment(NamedTuple):
    """One point of a match. It never changes, so states share it."""

    rules: Rules
    game: bytes  # a GAME record, which is the last round's until the deal is complete
    round: int  # from 0
    scores: tuple[int, ...]  # as the round began
    earlier: tuple[tuple[Recall, ...], ...]  # by seat
    dealt: tuple[int, ...] = ()
    moves: tuple[tuple[int, int], ...] = ()  # each action, with the card if it drew from the stock
    legal: tuple[int, ...] = ()  # none if chance is to move, or the match is over
    over: bool = False

    @classmethod
    def before_round(
        cls, rules: Rules, number: int = 0, scores: tuple[int, ...] = (0, 0), earlier: Any = ((), ())
    ) -> Self:
        game = np.zeros((), GAME)
        game["round"], game["scores"], game["first"], game["winner"] = number, scores, mover_of(number, 0), NOBODY
        return cls(rules, game.tobytes(), number, scores, earlier)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def _games(self) -> Any:
        return np.frombuffer(bytearray(self.game), GAME)

    @property
    def mover(self) -> int:
        return mover_of(self.round, len(self.moves))

    @property
    def is_dealt(self) -> bool:
        return len(self.dealt) > PLAYERS * self.rules.hand_size

    @property
    def winner(self) -> int:
        return int(self._games()["winner"][0]) if self.over else NOBODY

    def outcomes(self) -> tuple[tuple[int, float], ...]:
        """The cards that chance may bring next, each with its probability."""
        if not self.is_dealt:
            return _next_dealt(self.rules, self.dealt)
        [game] = self._games()
        cards = game["stock"][: game["stock_size"]] if game["stock_size"] else game["pile"][: game["pile_size"] - 1]
        return _outcomes(collections.Counter(cards.tolist()))

    def after(self, step: int) -> Moment:
        """After an action, or after the card that chance brings."""
        if self.over or step not in (self.legal or dict(self.outcomes())):
            raise Refusal(f"{step} is not among the {'legal actions' if self.legal else 'cards that can come'} here")
        if self.legal:
            return self._replace(legal=()) if step == DRAW_STOCK else self._moved(step, NO_CARD)
        if self.is_dealt:
            return self._moved(DRAW_STOCK, step)
        if not (more := self._replace(dealt=(*self.dealt, step))).is_dealt:
            return more
        deck = np.array([*without(deck_of(self.rules), more.dealt), *reversed(more.dealt)])
        explicit.deal_from(games := self._games(), deck, terms_of(self.rules))
        return more._replace(game=games.tobytes(), legal=_DRAWS)

    def _moved(self, action: int, drawn: int) -> Moment:
        games, mask = self._games(), np.empty(sizes_of(self.rules).actions, np.int8)
        ended = explicit.move(games, action, drawn, terms_of(self.rules), mask)
        legal = () if ended else tuple(mask.nonzero()[0].tolist())
        moved = self._replace(game=games.tobytes(), moves=(*self.moves, (action, drawn)), legal=legal)
        if not ended or games["phase"][0] == OVER:
            return moved._replace(over=True) if ended else moved
        earlier = tuple(own + moved.recall(seat).kept() for seat, own in enumerate(self.earlier))
        return Moment(self.rules, moved.game, self.round + 1, tuple(games["scores"][0].tolist()), earlier)

    def recall(self, seat: int) -> Recall:
        """What a seat has seen of this round."""
        size = self.rules.hand_size
        moves = (move if mover_of(self.round, i) == seat else (move[0], NO_CARD) for i, move in enumerate(self.moves))
        up_card = self.dealt[-1] if self.is_dealt else NO_CARD
        return Recall(seat, self.round, self.scores, self.dealt[seat * size :][:size], up_card, tuple(moves))

    def position(self, seat: int) -> Position:
        """Once the round is dealt."""
        known, rule_array = np.zeros(single.MOVES, np.uint8), terms_of(self.rules)
        single.describe(self._games(), 0, seat, rule_array, _NO_HISTORY.moves, _NO_HISTORY.counts, known)
        return Position(known.tobytes(), self.rules, False)

    def observe(self, seat: int, row: Any) -> None:
        """Likewise."""
        single.look(self._games(), seat, terms_of(self.rules), row, np.empty(sizes_of(self.rules).actions, np.int8))
