"""The meld solver.

Seven cards hold two melds at most. So the solver lists every meld in a hand, which bit operations do quickly and which
is a short list, and then tries each meld alone and each pair. Where no two melds can be made, it needs no list.

A `hand` is as games hold it. All other cards here are lined up.
"""

from .deck import CHOICES, HAND_SIZE, JOKER, NATURALS, ONE_JOKER, RANKS, SUITS, join, jokers_in
from .jit import entry, kernel
from .line import in_suit, line_up, one_down, ranks_held, whole_suit
from .machine import count, lowest, scratch
from .state import Array, RuleRecord

MIN_MELD = 3
MAX_SET = 4
MAX_MELDS = 80  # the most in eight cards is 71, in a run of seven and a joker
FAR = 20_000  # points: beyond any deadwood and any threshold, and within 16 bits


@kernel
def _points_of(lined: int, stride: int, rules: RuleRecord) -> int:
    total: int = jokers_in(lined) * rules.spot_points[JOKER]
    for suit in range(SUITS):
        total += rules.suit_points[in_suit(lined, suit, stride)]
    return total


@kernel
def points_of(lined: int, rules: RuleRecord) -> int:
    """What these cards cost if they are all loose."""
    return _points_of(lined, rules.stride, rules)


@kernel
def is_run(lined: int, rules: RuleRecord) -> bool:
    """Cards of one suit are a run if they fit in a window as long as they are, which leaves a gap only for a joker."""
    size, naturals = count(lined), lined & NATURALS
    if not MIN_MELD <= size <= rules.ranks or jokers_in(lined) > 1:
        return False
    return bool(naturals & ~rules.suit_of[lowest(naturals)] == 0 and naturals >> lowest(naturals) >> size == 0)


@kernel
def is_meld(lined: int, rules: RuleRecord) -> bool:
    naturals = lined & NATURALS
    if naturals & ~rules.rank_of[lowest(naturals)]:
        return is_run(lined, rules)
    return bool(MIN_MELD <= count(lined) <= MAX_SET and jokers_in(lined) <= 1)


@kernel
def _list_runs(lined: int, melds: Array, rules: RuleRecord) -> int:
    naturals, joker = lined & NATURALS, lined & ONE_JOKER
    # Shifting by one or two lines each card up with the next ranks; the masks stop a king from meeting the next 1.
    has_next, has_second = naturals & one_down(naturals, rules), naturals & naturals >> 2 & rules.two_below_top
    starts = has_next | has_second if joker else has_next & has_second
    found = 0
    while starts:
        suit = naturals & rules.suit_of[lowest(starts)]
        run = top = starts & -starts
        starts ^= top
        while top & suit:
            run |= top
            melds[found] = run
            found += count(run) >= MIN_MELD
            if joker:
                melds[found] = run | joker  # the joker at one end, if the suit has a rank left for it
                found += (run != top) & (count(run) < rules.ranks)
                bridged, beyond = run | joker, top << 2  # the joker in place of the next rank
                while beyond & suit:
                    bridged |= beyond
                    melds[found] = bridged
                    found += 1
                    beyond <<= 1
            top <<= 1
    return found


@kernel
def _list_sets(lined: int, melds: Array, found: int, rules: RuleRecord) -> int:
    joker = lined & ONE_JOKER
    _, twice, thrice, _ = ranks_held(lined, rules.stride)
    ranks = twice if joker else thrice
    while ranks:
        cards = part = lined & rules.aces << lowest(ranks)
        ranks &= ranks - 1
        while part:
            melds[found] = part
            found += count(part) >= MIN_MELD
            melds[found] = part | joker
            found += (joker != 0) & (MIN_MELD <= count(part) + 1 <= MAX_SET)
            part = (part - 1) & cards  # counts down through the subsets of `cards`
    return found


@kernel
def list_melds(lined: int, melds: Array, rules: RuleRecord) -> int:
    """Write every meld in up to eight cards, and return how many there are.

    A candidate is always written and only counted if it is a meld, which spares a branch that is hard to predict.
    """
    return _list_sets(lined, melds, _list_runs(lined, melds, rules), rules)


@kernel
def fit_together(meld: int, other: int, lined: int) -> bool:
    """Whether a hand has the cards for both melds: they may share only a joker, and only if the hand has two."""
    return meld & other & ~(lined >> 1 & ONE_JOKER) == 0


@entry
def best_melds(lined: int, rules: RuleRecord, most_loose: int = HAND_SIZE) -> tuple[int, int, int]:
    """The deadwood of up to seven cards, and two melds that reach it. A meld that is not needed is 0.

    If no melds leave as few cards loose as `most_loose`, the deadwood is FAR or more.
    """
    melds, fewest = scratch(MAX_MELDS), count(lined) - most_loose
    saved, first, second = -FAR * (fewest > 0), 0, 0
    for i in range(list_melds(lined, melds, rules)):
        alone = points_of(melds[i], rules)
        if alone > saved and count(melds[i]) >= fewest:
            saved, first, second = alone, melds[i], 0
        for j in range(i):
            if fit_together(melds[i], melds[j], lined):
                both = alone + points_of(melds[j], rules)
                if both > saved and count(melds[i]) + count(melds[j]) >= fewest:
                    saved, first, second = both, melds[j], melds[i]
    return points_of(lined, rules) - saved, first, second


