"""Intervals that hold whenever one looks, by betting against each possible mean.

A gambler who stakes a fixed share of their wealth on each result being above `m` gains nothing on average if the mean
is `m`. So by Ville's inequality they ever multiply it by 40 one time in 40 at most, and likewise one who bets on below.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .schedule import PAIR
from .statistics import TAIL, Estimate, Floats

# The wealth is split among these stakes. Large ones settle a wide gap soon, and small ones a narrow gap at all.
_STAKES = np.array([0.8, 0.5, 0.3, 0.15, 0.07, 0.03, 0.012, 0.005])
_LOG_SHARES = np.log([0.3, 0.22, 0.16, 0.12, 0.08, 0.06, 0.04, 0.02])
_ENOUGH = -math.log(TAIL)
_OVERHANG = 0.25  # how far outside 0 to 1 a result less its luck is taken to go
_FIRST_SPREAD = 0.1  # of luck that explained its results whole, as if seen before the first
_TIGHTEST = 30  # results, around which the interval of an unbounded measure is widened least


def _gains(values: Floats, mean: float, overhang: float) -> Any:
    return np.log1p(np.multiply.outer((values - mean) / (mean + overhang), _STAKES))


def _wealth(gains: Floats) -> Any:
    return np.logaddexp.reduce(gains + _LOG_SHARES, axis=-1)


def _lower_bound(values: Floats, overhang: float) -> float:
    from scipy.optimize import brentq

    distinct, counts = np.unique(values, return_counts=True)

    def surplus(mean: float) -> float:
        return float(_wealth(counts @ _gains(distinct, mean, overhang))) - _ENOUGH

    low, high = 1e-9, 1 - 1e-9
    return 0.0 if surplus(low) <= 0 else 1.0 if surplus(high) >= 0 else float(brentq(surplus, low, high))


def anytime_rate(values: Floats, *, less_luck: bool = False) -> Estimate:
    """The mean of independent results from 0 to 1, or of those that `luck_taken_out` gives."""
    if not len(values):
        return Estimate(math.nan, 0.0, 1.0)
    overhang = _OVERHANG * less_luck
    return Estimate(
        float(values.mean().clip(0, 1)), _lower_bound(values, overhang), 1 - _lower_bound(1 - values, overhang)
    )


def widened(estimate: Estimate, n: int) -> Estimate:
    """From the 95% interval of a fixed number of results to Robbins's normal mixture, which nearly holds for all."""
    factor = math.sqrt((1 + _TIGHTEST / n) * math.log((1 + n / _TIGHTEST) / (2 * TAIL) ** 2)) / 1.96
    return Estimate(estimate.value, *(estimate.value + factor * (end - estimate.value) for end in estimate[1:]))


def luck_taken_out(results: Floats, luck: Floats, before: Any = (0.0,) * 5) -> tuple[Floats, Floats]:
    """Each result less a share of its luck, by the slope of those before it; and the sums to go on from."""
    terms = np.stack([np.ones(len(luck)), results, luck, results * luck, luck * luck], axis=1)
    sums = np.cumsum(np.vstack([before, terms]), axis=0)
    n, won, lucky, together, spread = sums[:-1].T
    together, spread = together - won * lucky / n.clip(1), spread - lucky**2 / n.clip(1)
    shares = ((together + _FIRST_SPREAD) / (spread + _FIRST_SPREAD)).clip(0, 1)
    return (results - shares * luck).clip(-_OVERHANG, 1 + _OVERHANG), sums[-1]


class Judge:
    """Follows a duel pair by pair, until an even win rate is ruled out."""

    def __init__(self, paired: bool, luck: bool) -> None:
        self._unit, self._overhang, self.decided = PAIR if paired else 1, _OVERHANG * luck, False
        self._sums, self._gains = np.zeros(5), np.zeros((1, 2, len(_STAKES)))

    def accept(self, rows: NDArray[Any]) -> int:
        """Given the next whole pairs of matches, how many of those matches count."""
        results, luck = (rows[name].reshape(-1, self._unit).mean(axis=1, dtype=float) for name in ("result", "luck"))
        values, self._sums = luck_taken_out(results, luck, self._sums)
        gains = _gains(np.stack([values, 1 - values], axis=1), 0.5, self._overhang)
        gains = np.cumsum(np.concatenate([self._gains, gains]), axis=0)
        clear = np.flatnonzero(_wealth(gains[:: PAIR // self._unit]).max(axis=1) > _ENOUGH)
        self._gains, self.decided = gains[-1:], bool(len(clear))
        return int(clear[0]) * PAIR if self.decided else len(rows)
