"""Cards and hands, as numbers and as text."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ..kernels.deck import (
    CARDS,
    DECK_SIZE,
    FULL_DECK,
    JOKER,
    MAX_JOKERS,
    RANKS,
    SUITS,
    WHOLE_SUIT,
    first_joker_first,
    join,
)
from ..kernels.jit import uncompiled
from ..plumbing import Refusal, brief, whole_number
from .display import Drawn
from .words import parse_cards

RANK_LETTERS = "1234567JQK"
SUIT_LETTERS = "oceb"
CARD_NAMES = (*(rank + suit for suit in SUIT_LETTERS for rank in RANK_LETTERS), "*")

_join, _first_joker_first = uncompiled(join), uncompiled(first_joker_first)

HandLike: TypeAlias = str | int | np.integer[Any] | Iterable[int | str]


class Card(int):
    """A card's number, which prints as `7c`. Unlike the number 0, every card is true."""

    __slots__ = ()

    @property
    def rank(self) -> int | None:
        """1 to 7, then 8, 9 and 10 for J, Q and K, so that neighbours in a run differ by one. None for a joker."""
        return None if self == JOKER else self % RANKS + 1

    @property
    def suit(self) -> str | None:
        """The letter o, c, e or b. None for a joker."""
        return None if self == JOKER else SUIT_LETTERS[self // RANKS]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return CARD_NAMES[self]

    def __format__(self, form: str) -> str:
        return format(int(self) if form.endswith("d") else repr(self), form)


DECK = tuple(map(Card, range(CARDS)))
_BITS = {card: 1 << card for card in DECK}


class Hand(int, Drawn):
    """An integer with one bit a card, which draws itself in a notebook."""


def hand_of(cards: Iterable[int]) -> int:
    hand = 0
    for card in cards:
        if card != JOKER and hand >> card & 1:
            raise Refusal(f"{CARD_NAMES[card]} is repeated, and the deck has only one")
        if card == JOKER and (hand >> JOKER).bit_count() == MAX_JOKERS:
            raise Refusal("there is a third joker, and the deck has only two")
        hand = _join(hand, 1 << card)
    return hand


def cards_of(hand: int) -> tuple[int, ...]:
    cards = []
    while hand:
        cards.append(min((hand & -hand).bit_length() - 1, JOKER))
        hand &= hand - 1
    return tuple(cards)


@functools.cache
def _cards_by_suit() -> list[list[tuple[Card, ...]]]:
    """For each suit, and for the jokers, the cards that its bits stand for."""
    tables: list[list[tuple[Card, ...]]] = [[()] for _ in range(SUITS + 1)]
    for bit in range(DECK_SIZE):
        tables[bit // RANKS] += [(*cards, DECK[min(bit, JOKER)]) for cards in tables[bit // RANKS]]
    return tables


def deck_cards(hand: int) -> tuple[Card, ...]:
    """As `cards_of`, in `Card`s."""
    cards: tuple[Card, ...] = ()
    for table in _cards_by_suit():
        cards += table[hand & WHOLE_SUIT]
        hand >>= RANKS
    return cards


def format_cards(cards: Iterable[int]) -> str:
    return " ".join([CARD_NAMES[card] for card in cards])


def to_cards(cards: object) -> list[int]:
    """Cards in their order, from text, from one card, or from a sequence of cards, their numbers or their names."""
    if isinstance(cards, Card):
        return [int(cards)]
    if isinstance(cards, str | bytes) or not isinstance(cards, Iterable) or getattr(cards, "ndim", 1) != 1:
        return parse_cards(cards)
    found: list[int] = []
    for card in cards:
        if isinstance(card, Hand):
            raise Refusal("a sequence must hold cards, not hands: several hands go in a NumPy array")
        found += parse_cards(card) if isinstance(card, str) else [whole_number("a card", card, 0, JOKER)]
        if len(found) > 100 * DECK_SIZE:
            raise Refusal(f"there are over {100 * DECK_SIZE:,} cards, and the deck has {DECK_SIZE}")
    return found


def parse_hand(text: str | Iterable[int | str]) -> Hand:
    """Read cards such as `"4c 5c 6c Qo Qe * 3b"`, `"5♥-6♥-7♥"` or `"sota de copas"` as an integer with a bit a card."""
    return Hand(hand_of(to_cards(text)))


def to_hand(hand: object) -> int:
    """A hand given as text, as cards or as bits, with its first joker on the first joker's bit."""
    if type(hand) is list or type(hand) is tuple:
        bits = 0
        for card in hand:
            bits |= _BITS[card] if type(card) is Card else 0
        if bits.bit_count() == len(hand):  # so all are `Card`s, and none is repeated
            return bits
    if isinstance(hand, Card):
        raise Refusal(f"{hand} is a card, not a hand: for a hand of one card, give [card]")
    if isinstance(hand, Iterable) and not isinstance(hand, bytes) and getattr(hand, "ndim", 1) == 1:
        return hand_of(to_cards(hand))
    if isinstance(hand, bool) or not isinstance(hand, int | np.integer):
        raise Refusal(f"a hand is text, a sequence of cards or an integer with one bit a card, not {brief(hand)}")
    if int(hand) & ~FULL_DECK:
        raise Refusal(f"{brief(int(hand))} is not a hand: only bits 0 to {DECK_SIZE - 1} are cards")
    return _first_joker_first(int(hand))


def format_hand(hand: HandLike) -> str:
    """Write a hand, lowest card first; or a sequence of cards, such as a meld, in its own order."""
    if isinstance(hand, str) or not isinstance(hand, Iterable):
        return format_cards(cards_of(to_hand(hand)))
    return format_cards(to_cards(hand))
