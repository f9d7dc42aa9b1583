"""From packed observations to floats. `kernels/layout.py` describes the packing."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import batch
from ..kernels.layout import OBSERVATION_SIZE, PACKED_SIZE
from ..kernels.state import NO_FAULT
from ..plumbing import Refusal, as_array, plain
from .layout import Observations


def unpack(packed: ArrayLike) -> Observations:
    """The float32 observations (..., 419) that `Games.observe(packed=True)` stands for, bit for bit."""
    given = as_array("packed observations", packed)
    if given.dtype != np.uint8 or given.shape[-1:] != (PACKED_SIZE,):
        raise Refusal(
            f"packed observations must be uint8 of shape (..., {PACKED_SIZE}), not {given.dtype} of {given.shape}"
        )
    rows = plain(given.reshape(-1, PACKED_SIZE), np.uint8)
    observations = np.empty((len(rows), OBSERVATION_SIZE), np.float32)
    if (fault := batch.unpack(rows, observations)) != NO_FAULT:
        where = ", ".join(map(str, np.unravel_index(fault, given.shape[:-1] or 1)))
        cause = "its checksum is wrong" if rows[fault].any() else "it is all zeros, as in a buffer not yet filled"
        raise Refusal(f"packed row {where} is damaged: {cause}")
    return observations.reshape(*given.shape[:-1], OBSERVATION_SIZE)
