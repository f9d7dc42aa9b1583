"""What a hand could become: the cards that go with it, those that would meld, and its deadwood after each draw.

A triple is three natural cards that make a meld. Every card of a longer meld is in a triple of it, or next to a joker.
A `hand` is as games hold it, and so is what comes of one. All other cards are lined up.
"""

from .deck import CHOICES, JOKER, NATURALS, ONE_JOKER, WILD_ACE, alone, holds, join, less, lowest_card, place_of
from .jit import entry, kernel
from .line import line_up, one_down, one_up, put_back, ranks_held
from .machine import count, scratch
from .melds import FAR, closing_deadwood, deadwood_of, weigh_discards
from .state import Array, RuleRecord

_UNKNOWN = -1


@kernel
def partners(naturals: int, rules: RuleRecord) -> int:
    """Every card that is in some triple with one of these, other than itself."""
    above, below = one_up(naturals, rules), one_down(naturals, rules)
    once, twice, _, _ = ranks_held(naturals, rules.stride)
    in_suit = above | below | one_up(above, rules) | one_down(below, rules)
    return int(in_suit | once * rules.aces & ~naturals | twice * rules.aces)


@entry
def partners_of(spot: int, rules: RuleRecord) -> int:
    return partners(1 << spot & NATURALS, rules)


@kernel
def completers(naturals: int, rules: RuleRecord) -> int:
    """Every card that makes a triple with two of these. Those among `naturals` themselves are melded."""
    above, below = one_up(naturals, rules), one_down(naturals, rules)
    _, twice, thrice, _ = ranks_held(naturals, rules.stride)
    in_suit = above & one_up(above, rules) | above & below | below & one_down(below, rules)
    return int(in_suit | twice * rules.aces & ~naturals | thrice * rules.aces)


@kernel
def in_no_triple(lined: int, rules: RuleRecord) -> int:
    return lined & NATURALS & ~completers(lined & NATURALS, rules)


@entry
def outs(hand: int, rules: RuleRecord) -> int:
    """The cards that would make or join a meld in a hand. With a joker one partner is enough, and a joker needs two."""
    lined = line_up(hand, rules)
    naturals = lined & NATURALS
    near = partners(naturals, rules)
    found = (near if lined & ONE_JOKER else completers(naturals, rules)) & rules.naturals
    return put_back(found | (ONE_JOKER if near & naturals else 0), rules) & ~(hand & NATURALS)


@entry
def foresee(hand: int, cards: int, after: Array, rules: RuleRecord) -> None:
    """Write to `after[card]` the deadwood of a hand after drawing each of `cards` and making the best discard.

    A card that is no out is kept or not by its points alone, so one call of the solver serves all of those.
    """
    without, useful, now, one_fewer = scratch(CHOICES), outs(hand, rules), 0, _UNKNOWN
    while cards:
        card = lowest_card(cards)
        cards &= cards - 1
        if one_fewer != _UNKNOWN and not holds(useful, card):
            after[card] = min(now, one_fewer + rules.card_points[card])
            continue
        after[card] = weigh_discards(join(hand, alone(card)), without, rules)
        if not holds(useful, card) and card != JOKER:
            own, least = place_of(hand, card), FAR
            for place in range(count(hand) + 1):
                least = min(least, least if place == own else without[place])
            now, one_fewer = without[own], least - rules.card_points[card]


@entry
def closers(hand: int, cards: int, after: Array, rules: RuleRecord) -> int:
    """Those of `cards` that would let a hand close if it drew them. `after` is as `foresee` wrote it."""
    found = 0
    while cards:
        card = lowest_card(cards)
        cards &= cards - 1
        drawn = join(hand, alone(card))
        rest = drawn if after[card] <= rules.close_threshold else 0
        while rest:
            kept = less(drawn, alone(lowest_card(rest)))
            found |= (closing_deadwood(kept, deadwood_of(kept, rules), rules) <= rules.close_threshold) * alone(card)
            rest &= rest - 1
    return found


@entry
def chinchon_discards(hand: int, rules: RuleRecord) -> int:
    """Those cards of a hand that has drawn whose discard leaves a Chinchón."""
    found, starts = 0, line_up(hand, rules) & NATURALS | hand & alone(WILD_ACE)
    for _ in range(rules.hand_size - 1):
        starts &= one_down(starts, rules)
    while starts:
        found |= less(hand, put_back((starts & -starts) * ((1 << rules.hand_size) - 1), rules))
        starts &= starts - 1
    return found
