"""Seat 0's chance of winning the match between two rounds, from the points that each seat has left."""

import math

from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.state import NOBODY, OVER, Array, Game, RuleRecord

from .networks import put
from .workspace import ENDINGS, SCORE_FEATURES, STYLES, Weights, Workspace

# A round's outlook is a mix of these endings: whether the close is clean, and the defender's points.
_CLEAN = (True, True, True, False, False, False, False, False)
_CAUGHT = (3, 18, 50, 1, 8, 16, 28, 60)
_USUAL_CLOSE = 3  # points
_OVERSHOOT = 20  # about a round's points, by which a match outlasts the points left


@kernel
def points_left(score: int, rules: RuleRecord) -> int:
    """The points that would put a seat out."""
    return int(max(rules.score_limit + 1 - score, 1))


@kernel
def describe_scores(left: int, their_left: int, first: int, edge: Array, row: Array) -> None:
    """A lead counts against the spread of the play to come, which grows as the root of the points left in all."""
    spread, sign = math.sqrt(left + their_left + _OVERSHOOT), 1.0 - 2.0 * first
    lead = (left - their_left) / spread
    ratio = math.log((left + _USUAL_CLOSE) / (their_left + _USUAL_CLOSE))
    brink = 1 / (left + _USUAL_CLOSE) - 1 / (their_left + _USUAL_CLOSE)  # where even closing may put a seat out
    start = put(row, 0, (lead, lead / spread, ratio, brink, sign / spread, sign / spread**2))
    for style in range(STYLES):
        row[start + style] = edge[style] * spread


@kernel
def _chance_at(
    score: int, their_score: int, rounds: int, first: int, work: Workspace, weights: Weights, rules: RuleRecord
) -> float:
    """After `rounds` rounds, before the next is dealt. An undecided match counts half."""
    if max(score, their_score) > rules.score_limit and score != their_score:
        return 1.0 if score < their_score else 0.0
    if rounds >= rules.max_rounds:
        return 0.5
    describe_scores(points_left(score, rules), points_left(their_score, rules), first, work.edge, work.features)
    odds = 0.0
    for i in range(SCORE_FEATURES):
        odds += work.features[i] * weights.match[i]
    return 0.5 + 0.5 * math.tanh(odds / 2)


@kernel
def chance_between_rounds(game: Game, work: Workspace, weights: Weights, rules: RuleRecord) -> float:
    """Of a game whose round has just been scored, or has yet to be played."""
    if game.phase == OVER:
        return 0.5 if game.winner == NOBODY else float(1 - game.winner)
    return _chance_at(game.scores[0], game.scores[1], game.round, game.first, work, weights, rules)


@kernel
def begin_round(game: Game, work: Workspace, weights: Weights, rules: RuleRecord) -> None:
    """Fix what is at stake in this round. It reads no card."""
    for style in range(STYLES):
        work.edge[style] = work.styles[0, style] - work.styles[1, style]
    for closer in range(PLAYERS):
        for ending in range(ENDINGS):
            closing = rules.clean_points if _CLEAN[ending] else min(_USUAL_CLOSE, rules.close_threshold)
            points = (_CAUGHT[ending], closing) if closer else (closing, _CAUGHT[ending])
            score, their_score = game.scores[0] + points[0], game.scores[1] + points[1]
            work.endings[closer, ending] = _chance_at(
                score, their_score, game.round + 1, 1 - game.first, work, weights, rules
            )
