"""What a hand could become: the cards that go with it, those that would meld, and its deadwood after each draw.

A triple is three natural cards that make a meld. Every card of a longer meld is in a triple of it, or next to a joker.
"""

from .deck import (
    ACES,
    CHOICES,
    HAND_SIZE,
    JOKER,
    NATURALS,
    ONE_JOKER,
    holds,
    join,
    less,
    lowest_card,
    one_down,
    one_up,
    ranks_held,
)
from .jit import entry, kernel
from .machine import scratch
from .melds import place_of, weigh_discards
from .state import Array, RuleRecord

_UNKNOWN = -1


@kernel
def partners(cards: int) -> int:
    """Every card that is in some triple with one of these naturals, other than itself."""
    above, below = one_up(cards), one_down(cards)
    once, twice, _, _ = ranks_held(cards)
    return above | below | one_up(above) | one_down(below) | once * ACES & ~cards | twice * ACES


@kernel
def completers(cards: int) -> int:
    """Every card that makes a triple with two of these naturals. Those among `cards` themselves are melded."""
    above, below = one_up(cards), one_down(cards)
    _, twice, thrice, _ = ranks_held(cards)
    return above & one_up(above) | above & below | below & one_down(below) | twice * ACES & ~cards | thrice * ACES


@kernel
def in_no_triple(hand: int) -> int:
    return hand & NATURALS & ~completers(hand & NATURALS)


@entry
def outs(hand: int) -> int:
    """The cards that would make or join a meld in a hand. With a joker one partner is enough, and a joker needs two."""
    naturals = hand & NATURALS
    near = partners(naturals)
    return (near if hand & ONE_JOKER else completers(naturals)) & ~naturals | (ONE_JOKER if near & naturals else 0)


@entry
def foresee(hand: int, cards: int, after: Array, rules: RuleRecord) -> None:
    """Write to `after[card]` the deadwood of seven cards after drawing each of `cards` and making the best discard.

    A card that is no out is kept or not by its points alone, so one call of the solver serves all of those.
    """
    without, useful, now, best_six = scratch(CHOICES), outs(hand), 0, _UNKNOWN
    while cards:
        card = lowest_card(cards)
        cards &= cards - 1
        if best_six != _UNKNOWN and not holds(useful, card):
            after[card] = min(now, best_six + rules.card_points[card])
            continue
        after[card] = weigh_discards(join(hand, 1 << card), without, rules)
        if not holds(useful, card) and card != JOKER:
            own = place_of(hand, card)
            now, least = without[own], without[(own + 1) % CHOICES]
            for place in range(CHOICES):
                least = min(least, least if place == own else without[place])
            best_six = least - rules.card_points[card]


@entry
def chinchon_discards(hand: int) -> int:
    """Those of eight cards whose discard leaves a Chinchón."""
    found, starts = 0, hand & NATURALS
    for _ in range(HAND_SIZE - 1):
        starts &= one_down(starts)
    while starts:
        found |= less(hand, (starts & -starts) * ((1 << HAND_SIZE) - 1))
        starts &= starts - 1
    return found
