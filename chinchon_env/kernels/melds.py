"""The meld solver.

Seven cards hold two melds at most. So the solver lists every meld in a hand, which bit operations do quickly and which
is a short list, and then tries each meld alone and each pair. Where no two melds can be made, it needs no list.
"""

import numpy as np

from .deck import (
    ACES,
    CARDS,
    CHOICES,
    JOKER,
    NATURALS,
    ONE_JOKER,
    RANK_OF,
    RANKS,
    SUIT_OF,
    SUITS,
    WHOLE_SUIT,
    join,
    jokers_in,
    lowest_card,
    one_down,
    ranks_held,
)
from .jit import entry, kernel
from .machine import count, lowest, scratch
from .state import Array, RuleRecord

MIN_MELD = 3
MAX_SET = 4
MAX_MELDS = 80  # the most in eight cards is 71, in a run of seven and a joker

_BELOW_QUEEN = ACES * (WHOLE_SUIT >> 2)
_SUIT_NUMBER = np.arange(CARDS, dtype=np.uint8) // RANKS % SUITS  # by card, as is the next
_OTHER_RANKS = np.array([WHOLE_SUIT ^ 1 << card % RANKS for card in range(CARDS)], np.uint16)


@kernel
def points_of(cards: int, rules: RuleRecord) -> int:
    """What these cards cost if they are all loose."""
    total: int = jokers_in(cards) * rules.card_points[JOKER]
    for suit in range(SUITS):
        total += rules.suit_points[cards >> (suit * RANKS) & WHOLE_SUIT]
    return total


@kernel
def is_meld(cards: int) -> bool:
    size, jokers, naturals = count(cards), jokers_in(cards), cards & NATURALS
    if size < MIN_MELD or jokers > 1:
        return False
    low = lowest(naturals)
    if naturals & ~RANK_OF[low] == 0:
        return bool(size <= MAX_SET)
    # Cards of one suit are a run if they fit in a window as long as the meld, which leaves a gap only for a joker.
    return bool(naturals & ~SUIT_OF[low] == 0 and naturals >> low >> size == 0 and size <= RANKS)


@kernel
def _list_runs(hand: int, melds: Array) -> int:
    naturals, joker = hand & NATURALS, hand & ONE_JOKER
    # Shifting by one or two lines each card up with the next ranks; the masks stop a king from meeting the next 1.
    has_next, has_second = naturals & one_down(naturals), naturals & naturals >> 2 & _BELOW_QUEEN
    starts = has_next | has_second if joker else has_next & has_second
    found = 0
    while starts:
        suit = naturals & SUIT_OF[lowest_card(starts)]
        run = top = starts & -starts
        starts ^= top
        while top & suit:
            run |= top
            melds[found] = run
            found += count(run) >= MIN_MELD
            if joker:
                melds[found] = run | joker  # the joker at one end
                found += run != top
                bridged, beyond = run | joker, top << 2  # the joker in place of the next rank
                while beyond & suit:
                    bridged |= beyond
                    melds[found] = bridged
                    found += 1
                    beyond <<= 1
            top <<= 1
    return found


@kernel
def _list_sets(hand: int, melds: Array, found: int) -> int:
    joker = hand & ONE_JOKER
    _, twice, thrice, _ = ranks_held(hand)
    ranks = twice if joker else thrice
    while ranks:
        cards = part = hand & ACES << lowest(ranks)
        ranks &= ranks - 1
        while part:
            melds[found] = part
            found += count(part) >= MIN_MELD
            melds[found] = part | joker
            found += (joker != 0) & (MIN_MELD <= count(part) + 1 <= MAX_SET)
            part = (part - 1) & cards  # counts down through the subsets of `cards`
    return found


@kernel
def list_melds(hand: int, melds: Array) -> int:
    """Write every meld in a hand of up to eight cards, and return how many there are.

    A candidate is always written and only counted if it is a meld, which spares a branch that is hard to predict.
    """
    return _list_sets(hand, melds, _list_runs(hand, melds))


@kernel
def fit_together(meld: int, other: int, hand: int) -> bool:
    """Whether a hand has the cards for both melds: they may share only a joker, and only if the hand has two."""
    return meld & other & ~(hand >> 1 & ONE_JOKER) == 0


