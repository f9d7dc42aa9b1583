"""What any network's first output means."""

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 0.01  # of a sum of probabilities in half precision
_LEAST_PROBABILITY = 1e-45  # in float32


class LogitReader:
    """Gives finite logits, also for a network that ends in a softmax, which must not be put through another."""

    #: Whether the network has been seen to. A row of one 1 and zeros does not show it, as that may well be logits.
    ends_in_softmax = False

    def __call__(self, given: NDArray[np.floating]) -> NDArray[np.float64]:
        logits = given.astype(np.float64).clip(-1e38, 1e38)
        if (softened := (logits.min(axis=1, initial=0) == 0) & (abs(logits.sum(axis=1) - 1) < _ROUNDING)).any():
            self.ends_in_softmax |= bool((np.count_nonzero(logits[softened], axis=1) > 1).any())
            if self.ends_in_softmax:
                logits[softened] = np.log(logits[softened].clip(_LEAST_PROBABILITY))
        return logits
