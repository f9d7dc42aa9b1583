"""The chance by score in a match of so many `rounds`, where only the lead counts."""

import dataclasses
import functools
import math

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules

from .._players.policy import Floats
from .endings import PUTS_OUT, Endings, measure

_DEVIATIONS = 8  # of a sum of rounds, beyond which it is taken never to go


@functools.lru_cache(maxsize=16)
def _measured(rules: Rules, deals: int) -> Endings:
    return measure(rules, [rules.score_limit + 1], deals)


def round_endings(rules: Rules, deals: int) -> Endings:
    """How rounds end from level scores, far from any limit."""
    usual = Rules()
    return _measured(
        dataclasses.replace(rules, rounds=None, score_limit=usual.score_limit, max_rounds=usual.max_rounds), deals
    )


@functools.lru_cache(maxsize=64)
def _by_deficit(rules: Rules, deals: int, rounds: int) -> Floats:
    """The starter's chance with so many rounds to come, for each deficit. The middle entry is for level scores."""
    if not rounds:
        return np.array([1, 0.5, 0])
    _, _, points, shares = round_endings(rules, deals)
    goes_on, (loses, wins) = points.max(axis=1) < PUTS_OUT, shares.astype(float) @ (points == PUTS_OUT)
    gains, shares = np.diff(points[goes_on].astype(np.int64))[:, 0], shares[goes_on]
    reach = int(abs(gains).max(initial=0)) * min(rounds, math.ceil(_DEVIATIONS * math.sqrt(rounds))) + 1
    size = 2 * reach + 1
    one = np.fft.rfft(np.bincount(gains % size, shares, size))  # the rounds that the other starts are its mirror image
    total = np.roll(np.fft.irfft(one ** ((rounds + 1) // 2) * one.conj() ** (rounds // 2), size), reach)
    by_chinchon = (1 - wins - loses) ** np.arange(rounds) @ np.resize([wins, loses], rounds)
    return np.asarray((by_chinchon + total[::-1].cumsum()[::-1] - total / 2).clip(0, 1))


def starters_chances(deficits: NDArray[np.int64], rounds: NDArray[np.int64], rules: Rules, deals: int) -> Floats:
    """For the player who starts the next round, so many points behind. A draw counts half."""
    chances = np.empty(len(deficits))
    for number in np.unique(rounds).tolist():
        table, own = _by_deficit(rules, deals, number), rounds == number
        chances[own] = table.take(deficits[own] + len(table) // 2, mode="clip")
    return chances
