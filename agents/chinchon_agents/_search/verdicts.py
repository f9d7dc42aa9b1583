"""What to make of a trial: which move leads, which are still worth playing out, and what each is worth.

The best of several noisy means is too good to be true. So a move's lead is shrunk towards what the policy thought of
it, as if that opinion had come from some more guesses.
"""

import math

import numpy as np

from chinchon_env.kernels.layout import sizes_by

from .._players.agent import CHANCE, Scores
from .trials import Trial, standard_error

# Fitted to the champion's decisions. Gaps between moves are in units of their spread on one guess.
_OPINION_GUESSES = 80  # that the policy's opinion is worth
_GAP_FOR_A_DOUBT, _WIDEST_GAP = 0.02, 0.4


def _expected_gap(doubt: float) -> float:
    return min(_GAP_FOR_A_DOUBT * doubt, _WIDEST_GAP)


def _lead(trial: Trial, move: int, other: int) -> tuple[float, float]:
    """By how much a move should be believed to beat another, and the standard deviation of that belief."""
    gap = trial.gap(move, other)
    opinion = gap.spread * (_expected_gap(trial.doubts[other]) - _expected_gap(trial.doubts[move]))
    weight = gap.guesses + _OPINION_GUESSES
    return (gap.guesses * gap.mean + _OPINION_GUESSES * opinion) / weight, gap.spread / math.sqrt(weight)


def leader(trial: Trial) -> int:
    """The best of the live moves. One that has never lost is not left for one that has."""
    if not trial.chances.size:
        return 0
    unbeaten = trial.live & (trial.chances == 1).all(axis=1)
    best, *others = np.flatnonzero(unbeaten if unbeaten.any() else trial.live).tolist()
    for move in others:
        if _lead(trial, move, best)[0] > 0:
            best = move
    return int(best)


def _hope(trial: Trial, move: int, best: int) -> float:
    """What knowing the truth about a move would gain on average, over playing the leader."""
    lead, deviation = _lead(trial, move, best)
    if deviation == 0:
        return 0.0
    z = abs(lead) / deviation
    return deviation * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2)


def prune(trial: Trial, least_hope: float) -> bool:
    """Drop the moves that promise less than `least_hope`, in chance of winning. Returns whether a choice is left."""
    best = leader(trial)
    for move in np.flatnonzero(trial.live).tolist():
        trial.live[move] = move == best or _hope(trial, move, best) > least_hope
    return bool(trial.live.sum() > 1)


def value_of(trial: Trial, move: int, best: int) -> tuple[float, float]:
    """A move's chance of winning and its error. If it was dropped, the leader shows how lucky its few guesses were."""
    leaders, tried = trial.chances[best], ~np.isnan(trial.chances[move])
    own, beside = trial.chances[move, tried], leaders[tried]
    if trial.certain[move]:
        return float(own[0]), 0.0
    slope = (own - own.mean()) @ beside / beside.var() / len(own) if np.ptp(beside) > 1e-9 else 0.0
    error = math.hypot(
        standard_error((own - slope * beside).var(ddof=1), len(own)),
        slope * leaders.std(ddof=1) / math.sqrt(len(leaders)),
    )
    return float(np.clip(own.mean() + slope * (leaders.mean() - beside.mean()), 0, 1)), error


def scores(trial: Trial) -> Scores:
    """Of a trial in which every move was played out. A move that is ahead of the leader by luck is level with it."""
    best = leader(trial)
    values, errors, cost_errors = np.zeros((3, sizes_by(trial.row.shape).actions))
    for move, action in enumerate(trial.actions):
        values[action], errors[action] = value_of(trial, move, best)
        cost_errors[action] = trial.gap(move, best).error
    choice = int(trial.actions[best])
    return Scores(
        CHANCE, values.clip(None, values[choice]), errors, float(values[choice]), cost_errors=cost_errors, choice=choice
    )
