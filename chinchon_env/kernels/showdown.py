"""Scoring a closed round: its kind, and the layoffs."""

from .deck import HAND_SIZE, NATURALS, ONE_JOKER, RANK_OF, SUIT_OF, join, jokers_in, less, lowest_card
from .jit import entry, kernel
from .machine import scratch
from .melds import MAX_MELDS, best_melds, deadwood_of, fit_together, is_meld, list_melds, points_of
from .state import CHINCHON, CLEAN, JOKER_CHINCHON, STANDARD, Array, RuleRecord

_MAX_EXTENSIONS = 1 << HAND_SIZE


@kernel
def kind_of(hand: int, deadwood: int) -> int:
    """What kind of close seven cards make. One meld of seven can only be a run."""
    if deadwood > 0:
        return STANDARD
    if is_meld(hand):
        return JOKER_CHINCHON if jokers_in(hand) else CHINCHON
    return CLEAN


@kernel
def _list_extensions(meld: int, hand: int, extensions: Array) -> int:
    """Write every part of a hand that can be added to a meld, the empty one first, and return how many there are."""
    extensions[0], found = 0, 1
    if meld == 0:
        return found
    low = lowest_card(meld)
    family = SUIT_OF[low] if meld & NATURALS & ~RANK_OF[low] else RANK_OF[low]
    candidates = part = hand & (family | ONE_JOKER & ~meld)
    while part:
        extensions[found] = part
        found += is_meld(meld | part)
        part = (part - 1) & candidates  # counts down through the subsets
    return found


@kernel
def _lay_off(first: int, second: int, hand: int, rules: RuleRecord) -> tuple[int, int, int]:
    """The defender's least deadwood against two melds, and the cards added to each.

    Every choice of layoffs is tried, as first fit is wrong: against 5o-5c-5e and 6b-7b-Jb, the 5b must go on the run
    so that a 4b can follow.
    """
    on_first, on_second = scratch(_MAX_EXTENSIONS), scratch(_MAX_EXTENSIONS)
    first_ways, second_ways = _list_extensions(first, hand, on_first), _list_extensions(second, hand, on_second)
    best = (points_of(hand, rules) + 1, 0, 0)
    for i in range(first_ways):
        for j in range(second_ways):
            if fit_together(on_first[i], on_second[j], hand):
                left = deadwood_of(less(hand, join(on_first[i], on_second[j])), rules)
                if left < best[0]:
                    best = (left, on_first[i], on_second[j])
    return best


@entry
def defend(closer: int, deadwood: int, defender: int, rules: RuleRecord) -> tuple[int, int, int, int, int]:
    """The defender's points, the closer's two melds, and the cards laid off on each.

    Of the arrangements that reach the closer's `deadwood`, the closer shows the one that leaves the defender most.
    """
    if deadwood == 0 or not rules.layoffs:
        _, first, second = (0, closer, 0) if is_meld(closer) else best_melds(closer, rules)
        return deadwood_of(defender, rules), first, second, 0, 0
    melds = scratch(MAX_MELDS)
    found = list_melds(closer, melds)
    melds[found] = melds[found + 1] = 0  # "no meld", twice, so that pairs cover one meld and none as well
    best = (-1, 0, 0, 0, 0)
    for i in range(found + 1):
        for j in range(i + 1, max(found + 1, i + 2)):
            first, second = melds[i], melds[j]
            if fit_together(first, second, closer) and points_of(less(closer, join(first, second)), rules) == deadwood:
                left, on_first, on_second = _lay_off(first, second, defender, rules)
                if left > best[0]:
                    best = (left, first, second, on_first, on_second)
    return best


@kernel
def closer_points(kind: int, deadwood: int, rules: RuleRecord) -> int:
    if kind == JOKER_CHINCHON:
        return int(rules.joker_chinchon_points)
    return int(rules.clean_points) if kind == CLEAN else deadwood
