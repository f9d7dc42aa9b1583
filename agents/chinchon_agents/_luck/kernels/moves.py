"""What a player is likely to do: a small model of each style, and a belief in which style a seat plays.

Much of a card's luck comes through the discard that follows it, which the other seat may take. So the better the moves
are foreseen, the more luck comes out.
"""

import numpy as np

from chinchon_env.kernels.deck import (
    CHOICES,
    JOKER,
    PLAYERS,
    holds,
    jokers_in,
    less,
    lowest_card,
    place_of,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK, NARROW, TAKE_UP_CARD
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.play import closing_discards, low_enough, up_card
from chinchon_env.kernels.showdown import kind_of
from chinchon_env.kernels.state import CHINCHON, DRAWING, JOKER_CHINCHON, Array, Game, RuleRecord

from .lanes import EACH, FULL, add_wide, at_most, in_lane, lane, wide_lane
from .match import points_left
from .networks import capped, linear, put, rectified, softmax
from .prospects import foresee, outs, partners
from .splice import spliced
from .workspace import CLOSING, DISCARDING, MOVE_FEATURES, STYLES, TAKING, Weights, Workspace

UNLISTED = -1
CLOSE = NARROW.close
_CLOSING_BONUS = 4  # points, as `lookahead` counts them
_WORTH_LISTING = 4  # points of burden beyond the best discard's
_PRIOR = (0.3, 0.3, 0.38, 0.02)
_SLIPS = (0.02, 0.02, 0.05, 1.0)  # how often a style's move is taken to be any card at all
_DRIFT = 0.002  # the chance, at each move, that a seat's style is drawn anew


@kernel
def burden(deadwood: int, rules: RuleRecord) -> int:
    """What a deadwood is worth avoiding: itself, less a bonus if it can close."""
    closing = (deadwood if deadwood else rules.clean_points) - _CLOSING_BONUS
    return int(deadwood if deadwood > rules.close_threshold else closing)


@kernel
def _unseen(game: Game, rules: RuleRecord) -> int:
    """The cards that the mover cannot place."""
    return less(less(less(rules.deck, game.hands[game.mover]), game.pile_cards), game.known[1 - game.mover])


@kernel
def _describe_table(game: Game, row: Array, rules: RuleRecord) -> int:
    seat = game.mover
    for i in range(MOVE_FEATURES):
        row[i] = 0
    return put(row, 0, (
        capped(game.turn, 16.0),
        capped(points_left(game.scores[seat], rules), 60.0),
        capped(points_left(game.scores[1 - seat], rules), 60.0),
        capped(count(game.known[1 - seat]), 4.0),
        jokers_in(game.hands[seat]) / 2,
        capped(game.deadwood[seat], 40.0),
    ))  # fmt: skip


@spliced
def _list_draws(game: Game, prospects: Array, work: Workspace, rules: RuleRecord) -> int:
    hand, card, deadwood = game.hands[game.mover], up_card(game), game.deadwood[game.mover]
    rest = _unseen(game, rules)
    size, total, closes, good = max(count(rest), 1), 0, 0, 0
    while rest:
        after = prospects[lowest_card(rest)]
        total += burden(after, rules)
        closes += after <= rules.close_threshold
        good += after < game.best_without
        rest &= rest - 1
    advantage = total / size - burden(game.best_without, rules)
    row = work.move_features[1]
    put(row, _describe_table(game, row, rules), (
        1.0 * (game.best_without < deadwood),  # greedy takes it
        1.0 * (advantage > 0),  # lookahead does
        capped(advantage, 10.0),
        capped(deadwood - game.best_without, 20.0),
        capped(game.best_without, 15.0),
        1.0 * low_enough(game, game.best_without, rules),
        1.0 * (game.best_without == 0),
        capped(rules.card_points[card], 10.0),
        1.0 * (card == JOKER),
        1.0 * holds(outs(hand, rules), card),
        1.0 * holds(partners(hand, rules), card),
        3 * closes / size,
        good / size,
        capped(count(outs(hand | 1 << card, rules) & ~outs(hand, rules) & _unseen(game, rules)), 4.0),
        capped(deadwood - total / size, 10.0),
    ))  # fmt: skip
    work.moves[0], work.moves[1] = DRAW_STOCK, TAKE_UP_CARD
    return 2


@kernel
def _best_close(game: Game, rules: RuleRecord) -> tuple[int, int]:
    """The discard that leaves the least deadwood, and the kind of close that it would make."""
    hand = rest = game.hands[game.mover]
    best, best_kind = JOKER, -1
    for place in range(CHOICES):
        card = lowest_card(rest)
        rest &= rest - 1
        if game.without[place] == game.best_without:
            kind = kind_of(less(hand, 1 << card), game.best_without, rules)
            if best_kind < 0 or kind < best_kind:  # the kinds are numbered from the best
                best, best_kind = card, kind
    return best, best_kind


@spliced
def _list_discards(game: Game, work: Workspace, rules: RuleRecord) -> int:
    """List the discards that are worth a thought, and the best close if there is one."""
    hand, them, unseen = game.hands[game.mover], 1 - game.mover, _unseen(game, rules)
    without = 0
    for place in range(CHOICES):
        without |= in_lane(min(game.without[place], FULL), place)
    foresee(hand, without, work.table, rules)
    closing, near_closing = min(rules.close_threshold, FULL) * EACH, min(rules.close_threshold + 8, FULL) * EACH
    rest, size, sums = unseen, max(count(unseen), 1), (0, 0)
    closes = cleans = nearly = 0  # in lanes
    while rest:
        after = work.table[lowest_card(rest)]
        rest &= rest - 1
        sums, closes = add_wide(sums, after), closes + at_most(after, closing)
        cleans, nearly = cleans + at_most(after, 0), nearly + at_most(after, near_closing)
    burdens = scratch(CHOICES)
    lightest = most_closes = 0
    for place in range(CHOICES):
        bonus = _CLOSING_BONUS * lane(closes, place) - rules.clean_points * lane(cleans, place)
        burdens[place] = wide_lane(sums, place) - bonus
        lightest = place if burdens[place] < burdens[lightest] else lightest
        most_closes = max(most_closes, lane(closes, place))
    plainest, kind = _best_close(game, rules)
    can_close = holds(closing_discards(game, hand, rules), plainest)
    wanted, near_wanted = outs(game.known[them], rules), partners(game.known[them], rules)
    spurned, melding = game.discards[them] | game.passes[them], outs(hand, rules)
    found, rest = 0, hand & ~(2 << JOKER)
    while rest:
        card = lowest_card(rest)
        rest &= rest - 1
        place, kept = place_of(hand, card), less(hand, 1 << card)
        worse = (burdens[place] - burdens[lightest]) / size
        if worse > _WORTH_LISTING and card != plainest:
            continue
        near, rank = partners(1 << card, rules), rules.rank_of[card] if card < JOKER else 0
        row = work.move_features[found]
        put(row, _describe_table(game, row, rules), (
            1.0 * (card == plainest),  # greedy's discard
            1.0 * (place == lightest),  # lookahead's
            worse / _WORTH_LISTING,
            capped(game.without[place] - game.best_without, 8.0),
            capped(rules.card_points[card], 10.0),
            capped((most_closes - lane(closes, place)) / size, 0.2),
            capped((lane(nearly, lightest) - lane(nearly, place)) / size, 0.2),
            3 * lane(closes, place) / size,
            1.0 * can_close,
            1.0 * holds(melding, card),
            capped(count(melding & ~outs(kept, rules) & unseen), 4.0),  # the outs that go with it
            capped(count(near & kept), 3.0),
            capped(count(near & unseen), 7.0),
            capped(count(rank & unseen), 3.0),
            1.0 * holds(wanted, card) + 0.5 * holds(near_wanted, card),
            capped(count(rank & spurned), 2.0),
            capped(count(near & ~rank & spurned), 2.0),
            1.0 * holds(game.known[game.mover], card),
        ))  # fmt: skip
        work.moves[found] = DISCARD + card
        found += 1
    if not can_close:
        return found
    row = work.move_features[found]
    put(row, _describe_table(game, row, rules), (
        capped(game.best_without, 5.0),
        1.0 * (game.best_without == 0),
        1.0 * (kind in (CHINCHON, JOKER_CHINCHON)),
        1.0 * (game.best_without > 0 and game.scores[game.mover] + game.best_without > rules.score_limit),
        3 * lane(cleans, lightest) / size,
        capped(points_left(game.scores[game.mover], rules), 15.0),
        capped(points_left(game.scores[them], rules), 20.0),
        jokers_in(unseen) / 2,
        jokers_in(game.known[them]) / 2,
    ))  # fmt: skip
    work.moves[found] = CLOSE + plainest
    return found + 1


@kernel
def kind_of_move(action: int) -> int:
    return TAKING if action < DISCARD else DISCARDING if action < CLOSE else CLOSING


@entry
def list_moves(game: Game, prospects: Array, work: Workspace, weights: Weights, rules: RuleRecord) -> int:
    """Write the mover's likely moves and each style's chances of making them, and return how many there are."""
    if game.phase == DRAWING:
        found = _list_draws(game, prospects[game.mover], work, rules)
    else:
        found = _list_discards(game, work, rules)
    for move in range(found):
        if work.moves[move] == DRAW_STOCK or found == 1:
            for style in range(STYLES):
                work.chances[move, style] = 0
        else:
            kind = kind_of_move(work.moves[move])
            rectified(work.move_features[move], weights.move_hidden[kind], work.first)
            linear(work.first, weights.move_scores[kind], work.chances[move])
    for style in range(STYLES):
        softmax(work.chances[:found, style])
    return found


@kernel
def find_move(action: int, found: int, work: Workspace) -> int:
    """Where an action stands among the listed moves. Any close counts as the listed one."""
    for move in range(found):
        if work.moves[move] == action or min(work.moves[move], action) >= CLOSE:
            return move
    return UNLISTED


@kernel
def meet_players(work: Workspace) -> None:
    for seat in range(PLAYERS):
        for style in range(STYLES):
            work.styles[seat, style] = _PRIOR[style]


@kernel
def learn_from(game: Game, move: int, work: Workspace) -> None:
    """Update the belief in the mover's style, by Bayes's rule, for the listed move that it made."""
    styles, by_lot, total = work.styles[game.mover], 1 / (2 if game.phase == DRAWING else CHOICES), 0.0
    for style in range(STYLES):
        foreseen = np.float32(0) if move == UNLISTED else work.chances[move, style]
        styles[style] *= (1 - _SLIPS[style]) * foreseen + _SLIPS[style] * by_lot
        total += styles[style]
    for style in range(STYLES):
        styles[style] = (1 - _DRIFT) * styles[style] / total + _DRIFT * _PRIOR[style]
