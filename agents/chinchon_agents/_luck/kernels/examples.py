"""What `scripts/train_luck.py` fits the weights on: a match's features, as the value itself computes them."""

import numpy as np

from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK
from chinchon_env.kernels.state import OVER, Array, Game, Terms

from .desk import ENDINGS, MAX_MOVES, MOVE_FEATURES, OUTLOOK_FEATURES, Desk, Weights
from .events import is_dealt
from .match import begin_round, chance_between_rounds, describe_scores, points_left
from .moves import find_move, learn_from, list_moves, meet_players
from .outlook import describe_round
from .prospects import foresee_seats
from .value import REAL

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
def _watch(game: Game, action: int, desk: Desk, weights: Weights, terms: Terms) -> tuple[int, int]:
    """Learn from a decision. Returns how many moves were listed, and which of them was made."""
    foresee_seats(game, desk.table, desk.prospects[REAL], terms)
    listed = list_moves(game, desk.prospects[REAL], desk, weights, terms)
    made = find_move(action, listed, desk)
    learn_from(game, made, desk)
    return listed, made


@entry
def list_decisions(positions: Array, actions: Array, rules: Array, desks: Array, model: Array, out: Array) -> int:
    desk, weights = desks[0], model[0]
    meet_players(desk)
    for i, action in enumerate(actions):
        decision = out[i]
        decision.seat = positions[i].mover
        decision.listed, decision.made = _watch(positions[i], action, desk, weights, rules[0])
        for move in range(decision.listed):
            decision.moves[move] = desk.moves[move]
            for feature in range(MOVE_FEATURES):
                decision.features[move, feature] = desk.move_features[move, feature]
    return len(actions)


@entry
def list_round_starts(positions: Array, edge: Array, rules: Array, out: Array) -> int:
    found = 0
    for game in positions:
        if is_dealt(game):
            left, their_left = points_left(game.scores[0], rules[0]), points_left(game.scores[1], rules[0])
            describe_scores(left, their_left, int(game.first), edge, out[found])
            found += 1
    return found


@entry
def list_draws(positions: Array, actions: Array, rules: Array, desks: Array, model: Array, out: Array) -> int:
    desk, weights = desks[0], model[0]
    terms, found = rules[0], 0
    meet_players(desk)
    for i, action in enumerate(actions):
        game, after = positions[i], positions[i + 1]
        if is_dealt(game):
            begin_round(game, desk, weights, terms)
        _watch(game, action, desk, weights, terms)
        if action == DRAW_STOCK:
            describe_round(game, desk.prospects[REAL], desk, terms)
            point = out[found]
            point.last, found = False, found + 1
            for feature in range(OUTLOOK_FEATURES):
                point.features[feature] = desk.features[feature]
            for side in range(PLAYERS):
                for ending in range(ENDINGS):
                    point.endings[side * ENDINGS + ending] = desk.endings[game.mover ^ side, ending]
        if (is_dealt(after) or after.phase == OVER) and found and not out[found - 1].last:
            out[found - 1].last, out[found - 1].ended = True, chance_between_rounds(after, desk, weights, terms)
    return found
