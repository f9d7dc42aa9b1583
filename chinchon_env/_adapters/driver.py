"""Playing any form of agent in a batch of games, and keeping what it remembers of each match."""

import copy
import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import IllegalAction, checked_actions, checked_rows
from .._core.games import MAX_GAMES, Games
from .._core.layout import Rows
from ..plumbing import Refusal, brief, check_seed, one_of, reseed, whole_number

BATCHED, RECURRENT, PLAYER = "batched", "recurrent", "player"
NO_MOVE = -1


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    except ValueError:  # compiled code may not say
        pass
    return True


def _form_of(agent: object) -> str:
    if isinstance(agent, type):
        raise Refusal(f"{brief(agent)} is a class: call it to make an agent")
    if callable(act := getattr(agent, "act", None)):
        if hasattr(agent, "initial_state"):
            if not _takes(act, 3):
                raise Refusal(f"{brief(agent)} has initial_state(n), so it needs act(observation, action_mask, state)")
            return RECURRENT
        if _takes(act, 3) and not _takes(act, 2):
            raise Refusal(f"{brief(agent)} has act(observation, action_mask, state), so it needs initial_state(n)")
        return BATCHED
    if callable(getattr(agent, "move", None)):
        return PLAYER
    if hasattr(agent, "forward") or hasattr(agent, "predict"):
        raise Refusal(f"a {type(agent).__name__} is not an agent: chinchon_train.as_agent makes one of a model")
    if callable(agent) and _takes(agent, 1):
        return PLAYER
    raise Refusal(
        f"{brief(agent)} is not an agent: it has no method act(observation, action_mask) or move(position), "
        "and is not a function of a position"
    )


class Driver:
    """One agent, of any form, for one seat of each of `n` games. The arena and the adapters play through this.

    >>> games, driver = Games(64, history=True), Driver(agent, 64)
    >>> mine = games.to_move == 0
    >>> outcome = games.step(driver.act(games, rows=mine), rows=mine)

    It keeps a recurrent agent's state, and a copy of a `Player`, for each game. Call `reset` when matches start again,
    and give each seat a driver of its own. With `on_illegal="forfeit"`, a player's answer that is no legal move
    becomes the action -1, instead of raising `IllegalAction`.
    """

    def __init__(self, agent: Any, n: int = 1, *, on_illegal: str = "raise") -> None:
        one_of("on_illegal", on_illegal, ("raise", "forfeit"))
        self._agent, self._form, self._lenient = agent, _form_of(agent), on_illegal == "forfeit"
        self._n = whole_number("the number of games", n, 1, MAX_GAMES)
        self._copied = self._form == PLAYER and hasattr(agent, "move")
        self._state: Any = None
        self._players: dict[int, Any] = {}
        self._seed, self._copies = check_seed(None), 0

    @property
    def form(self) -> str:
        """One of "batched", "recurrent" and "player". Only a player has a use for `Games(history=True)`."""
        return self._form

    def reseed(self, seed: int) -> None:
        """Pass a seed to the agent, if it has `reseed`. Each copy of a player gets one of its own, made from this."""
        self._seed, self._copies = check_seed(seed), 0
        if hasattr(self._agent, "reseed") and not self._copied:
            self._agent.reseed(seed)

    def reset(self, rows: ArrayLike | None = None) -> None:
        """Forget the matches in these games, or in all."""
        if rows is None:
            self._state = None
            self._players.clear()
            return
        chosen = checked_rows(rows, self._n, repeats=True)
        if self._state is not None and len(chosen):
            self._state[chosen] = self._initial_state(len(chosen))
        for row in chosen.tolist() if self._players else ():
            self._players.pop(row, None)

    def act(self, games: Games, *, rows: ArrayLike | None = None) -> Rows:
        """The agent's action for the mover of each of `rows`; or for every game, with 0 where one is finished."""
        if len(games) != self._n:
            raise Refusal(f"this driver is for {self._n:,} games, not {len(games):,}")
        if rows is None:
            actions, live = np.zeros(self._n, np.int64), games.to_move >= 0
            actions[live] = self.act(games, rows=live)
            return actions
        chosen = checked_rows(rows, self._n, repeats=False)
        if self._form == PLAYER or not len(chosen):
            return np.array([self._move(games, row) for row in chosen.tolist()], np.int64)
        seen = games.observe(rows=chosen)
        answer = self._agent.act(*seen) if self._form == BATCHED else self._act_with_state(seen, chosen)
        return checked_actions(answer, len(chosen), "an agent's actions")

    def _initial_state(self, n: int) -> Any:
        state = self._agent.initial_state(n)
        if tuple(getattr(state, "shape", ()))[:1] != (n,):
            raise Refusal(f"initial_state({n}) must return one array of {n} rows, not {brief(state)}")
        return state[np.arange(n)]  # a copy, of an array or of a tensor

    def _act_with_state(self, seen: tuple[Any, Any], rows: Rows) -> Any:
        if self._state is None:
            self._state = self._initial_state(self._n)
        before = self._state[rows]
        answer = self._agent.act(*seen, before)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise Refusal(f"a recurrent agent must return (actions, state), not {brief(answer)}")
        actions, after = answer
        shape = tuple(getattr(after, "shape", ()))
        if shape != tuple(before.shape):
            raise Refusal(f"an agent's state must keep its shape {tuple(before.shape)}, not become {shape}")
        if isinstance(after, np.ndarray) and not np.can_cast(after.dtype, np.asarray(before).dtype, "same_kind"):
            raise Refusal(f"an agent's state must keep its dtype {before.dtype}, not become {after.dtype}")
        self._state[rows] = after
        return actions

    def _player(self, row: int) -> Any:
        if row not in self._players:
            try:
                player = copy.deepcopy(self._agent)
            except TypeError as error:
                raise Refusal(
                    f"each match gets a copy of a player, and this one cannot be copied ({error}): "
                    "keep what matches share, such as a client, on the class or in the module"
                ) from error
            self._copies += 1
            reseed(player, self._seed, self._copies)
            self._players[row] = player
        return self._players[row]

    def _move(self, games: Games, row: int) -> int:
        position = games.position(row)
        answer = self._player(row).move(position) if self._copied else self._agent(position)
        try:
            return position.action(answer)
        except IllegalAction as error:
            if self._lenient:
                return NO_MOVE
            raise IllegalAction(f"game {row}: it answered {brief(answer)}: {error}") from None
