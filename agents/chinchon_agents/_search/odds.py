"""The chance of winning a match from the scores alone, before the cards are dealt."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchon_env import Games, Rules
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.plumbing import Refusal, as_array, brief

from .kernels import odds, playout

TABLE_FILE = Path(__file__).with_name("odds.npy")  # from the champion's rounds, by scripts/measure_odds.py
SIZE = 160
_STANDARD = Rules()
_QUICK_ROUNDS = 4000
_PUTS_OUT = 1 << 40  # the points of whoever loses to a Chinchón
_MAX_SCORE = 1 << 31

Table = NDArray[np.float32]


def _endings(games: Games) -> NDArray[np.int64]:
    """The points of the round just played, by seat."""
    last = games.last_round
    by_chinchon = _PUTS_OUT * (np.arange(2) != last.closer[:, None])
    return np.where((last.kind == "chinchon")[:, None], by_chinchon, last.points)


def _rising(table: Table) -> Table:
    """Even out the steps between levels, where more points left came out a little worse."""
    from_below, from_above = np.maximum.accumulate(table), np.minimum.accumulate(table[::-1])[::-1]
    return np.asarray((from_below + from_above) / 2)


def measure(rules: Rules, levels: Sequence[int], rounds: int, play_round: Callable[[Games], None]) -> Table:
    """Play the same deals with each pair of `levels` as the points left, and work the table out from how they end.

    Between two levels, rounds are taken to end as they do at the lower.
    """
    out, ways, shares = rules.score_limit + 1, [], []
    for left in levels:
        for their_left in levels:
            scores = out - left, out - their_left
            games = Games.from_position(scores=scores, n=rounds, seed=0, rules=rules, episode="round")
            play_round(games)
            points, counts = np.unique(_endings(games), axis=0, return_counts=True)
            ways.append(points)
            shares.append(counts / rounds)
    level = np.searchsorted(levels, np.arange(1, SIZE + 1), side="right") - 1
    bounds, table = np.cumsum([0, *map(len, ways)]), np.full((SIZE, SIZE), 0.5, np.float32)
    odds.solve(level[:, None] * len(levels) + level, bounds, np.concatenate(ways), np.concatenate(shares), table)
    return np.ascontiguousarray(-_rising(-_rising(table).T).T)  # it rises with my points left, and falls with theirs


@functools.lru_cache(maxsize=16)
def _table(rules: Rules) -> Table:
    if rules == _STANDARD:
        return np.asarray(np.load(TABLE_FILE, allow_pickle=False))
    levels = sorted({1, *(min(rules.close_threshold // part + 1, rules.score_limit) for part in (2, 1))})
    rule_array = terms_of(rules, "round")
    return measure(rules, levels, _QUICK_ROUNDS, lambda games: playout.play_rounds(state_of(games), rule_array))


def table_for(rules: Rules) -> Table:
    """The table goes by the points left, so one serves every score limit."""
    return _table(dataclasses.replace(rules, score_limit=_STANDARD.score_limit, max_rounds=_STANDARD.max_rounds))


def _scores(name: str, scores: object) -> NDArray[np.int64]:
    array = as_array(name, scores)
    if array.size and (array.dtype.kind not in "iuf" or not (np.abs(array) < _MAX_SCORE).all() or (array % 1).any()):
        raise Refusal(f"{name} must be a whole number of points, or an array of them, not {brief(scores)}")
    return array.astype(np.int64)


def win_chance(
    score: ArrayLike, their_score: ArrayLike, *, first: ArrayLike | None = None, rules: Rules | str | None = None
) -> NDArray[np.float64] | float:
    """The chance of winning the match at these scores, before the deal, between equally good players.

    `first` is True if I start the round, False if they do, and None for the mean of both. Arrays broadcast.
    """
    rules = Rules.parse(rules)
    starts = np.float64(0.5) if first is None else as_array("first", first)
    if first is not None and starts.dtype != bool:
        raise Refusal(f"first must be True if you start the round, False if they do, or None, not {brief(first)}")
    given = _scores("score", score), _scores("their_score", their_score), starts
    try:
        mine, theirs, starts = np.broadcast_arrays(*given)
    except ValueError:
        shapes = ", ".join(str(part.shape) for part in given[: 2 + (first is not None)])
        raise Refusal(f"the shapes {shapes} do not broadcast together") from None
    left, chances = rules.score_limit + 1 - np.stack([mine.ravel(), theirs.ravel()]), np.empty((2, mine.size))
    for starter in range(2):
        odds.look_up(left[starter], left[1 - starter], table_for(rules), chances[starter])
    chance = starts * chances[0].reshape(mine.shape) + (1 - starts) * (1 - chances[1].reshape(mine.shape))
    return chance if chance.ndim else float(chance)
