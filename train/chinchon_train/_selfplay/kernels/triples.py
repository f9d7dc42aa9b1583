"""Counting the triples that cards are in, on their bits."""

from chinchon_env.kernels.deck import (
    ACES,
    NATURALS,
    RANK_OF,
    RANKS,
    SUIT_OF,
    SUITS,
    WHOLE_SUIT,
    one_down,
    one_up,
    ranks_held,
)
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.machine import count


@kernel
def completers(cards: int) -> int:
    """Every card that makes a triple with two of these naturals. Those among `cards` themselves are melded."""
    above, below = one_up(cards), one_down(cards)
    _, twice, thrice, _ = ranks_held(cards)
    return above & one_up(above) | above & below | below & one_down(below) | twice * ACES & ~cards | thrice * ACES


@kernel
def relatives(cards: int) -> int:
    """Every card that is in some triple with one of these naturals."""
    ranks = 0
    for suit in range(SUITS):
        ranks |= cards >> (suit * RANKS) & WHOLE_SUIT
    return one_up(cards | one_up(cards)) | one_down(cards | one_down(cards)) | ranks * ACES


@kernel
def loose(hand: int) -> int:
    """The naturals that are in no triple of the hand."""
    return hand & NATURALS & ~completers(hand & NATURALS)


@kernel
def around(card: int, cards: int) -> tuple[int, int]:
    """Of `cards`: which of a natural's four neighbours in suit, lowest bit first, and how many others of its rank."""
    window = (cards & SUIT_OF[card]) << 2 >> card
    return window & 0b11 | window >> 1 & 0b1100, count(cards & RANK_OF[card] & ~(1 << card))


@kernel
def with_two(some: tuple[int, int]) -> int:
    """The triples that a card makes with two of the cards `around` it. In a run, those two are adjacent bits."""
    near, same_rank = some
    return int(count(near & near >> 1)) + (same_rank * (same_rank - 1) >> 1)


@kernel
def with_one_of_each(some: tuple[int, int], others: tuple[int, int]) -> int:
    return int(count(some[0] & others[0] >> 1 | others[0] & some[0] >> 1)) + some[1] * others[1]


@kernel
def partners(some: tuple[int, int]) -> int:
    return int(count(some[0])) + some[1]
