"""What our network is shown, worked out from what the mover sees. `records` says what each feature means."""

import numpy as np

from chinchon_env.kernels.deck import (
    CHOICES,
    FULL_DECK,
    JOKER,
    NATURALS,
    NUMBERS,
    RANKS,
    holds,
    join,
    jokers_in,
    lowest_card,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CARD_PLANES, CHECK_WORD, DRAW_FLAG, FIRST_FLAG, SCALE, SCORE_SCALE, TAKE_UP_CARD
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.machine import count, lowest, scratch
from chinchon_env.kernels.melds import points_of
from chinchon_env.kernels.play import low_enough
from chinchon_env.kernels.possible import ME, THEM, unseen_cards
from chinchon_env.kernels.prospects import chinchon_discards, completers
from chinchon_env.kernels.state import Array, RuleRecord

from .ahead import SUMS, add_up_draws
from .matrices import clear
from .neighbours import around, how_many, with_one_of_each, with_two
from .records import (
    AHEAD,
    CARD,
    CARD_FEATURES,
    FIRST_CLOSE,
    FIRST_DISCARD,
    MARKS,
    MOST_BEHIND,
    SCORE_BOUND,
    SCORE_STEPS,
    SEEN,
    STEPS,
    STRESS,
    TABLE,
    Record,
)
from .vectors import matrix_at, record_at

_MARKS, _NEIGHBOURS = len(MARKS), len(STEPS)
_AHEAD_UNITS = np.array(list(AHEAD.values()), np.float32)
_AS_FLOATS = (np.arange(1 << _NEIGHBOURS)[:, None] >> np.arange(_NEIGHBOURS) & 1).astype(np.float32)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def is_drawing(seen: Record) -> bool:
    return bool(seen.flags & DRAW_FLAG)


@kernel
def eight_cards(seen: Record) -> int:
    """Those to choose from, which are fewer in a small hand."""
    return join(seen.hand, seen.up_card * is_drawing(seen))


@kernel
def rank_place(spot: int, rules: RuleRecord) -> int:
    """Where a natural is in a list of ranks."""
    rank = lowest(rules.rank_of[spot])
    return int(max(rank - max(rules.ranks - RANKS, 0), min(rank, NUMBERS)))


@kernel
def of_rank(lined: int, place: int, rules: RuleRecord) -> float:
    """How many of these cards have the rank at a place of that list, or the mean over those that share it."""
    more = max(rules.ranks - RANKS, 0)
    if more and place == NUMBERS:
        return float(count(lined & rules.aces * ((2 << more) - 1) << NUMBERS) / (more + 1))
    return float(count(lined & rules.aces << place + more * (place > NUMBERS)))


@kernel
def _marked(seen: Record, rules: RuleRecord) -> tuple[int, int, int, int, int]:
    """The naturals that have each of MARKS."""
    held, theirs = eight_cards(seen) & NATURALS, seen.their_known & NATURALS
    unseen = rules.naturals & ~(held | seen.pile | theirs)
    return held, held & completers(held, rules), unseen, theirs, (seen.their_discards | seen.their_passes) & NATURALS


@kernel
def write_scores(mine: int, theirs: int, first: bool, rules: RuleRecord, scores: Array) -> None:
    unit = 100 / SCORE_SCALE / rules.score_limit
    scores[0] = clamp(mine * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[1] = clamp(theirs * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[2] = first


@kernel
def _describe_discard(seen: Record, without: int, rules: RuleRecord, out: Record) -> None:
    room = rules.out_above - seen.scores[ME] - without
    out.extra_deadwood = (without - seen.deadwood) * (4 / SCALE)
    out.deadwood_without = without * (2 / SCALE)
    out.discard_closes = low_enough(seen, without, rules)
    out.discard_is_clean = without == 0
    out.discard_nearly_closes = without <= 2 * rules.close_threshold
    out.discard_keeps_me_in = room >= 0
    out.room_without = clamp(room, -16, 16) / 16
    out.is_best_discard = without == seen.deadwood


@kernel
def _describe_natural(seen: Record, spot: int, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
    held, melded, unseen, theirs, unwanted = marked
    suit, rank = rules.suit_of[spot], rules.rank_of[spot]
    for mark in range(_MARKS):
        near = around(spot, marked[mark], rules)[0]
        for step in range(_NEIGHBOURS):
            out.neighbours[step, mark] = _AS_FLOATS[near, step]
        out.same_rank[mark] = count(marked[mark] & rank) - 1
    out.rank[rank_place(spot, rules) % RANKS] = 1
    in_suit = count(held & suit)
    out.held_in_suit = in_suit / 4
    out.long_suit = max(in_suit + jokers_in(eight_cards(seen)) - 4, 0) / 2
    out.held_three_away = count(held & suit & (1 << spot + 6 | 1 << spot) >> 3)

    is_melded, unmelded, lower = melded >> spot & 1 == 1, held & ~melded, rank - rules.aces
    near_unseen, near_theirs = around(spot, unseen, rules), around(spot, theirs, rules)
    near_loose = around(spot, unmelded, rules)
    out.melded = is_melded
    out.outs = (not is_melded) * with_one_of_each(near_loose, near_unseen) / 2
    out.extensions = is_melded * with_one_of_each(around(spot, melded, rules), near_unseen) / 2
    out.loose_partners = how_many(near_loose) / 2
    out.dearer_loose = count(unmelded & ~lower & ~rank) / 4
    out.cheaper_loose_points = points_of(unmelded & lower, rules) / 16

    out.unwanted = unwanted >> spot & 1
    out.completes_theirs = with_two(near_theirs)
    out.suits_theirs = with_one_of_each(near_theirs, near_unseen) / 2
    out.suits_unseen = with_two(near_unseen) / 4
    near, same_rank = around(spot, seen.their_discards, rules)
    out.they_discarded_near, out.they_discarded_rank = count(near), same_rank
    near, same_rank = around(spot, seen.my_discards | seen.my_passes, rules)
    out.i_refused_near, out.i_refused_rank = count(near) / 2, same_rank / 2


@kernel
def _describe_card(seen: Record, spot: int, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
    out.points = rules.spot_points[spot] / 8
    out.is_up_card = is_drawing(seen) & seen.up_card >> spot
    if spot == JOKER:
        out.known_to_them, out.rank[RANKS] = jokers_in(seen.my_known), 1
        for mark in range(_MARKS):
            out.same_rank[mark] = -1
    else:
        out.known_to_them = seen.my_known >> spot & 1
        _describe_natural(seen, spot, marked, rules, out)


@kernel
def _describe_table(seen: Record, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
    out.drawing = drawing = is_drawing(seen)
    out.turn = min(seen.turn, SCALE) * (4 / SCALE)
    out.stock = seen.stock / SCALE
    write_scores(seen.scores[ME], seen.scores[THEM], seen.flags & FIRST_FLAG != 0, rules, out.scores)
    for step, score in enumerate(SCORE_STEPS):
        out.my_score_above[step] = clamp((out.scores[0] - score / SCORE_SCALE) * 8, 0, 1)
        out.their_score_above[step] = clamp((out.scores[1] - score / SCORE_SCALE) * 8, 0, 1)

    deadwood, if_taken = seen.deadwood, seen.deadwood_if_taken
    out.deadwood, out.deadwood_if_taken = deadwood * (2 / SCALE), if_taken * (2 / SCALE)
    out.gain_if_taken = drawing * (deadwood - if_taken) * (4 / SCALE)
    out.can_close = low_enough(seen, deadwood, rules)
    out.closes_if_taken = drawing & low_enough(seen, if_taken, rules)
    out.clean_if_taken = drawing & (if_taken == 0)
    room, their_room = rules.out_above - seen.scores[ME], rules.out_above - seen.scores[THEM]
    out.my_room = clamp(room - deadwood, -32, 32) / 32
    out.i_stay_in, out.i_stay_in_if_taken = deadwood <= room, drawing & (if_taken <= room)
    out.their_room, out.their_last_room = clamp(their_room, 0, 32) / 32, clamp(their_room, 0, 8) / 8

    held, melded, unseen, theirs, _ = marked
    out.jokers, out.their_jokers = jokers_in(eight_cards(seen)), jokers_in(seen.their_known)
    out.unseen_jokers = rules.wilds - jokers_in(seen.hand) - jokers_in(seen.pile) - out.their_jokers
    out.melded, out.unseen = count(melded) / 4, count(unseen) / 32
    out.outs, out.extensions = (
        count(completers(held & ~melded, rules) & unseen) / 4,
        count(completers(melded, rules) & unseen) / 4,
    )
    for rank in range(RANKS):
        out.unseen_by_rank[rank] = of_rank(unseen, rank, rules) / 2 - 1

    discards = seen.their_discards & NATURALS
    out.their_known, out.their_known_points = count(theirs) / 2, points_of(theirs, rules) / 16
    out.their_known_melded = count(theirs & completers(theirs, rules)) / 4
    out.their_discards, out.their_passes = count(discards) / 4, count(seen.their_passes & NATURALS) / 4
    out.their_mean_discard = points_of(discards, rules) / 8 / max(count(discards), 1)


@entry
def describe(words: Array, rules: RuleRecord, cards: Array, cards_start: int, table: Array, table_start: int) -> None:
    """Write eight CARD records, lowest card first, and a TABLE record, at these places of two flat arrays.

    `words` starts with a packed observation. All that is `seen` from here on has its cards lined up.
    """
    lined, hand = scratch(CHECK_WORD), eight_cards(record_at(words, 0, SEEN)) & FULL_DECK
    for word in range(CHECK_WORD):
        lined[word] = line_up(words[word], rules) if word < CARD_PLANES else words[word]
    seen = record_at(lined, 0, SEEN)
    marked = _marked(seen, rules)
    clear(matrix_at(cards, cards_start, 1, CHOICES * CARD_FEATURES))
    for place in range(min(count(hand), CHOICES)):
        out = record_at(cards, cards_start + place * CARD_FEATURES, CARD)
        _describe_card(seen, rules.spots[lowest_card(hand)], marked, rules, out)
        if not is_drawing(seen):
            _describe_discard(seen, seen.without[place], rules, out)
        hand &= hand - 1
    _describe_table(seen, marked, rules, record_at(table, table_start, TABLE))


@entry
def describe_ahead(words: Array, rules: RuleRecord, cards: Array, cards_start: int) -> None:
    """Add `ahead` and `behind` to the CARD records that `describe` wrote."""
    seen, sums = record_at(words, 0, SEEN), scratch(SUMS)
    hand = eight_cards(seen) & FULL_DECK
    if count(hand) != rules.hand_size + 1:  # no game shows this, and the solver must not be given it
        return
    unseen = line_up(unseen_cards(seen.hand, seen.pile, seen.their_known, rules), rules)
    gone = line_up((seen.pile | seen.their_known) & ~hand & FULL_DECK, rules) & NATURALS
    add_up_draws(hand, unseen, gone, rules.out_above - seen.scores[ME], sums, rules)
    for kind in range(len(_AHEAD_UNITS)):
        unit = _AHEAD_UNITS[kind] / np.float32(max(count(unseen) * (kind < len(_AHEAD_UNITS) - 1), 1))
        best = np.float32(-np.inf)
        for place in range(rules.hand_size + 1):
            best = max(best, np.float32(sums[kind * CHOICES + place]) * unit)
        for place in range(rules.hand_size + 1):
            out = record_at(cards, cards_start + place * CARD_FEATURES, CARD)
            out.ahead[kind] = own = np.float32(sums[kind * CHOICES + place]) * unit
            out.behind[kind] = min((best - own) * np.float32(STRESS), np.float32(MOST_BEHIND))


@entry
def winning_options(seen: Record, rules: RuleRecord) -> int:
    """The options that win the match whatever the opponent holds, as bits."""
    # Both are out only while the scores are equal, and then a close that lowers mine breaks the tie.
    lowers = max(rules.clean_points, rules.joker_chinchon_points, rules.chinchon_points - rules.chinchon_wins) < 0
    breaks_tie = seen.scores[THEM] > rules.out_above and lowers and low_enough(seen, 0, rules)
    hand, winning = eight_cards(seen), 0
    chinchons = rules.chinchon_wins * chinchon_discards(hand, rules)
    if is_drawing(seen):
        return (chinchons != 0 or (breaks_tie and seen.deadwood_if_taken == 0)) << TAKE_UP_CARD
    for place in range(rules.hand_size + 1):
        chinchon = holds(chinchons, lowest_card(hand))
        winning |= chinchon << FIRST_DISCARD + place
        winning |= (chinchon or (breaks_tie and seen.without[place] == 0)) << FIRST_CLOSE + place
        hand &= hand - 1
    return winning
