"""Intervals and ratings. The unit of chance is a pair of matches on the same deals, never a single match."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

TAIL = 0.025
_Z = 1.959964
_Z_POWER = 0.841621  # four chances in five
_SMALLEST_GAP = 0.0005  # which a report rounds to none
_LEAST_SPREAD = 1e-9  # of luck, below which its slope is only rounding
ELO = 400 / math.log(10)
_PRIOR_PAIRS = 0.5  # won and lost, in each pairing

Floats = NDArray[np.float64]


class Estimate(NamedTuple):
    """A measured value and its 95% interval."""

    value: float
    """The estimate itself."""
    low: float
    """The interval's lower end."""
    high: float
    """Its upper end."""


def _lower_bound(results: Floats) -> float:
    """A quantile of the mean under Dirichlet weights, with one lost result added; a beta of equal moments stands in."""
    from scipy.special import betaincinv

    n = len(results) + 1
    mean = results.sum() / n
    if mean == 0:
        return 0.0
    variance = (np.square(results).sum() / n - mean**2) / (n + 1)
    size = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * size, (1 - mean) * size, TAIL))


def rate(results: Floats) -> Estimate:
    """The mean of independent results between 0 and 1.

    The interval is Gaffke's bound. For results that are all 0 or 1 it is exactly Clopper-Pearson's, so it stays honest
    at 0%, at 100% and for few results; and it narrows as far as pairing has cut the variance.
    """
    if not len(results):
        return Estimate(math.nan, 0.0, 1.0)
    return Estimate(float(results.mean()), _lower_bound(results), 1 - _lower_bound(1 - results))


def adjusted_rate(values: Floats) -> Estimate:
    """The mean of independent adjusted results, which may lie outside 0 to 1, and its 95% interval, kept within.

    It is the interval of a plain win rate, on a scale stretched to hold every value. So it allows for one more result,
    as bad as a loss or as good as a win. Student's interval doesn't, and fails when upsets are too rare to be seen.
    """
    if not len(values):
        return rate(values)
    if len(values) == 1:  # nothing shows how far results vary
        return Estimate(float(values.clip(0, 1)[0]), 0.0, 1.0)
    floor, ceiling = min(0.0, float(values.min())), max(1.0, float(values.max()))
    span = ceiling - floor
    _, low, high = rate((values - floor) / span)
    return Estimate(*np.clip([values.mean(), floor + span * low, floor + span * high], 0, 1).tolist())


def luck_shares(results: Floats, luck: Floats) -> Floats:
    """How much of each result's luck to take out, from 0 to 1: the slope of the other results on their luck.

    That share leaves the least variance. It is near 1 where the measure knows the players, and near 0 where one side
    wins whatever the cards. No result has a say in its own share, so what is taken out still has a mean of zero.
    """
    results, luck, others = results - results.mean(), luck - luck.mean(), len(results) - 1
    if others < 2:
        return np.zeros(len(results))
    together, spread = (pairs.sum() - pairs * (others + 1) / others for pairs in (results * luck, luck * luck))
    return np.asarray(np.clip(together / np.maximum(spread, _LEAST_SPREAD), 0, 1))


def ratio(totals: Floats, counts: Floats) -> Estimate:
    """`sum(totals) / sum(counts)`, with Student's interval by the delta method."""
    from scipy.special import stdtrit

    value, n = float(totals.sum() / (counts.sum() or 1)), len(totals)
    if n < 2 or not counts.any():
        return Estimate(value, -math.inf, math.inf)
    reach = float(stdtrit(n - 1, 1 - TAIL) * (totals - value * counts).std(ddof=1) / math.sqrt(n) / counts.mean())
    return Estimate(value, value - reach, value + reach)


def results_to_tell(results: Floats) -> int | None:
    """About how many results would show a gap from 50% of the size seen, four times in five. None if none is seen."""
    if (gap := abs(results.mean() - 0.5)) < _SMALLEST_GAP:
        return None
    variance = np.append(results, [0, 1]).var()
    return max(math.ceil((_Z + _Z_POWER) ** 2 * variance / gap**2), 2 * len(results))


def ratings(agents: int, results: Mapping[tuple[int, int], Floats], anchor: int) -> list[Estimate]:
    """Bradley-Terry ratings on the Elo scale, with `anchor` at 0. `results[i, j]` is i's results against j, by pair.

    Half a pair won and half a pair lost are added to each pairing, so an agent that never wins has a finite rating.
    Pairings share their deals, so the intervals use the sandwich covariance, clustered by deal.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, log_expit

    signs = np.zeros((len(results), agents))
    for row, pairing in enumerate(results):
        signs[row, list(pairing)] = 1, -1
    signs = np.delete(signs, anchor, axis=1)
    won = np.array([np.clip(pairs.sum(), 0, len(pairs)) for pairs in results.values()]) + _PRIOR_PAIRS
    played = np.array([len(pairs) for pairs in results.values()]) + 2 * _PRIOR_PAIRS

    def surprise(strengths: Floats) -> tuple[float, Floats]:
        gaps = signs @ strengths
        return -(won @ log_expit(gaps) + (played - won) @ log_expit(-gaps)), signs.T @ (played * expit(gaps) - won)

    def curvature(strengths: Floats) -> Floats:
        chances = expit(signs @ strengths)
        return np.asarray(signs.T * (played * chances * (1 - chances)) @ signs)

    strengths = minimize(surprise, np.zeros(agents - 1), jac=True, hess=curvature, method="trust-exact").x
    chances = expit(signs @ strengths)
    by_deal = np.zeros((max(map(len, results.values())), agents - 1))
    for pairs, chance, sign in zip(results.values(), chances, signs, strict=True):
        by_deal[: len(pairs)] += np.outer(pairs - chance, sign)
    # The added results count in the spread twice over, as in the Agresti-Coull interval.
    spread = by_deal.T @ by_deal + signs.T * (2 * _PRIOR_PAIRS * (chances**2 + (1 - chances) ** 2)) @ signs
    inverse = np.linalg.pinv(curvature(strengths))
    errors = np.sqrt(np.diag(inverse @ spread @ inverse))
    return [
        Estimate(float(ELO * strength), float(ELO * (strength - _Z * error)), float(ELO * (strength + _Z * error)))
        for strength, error in zip(np.insert(strengths, anchor, 0), np.insert(errors, anchor, 0), strict=True)
    ]
