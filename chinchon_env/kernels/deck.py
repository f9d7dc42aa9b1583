"""Cards as numbers, and hands as bits. A card has the same number under all rules.

Card `suit * RANKS + rank`, for the ranks 1 to 7, J, Q and K, is that bit of a hand. The jokers are both card `JOKER`; a
hand's first joker is bit `JOKER` and its second the bit above, so the two can never be told apart. The 8s and 9s come
last, suit by suit, so each is one bit above its number.
"""

from typing import Any

from .jit import kernel
from .machine import count, lowest

PLAYERS = 2
LEAST_HAND, HAND_SIZE = 3, 7  # the second is the standard size, and the most
CHOICES = HAND_SIZE + 1  # the most cards to choose a discard from
SUITS = 4
RANKS, WIDE_RANKS = 10, 12  # without the 8s and 9s, and with them
FACES = 3  # J, Q and K
NUMBERS = RANKS - FACES  # the ranks below them, 1 to 7
WILD_ACE = 0  # the 1 of oros
JOKER = SUITS * RANKS
CARDS, WIDE_CARDS = JOKER + 1, SUITS * WIDE_RANKS + 1  # different cards
MAX_JOKERS = 2
DECK_SIZE = SUITS * WIDE_RANKS + MAX_JOKERS  # at most
UNDEALT = DECK_SIZE - PLAYERS * LEAST_HAND  # the most that the stock and the pile hold between them
NO_CARD = -1

ONE_JOKER, SECOND_JOKER = 1 << JOKER, 2 << JOKER
JOKERS = ONE_JOKER | SECOND_JOKER
NATURALS = ~JOKERS
FULL_DECK = (1 << DECK_SIZE) - 1


def suit_cards(suit: int, ranks: int) -> list[int]:
    """The cards of a suit that has so many ranks, from the 1 up."""
    usual, more = range(suit * RANKS, (suit + 1) * RANKS), WIDE_RANKS - RANKS
    between = range(CARDS + suit * more, CARDS + (suit + 1) * more) if ranks == WIDE_RANKS else ()
    return [*usual[:NUMBERS], *between, *usual[NUMBERS:]][:ranks]


@kernel
def alone(card: int) -> int:
    """The hand that has only this card."""
    return 1 << card + (card > JOKER)


@kernel
def join(hand: int, other: int) -> int:
    """Both sets of cards. Only a first joker can be in both, and it then carries into the second joker's bit."""
    return hand | other | (hand & other) << 1


@kernel
def less(hand: int, other: int) -> int:
    """`hand` without the cards in `other`. Shifting the jokers' bits down removes one for each place."""
    return hand & ~other & NATURALS | (hand & JOKERS) >> int(count(other & JOKERS)) & JOKERS


@kernel
def first_joker_first(hand: int) -> int:
    """A hand as kernels hold it, from one that may have its only joker on the second joker's bit."""
    return hand - ONE_JOKER if hand & JOKERS == SECOND_JOKER else hand


@kernel
def jokers_in(hand: int) -> int:
    return int(count(hand & JOKERS))


@kernel
def lowest_card(hand: int) -> int:
    """The lowest card of a hand that has any. `hand &= hand - 1` clears it, which is how kernels walk a hand."""
    bit = int(lowest(hand))
    return bit - (bit > JOKER)


@kernel
def holds(hand: int, card: int) -> bool:
    return hand & alone(card) != 0


@kernel
def by_number(hand: int) -> int:
    """A bit for each card of a hand at the card's own number, as actions are laid out."""
    return hand & SECOND_JOKER - 1 | hand >> CARDS + 1 << CARDS


@kernel
def place_of(hand: int, card: int) -> int:
    """A card's place in a hand is the number of cards below it."""
    return int(count(hand & alone(card) - 1))


@kernel
def list_cards(hand: int, cards: Any) -> int:
    """Write a hand's cards, lowest first, and return how many there are."""
    size: int = count(hand)
    for place in range(size):
        cards[place] = lowest_card(hand)
        hand &= hand - 1
    return size
