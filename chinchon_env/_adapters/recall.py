"""All that one seat has seen of a round: as text, as numbers, and as a guess at the cards that it has not."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Self

from .._core.cards import CARD_NAMES
from .._core.layout import ACTION_NAMES, ACTION_OF
from .._core.position import Position
from .._core.rules import Rules
from ..kernels.deck import JOKER, NO_CARD, PLAYERS
from ..kernels.jit import uncompiled
from ..kernels.layout import DISCARD, DRAW_STOCK, SCORE_SCALE, TAKE_UP_CARD, sizes_of
from ..kernels.play import mover_at
from ..kernels.terms import deck_of

CODE_SCALE = 256  # of the numbers that stand for the cards and moves of earlier rounds
_mover_at = uncompiled(mover_at)


def mover_of(round: int, move: int) -> int:
    return _mover_at(round % PLAYERS, move // 2)


def in_dealing_order(cards: Iterable[int]) -> list[int]:
    """The jokers come last, so that nothing after one depends on which of the two it is."""
    return sorted(cards, key=lambda card: (card == JOKER, card))


def without(cards: Iterable[int], gone: Iterable[int]) -> list[int]:
    left = list(cards)
    for card in gone:
        left.remove(card)
    return left


class Recall(NamedTuple):
    seat: int  # seat 0 moves first in the first round
    round: int  # from 0
    scores: tuple[int, ...]  # by seat, as the round began
    hand: tuple[int, ...]  # as it was dealt
    up_card: int  # the first
    moves: tuple[tuple[int, int], ...]  # each action, with the card if this seat drew from the stock, or else NO_CARD

    @classmethod
    def of(cls, position: Position, before: Recall | None = None) -> Self:
        """For the mover. After a reshuffle, only an earlier recall of the same round has the first up-card."""
        sizes, number, hand, history = (
            sizes_of(position.rules),
            position.round - 1,
            [*map(int, position.hand)],
            position.history or (),
        )
        actions, seat = [ACTION_OF[sizes][past.move] for past in history], mover_of(number, 2 * position.turn)
        cards = [NO_CARD if past.card is None else int(past.card) for past in history]
        for past, action, card in reversed([*zip(history, actions, cards, strict=True)]):
            if past.mine:
                hand = without(hand, [card]) if action < DISCARD else [*hand, card]
        up_card = cards[0] if actions[:1] == [TAKE_UP_CARD] else int(position.pile[-1])
        up_card = before.up_card if before and before.round == number else up_card
        moves = (
            (action, card if action == DRAW_STOCK else NO_CARD) for action, card in zip(actions, cards, strict=True)
        )
        scores = position.scores[:: 1 - 2 * seat]
        return cls(seat, number, scores, tuple(in_dealing_order(hand)), up_card, tuple(moves))

    def kept(self) -> tuple[Self, ...]:
        """What later rounds recall of this one: all up to the seat's own last move, if it made any."""
        own = [i for i in range(len(self.moves)) if mover_of(self.round, i) == self.seat]
        return (self._replace(moves=self.moves[: own[-1] + 1]),) if own else ()

    def codes(self, rules: Rules) -> list[float]:
        """The scores, then a number above zero for each card and each move."""
        moves = (action if card == NO_CARD else sizes_of(rules).actions + card for action, card in self.moves)
        codes = ((code + 1) / CODE_SCALE for code in (*self.hand, self.up_card, *moves))
        return [*(score / SCORE_SCALE for score in self.scores), *codes]

    def guess(self, rules: Rules, random: Callable[[], float]) -> list[int]:
        """The cards and actions of a round that shows all this, drawn evenly but for one flaw.

        The other seat may hold a Chinchón along the way, which would end the round early.
        """
        unseen, pile = without(deck_of(rules), [*self.hand, self.up_card]), [self.up_card]
        theirs, shown = [NO_CARD] * rules.hand_size, list[int]()  # as dealt and then drawn; and of those now held
        blank = list(range(rules.hand_size))  # places in `theirs`

        def fill_in() -> None:
            while blank:
                shown.append(unseen.pop(int(random() * len(unseen))))
                theirs[blank.pop()] = shown[-1]

        for i, (action, drawn) in enumerate(self.moves):
            mine = mover_of(self.round, i) == self.seat
            if action == DRAW_STOCK:
                if len(unseen) == len(blank):  # the stock is empty
                    fill_in()
                    unseen, pile = pile[:-1], pile[-1:]
                if mine:
                    unseen.remove(drawn)
                else:
                    blank.append(len(theirs))
                    theirs.append(NO_CARD)
            elif action == TAKE_UP_CARD:
                shown += [pile.pop()][mine:]
            else:
                pile.append(card := action - DISCARD)
                if not mine:
                    if card not in shown:
                        theirs[blank.pop(int(random() * len(blank)))] = card
                    (shown if card in shown else unseen).remove(card)
        fill_in()
        return [*self._steps(in_dealing_order(theirs[: rules.hand_size]), iter(theirs[rules.hand_size :]))]

    def _steps(self, their_hand: list[int], their_draws: Iterator[int]) -> Iterator[int]:
        yield from (*their_hand, *self.hand) if self.seat else (*self.hand, *their_hand)
        yield self.up_card
        for action, drawn in self.moves:
            yield action
            if action == DRAW_STOCK:
                yield next(their_draws) if drawn == NO_CARD else drawn


@functools.lru_cache(maxsize=256)  # for the earlier rounds
def told(recall: Recall, rules: Rules) -> str:
    names = ACTION_NAMES[sizes_of(rules)]
    moves = (names[action] if card == NO_CARD else f"draw {CARD_NAMES[card]}" for action, card in recall.moves)
    deal = [
        f"player {recall.seat}, round {recall.round + 1}, scores {recall.scores[0]} {recall.scores[1]}",
        " ".join(["dealt", *(CARD_NAMES[card] for card in recall.hand)]),
        *([] if recall.up_card == NO_CARD else [f"up-card {CARD_NAMES[recall.up_card]}"]),
    ]
    return ", ".join([*deal, *moves])
