"""What `scripts/train_luck.py` fits the weights on: a match's features, as the value itself computes them."""

import numpy as np

from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK
from chinchon_env.kernels.state import OVER, Array, Game, RuleRecord

from .events import is_dealt
from .match import begin_round, chance_between_rounds, describe_scores, points_left
from .moves import find_move, learn_from, list_moves, meet_players
from .outlook import describe_round
from .prospects import foresee_seats
from .value import REAL
from .workspace import ENDINGS, MAX_MOVES, MOVE_FEATURES, OUTLOOK_FEATURES, Weights, Workspace

DECISION = np.dtype(
    [
        ("seat", "i8"),
        ("listed", "i8"),
        ("made", "i8"),
        ("moves", "i8", MAX_MOVES),
        ("features", "f4", (MAX_MOVES, MOVE_FEATURES)),
    ]
)
DRAWING_POINT = np.dtype(
    [
        ("features", "f4", OUTLOOK_FEATURES),
        ("endings", "f4", PLAYERS * ENDINGS),  # the mover's closes first
        ("last", "i4"),  # whether it is the round's last
        ("ended", "f4"),  # if so, the value after the round
    ]
)


@kernel
def _watch(game: Game, action: int, work: Workspace, weights: Weights, rules: RuleRecord) -> tuple[int, int]:
    """Learn from a decision. Returns how many moves were listed, and which of them was made."""
    foresee_seats(game, work.table, work.prospects[REAL], rules)
    listed = list_moves(game, work.prospects[REAL], work, weights, rules)
    made = find_move(action, listed, work)
    learn_from(game, made, work)
    return listed, made


@entry
def list_decisions(positions: Array, actions: Array, rule_array: Array, desks: Array, model: Array, out: Array) -> int:
    work, weights = desks[0], model[0]
    meet_players(work)
    for i, action in enumerate(actions):
        decision = out[i]
        decision.seat = positions[i].mover
        decision.listed, decision.made = _watch(positions[i], action, work, weights, rule_array[0])
        for move in range(decision.listed):
            decision.moves[move] = work.moves[move]
            for feature in range(MOVE_FEATURES):
                decision.features[move, feature] = work.move_features[move, feature]
    return len(actions)


@entry
def list_round_starts(positions: Array, edge: Array, rule_array: Array, out: Array) -> int:
    found = 0
    for game in positions:
        if is_dealt(game):
            left, their_left = points_left(game.scores[0], rule_array[0]), points_left(game.scores[1], rule_array[0])
            describe_scores(left, their_left, int(game.first), edge, out[found])
            found += 1
    return found


@entry
def list_draws(positions: Array, actions: Array, rule_array: Array, desks: Array, model: Array, out: Array) -> int:
    work, weights = desks[0], model[0]
    rules, found = rule_array[0], 0
    meet_players(work)
    for i, action in enumerate(actions):
        game, after = positions[i], positions[i + 1]
        if is_dealt(game):
            begin_round(game, work, weights, rules)
        _watch(game, action, work, weights, rules)
        if action == DRAW_STOCK:
            describe_round(game, work.prospects[REAL], work, rules)
            point = out[found]
            point.last, found = False, found + 1
            for feature in range(OUTLOOK_FEATURES):
                point.features[feature] = work.features[feature]
            for side in range(PLAYERS):
                for ending in range(ENDINGS):
                    point.endings[side * ENDINGS + ending] = work.endings[game.mover ^ side, ending]
        if (is_dealt(after) or after.phase == OVER) and found and not out[found - 1].last:
            out[found - 1].last, out[found - 1].ended = True, chance_between_rounds(after, work, weights, rules)
    return found
