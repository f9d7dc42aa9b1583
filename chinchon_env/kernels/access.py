"""From a `Games` and its `Rules` to the records that kernels take."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .deck import FACES, HAND_SIZE, RANKS, SUITS
from .melds import MIN_MELD
from .state import RULES

_SUITS = np.arange(1 << RANKS)[:, None]  # all that a hand can hold of one suit
_HAS_RANK = _SUITS >> np.arange(RANKS) & 1
_RUNS = np.array([(1 << top) - (1 << low) for top in range(RANKS + 1) for low in range(top - MIN_MELD + 1)])


def state_of(games: Any) -> NDArray[Any]:
    """The GAME records of a `Games`. They are the games themselves, not a copy."""
    state: NDArray[Any] = games._state
    return state


def terms_in(games: Any) -> NDArray[Any]:
    """The RULES record of a `Games`, in an array."""
    rule_array: NDArray[Any] = games._rule_array
    return rule_array


def history_of(games: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The `moves` and `counts` of a `Games`, for one call of a kernel that makes a move in each game at most."""
    return games._history.with_room(), games._history.counts


def placed_in(games: Any) -> NDArray[Any] | None:
    """The PLACED records of a `Games` that was set up with cards left open. They hold for its first round."""
    placed: NDArray[Any] | None = games._placed
    return placed


def card_points(rules: Any) -> list[int]:
    """What each card costs when it is loose, by card number."""
    return [*range(1, RANKS - FACES + 1), *rules.face_points] * SUITS + [rules.joker_points]


def most_deadwood(rules: Any) -> int:
    return HAND_SIZE * max(card_points(rules))


def score_range(rules: Any) -> tuple[int, int]:
    """Equal scores above the limit play on, so only the number of rounds bounds a score."""
    lowest = rules.max_rounds * min(rules.clean_points, rules.joker_chinchon_points)
    return lowest, rules.score_limit + rules.max_rounds * most_deadwood(rules)


@functools.lru_cache(maxsize=64)
def terms_of(rules: Any, episode: str = "match", reward: str = "win") -> NDArray[Any]:
    """A `Rules` as an array of one RULES record. It is shared, so it must not be changed."""
    rule_array = np.zeros(1, RULES)
    for name in vars(rules).keys() & set(RULES.names or ()):
        rule_array[name] = getattr(rules, name)
    rule_array["one_round"], rule_array["pay_points"] = episode == "round", reward == "points"
    rule_array["min_score"], rule_array["max_score"] = score_range(rules)
    rule_array["card_points"] = points = card_points(rules)
    rule_array["suit_points"] = suit_points = _HAS_RANK @ points[:RANKS]
    dearest = (_HAS_RANK * points[:RANKS]).max(axis=1)
    fits = np.bitwise_count(_RUNS & ~_SUITS) == 1
    rule_array["run_points"] = (fits * (suit_points[_RUNS & _SUITS] + rules.joker_points)).max(axis=1)
    rule_array["set_points"] = _HAS_RANK.any(axis=1) * ((MIN_MELD - 1) * dearest + rules.joker_points)
    return rule_array


class Insider:
    """What an agent that is built on the kernels may declare to the adapters, beyond `act`."""

    #: Gives the address of an entry with which an environment can ask it, without coming back to Python.
    _compiled: Any = None
    #: Like `act`, with each row's round as a third argument. No observation shows it.
    _act_in_rounds: Any = None
