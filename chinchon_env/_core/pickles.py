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


def state_from(fields: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
    """A field that the record has gained since version 1 is zero where a pickle lacks it."""
    if strange := (fields.keys() - set(GAME.names or ())) | (set(old_formats.GAME_1.names or ()) - fields.keys()):
        raise Refusal(f"these pickled Games do not fit this release, in the field {min(strange)!r}")
    state = np.zeros(len(fields["hands"]), GAME)
    for name, values in fields.items():
        if values.shape != state[name].shape or not np.can_cast(values.dtype, state[name].dtype):
            raise Refusal(f"these pickled Games do not fit this release, in the field {name!r}")
        state[name] = values
    return state


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """What `Games.__getstate__` returns today, from what it returned in any release."""
    if stored.get("version", 1) > VERSION:
        raise Refusal("these Games were pickled by a newer release: upgrade chinchon-env")
    return stored if "version" in stored else old_formats.games_from_version_1(stored)
