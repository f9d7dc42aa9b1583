"""The luck of a recorded match, event by event and in all."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchon_env import MatchRecord, Rules
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.kernels.state import GAME
from chinchon_env.plumbing import Refusal

from .kernels.events import EVENT, EVENT_KINDS, find_luck
from .kernels.workspace import MAX_LINES, WEIGHTS, WORKSPACE

LUCK_VERSION = 1
WEIGHTS_FILE = Path(__file__).with_name(f"luck-{LUCK_VERSION}.npz")
_FROZEN_FOR = ("ranks", "suits", "hand_size", "wild_ace", "rounds")  # the fields that must be standard


class LuckEvent(NamedTuple):
    """One event of chance. Its figures are seat 0's chance of winning the match."""

    kind: str
    """"lot", for who starts the match, "deal" or "draw"."""
    decision: int
    """The row of `record.decisions()` that drew the card, or that the lot or the deal came just before."""
    seat: int
    """Who drew the card, or who starts."""
    value: float
    """With what came."""
    expected: float
    """The mean over what could have come."""

    @property
    def luck(self) -> float:
        """Seat 0's. Seat 1's is the opposite."""
        return self.value - self.expected


def has_luck(rules: Rules) -> bool:
    return all(getattr(rules, name) == getattr(Rules, name) for name in _FROZEN_FOR)


def check_luck(rules: Rules) -> None:
    if not has_luck(rules):
        raise Refusal(f"luck is measured only with the standard deck and a score limit, not under {rules.describe()}")


@functools.cache
def frozen_weights() -> NDArray[Any]:
    weights = np.zeros(1, WEIGHTS)
    with np.load(WEIGHTS_FILE, allow_pickle=False) as arrays:
        for name in arrays:
            weights[name] = arrays[name]
    return weights


def events_of(positions: NDArray[Any], actions: NDArray[np.int64], rules: Rules) -> NDArray[Any]:
    """Rows of EVENT, from the game's state before each action and after the last."""
    check_luck(rules)
    events = np.empty(2 * len(positions), EVENT)  # the lot, and at most a deal and a draw at each position
    games, work = np.zeros(MAX_LINES, GAME), np.zeros(1, WORKSPACE)
    return events[: find_luck(positions, actions, terms_of(rules), frozen_weights(), games, work, events)]


def luck_events(record: MatchRecord) -> list[LuckEvent]:
    """The lot, every deal and every draw from the stock, in order."""
    events = events_of(state_of(record.positions(last=True)), record.decisions().action, record.rules)
    return [LuckEvent(EVENT_KINDS[kind], *rest) for kind, *rest in events.tolist()]


def luck_of(records: Sequence[MatchRecord]) -> NDArray[np.float64]:
    """Seat 0's luck in each match, in chance of winning. Its result less this has the same mean, and varies less."""
    return np.array([sum(event.luck for event in luck_events(record)) for record in records], np.float64)
