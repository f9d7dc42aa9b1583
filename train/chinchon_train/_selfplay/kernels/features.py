"""What the policy is shown, written from a game straight into the rollout. `records` says what each feature means."""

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
    less,
    lowest_card,
)  # fmt: skip
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CLOSE, DISCARD, DRAW_STOCK, SCALE, SCORE_SCALE, TAKE_UP_CARD
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.melds import points_of
from chinchon_env.kernels.play import may_close, up_card
from chinchon_env.kernels.showdown import kind_of
from chinchon_env.kernels.state import CHINCHON, DRAWING, Array, Game, RuleRecord

from .records import FIRST_CLOSE, FIRST_DISCARD, MARKS, NOT_OFFERED, OPTIONS, SCORE_BOUND, SCORE_STEPS, STEPS, Record
from .triples import around, completers, loose, partners, with_one_of_each, with_two

_MARKS, _NEIGHBOURS = len(MARKS), len(STEPS)
_AS_FLOATS = (np.arange(1 << _NEIGHBOURS)[:, None] >> np.arange(_NEIGHBOURS) & 1).astype(np.float32)
_BELOW_RANK = np.array([ACES * ((1 << card % RANKS) - 1) for card in range(JOKER)])
_THREE_AWAY = np.array([(1 << card + 6 | 1 << card) >> 3 for card in range(JOKER)]) & SUIT_OF


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def _eight_cards(game: Game) -> int:
    hand: int = game.hands[game.mover]
    return join(hand, 1 << up_card(game)) if game.phase == DRAWING else hand


@kernel
def _marked(game: Game) -> tuple[int, int, int, int, int]:
    """The naturals that have each of MARKS."""
    other = 1 - game.mover
    held, theirs = _eight_cards(game) & NATURALS, game.known[other] & NATURALS
    unseen = NATURALS & ~(held | game.pile_cards | theirs)
    return held, held & completers(held), unseen, theirs, (game.discards[other] | game.passes[other]) & NATURALS


