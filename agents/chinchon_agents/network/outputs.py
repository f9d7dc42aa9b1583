"""What any network's first output means."""

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 0.01  # of a sum of probabilities in half precision
_LEAST_PROBABILITY = 1e-45  # in float32


def are_probabilities(given: NDArray[np.floating]) -> NDArray[np.bool_]:
    """By row: whether it came out of a softmax."""
    return np.asarray((given.min(axis=1, initial=0) == 0) & (abs(given.sum(axis=1) - 1) < _ROUNDING))


def as_logits(given: NDArray[np.float64]) -> NDArray[np.float64]:
    """Finite logits, also from a network that ends in a softmax, which must not be put through another."""
    logits = given.clip(-1e38, 1e38)
    if (softened := are_probabilities(logits)).any():
        logits[softened] = np.log(logits[softened].clip(_LEAST_PROBABILITY))
    return logits
