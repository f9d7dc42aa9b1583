"""The interval of results that have had their luck taken out."""

import numpy as np
from numpy.typing import NDArray

from ..statistics import Estimate, rate


def adjusted_rate(values: NDArray[np.float64]) -> Estimate:
    """The mean of independent adjusted results, which may lie outside 0 to 1, and its 95% interval. Neither is clipped.

    It is the interval of a plain win rate, on a scale stretched to hold every value. So it allows for one more result,
    as bad as a loss or as good as a win. Student's interval doesn't, and fails when upsets are too rare to be seen.
    """
    if not len(values):
        return rate(values)
    floor, ceiling = min(0.0, float(values.min())), max(1.0, float(values.max()))
    if len(values) == 1:  # nothing shows how far results vary
        return Estimate(float(values[0]), floor, ceiling)
    span = ceiling - floor
    _, low, high = rate((values - floor) / span)
    return Estimate(float(values.mean()), floor + span * low, floor + span * high)
