"""Looking one draw ahead from each of the eight discards at once. `records.AHEAD` says what is made of it.

The solver would take two hundred calls for this. But a drawn card only ever melds with a few parts of the hand, and
what the rest of the hand then costs does not depend on which card it was.
"""

from typing import Any, NamedTuple

from chinchon_env.kernels.deck import (
    CHOICES,
    JOKER,
    NATURALS,
    ONE_JOKER,
    SECOND_JOKER,
    SUITS,
    first_joker_first,
    join,
    jokers_in,
    less,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.machine import count, lowest, scratch
from chinchon_env.kernels.melds import (
    FAR,
    MAX_MELDS,
    MAX_SET,
    MIN_MELD,
    fit_together,
    list_melds,
    points_of,
    weigh_discards,
)
from chinchon_env.kernels.state import NO_BIT, Array, RuleRecord

from .eights import greatest, load_eight, repeated, store_eight, where
from .records import AHEAD, FAR_FROM_RUN, NEARLY_OUT

Eight = Any
SUMS, _AFTER = len(AHEAD) * CHOICES, NO_BIT * CHOICES


class _Held(NamedTuple):
    """The cards to choose a discard from, lined up."""

    lined: int
    melds: Array
    bits: Eight
    goes: Eight  # the same, but that either joker can go while the first is there
    points: Eight
    order: Eight  # which rises with the points, and has no ties


@kernel
def _left_loose(held: _Held, melded: int, rules: RuleRecord) -> Eight:
    """What the other cards cost without each discard, and then without the dearest that is left."""
    loose = less(held.lined, melded)
    order = where(held.bits & loose, held.order, 0)
    dearest = greatest(order)
    second = greatest(where(dearest - order, order, 0))
    left = points_of(loose, rules) - dearest // CHOICES - min(held.points, second // CHOICES)
    return where(held.goes & loose * (count(loose) > 1), left, FAR)


@kernel
def _least_beside(held: _Held, melded: int, melds: Array, rules: RuleRecord) -> Eight:
    """The least of `_left_loose`, for these cards alone and with each meld that fits beside them."""
    least = _left_loose(held, melded, rules)
    for meld in melds:
        if fit_together(meld, melded, held.lined):
            least = min(least, _left_loose(held, join(meld, melded), rules))
    return least


@kernel
def _completing(part: int, top: int, wild: int, rules: RuleRecord) -> int:
    """The cards that make a meld with all of these naturals, whose highest is `top`, and with `wild` jokers."""
    size, low = count(part) + wild + 1, part & -part
    suit, rank = rules.suit_of[lowest(part)], rules.rank_of[lowest(part)]
    is_run = (part & ~suit == 0) & (top < low << size) & (size <= rules.ranks)
    is_set = (part & ~rank == 0) & (size <= MAX_SET)
    in_reach = suit & (low << size) - 1 & ~(top - 1 >> size - 1)
    return int((is_run * in_reach | is_set * rank | (is_run | is_set) * (1 - wild) * ONE_JOKER) * (size >= MIN_MELD))


@kernel
def _meld_draws(held: _Held, part: int, top: int, unseen: int, after: Array, rules: RuleRecord) -> None:
    """Lower `after` for the draws that meld with these naturals of the hand, with a joker or without."""
    for wild in range(1 + (held.lined & ONE_JOKER != 0)):
        draws = _completing(part, top, wild, rules) & unseen
        if draws:
            least = _least_beside(held, part | wild * ONE_JOKER, held.melds, rules)
            while draws:
                store_eight(after, lowest(draws), min(load_eight(after, lowest(draws)), least))
                draws &= draws - 1


@entry
def deadwood_ahead(hand: int, unseen: int, without: Array, after: Array, rules: RuleRecord) -> None:
    """Write `weigh_discards` to `without`, and the deadwood after each draw and the best discard to `after`.

    That is `after[spot * CHOICES + place]`, for the `unseen` cards, which are lined up.
    """
    bits, goes, points, order = scratch(CHOICES), scratch(CHOICES), scratch(CHOICES), scratch(CHOICES)
    lined, melds = line_up(hand, rules), scratch(MAX_MELDS)
    weigh_discards(hand, without, rules)
    for place in range(CHOICES):
        bits[place] = bit = rules.lined_bits[lowest(hand)]
        goes[place], points[place] = first_joker_first(bit), rules.spot_points[lowest(bit)]
        order[place] = points[place] * CHOICES + place
        hand &= hand - 1
    melds = melds[: list_melds(lined, melds, rules)]
    held = _Held(lined, melds, load_eight(bits, 0), load_eight(goes, 0), load_eight(points, 0), load_eight(order, 0))

    least, rest = _left_loose(held, 0, rules), unseen
    for number, meld in enumerate(melds):
        least = min(least, _least_beside(held, meld, melds[:number], rules))
    while rest:  # a card that joins no meld is kept or not by its points alone
        store_eight(after, lowest(rest), min(load_eight(without, 0), least + rules.spot_points[lowest(rest)]))
        rest &= rest - 1
    tops = lined & NATURALS
    while tops:
        top, tops = tops & -tops, tops & tops - 1
        _meld_draws(held, top, top, unseen, after, rules)
        for group in (rules.suit_of[lowest(top)], rules.rank_of[lowest(top)]):
            below = part = lined & group & top - 1
            while part:
                _meld_draws(held, top | part, top, unseen, after, rules)
                part = part - 1 & below  # counts down through the subsets of `below`


@kernel
def _long_runs(hand: int, gone: int, rules: RuleRecord) -> Eight:
    """How near each discard leaves a run of the whole hand, of those that need no card that is `gone`."""
    lined, size, bits, nearest = line_up(hand, rules), rules.hand_size, scratch(CHOICES), repeated(0)
    for place in range(CHOICES):
        bits[place] = rules.lined_bits[lowest(hand)]
        hand &= hand - 1
    only_joker = ONE_JOKER * (jokers_in(lined) == 1)
    for suit in range(SUITS):
        start, spare = suit * rules.stride, min(jokers_in(lined), 1) + FAR_FROM_RUN - size
        in_reach = (count(lined & rules.suit_of[start]) + spare > 0) & (rules.aces >> start & 1)
        for low in range(start, start + in_reach * (rules.ranks - size + 1)):
            run = (1 << size) - 1 << low
            near = count(lined & run) + spare - where(load_eight(bits, 0) & (run | only_joker), 1, 0)
            nearest = max(nearest, min(near, FAR_FROM_RUN * (run & gone == 0)))
    return nearest


@entry
def add_up_draws(hand: int, unseen: int, gone: int, room: int, sums: Array, rules: RuleRecord) -> None:
    """Write eight whole numbers for each of AHEAD. All but the last are sums over the `unseen` cards."""
    without, after, draws = scratch(CHOICES), scratch(_AFTER), count(unseen)
    deadwood_ahead(hand, unseen & ~SECOND_JOKER, without, after, rules)
    now = load_eight(without, 0)
    deadwood = closes = is_clean = nearly_out = stays_in = dear_gain = repeated(0)
    while unseen:
        spot, unseen = lowest(first_joker_first(unseen & -unseen)), unseen & unseen - 1
        left = load_eight(after, spot)
        deadwood, nearly_out = deadwood + left, nearly_out + max(NEARLY_OUT - left, 0)
        closes, is_clean = closes + where(left - rules.close_threshold, 0, 1), is_clean + where(left, 0, 1)
        stays_in = stays_in + where(left - room, 0, 1)
        dear_gain = dear_gain + (now - left) * (rules.spot_points[spot] * (spot != JOKER))
    gain, long_run = now * draws - deadwood, _long_runs(hand, gone, rules)
    for kind, own in enumerate((deadwood, closes, is_clean, nearly_out, stays_in, gain, dear_gain, long_run)):
        store_eight(sums, kind, own)
