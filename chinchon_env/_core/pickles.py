"""A batch's state in a pickle: by version and by field name, so that a changed record can never be misread."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.state import GAME
from ..plumbing import Refusal
from . import old_formats

VERSION = 2


def fields_of(state: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: state[name].copy() for name in state.dtype.names or ()}


def state_from(fields: Mapping[str, NDArray[Any]], rule_array: NDArray[Any]) -> NDArray[Any]:
    """A field that the record has gained since version 1 is zero where a pickle lacks it. So is spare room."""
    if strange := (fields.keys() - set(GAME.names or ())) | (set(old_formats.GAME_1.names or ()) - fields.keys()):
        raise Refusal(f"these pickled Games do not fit this release, in the field {min(strange)!r}")
    state = np.zeros(len(fields["hands"]), GAME)
    for name, values in fields.items():
        own = state[name][:, : values.shape[-1]] if name in ("stock", "pile") else state[name]
        if values.shape != own.shape or not np.can_cast(values.dtype, own.dtype):
            raise Refusal(f"these pickled Games do not fit this release, in the field {name!r}")
        own[:] = values
    held = np.bitwise_count(state["hands"]).sum(axis=1, dtype=np.int64)
    if (held + state["stock_size"] + state["pile_size"] != rule_array["deck_size"]).any():
        raise Refusal("these pickled Games do not have the deck of their rules")
    return state


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """What `Games.__getstate__` returns today, from what it returned in any release."""
    if stored.get("version", 1) > VERSION:
        raise Refusal("these Games were pickled by a newer release: upgrade chinchon-env")
    return stored if "version" in stored else old_formats.games_from_version_1(stored)
