"""A batch's state in a pickle: by version and by field name, so that a changed record can never be misread."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.state import GAME
from ..plumbing import Refusal

VERSION = 2

# Release 1.0.0 pickled the bytes of this record. It must never change.
_GAME_1 = np.dtype(
    [
        ("hands", "<i8", 2),
        ("deadwood", "<i2", 2),
        ("without", "<i2", 8),
        *((name, "<i2") for name in ("best_without", "turn")),
        *((name, "i1") for name in ("phase", "mover", "first", "stock_size", "pile_size", "last_action", "last_taken")),
        *((name, "<i8", 2) for name in ("known", "discards", "passes")),
        ("pile_cards", "<i8"),
        *((name, "i1", 28) for name in ("stock", "pile")),
        ("winner", "i1"),
        ("truncated", "?"),
        *((name, "<i2") for name in ("round", "reshuffles")),
        ("scores", "<i4", 2),
        ("seed", "<u8"),
        *((name, "<i8") for name in ("match", "next_match")),
        ("shown", "<i8", 2),
        ("points", "<i2", 2),
        *((name, "<i2") for name in ("laid_off", "turns")),
        *((name, "i1") for name in ("kind", "closer")),
    ],
    align=True,
)
_ONE_ROUND_1, _PAY_POINTS_1 = 74, 75  # where its rules' record had these bytes


def fields_of(state: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {name: state[name].copy() for name in state.dtype.names or ()}


def state_from(fields: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
    """A field that the record has gained since release 1.0.0 is zero where a pickle lacks it."""
    if strange := (fields.keys() - set(GAME.names or ())) | (set(_GAME_1.names or ()) - fields.keys()):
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
    if "version" in stored:
        return stored
    if len(stored["_state"]) != len(stored["_all"]) * _GAME_1.itemsize:
        raise Refusal("these pickled Games are damaged: their state has the wrong size")
    return {
        "fields": fields_of(np.frombuffer(stored["_state"], _GAME_1)),
        "history": None,
        "threads": stored["_threads"],
        "rules": stored["_rules"],
        "episode": "round" if stored["_terms"][_ONE_ROUND_1] else "match",
        "reward": "points" if stored["_terms"][_PAY_POINTS_1] else "win",
    }
