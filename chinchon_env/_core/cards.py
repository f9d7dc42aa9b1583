"""Cards and hands, as numbers and as text."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..kernels.deck import (
    CARDS,
    DECK_SIZE,
    FULL_DECK,
    JOKER,
    JOKERS,
    MAX_JOKERS,
    RANKS,
    SUITS,
    WIDE_CARDS,
    WIDE_RANKS,
    alone,
    first_joker_first,
    join,
    suit_cards,
)
from ..kernels.jit import uncompiled
from ..kernels.layout import NARROW, WIDE, Sizes
from ..kernels.terms import deck_of
from ..plumbing import Refusal, brief, whole_number
from .display import Drawn
from .rules import NAMED, Rules, RulesLike
from .words import parse_cards

RANK_LETTERS = "123456789JQK"
SUIT_LETTERS = "oceb"
# Each card's suit and rank, as places among those letters. Cards are shown in this order.
SUIT_AND_RANK = {
    card: (suit, rank) for suit in range(SUITS) for rank, card in enumerate(suit_cards(suit, WIDE_RANKS))
} | {JOKER: (SUITS, WIDE_RANKS)}
CARD_NAMES = tuple(
    "*" if card == JOKER else RANK_LETTERS[rank] + SUIT_LETTERS[suit]
    for card, (suit, rank) in sorted(SUIT_AND_RANK.items())
)

_alone, _join, _first_joker_first = uncompiled(alone), uncompiled(join), uncompiled(first_joker_first)

HandLike: TypeAlias = str | int | np.integer[Any] | Iterable[int | str]


class Card(int):
    """A card's number, which prints as `7c`. Unlike the number 0, every card is true."""

    __slots__ = ()
    _RANKS = RANKS

    @property
    def rank(self) -> int | None:
        """From 1 up, so that neighbours in a run differ by one. None for a joker.

        J, Q and K are 8, 9 and 10; or in a `Position` whose deck has 8s and 9s, 10, 11 and 12.
        """
        if self == JOKER:
            return None
        return suit_cards(SUIT_AND_RANK[self][0], self._RANKS if self < JOKER else WIDE_RANKS).index(self) + 1

    @property
    def suit(self) -> str | None:
        """The letter o, c, e or b. None for a joker."""
        return None if self == JOKER else CARD_NAMES[self][1]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return CARD_NAMES[self]

    def __format__(self, form: str) -> str:
        return format(int(self) if form.endswith("d") else repr(self), form)


class _WideCard(Card):
    __slots__ = ()
    _RANKS = WIDE_RANKS


DECKS = {NARROW: tuple(map(Card, range(CARDS))), WIDE: tuple(map(_WideCard, range(WIDE_CARDS)))}
_BITS = {card: _alone(card) for card in range(WIDE_CARDS)}


class Hand(int, Drawn):
    """An integer with one bit a card, which draws itself in a notebook."""


def hand_of(cards: Iterable[int]) -> int:
    hand = 0
    for card in cards:
        if card != JOKER and hand & _BITS[card]:
            raise Refusal(f"{CARD_NAMES[card]} is repeated, and the deck has only one")
        if card == JOKER and (hand & JOKERS).bit_count() == MAX_JOKERS:
            raise Refusal("there is a third joker, and the deck has only two")
        hand = _join(hand, _BITS[card])
    return hand


def cards_of(hand: int) -> tuple[int, ...]:
    """Suit by suit from the 1 up, and then the jokers."""
    cards = []
    while hand:
        bit = (hand & -hand).bit_length() - 1
        cards.append(bit - (bit > JOKER))
        hand &= hand - 1
    return tuple(sorted(cards, key=SUIT_AND_RANK.__getitem__))


@functools.cache
def _cards_by_suit() -> list[list[tuple[Card, ...]]]:
    """For each suit of the narrow layout, and for the jokers, the cards that its bits stand for."""
    tables: list[list[tuple[Card, ...]]] = [[()] for _ in range(SUITS + 1)]
    for bit in range(JOKER + MAX_JOKERS):
        tables[bit // RANKS] += [(*cards, DECKS[NARROW][min(bit, JOKER)]) for cards in tables[bit // RANKS]]
    return tables


def deck_cards(hand: int, sizes: Sizes) -> tuple[Card, ...]:
    """As `cards_of`, in `Card`s."""
    if sizes is WIDE:
        return tuple(map(DECKS[WIDE].__getitem__, cards_of(hand)))
    cards: tuple[Card, ...] = ()
    for table in _cards_by_suit():
        cards += table[hand & (1 << RANKS) - 1]
        hand >>= RANKS
    return cards


def check_in_deck(cards: Sequence[int], rules: Rules) -> None:
    deck = deck_of(rules)
    if (jokers := cards.count(JOKER)) > rules.jokers:
        wild = "; the 1 of oros is their wild card" * rules.wild_ace
        raise Refusal(f"too many jokers: these rules have {rules.jokers}, and there are {jokers}{wild}")
    if strays := [card for card in cards if card not in deck]:
        (suit, rank), name = SUIT_AND_RANK[strays[0]], CARD_NAMES[strays[0]]
        lacks = f"no {RANK_LETTERS[rank]}s{', so J follows 7' * (rules.ranks == RANKS)}"
        others = " or ".join([named for named, own in NAMED.items() if strays[0] in deck_of(own)][:2])
        cause = lacks if suit < rules.suits else f"only {rules.suits} suits"
        raise Refusal(f"{name} is not a card under these rules: the deck has {cause}. It is one under {others}")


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
        found += parse_cards(card) if isinstance(card, str) else [whole_number("a card", card, 0, WIDE_CARDS - 1)]
        if len(found) > 100 * DECK_SIZE:
            raise Refusal(f"there are over {100 * DECK_SIZE:,} cards, and no deck has more than {DECK_SIZE}")
    return found


def parse_hand(text: str | Iterable[int | str], *, rules: RulesLike = None) -> Hand:
    """Read cards such as `"4c 5c 6c Qo Qe * 3b"`, `"5♥-6♥-7♥"` or `"sota de copas"` as an integer with a bit a card.

    They must be in the deck of `rules`. A card has the same bit under all rules that have it.
    """
    hand = hand_of(cards := to_cards(text))
    if rules is not None or hand > JOKERS | JOKERS - 1:
        check_in_deck(cards, Rules.parse(rules))
    return Hand(hand)


def to_hand(hand: object) -> int:
    """A hand given as text, as cards or as bits, with its first joker on the first joker's bit."""
    if type(hand) is list or type(hand) is tuple:
        bits = 0
        for card in hand:
            bits |= _BITS[card] if isinstance(card, Card) else 0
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
