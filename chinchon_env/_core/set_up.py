"""Setting games up from an observation, or from a position given as text."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..kernels import complete, guess, possible, terms_of
from ..kernels.deck import JOKER, PLAYERS
from ..kernels.possible import ME, THEM
from ..kernels.state import ALL_PLACED, DISCARDING, DRAWING, PLACED
from ..plumbing import Refusal, brief, in_words, integers, one_of, whole_number
from .cards import Card, cards_of, check_in_deck, format_cards, hand_of, to_cards, to_hand
from .rules import LIMITS, Rules

_MAX_SCORE = 1 << 23


def _hands(given: object, n: int) -> NDArray[np.int64]:
    """One hand for each of `n` games, from as many or from one for all."""
    if isinstance(given, list | tuple) and not any(isinstance(hand, Card) for hand in given):
        given = [to_hand(hand) for hand in given]
    elif not getattr(given, "ndim", 0):
        given = np.full(n, to_hand(given))
    return integers("their_hands", given, n)


def _told(fault: int, rules: Rules) -> str:
    return possible.FAULTS[fault].format(size=in_words(rules.hand_size), drawn=in_words(rules.hand_size + 1))


def guess_at(state: NDArray[Any], rows: NDArray[np.float32], their_hands: object, rules: Rules) -> Any:
    """Returns the PLACED records, unless their hands are given."""
    hands = np.empty(0, np.int64) if their_hands is None else _hands(their_hands, len(rows))
    row, fault = guess.guess(rows, hands, state, terms_of(rules), np.empty(rows.shape[1], np.float32))
    if fault >= possible.NOT_CARDS:
        raise Refusal(f"their_hands[{row}] does not fit observation {row}: {_told(fault, rules)}")
    if fault != possible.SOUND:
        raise Refusal(f"no game could show observation {row}: {_told(fault, rules)}")
    return _placed(state, (state["hands"][:, ME], 0), 0) if their_hands is None else None


def _placed(state: NDArray[Any], hands: Sequence[Any], stock: int) -> NDArray[Any]:
    placed = np.empty(len(state), PLACED)
    placed["hands"][:, ME], placed["hands"][:, THEM] = hands
    placed["open_stock"] = state["stock_size"] - stock
    placed[state["turn"] == 0] = ALL_PLACED  # at the start of a round, a hand that is dealt evenly is as it should be
    return placed


def _with(cards: Sequence[int], others: Sequence[int]) -> list[int]:
    """`cards`, and after them those of `others` that they do not already hold."""
    missing = list(others)
    for card in cards:
        if card in missing:
            missing.remove(card)
    return [*cards, *missing]


@dataclasses.dataclass
class Placed:
    """The cards that a user has placed. Seat 0 is to move."""

    hands: list[list[int]]
    up_card: list[int]
    buried: list[int]  # the pile under the up-card, from the top
    stock: list[int]  # from the top
    history: dict[str, list[int]]  # the state's known, discards and passes, by seat
    scores: list[int]
    turn: int | None
    rules: Rules

    @classmethod
    def read(
        cls,
        hand: object,
        their_hand: object,
        up_card: object,
        pile: object,
        stock: object,
        history: Mapping[str, Sequence[object]],
        scores: object,
        turn: object,
        deal_rest: object,
        rules: Rules,
    ) -> Self:
        whole, words = rules.hand_size, in_words(rules.hand_size)
        past = {field: [to_hand(cards) for cards in seats] for field, seats in history.items()}
        for bits in itertools.chain(*past.values()):
            check_in_deck([card for card in cards_of(bits) if card != JOKER], rules)
        hands = [
            _with(cards_of(to_hand("" if cards is None else cards)), cards_of(known))
            for cards, known in zip((hand, their_hand), past["known"], strict=True)
        ]
        size = 0 if hand is None else to_hand(hand).bit_count()
        one_of("deal_rest", deal_rest, (False, True))
        is_part = (deal_rest or hand is None) and size < whole
        if not is_part and size not in (whole, whole + 1):
            raise Refusal(f"hand must have {words} cards, or {in_words(whole + 1)} to discard from, not {size}")
        if not is_part and (strays := hands[ME][size:]):
            raise Refusal(f"my_known has {format_cards(strays)}, which is not in the hand")
        if len(hands[THEM]) > whole or (is_part and len(hands[ME]) > whole):
            raise Refusal(f"a hand has {words} cards, and {max(map(len, hands))} are given")
        top = [] if up_card is None else to_cards(up_card)
        if up_card is not None and len(top) != 1:
            raise Refusal(f"up_card must be one card, not {brief(up_card)}")
        if not isinstance(scores, tuple | list | np.ndarray) or np.shape(np.array(scores, object)) != (PLAYERS,):
            raise Refusal(f"scores must be two numbers, mine and theirs, not {brief(scores)}")
        # A card that was discarded or passed over, and that nobody is said to hold, is in the pile.
        left = cards_of(past["discards"][ME] | past["discards"][THEM] | past["passes"][ME] | past["passes"][THEM])
        buried, next_cards = to_cards(pile), to_cards(stock)
        placed = [*hands[ME], *hands[THEM], *top, *buried, *next_cards]
        in_sight = {*top, *buried, *cards_of(past["known"][ME] | past["known"][THEM])}
        if placed.count(JOKER) == 1 and JOKER not in in_sight:  # then the joker that was seen is the other one
            placed.remove(JOKER)
        buried += [card for card in left if card not in placed]
        return cls(
            hands,
            top,
            buried,
            next_cards,
            past,
            [whole_number("a score", score, -_MAX_SCORE, _MAX_SCORE) for score in scores],
            None if turn is None else whole_number("turn", turn, 0, LIMITS["max_turns"][1]),
            rules,
        )

    def _least_turn(self) -> int:
        """Each card under the up-card took a turn, as did each card in a player's history."""
        mine, theirs = (max(cards[seat].bit_count() for cards in self.history.values()) for seat in (ME, THEM))
        if len(self.hands[ME]) > self.rules.hand_size:  # this turn's draw explains one of my known cards or passes
            mine = max(mine - 1, self.history["discards"][ME].bit_count())
        return max(len(self.buried), PLAYERS * mine, PLAYERS * theirs - 1)

    def _held_though_let_go(self) -> list[int]:
        known, discards, passes = (
            self.history[field][ME] | self.history[field][THEM] for field in ("known", "discards", "passes")
        )
        return [
            card
            for card in cards_of(discards & ~known | passes)
            if card != JOKER and card in self.hands[ME] + self.hands[THEM]
        ]

    def set_up(self, state: NDArray[Any]) -> NDArray[Any]:
        """Write the position into seeded games, and deal each what it leaves open. Returns their PLACED records."""
        placed = [*self.hands[ME], *self.hands[THEM], *self.up_card, *self.buried, *self.stock]
        check_in_deck(cards_of(hand_of(placed)), self.rules)
        turn = self._least_turn() if self.turn is None else self.turn
        state["turn"], state["first"], state["mover"] = turn, turn % PLAYERS, ME
        state["phase"] = DISCARDING if len(self.hands[ME]) > self.rules.hand_size else DRAWING
        state["hands"] = [hand_of(cards) for cards in self.hands]
        for field, cards in self.history.items():
            state[field] = cards
        pile, stock = np.array(self.buried[::-1] + self.up_card, np.int64), np.array(self.stock, np.int64)
        fault = complete.complete(state, pile, bool(self.up_card), stock, np.array(self.scores), terms_of(self.rules))
        if fault == possible.HISTORY and (strays := self._held_though_let_go()):
            raise Refusal(
                f"no game could reach this position: {format_cards(strays)} is in a hand, but was discarded or passed "
                "over. Only a discard can be taken, and it is then known"
            )
        if fault != possible.SOUND:
            raise Refusal(f"no game could reach this position: {_told(fault, self.rules)}")
        return _placed(state, [hand_of(cards + self.stock) for cards in self.hands], len(self.stock))
