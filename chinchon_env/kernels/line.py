"""Cards lined up, which is how melds are found: each suit's cards side by side in the order of their ranks.

A card's spot is its bit in that form. A wild ace goes to the first joker's spot, so nothing that works on lined cards
needs to know of it. With the 8s and 9s, suits start `WIDE_STRIDE` apart, which leaves the jokers' bits free between
two of them: so `join`, `less` and `jokers_in` serve both forms. Any other hand is in line as it is.
"""

from .deck import NATURALS, SUITS, WIDE_RANKS
from .jit import kernel
from .machine import lowest
from .state import Array, RuleRecord

WIDE_STRIDE = 14


@kernel
def _move_bits(cards: int, targets: Array) -> int:
    moved = 0
    while cards:
        moved |= targets[lowest(cards)]
        cards &= cards - 1
    return moved


@kernel
def line_up(hand: int, rules: RuleRecord) -> int:
    return hand if rules.in_line else _move_bits(hand, rules.lined_bits)


@kernel
def put_back(lined: int, rules: RuleRecord) -> int:
    """The inverse of `line_up`."""
    return lined if rules.in_line else _move_bits(lined, rules.hand_bits)


@kernel
def one_up(lined: int, rules: RuleRecord) -> int:
    """The next card in the suit of each of these. Jokers and the highest rank have none."""
    return int(lined & rules.below_top) << 1


@kernel
def one_down(lined: int, rules: RuleRecord) -> int:
    """The card before each of these in its suit. Aces and jokers have none."""
    return int((lined & NATURALS) >> 1 & rules.below_top)


@kernel
def whole_suit(stride: int) -> int:
    return (1 << min(stride, WIDE_RANKS)) - 1


@kernel
def in_suit(lined: int, suit: int, stride: int) -> int:
    """The ranks that these cards have of one suit."""
    return lined >> suit * stride & whole_suit(stride)


@kernel
def ranks_held(lined: int, stride: int) -> tuple[int, int, int, int]:
    """The ranks of which a hand has at least one card, two, three and all four. Times `aces`, they are cards."""
    once = twice = thrice = four = 0
    for suit in range(SUITS):
        ranks = in_suit(lined, suit, stride)
        once, twice, thrice, four = once | ranks, twice | once & ranks, thrice | twice & ranks, thrice & ranks
    return once, twice, thrice, four
