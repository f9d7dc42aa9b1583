"""What opens pickles of version 1. Nothing else in this package is here for the sake of an older format."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from ..plumbing import Refusal

# Such a pickle holds the bytes of this record. It must never change.
GAME_1 = np.dtype(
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


def keep_module_names(games: ModuleType, rules: ModuleType) -> None:
    """Such a pickle finds its classes under these."""
    sys.modules.update({"chinchon_env._games": games, "chinchon_env._rules": rules})


def games_from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    if len(stored["_state"]) != len(stored["_all"]) * GAME_1.itemsize:
        raise Refusal("these pickled Games are damaged: their state has the wrong size")
    state = np.frombuffer(stored["_state"], GAME_1)
    return {
        "fields": {name: state[name] for name in GAME_1.names or ()},
        "history": None,
        "threads": stored["_threads"],
        "rules": stored["_rules"],
        "episode": "round" if stored["_terms"][_ONE_ROUND_1] else "match",
        "reward": "points" if stored["_terms"][_PAY_POINTS_1] else "win",
    }