@entry
def best_melds(hand: int, rules: RuleRecord) -> tuple[int, int, int]:
    """The deadwood of up to seven cards, and two melds that reach it. A meld that is not needed is 0."""
    melds = scratch(MAX_MELDS)
    saved = first = second = 0
    for i in range(list_melds(hand, melds)):
        alone = points_of(melds[i], rules)
        if alone > saved:
            saved, first, second = alone, melds[i], 0
        for j in range(i):
            if fit_together(melds[i], melds[j], hand):
                both = alone + points_of(melds[j], rules)
                if both > saved:
                    saved, first, second = both, melds[j], melds[i]
    return points_of(hand, rules) - saved, first, second


@kernel
def deadwood_of(hand: int, rules: RuleRecord) -> int:
    return best_melds(hand, rules)[0]


@kernel
def _credit(saved: Array, cards: Array, melded: int, rules: RuleRecord) -> None:
    """Let every discard that leaves `melded` whole save its points."""
    points = points_of(melded, rules)
    for place in range(CHOICES):
        saved[place] = max(saved[place], 0 if cards[place] & melded else points)


@kernel
def weigh_discards(hand: int, without: Array, rules: RuleRecord) -> int:
    """Write the deadwood after discarding each of eight cards, lowest card first, and return the least."""
    naturals, jokers = hand & NATURALS, jokers_in(hand)
    _, twice, thrice, four = ranks_held(hand)
    runs = naturals & naturals >> 1 & naturals >> 2 & _BELOW_QUEEN  # where each run of three starts
    if count(runs) + count(thrice) + count(four) + jokers > 1:  # each meld needs a joker, or three naturals, of its own
        return _weigh_by_list(hand, without, rules)
    if jokers:
        return _weigh_by_table(hand, twice, without, rules)
    return _weigh_one_meld(hand, runs * 0b111 | thrice * ACES & hand, without, rules)


@kernel
def _weigh_one_meld(hand: int, meld: int, without: Array, rules: RuleRecord) -> int:
    """For natural cards whose only meld is these three, or that have none."""
    least = total = points_of(hand, rules)
    loose = total - points_of(meld, rules)
    for place in range(CHOICES):
        card = lowest_card(hand)
        left = (total if meld >> card & 1 else loose) - rules.card_points[card]
        without[place] = left
        least = min(least, left)
        hand &= hand - 1
    return least


@kernel
def _weigh_by_table(hand: int, pairs: int, without: Array, rules: RuleRecord) -> int:
    """For a hand whose only meld needs its one joker. It has no branch for the processor to guess wrong."""
    runs, others = scratch(SUITS), scratch(SUITS)  # the best run in each suit, and outside it
    for suit in range(SUITS):
        runs[suit] = rules.run_points[hand >> (suit * RANKS) & WHOLE_SUIT]
    for suit in range(SUITS):
        others[suit] = max(runs[suit ^ 1], runs[suit ^ 2], runs[suit ^ 3])
    total, rest = points_of(hand, rules), hand
    least: int = total - rules.card_points[JOKER]
    without[CHOICES - 1] = least
    for place in range(CHOICES - 1):
        card, kept = lowest_card(rest), hand ^ rest & -rest
        suit = _SUIT_NUMBER[card]
        run = rules.run_points[kept >> (suit * RANKS) & WHOLE_SUIT]
        left = total - rules.card_points[card] - max(others[suit], run, rules.set_points[pairs & _OTHER_RANKS[card]])
        without[place] = left
        least = min(least, left)
        rest &= rest - 1
    return least


@entry
def _weigh_by_list(hand: int, without: Array, rules: RuleRecord) -> int:
    """One pass over the melds serves all eight discards, so the discard and the melds are minimised together."""
    melds, cards, saved = scratch(MAX_MELDS), scratch(CHOICES), scratch(CHOICES)
    rest = hand
    for place in range(CHOICES):
        cards[place], saved[place] = rest & -rest, 0
        rest &= rest - 1
    if jokers_in(hand) == 2:
        cards[CHOICES - 2] = cards[CHOICES - 1]  # whichever joker goes, the hand loses its second
    for i in range(list_melds(hand, melds)):
        _credit(saved, cards, melds[i], rules)
        for j in range(i):
            if fit_together(melds[i], melds[j], hand):
                _credit(saved, cards, join(melds[i], melds[j]), rules)
    least = total = points_of(hand, rules)
    for place in range(CHOICES):
        left = total - rules.card_points[lowest_card(cards[place])] - saved[place]
        without[place] = left
        least = min(least, left)
    return least


@kernel
def place_of(hand: int, card: int) -> int:
    """Where `weigh_discards` puts a card: its place in the hand is the number of cards below it."""
    return int(count(hand & ((1 << card) - 1)))
