"""What our network is shown, worked out from what the mover sees. `records` says what each feature means."""

import numpy as np

from chinchon_env.kernels.deck import (
    ACES,
    CHOICES,
    JOKER,
    NATURALS,
    RANK_OF,
    RANKS,
    SUIT_OF,
    holds,
    join,
    jokers_in,
    lowest_card,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_FLAG, FIRST_FLAG, SCALE, SCORE_SCALE, TAKE_UP_CARD
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.melds import points_of
from chinchon_env.kernels.play import may_close
from chinchon_env.kernels.possible import ME, THEM
from chinchon_env.kernels.prospects import chinchon_discards, completers
from chinchon_env.kernels.state import Array, RuleRecord

from .matrices import clear
from .neighbours import around, how_many, with_one_of_each, with_two
from .records import (
    CARD,
    CARD_FEATURES,
    FIRST_CLOSE,
    FIRST_DISCARD,
    MARKS,
    SCORE_BOUND,
    SCORE_STEPS,
    STEPS,
    TABLE,
    Record,
)
from .vectors import matrix_at, record_at

_MARKS, _NEIGHBOURS = len(MARKS), len(STEPS)
_AS_FLOATS = (np.arange(1 << _NEIGHBOURS)[:, None] >> np.arange(_NEIGHBOURS) & 1).astype(np.float32)
_BELOW_RANK = np.array([ACES * ((1 << card % RANKS) - 1) for card in range(JOKER)])
_THREE_AWAY = np.array([(1 << card + 6 | 1 << card) >> 3 for card in range(JOKER)]) & SUIT_OF


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def is_drawing(seen: Record) -> bool:
    return bool(seen.flags & DRAW_FLAG)


@kernel
def eight_cards(seen: Record) -> int:
    return join(seen.hand, seen.up_card * is_drawing(seen))


@kernel
def _marked(seen: Record) -> tuple[int, int, int, int, int]:
    """The naturals that have each of MARKS."""
    held, theirs = eight_cards(seen) & NATURALS, seen.their_known & NATURALS
    unseen = NATURALS & ~(held | seen.pile | theirs)
    return held, held & completers(held), unseen, theirs, (seen.their_discards | seen.their_passes) & NATURALS


@kernel
def write_scores(mine: int, theirs: int, first: bool, rules: RuleRecord, scores: Array) -> None:
    unit = 100 / SCORE_SCALE / rules.score_limit
    scores[0] = clamp(mine * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[1] = clamp(theirs * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[2] = first


@kernel
def _describe_discard(seen: Record, without: int, rules: RuleRecord, out: Record) -> None:
    room = rules.score_limit - seen.scores[ME] - without
    out.extra_deadwood = (without - seen.deadwood) * (4 / SCALE)
    out.deadwood_without = without * (2 / SCALE)
    out.discard_closes = may_close(seen, without, rules)
    out.discard_is_clean = without == 0
    out.discard_nearly_closes = without <= 2 * rules.close_threshold
    out.discard_keeps_me_in = room >= 0
    out.room_without = clamp(room, -16, 16) / 16
    out.is_best_discard = without == seen.deadwood


@kernel
def _describe_natural(seen: Record, card: int, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
    held, melded, unseen, theirs, unwanted = marked
    for mark in range(_MARKS):
        near = around(card, marked[mark])[0]
        for step in range(_NEIGHBOURS):
            out.neighbours[step, mark] = _AS_FLOATS[near, step]
        out.same_rank[mark] = count(marked[mark] & RANK_OF[card]) - 1
    out.rank[card % RANKS] = 1
    in_suit = count(held & SUIT_OF[card])
    out.held_in_suit = in_suit / 4
    out.long_suit = max(in_suit + CHOICES - count(held) - 4, 0) / 2
    out.held_three_away = count(held & _THREE_AWAY[card])

    is_melded, unmelded = holds(melded, card), held & ~melded
    near_unseen, near_theirs, near_loose = around(card, unseen), around(card, theirs), around(card, unmelded)
    out.melded = is_melded
    out.outs = (not is_melded) * with_one_of_each(near_loose, near_unseen) / 2
    out.extensions = is_melded * with_one_of_each(around(card, melded), near_unseen) / 2
    out.loose_partners = how_many(near_loose) / 2
    out.dearer_loose = count(unmelded & ~_BELOW_RANK[card] & ~RANK_OF[card]) / 4
    out.cheaper_loose_points = points_of(unmelded & _BELOW_RANK[card], rules) / 16

    out.unwanted = holds(unwanted, card)
    out.completes_theirs = with_two(near_theirs)
    out.suits_theirs = with_one_of_each(near_theirs, near_unseen) / 2
    out.suits_unseen = with_two(near_unseen) / 4
    near, same_rank = around(card, seen.their_discards)
    out.they_discarded_near, out.they_discarded_rank = count(near), same_rank
    near, same_rank = around(card, seen.my_discards | seen.my_passes)
    out.i_refused_near, out.i_refused_rank = count(near) / 2, same_rank / 2


@kernel
def _describe_card(seen: Record, card: int, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
    out.points = rules.card_points[card] / 8
    out.is_up_card = is_drawing(seen) & holds(seen.up_card, card)
    if card == JOKER:
        out.known_to_them, out.rank[RANKS] = jokers_in(seen.my_known), 1
        for mark in range(_MARKS):
            out.same_rank[mark] = -1
    else:
        out.known_to_them = holds(seen.my_known, card)
        _describe_natural(seen, card, marked, rules, out)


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
    out.can_close = may_close(seen, deadwood, rules)
    out.closes_if_taken = drawing & may_close(seen, if_taken, rules)
    out.clean_if_taken = drawing & (if_taken == 0)
    room, their_room = rules.score_limit - seen.scores[ME], rules.score_limit - seen.scores[THEM]
    out.my_room = clamp(room - deadwood, -32, 32) / 32
    out.i_stay_in, out.i_stay_in_if_taken = deadwood <= room, drawing & (if_taken <= room)
    out.their_room, out.their_last_room = clamp(their_room, 0, 32) / 32, clamp(their_room, 0, 8) / 8

    held, melded, unseen, theirs, _ = marked
    out.jokers, out.their_jokers = CHOICES - count(held), jokers_in(seen.their_known)
    out.unseen_jokers = rules.jokers - jokers_in(seen.hand) - jokers_in(seen.pile) - out.their_jokers
    out.melded, out.unseen = count(melded) / 4, count(unseen) / 32
    out.outs, out.extensions = count(completers(held & ~melded) & unseen) / 4, count(completers(melded) & unseen) / 4
    for rank in range(RANKS):
        out.unseen_by_rank[rank] = count(unseen & ACES << rank) / 2 - 1

    discards = seen.their_discards & NATURALS
    out.their_known, out.their_known_points = count(theirs) / 2, points_of(theirs, rules) / 16
    out.their_known_melded = count(theirs & completers(theirs)) / 4
    out.their_discards, out.their_passes = count(discards) / 4, count(seen.their_passes & NATURALS) / 4
    out.their_mean_discard = points_of(discards, rules) / 8 / max(count(discards), 1)


@entry
def describe(seen: Record, rules: RuleRecord, cards: Array, cards_start: int, table: Array, table_start: int) -> None:
    """Write eight CARD records, lowest card first, and a TABLE record, at these places of two flat arrays."""
    hand, marked = eight_cards(seen), _marked(seen)
    clear(matrix_at(cards, cards_start, 1, CHOICES * CARD_FEATURES))
    for place in range(CHOICES):
        out = record_at(cards, cards_start + place * CARD_FEATURES, CARD)
        _describe_card(seen, lowest_card(hand), marked, rules, out)
        if not is_drawing(seen):
            _describe_discard(seen, seen.without[place], rules, out)
        hand &= hand - 1
    _describe_table(seen, marked, rules, record_at(table, table_start, TABLE))


@entry
def winning_options(seen: Record, rules: RuleRecord) -> int:
    """The options that win the match whatever the opponent holds, as bits."""
    # Both are out only while the scores are equal, and then a close that lowers mine breaks the tie.
    lowers = max(rules.clean_points, rules.joker_chinchon_points) < 0
    breaks_tie = seen.scores[THEM] > rules.score_limit and lowers and may_close(seen, 0, rules)
    hand, winning = eight_cards(seen), 0
    chinchons = chinchon_discards(hand)
    if is_drawing(seen):
        return (chinchons != 0 or (breaks_tie and seen.deadwood_if_taken == 0)) << TAKE_UP_CARD
    for place in range(CHOICES):
        chinchon = holds(chinchons, lowest_card(hand))
        winning |= chinchon << FIRST_DISCARD + place
        winning |= (chinchon or (breaks_tie and seen.without[place] == 0)) << FIRST_CLOSE + place
        hand &= hand - 1
    return winning
