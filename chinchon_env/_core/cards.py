"""Cards and hands as text."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from ..kernels.deck import DECK_SIZE, FULL_DECK, JOKER, MAX_JOKERS, NATURALS, RANKS
from ..plumbing import Refusal, brief, whole_number

RANK_LETTERS = "1234567JQK"
SUIT_LETTERS = "oceb"
CARD_NAMES = (*(rank + suit for suit in SUIT_LETTERS for rank in RANK_LETTERS), "*")
MAX_TEXT = 10_000  # characters

_RANKS = {letter.lower(): rank for rank, letter in enumerate(RANK_LETTERS)} | {"a": 0, "10": 7, "11": 8, "12": 9}
_SUITS = {sign: suit for signs in (SUIT_LETTERS, "♦♥♠♣", "♢♡♤♧") for suit, sign in enumerate(signs)}
_CARDS = {
    **{rank + suit: _SUITS[suit] * RANKS + _RANKS[rank] for rank in _RANKS for suit in _SUITS},
    **dict.fromkeys(("*", "joker", "comodín", "comodin"), JOKER),
}
# Besides spaces, commas and every kind of dash: the selector that phones put after a suit sign, and a byte-order mark.
_SEPARATORS = re.compile(r"[\s,;\-\u2010-\u2015\u2212\ufe0e\ufe0f\ufeff]+")


class Hand(int):
    """An integer with one bit a card, which draws itself in a notebook."""

    def _repr_png_(self) -> bytes:
        from .._pictures import hand_scene, png

        return png(hand_scene(self))


def parse_card(word: str) -> int:
    lowered = word.lower()
    if lowered in _CARDS:
        return _CARDS[lowered]
    rank, suit = lowered[:-1], lowered[-1:]
    if rank in ("8", "9"):
        cause = f"the deck has no {rank}s, so J follows 7"
    elif lowered in _RANKS:
        cause = "it needs a suit: o, c, e or b"
    elif rank in _RANKS:
        cause = f"{suit!r} is an unknown suit; the suits are o, c, e and b (oros, copas, espadas, bastos)"
    else:
        cause = "write a rank (1 to 7, J, Q, K) and a suit (o, c, e, b), as in 7c, or * for a joker"
    raise Refusal(f"{brief(word)} is not a card: {cause}")


def split_words(text: object) -> list[str]:
    if not isinstance(text, str):
        raise Refusal(f"cards must be given as text, such as '4c 5c *', not {brief(text)}")
    if len(text) > MAX_TEXT:
        raise Refusal(f"the text has {len(text):,} characters, and the limit is {MAX_TEXT:,}")
    return [word for word in _SEPARATORS.split(unicodedata.normalize("NFC", text)) if word]


def parse_cards(text: object) -> list[int]:
    """The cards in a text, in their order."""
    return [parse_card(word) for word in split_words(text)]


def hand_of(cards: Iterable[int]) -> int:
    hand = 0
    for card in cards:
        if card != JOKER and hand >> card & 1:
            raise Refusal(f"{CARD_NAMES[card]} is repeated, and the deck has only one")
        if card == JOKER and (hand >> JOKER).bit_count() == MAX_JOKERS:
            raise Refusal("there is a third joker, and the deck has only two")
        hand |= 1 << card | (hand & 1 << card) << 1
    return hand


def cards_of(hand: int) -> tuple[int, ...]:
    return tuple(min(bit, JOKER) for bit in range(DECK_SIZE) if hand >> bit & 1)


def format_cards(cards: Iterable[int]) -> str:
    return " ".join([CARD_NAMES[card] for card in cards])


def parse_hand(text: str) -> int:
    """Read cards such as `"4c 5c 6c Qo Qe * 3b"` or `"5♥-6♥-7♥"` as an integer with one bit a card."""
    return Hand(hand_of(parse_cards(text)))


def to_hand(hand: object) -> int:
    """A hand given as text or as bits, with its first joker on the first joker's bit."""
    if isinstance(hand, str):
        return hand_of(parse_cards(hand))
    if isinstance(hand, bool) or not isinstance(hand, int | np.integer):
        raise Refusal(f"a hand is text or an integer with one bit a card, not {brief(hand)}")
    if int(hand) & ~FULL_DECK:
        raise Refusal(f"{brief(int(hand))} is not a hand: only bits 0 to {DECK_SIZE - 1} are cards")
    return int(hand) & NATURALS | ((1 << (int(hand) >> JOKER).bit_count()) - 1) << JOKER


def format_hand(hand: int | str | Iterable[int]) -> str:
    """Write a hand, lowest card first; or card numbers, such as a meld, in their own order."""
    if isinstance(hand, str) or not isinstance(hand, Iterable):
        return format_cards(cards_of(to_hand(hand)))
    return format_cards(whole_number("a card", card, 0, JOKER) for card in hand)
