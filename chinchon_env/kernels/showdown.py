"""Scoring a closed round: its kind, and the layoffs. A `hand` is as games hold it, and all other cards are lined up."""

from .deck import HAND_SIZE, NATURALS, ONE_JOKER, join, jokers_in, less
from .jit import entry, kernel
from .line import line_up
from .machine import count, lowest, scratch
from .melds import MAX_MELDS, best_melds, fit_together, is_meld, is_run, list_melds, points_of
from .state import CHINCHON, CLEAN, JOKER_CHINCHON, STANDARD, Array, RuleRecord

_MAX_EXTENSIONS = 1 << HAND_SIZE


@entry
def _kind_if_melded(hand: int, rules: RuleRecord) -> int:
    lined = line_up(hand, rules)
    if not is_run(lined, rules):
        return CLEAN
    from_the_1_of_oros = hand == (1 << rules.hand_size) - 1  # where a wild ace is in its own place
    return JOKER_CHINCHON if jokers_in(lined) and not from_the_1_of_oros else CHINCHON


@kernel
def kind_of(hand: int, deadwood: int, rules: RuleRecord) -> int:
    """What kind of close a whole hand makes."""
    return STANDARD if deadwood > 0 else _kind_if_melded(hand, rules)


@kernel
def wins_match(kind: int, rules: RuleRecord) -> bool:
    return bool((kind == CHINCHON) & rules.chinchon_wins)


@kernel
def _list_extensions(meld: int, lined: int, extensions: Array, rules: RuleRecord) -> int:
    """Write every part of a hand that can be added to a meld, the empty one first, and return how many there are."""
    extensions[0], found = 0, 1
    if meld == 0:
        return found
    low = lowest(meld & NATURALS)
    family = rules.suit_of[low] if meld & NATURALS & ~rules.rank_of[low] else rules.rank_of[low]
    candidates = part = lined & (family | ONE_JOKER & ~meld)
    while part:
        extensions[found] = part
        found += is_meld(meld | part, rules)
        part = (part - 1) & candidates  # counts down through the subsets
    return found


@kernel
def _lay_off(first: int, second: int, lined: int, rules: RuleRecord) -> tuple[int, int, int]:
    """The defender's least deadwood against two melds, and the cards added to each.

    Every choice of layoffs is tried, as first fit is wrong: against 5o-5c-5e and 6b-7b-Jb, the 5b must go on the run
    so that a 4b can follow.
    """
    on_first, on_second = scratch(_MAX_EXTENSIONS), scratch(_MAX_EXTENSIONS)
    first_ways = _list_extensions(first, lined, on_first, rules)
    second_ways = _list_extensions(second, lined, on_second, rules)
    best = (points_of(lined, rules) + 1, 0, 0)
    for i in range(first_ways):
        for j in range(second_ways):
            if fit_together(on_first[i], on_second[j], lined):
                left = best_melds(less(lined, join(on_first[i], on_second[j])), rules)[0]
                if left < best[0]:
                    best = (left, on_first[i], on_second[j])
    return best


@entry
def defend(closer: int, deadwood: int, defender: int, rules: RuleRecord) -> tuple[int, int, int, int, int]:
    """The defender's points, the closer's two melds, and the cards laid off on each.

    Of the arrangements that may close with `deadwood`, the closer shows the one that leaves the defender most.
    """
    if deadwood == 0 or not rules.layoffs:
        _, first, second = (0, closer, 0) if is_meld(closer, rules) else best_melds(closer, rules, rules.max_loose)
        return best_melds(defender, rules)[0], first, second, 0, 0
    melds = scratch(MAX_MELDS)
    found = list_melds(closer, melds, rules)
    melds[found] = melds[found + 1] = 0  # "no meld", twice, so that pairs cover one meld and none as well
    best = (-1, 0, 0, 0, 0)
    for i in range(found + 1):
        for j in range(i + 1, max(found + 1, i + 2)):
            first, second = melds[i], melds[j]
            if not fit_together(first, second, closer):
                continue
            loose = less(closer, join(first, second))
            if points_of(loose, rules) == deadwood and count(loose) <= rules.max_loose:
                left, on_first, on_second = _lay_off(first, second, defender, rules)
                if left > best[0]:
                    best = (left, first, second, on_first, on_second)
    return best


@kernel
def closer_points(kind: int, deadwood: int, rules: RuleRecord) -> int:
    if kind == CHINCHON:
        return int(rules.chinchon_points)
    if kind == JOKER_CHINCHON:
        return int(rules.joker_chinchon_points)
    return int(rules.clean_points) if kind == CLEAN else deadwood
