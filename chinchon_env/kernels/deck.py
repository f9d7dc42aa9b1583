"""Cards as numbers, and hands as bits.

Card `suit * RANKS + rank` is one bit of a hand. The jokers are both card `JOKER`; a hand's first joker is bit `JOKER`
and its second the bit above, so the two can never be told apart.
"""

from typing import Any

import numpy as np

from .jit import kernel
from .machine import count, lowest

PLAYERS = 2
HAND_SIZE = 7
CHOICES = HAND_SIZE + 1  # the cards to choose a discard from
SUITS = 4
RANKS = 10
FACES = 3  # J, Q and K
JOKER = SUITS * RANKS
CARDS = JOKER + 1  # different cards
MAX_JOKERS = 2
DECK_SIZE = JOKER + MAX_JOKERS
UNDEALT = DECK_SIZE - PLAYERS * HAND_SIZE  # the most that the stock and the pile hold between them
NO_CARD = -1

ONE_JOKER = 1 << JOKER
NATURALS = ONE_JOKER - 1  # every card but the jokers
FULL_DECK = (1 << DECK_SIZE) - 1
WHOLE_SUIT = (1 << RANKS) - 1
ACES = sum(1 << (suit * RANKS) for suit in range(SUITS))
_BELOW_KING = ACES * (WHOLE_SUIT >> 1)
SUIT_OF = np.array([WHOLE_SUIT << (card - card % RANKS) for card in range(JOKER)])  # all cards of a card's suit
RANK_OF = np.array([ACES << (card % RANKS) for card in range(JOKER)])  # all cards of a card's rank


@kernel
def join(hand: int, other: int) -> int:
    """Both sets of cards. Only a first joker can be in both, and it then carries into the second joker's bit."""
    return hand | other | (hand & other) << 1


@kernel
def less(hand: int, other: int) -> int:
    """`hand` without the cards in `other`. Shifting the jokers' bits down removes one for each place."""
    return (hand & ~other & NATURALS) | (hand >> JOKER >> int(count(other >> JOKER))) << JOKER


@kernel
def first_joker_first(hand: int) -> int:
    """A hand as kernels hold it, from one that may have its only joker on the second joker's bit."""
    return hand - ONE_JOKER if hand >> JOKER == 0b10 else hand


@kernel
def jokers_in(hand: int) -> int:
    return int(count(hand >> JOKER))


@kernel
def lowest_card(hand: int) -> int:
    """The lowest card of a hand. `hand &= hand - 1` clears it, which is how kernels walk through a hand."""
    return min(int(lowest(hand)), JOKER)


@kernel
def holds(hand: int, card: int) -> bool:
    return hand >> card & 1 == 1


@kernel
def one_up(cards: int) -> int:
    """The next card in the suit of each of these. Kings and jokers have none."""
    return (cards & _BELOW_KING) << 1


@kernel
def one_down(cards: int) -> int:
    """The card before each of these in its suit. Aces and jokers have none."""
    return (cards & NATURALS) >> 1 & _BELOW_KING


@kernel
def ranks_held(hand: int) -> tuple[int, int, int, int]:
    """The ranks of which a hand has at least one card, two, three and all four. Times ACES, they are in every suit."""
    once = twice = thrice = four = 0
    for suit in range(SUITS):
        ranks = hand >> (suit * RANKS) & WHOLE_SUIT
        once, twice, thrice, four = once | ranks, twice | once & ranks, thrice | twice & ranks, thrice & ranks
    return once, twice, thrice, four


@kernel
def whole_deck(jokers: int) -> int:
    return (1 << (JOKER + jokers)) - 1


@kernel
def list_cards(hand: int, cards: Any) -> int:
    """Write a hand's cards, lowest first, and return how many there are."""
    size: int = count(hand)
    for place in range(size):
        cards[place] = lowest_card(hand)
        hand &= hand - 1
    return size
