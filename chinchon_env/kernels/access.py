"""From a `Games` to the records that kernels take."""

from typing import Any

from numpy.typing import NDArray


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


def asked_in(driver: Any) -> int:
    """The game that a `Driver` last asked its player about, or -1."""
    return int(driver._asking)


class Insider:
    """What an agent that is built on the kernels may declare to the adapters, beyond `act`."""

    #: Gives the address of an entry with which an environment can ask it, without coming back to Python.
    _compiled: Any = None
    #: Like `act`, with each row's round as a third argument. No observation shows it.
    _act_in_rounds: Any = None