@kernel
def write_scores(game: Game, seat: int, rules: RuleRecord, scores: Array) -> None:
    unit = 100 / SCORE_SCALE / rules.score_limit
    scores[0] = clamp(game.scores[seat] * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[1] = clamp(game.scores[1 - seat] * unit, -SCORE_BOUND, SCORE_BOUND)
    scores[2] = game.first == seat


@kernel
def _describe_discard(game: Game, without: int, rules: RuleRecord, out: Record) -> None:
    room = rules.score_limit - game.scores[game.mover] - without
    out.extra_deadwood = (without - game.deadwood[game.mover]) * (4 / SCALE)
    out.deadwood_without = without * (2 / SCALE)
    out.discard_closes = may_close(game, without, rules)
    out.discard_is_clean = without == 0
    out.discard_nearly_closes = without <= 2 * rules.close_threshold
    out.discard_keeps_me_in = room >= 0
    out.room_without = clamp(room, -16, 16) / 16
    out.is_best_discard = without == game.deadwood[game.mover]


@kernel
def _describe_natural(game: Game, card: int, marked: tuple[int, ...], rules: RuleRecord, out: Record) -> None:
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
    out.loose_partners = partners(near_loose) / 2
    out.dearer_loose = count(unmelded & ~_BELOW_RANK[card] & ~RANK_OF[card]) / 4
    out.cheaper_loose_points = points_of(unmelded & _BELOW_RANK[card], rules) / 16

    out.unwanted = holds(unwanted, card)
    out.completes_theirs = with_two(near_theirs)
    out.suits_theirs = with_one_of_each(near_theirs, near_unseen) / 2
    out.suits_unseen = with_two(near_unseen) / 4
    near, same_rank = around(card, game.discards[1 - game.mover])
    out.they_discarded_near, out.they_discarded_rank = count(near), same_rank
    near, same_rank = around(card, game.discards[game.mover] | game.passes[game.mover])
    out.i_refused_near, out.i_refused_rank = count(near) / 2, same_rank / 2


@entry
def describe_cards(game: Game, rules: RuleRecord, cards: Array) -> None:
    """Fill in eight CARD records, which come in as zeros, lowest card first."""
    hand, marked, drawing = _eight_cards(game), _marked(game), game.phase == DRAWING
    known = game.known[game.mover]
    for place in range(CHOICES):
        card, out = lowest_card(hand), cards[place]
        hand &= hand - 1
        out.points = rules.card_points[card] / 8
        if drawing:
            out.is_up_card = card == up_card(game)
        else:
            _describe_discard(game, game.without[place], rules, out)
        if card == JOKER:
            out.known_to_them, out.rank[RANKS] = jokers_in(known), 1
            for mark in range(_MARKS):
                out.same_rank[mark] = -1
        else:
            out.known_to_them = holds(known, card)
            _describe_natural(game, card, marked, rules, out)


@entry
def describe_table(game: Game, rules: RuleRecord, out: Record) -> None:
    seat, other, drawing = game.mover, 1 - game.mover, game.phase == DRAWING
    out.drawing = drawing
    out.turn = min(game.turn, SCALE) * (4 / SCALE)
    out.stock = game.stock_size / SCALE
    write_scores(game, seat, rules, out.scores)
    for step, score in enumerate(SCORE_STEPS):
        out.my_score_above[step] = clamp((out.scores[0] - score / SCORE_SCALE) * 8, 0, 1)
        out.their_score_above[step] = clamp((out.scores[1] - score / SCORE_SCALE) * 8, 0, 1)

    deadwood, if_taken = game.deadwood[seat], drawing * game.best_without
    out.deadwood, out.deadwood_if_taken = deadwood * (2 / SCALE), if_taken * (2 / SCALE)
    out.gain_if_taken = drawing * (deadwood - if_taken) * (4 / SCALE)
    out.can_close = may_close(game, deadwood, rules)
    out.closes_if_taken = drawing & may_close(game, if_taken, rules)
    out.clean_if_taken = drawing & (if_taken == 0)
    room, their_room = rules.score_limit - game.scores[seat], rules.score_limit - game.scores[other]
    out.my_room = clamp(room - deadwood, -32, 32) / 32
    out.i_stay_in, out.i_stay_in_if_taken = deadwood <= room, drawing & (if_taken <= room)
    out.their_room, out.their_last_room = clamp(their_room, 0, 32) / 32, clamp(their_room, 0, 8) / 8

    held, melded, unseen, theirs, _ = _marked(game)
    out.jokers, out.their_jokers = CHOICES - count(held), jokers_in(game.known[other])
    out.unseen_jokers = rules.jokers - jokers_in(game.hands[seat]) - jokers_in(game.pile_cards) - out.their_jokers
    out.melded, out.unseen = count(melded) / 4, count(unseen) / 32
    out.outs, out.extensions = count(completers(held & ~melded) & unseen) / 4, count(completers(melded) & unseen) / 4
    for rank in range(RANKS):
        out.unseen_by_rank[rank] = count(unseen & ACES << rank) / 2 - 1

    discards = game.discards[other] & NATURALS
    out.their_known, out.their_known_points = count(theirs) / 2, points_of(theirs, rules) / 16
    out.their_known_melded = count(theirs & ~loose(theirs)) / 4
    out.their_discards, out.their_passes = count(discards) / 4, count(game.passes[other] & NATURALS) / 4
    out.their_mean_discard = points_of(discards, rules) / 8 / max(count(discards), 1)


@entry
def list_options(game: Game, rules: RuleRecord, decision: Record) -> None:
    """The legal moves, or only those that win the match at once if there are some. A second joker is no option."""
    hand = rest = _eight_cards(game)
    # Both are out only while the scores are equal, and then a close that lowers mine breaks the tie.
    breaks_tie = (
        game.scores[1 - game.mover] > rules.score_limit and max(rules.clean_points, rules.joker_chinchon_points) < 0
    )
    offered = winning = 0  # as bits, by option
    for place in range(CHOICES):
        card, without, first = lowest_card(rest), game.without[place], rest & 1 << JOKER + 1 != rest
        rest &= rest - 1
        decision.actions[FIRST_DISCARD + place], decision.actions[FIRST_CLOSE + place] = DISCARD + card, CLOSE + card
        discard, close = (
            first << FIRST_DISCARD + place,
            (first & may_close(game, without, rules)) << FIRST_CLOSE + place,
        )
        offered |= discard | close
        if without == 0:
            winning |= discard | close if kind_of(less(hand, 1 << card), 0) == CHINCHON else close * breaks_tie
    decision.actions[DRAW_STOCK], decision.actions[TAKE_UP_CARD] = DRAW_STOCK, TAKE_UP_CARD
    decision.certain = winning != 0
    if game.phase == DRAWING:
        offered = 1 << TAKE_UP_CARD | (winning == 0) << DRAW_STOCK
    elif winning:
        offered = winning
    for option in range(OPTIONS):
        decision.actions[option] = decision.actions[option] if offered >> option & 1 else NOT_OFFERED
