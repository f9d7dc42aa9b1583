"""From packed observations to floats. `kernels/layout.py` describes the packing."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import batch
from ..kernels.layout import check_layout, sizes_by, sizes_of
from ..kernels.state import NO_FAULT
from ..plumbing import Refusal, as_array, plain
from .layout import Observations
from .rules import Rules, RulesLike


def unpack(packed: ArrayLike, *, rules: RulesLike = None) -> Observations:
    """The float32 observations that `Games.observe(packed=True)` stands for, bit for bit.

    A row's length tells its layout. With `rules`, one of another layout than theirs is refused.
    """
    given = as_array("packed observations", packed)
    sizes = sizes_by(given.shape)
    if given.dtype != np.uint8 or given.shape[-1:] != (sizes.packed,):
        raise Refusal(
            f"packed observations must be uint8 of shape (..., {sizes.packed}), not {given.dtype} of {given.shape}"
        )
    if rules is not None:
        check_layout("a packed row of this length", sizes, sizes_of(Rules.parse(rules)))
    rows = plain(given.reshape(-1, sizes.packed), np.uint8)
    observations = np.empty((len(rows), sizes.observation), np.float32)
    if (fault := batch.unpack(rows, observations)) != NO_FAULT:
        where = ", ".join(map(str, np.unravel_index(fault, given.shape[:-1] or 1)))
        cause = "its checksum is wrong" if rows[fault].any() else "it is all zeros, as in a buffer not yet filled"
        raise Refusal(f"packed row {where} is damaged: {cause}")
    return observations.reshape(*given.shape[:-1], sizes.observation)