@kernel
def deadwood_of(hand: int, rules: RuleRecord) -> int:
    return best_melds(line_up(hand, rules), rules)[0]


@kernel
def closing_deadwood(hand: int, deadwood: int, rules: RuleRecord) -> int:
    """What a hand with this deadwood would close with. It can be more: two loose 1s cost less than one loose 3."""
    return deadwood if rules.max_loose == HAND_SIZE else best_melds(line_up(hand, rules), rules, rules.max_loose)[0]


@kernel
def _credit(saved: Array, cards: Array, melded: int, rules: RuleRecord) -> None:
    """Let every discard that leaves `melded` whole save its points."""
    points = points_of(melded, rules)
    for place in range(CHOICES):
        saved[place] = max(saved[place], 0 if cards[place] & melded else points)


@kernel
def weigh_discards(hand: int, without: Array, rules: RuleRecord) -> int:
    """Write the deadwood after discarding each of up to eight cards, by `place_of`, and return the least."""
    return _weigh(hand, without, RANKS, rules) if rules.in_place else _weigh_out_of_place(hand, without, rules)


@kernel
def _weigh(lined: int, without: Array, stride: int, rules: RuleRecord) -> int:
    """This is most of a step, and a tenth faster where `stride` is a constant."""
    naturals, jokers, aces = lined & NATURALS, jokers_in(lined), (1 | 1 << stride) * (1 | 1 << 2 * stride)
    _, twice, thrice, four = ranks_held(lined, stride)
    runs = naturals & naturals >> 1 & naturals >> 2 & aces * (whole_suit(stride) >> 2)  # where each run of three starts
    if count(runs) + count(thrice) + count(four) + jokers > 1:  # each meld needs a joker, or three naturals, of its own
        return _weigh_by_list(lined, without, rules)
    if jokers:
        return _weigh_by_table(lined, twice, without, stride, rules)
    return _weigh_one_meld(lined, runs * 0b111 | thrice * aces & lined, without, stride, rules)


@entry
def _weigh_out_of_place(hand: int, without: Array, rules: RuleRecord) -> int:
    """From the order of the spots to that of the cards, with zeros in the places that a small hand leaves."""
    lined, by_spot = line_up(hand, rules), scratch(CHOICES)
    least = _weigh(lined, without, rules.stride, rules)
    for place in range(CHOICES):
        by_spot[place] = without[place]
    for place in range(CHOICES):
        without[place] = by_spot[count(lined & rules.lined_bits[lowest(hand)] - 1) % CHOICES] * (hand != 0)
        hand &= hand - 1
    return least


@kernel
def _weigh_one_meld(lined: int, meld: int, without: Array, stride: int, rules: RuleRecord) -> int:
    """For natural cards whose only meld is these three, or that have none."""
    least = total = _points_of(lined, stride, rules)
    loose = total - _points_of(meld, stride, rules)
    for place in range(CHOICES):
        left = (total if meld & lined & -lined else loose) - rules.spot_points[lowest(lined)]
        without[place] = left
        least = min(least, left)
        lined &= lined - 1
    return least


@kernel
def _weigh_by_table(lined: int, pairs: int, without: Array, stride: int, rules: RuleRecord) -> int:
    """For a hand whose only meld needs its one joker. It has no branch for the processor to guess wrong."""
    runs, others = scratch(SUITS), scratch(SUITS)  # the best run in each suit, and outside it
    for suit in range(SUITS):
        runs[suit] = rules.run_points[in_suit(lined, suit, stride)]
    for suit in range(SUITS):
        others[suit] = max(runs[suit ^ 1], runs[suit ^ 2], runs[suit ^ 3])
    least = total = _points_of(lined, stride, rules)
    rest = lined
    for place in range(CHOICES):
        spot, kept = lowest(rest), lined ^ rest & -rest
        suit = rules.suit_number[spot]
        run, of_rank = rules.run_points[in_suit(kept, suit, stride)], rules.set_points[pairs & ~rules.rank_of[spot]]
        left = total - rules.spot_points[spot] - max(others[suit], run, of_rank) * (spot != JOKER)
        without[place] = left
        least = min(least, left)
        rest &= rest - 1
    return least


@entry
def _weigh_by_list(lined: int, without: Array, rules: RuleRecord) -> int:
    """One pass over the melds serves all the discards, so the discard and the melds are minimised together."""
    melds, cards, saved = scratch(MAX_MELDS), scratch(CHOICES), scratch(CHOICES)
    rest, one_of_two = lined, lined >> 1 & ONE_JOKER
    for place in range(CHOICES):
        card = rest & -rest
        cards[place], saved[place] = card + (card & one_of_two), 0  # whichever joker goes, the hand loses its second
        rest ^= card
    for i in range(list_melds(lined, melds, rules)):
        _credit(saved, cards, melds[i], rules)
        for j in range(i):
            if fit_together(melds[i], melds[j], lined):
                _credit(saved, cards, join(melds[i], melds[j]), rules)
    least = total = points_of(lined, rules)
    for place in range(CHOICES):
        left = total - rules.spot_points[lowest(cards[place])] - saved[place]
        without[place] = left
        least = min(least, left)
    return least
