"""How the champion's rounds against itself end, at several distances from the score limit."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Games, Rules
from chinchon_env.kernels import state_of
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import CHINCHON

from .kernels.odds import Pace
from .playouts import Playouts, default_policy
from .threads import in_parallel

PUTS_OUT = (1 << 15) - 1  # the points of whoever loses to a Chinchón
_MOST_TURNS = 200  # of a round that is measured
_USUAL_TURNS, _FEW_ROUNDS = 16, 200
_TINY = 1e-3


class Endings(NamedTuple):
    """A cell is a pair of `levels`: the points that would put the starter out, and the other."""

    levels: NDArray[np.int64]
    bounds: NDArray[np.int64]  # a cell's ways to end are those from `bounds[cell]` to `bounds[cell + 1]`
    points: NDArray[np.int16]  # of each way: the starter's, and the other's
    shares: NDArray[np.float32]

    def cells(self, size: int) -> NDArray[np.int64]:
        """For each entry of a table. Between two levels, rounds are taken to end as they do at the lower."""
        level = np.searchsorted(self.levels, np.arange(1, size + 1), side="right") - 1
        return level[:, None] * len(self.levels) + level

    def pace(self) -> Pace:
        points, shares = self.points[self.bounds[-2] :].astype(float), self.shares[self.bounds[-2] :].astype(float)
        shares *= points.max(axis=1) < PUTS_OUT
        mean = np.average(points.mean(axis=1), weights=shares)
        variances = np.average([np.square(points - mean).mean(axis=1), np.diff(points)[:, 0] ** 2], 1, shares)
        return Pace._make([*np.maximum([mean, *np.sqrt(variances)], _TINY).tolist(), min(float(shares.sum()), 1.0)])


def _play(playouts: Playouts, rules: Rules, left: int, their_left: int, rounds: int) -> NDArray[Any]:
    scores = rules.score_limit + 1 - left, rules.score_limit + 1 - their_left
    playouts.finish(games := state_of(Games.from_position(scores=scores, n=rounds, seed=0, rules=rules)))
    return games


def measure(
    rules: Rules, levels: Sequence[int], rounds: int, unit: int = 1, progress: Callable[[float], None] | None = None
) -> Endings:
    """Play the same deals in every cell: `rounds` of them, or fewer if they are long. Points are counted in `unit`s."""
    rules = dataclasses.replace(
        rules, score_limit=Rules().score_limit * unit, max_turns=min(rules.max_turns, _MOST_TURNS)
    )
    playouts = Playouts(default_policy(rules), rules)
    turns = _play(playouts, rules, levels[-1] * unit, levels[-1] * unit, _FEW_ROUNDS)["turns"].mean()
    rounds = min(max(int(rounds * _USUAL_TURNS / turns), _FEW_ROUNDS), rounds)

    def ways_at(left: int, their_left: int) -> tuple[NDArray[np.int16], NDArray[np.int64]]:
        games = _play(playouts, rules, left * unit, their_left * unit, rounds)
        by_chinchon = PUTS_OUT * (np.arange(PLAYERS) != games["closer"][:, None])
        won = (games["kind"] == CHINCHON) & (rules.chinchon_points is None)
        points = np.where(won[:, None], by_chinchon, np.round(games["points"] / unit))
        return np.unique(points.astype(np.int16), axis=0, return_counts=True)

    cells = [functools.partial(ways_at, left, their_left) for left in levels for their_left in levels]
    points, counts = zip(*in_parallel(cells, playouts.threads, progress), strict=True)
    shares = (np.concatenate(counts) / rounds).astype(np.float32)
    return Endings(np.array(levels), np.cumsum([0, *map(len, points)]), np.concatenate(points), shares)
