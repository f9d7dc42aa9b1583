"""One decision under search, and what playouts have found of its moves."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._players.agent import Actions, Observations
from .._players.policy import Floats
from .guessing import Guesser


def standard_error(variance: float, guesses: int) -> float:
    """Of a mean of chances, or of their differences.

    What is rare may not have come up at all, and then the variance that was seen is far too small. So the error is as
    if two more guesses had changed the match's result, one each way.
    """
    return math.sqrt(variance / guesses + 2 / guesses**2)


class Gap(NamedTuple):
    mean: float
    spread: float
    """The standard deviation on one guess."""
    guesses: int
    error: float


@dataclasses.dataclass(eq=False)
class Trial:
    """One decision's legal moves, the policy's favourite first."""

    game: NDArray[Any]
    """An array of one GAME record, in which the observer is seat 0."""
    row: Observations
    actions: Actions
    doubts: Floats
    """How far each move's logit is below the favourite's."""
    certain: NDArray[np.bool_]
    """The moves that decide the match, whatever the hidden cards are."""
    live: NDArray[np.bool_]
    """The moves that are still being played out."""
    chances: Floats
    """(moves, guesses): the chance of winning at the end of each playout, or NaN where a move was no longer live."""
    guesser: Guesser | None = None
    their_hand: int | None = None
    """The truth, in place of guesses."""

    def afresh(self, *moves: int) -> "Trial":
        """The same decision with no playouts yet, and only these moves live."""
        return dataclasses.replace(self, live=np.isin(range(len(self.live)), moves), chances=self.chances[:, :0])

    def gap(self, move: int, other: int) -> Gap:
        """By how much a move beats another, on the guesses that both were tried on."""
        differences = self.chances[move] - self.chances[other]
        differences = differences[~np.isnan(differences)]
        n = len(differences)
        mean = float(differences.sum()) / n
        variance = max(float(differences @ differences) - n * mean * mean, 0) / (n - 1)
        exact = move == other or (self.certain[move] and self.certain[other])
        return Gap(mean, math.sqrt(variance), n, 0.0 if exact else standard_error(variance, n))
