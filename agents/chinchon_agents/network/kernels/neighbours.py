"""Counting the triples that one card is in, from the cards around it. All are lined up."""

from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.state import RuleRecord


@kernel
def around(spot: int, cards: int, rules: RuleRecord) -> tuple[int, int]:
    """Of `cards`: which of a natural's four neighbours in suit, lowest bit first, and how many others of its rank."""
    window = (cards & rules.suit_of[spot]) << 2 >> spot
    return window & 0b11 | window >> 1 & 0b1100, count(cards & rules.rank_of[spot] & ~(1 << spot))


@kernel
def with_two(some: tuple[int, int]) -> int:
    """The triples that a card makes with two of the cards `around` it. In a run, those two are adjacent bits."""
    near, same_rank = some
    return int(count(near & near >> 1)) + (same_rank * (same_rank - 1) >> 1)


@kernel
def with_one_of_each(some: tuple[int, int], others: tuple[int, int]) -> int:
    return int(count(some[0] & others[0] >> 1 | others[0] & some[0] >> 1)) + some[1] * others[1]


@kernel
def how_many(some: tuple[int, int]) -> int:
    return int(count(some[0])) + some[1]
