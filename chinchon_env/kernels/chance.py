"""The project's own random numbers: SplitMix64, addressed by what they are for.

A stream is a function of the seed, the match, its purpose and a counter, so nothing that happened before changes it.
"""

import numpy as np

from .jit import kernel
from .state import Array

DEAL, RESHUFFLE, FIRST_PLAYER, LEARNER_SEAT, GUESS = range(5)

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@kernel
def _scramble(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(30)) * _FIRST_FACTOR
    value = (value ^ value >> np.uint64(27)) * _SECOND_FACTOR
    return value ^ value >> np.uint64(31)


@kernel
def branch(stream: np.uint64, number: int) -> np.uint64:
    """The `number`-th value of a stream, which can itself be used as a stream."""
    return _scramble(stream + (np.uint64(number) + np.uint64(1)) * _STEP)


@kernel
def stream_for(seed: np.uint64, match: int, purpose: int, counter: int) -> np.uint64:
    return branch(branch(branch(seed, match), purpose), counter)


@kernel
def below(stream: np.uint64, number: int, limit: int) -> int:
    """The `number`-th value of a stream as one of 0 to `limit - 1`. Scaling 40 bits leaves a bias under 1e-10."""
    return int(np.int64(branch(stream, number) >> np.uint64(24)) * limit >> 40)


@kernel
def shuffle(cards: Array, size: int, stream: np.uint64) -> None:
    for place in range(size - 1, 0, -1):
        other = below(stream, place, place + 1)
        cards[place], cards[other] = cards[other], cards[place]
