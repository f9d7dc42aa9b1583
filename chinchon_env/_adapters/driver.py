"""Playing any form of agent in a batch of games, and keeping what it remembers of each match."""

from __future__ import annotations

import copy
import functools
import inspect
import types
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arguments import IllegalAction, checked_actions, checked_rows
from .._core.games import MAX_GAMES, Games
from .._core.layout import Masks, Observations, Rows
from .._core.position import Position
from ..kernels.access import Insider
from ..plumbing import Refusal, awaited, brief, check_seed, one_of, reseed, whole_number
from ..plumbing.generators import fresh_states, generators_among, generators_held, generators_of, swap_states

BATCHED, RECURRENT, PLAYER = "batched", "recurrent", "player"
NO_MOVE = -1


def _takes(function: Any, arguments: int) -> bool:
    if isinstance(function, types.MethodType):
        function, arguments = function.__func__, arguments + 1
    return (_binds if isinstance(function, types.FunctionType) else _binds.__wrapped__)(function, arguments)


@functools.lru_cache(maxsize=16)  # `choose` asks at every move
def _binds(function: Any, arguments: int) -> bool:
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
    and give each seat a driver of its own. An agent's methods may be `async`. With `on_illegal="forfeit"`, a player's
    answer that is no legal move becomes the action -1, instead of raising `IllegalAction`.
    """

    def __init__(self, agent: Any, n: int = 1, *, on_illegal: str = "raise") -> None:
        one_of("on_illegal", on_illegal, ("raise", "forfeit"))
        self._agent, self._form, self._lenient = agent, _form_of(agent), on_illegal == "forfeit"
        self._n = whole_number("the number of games", n, 1, MAX_GAMES)
        self._copied = self._form == PLAYER and hasattr(agent, "move")
        self._state: Any = None
        self._players: dict[int, Any] = {}
        self._held: dict[int, tuple[int, list[Any]]] = {}  # of a player: its number, and the generators seen to
        self._seed: int | None = None
        self._copies = 0
        self._asking = -1  # the game that a player was last asked about
        self._streams: list[Any] = []  # the states that `_generators` have while this driver asks

    @functools.cached_property
    def _generators(self) -> list[Any]:
        """Those that all matches share."""
        return generators_of(type(self._agent) if self._copied else self._agent)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_generators"}  # some are a module's

    @property
    def form(self) -> str:
        """One of "batched", "recurrent" and "player". Only a player has a use for `Games(history=True)`."""
        return self._form

    def reseed(self, seed: int) -> None:
        """Fix the agent's chances. Its `reseed` gets the seed, and each copy of a player one that is made from it.

        The generators of an agent that has no `reseed` draw from the seed whenever this driver asks it.
        """
        self._seed, self._copies = check_seed(seed), 0
        if not hasattr(self._agent, "reseed"):
            self._streams = fresh_states(self._generators, self._seed)
        elif not self._copied:
            awaited(self._agent.reseed(seed))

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
        """The agent's action for the mover of each of `rows`; or for every game, with 0 where one is finished.

        An exception from a player has the game that it came from as `error.game`.
        """
        if len(games) != self._n:
            raise Refusal(f"this driver is for {self._n:,} games, not {len(games):,}")
        if rows is None:
            actions, live = np.zeros(self._n, np.int64), games.to_move >= 0
            actions[live] = self.act(games, rows=live)
            return actions
        chosen = checked_rows(rows, self._n, repeats=False)
        return self._answer(games, chosen, None if self._form == PLAYER or not len(chosen) else games._observe(chosen))

    def _answer(self, games: Games, rows: Rows, seen: tuple[Observations, Masks] | None) -> Rows:
        theirs = self._streams and swap_states(self._generators, self._streams)
        try:
            if self._form == PLAYER or seen is None:
                return np.array([self._move(games, row) for row in rows.tolist()], np.int64)
            if isinstance(self._agent, Insider) and self._agent._act_in_rounds:
                return np.asarray(self._agent._act_in_rounds(*seen, games._state["round"][rows] + 1))
            answer = awaited(self._agent.act(*seen)) if self._form == BATCHED else self._act_with_state(seen, rows)
            return checked_actions(answer, len(rows), "an agent's actions")
        finally:
            if theirs:
                self._streams = swap_states(self._generators, theirs)

    def _initial_state(self, n: int) -> Any:
        state = awaited(self._agent.initial_state(n))
        if tuple(getattr(state, "shape", ()))[:1] != (n,):
            raise Refusal(f"initial_state({n}) must return one array of {n} rows, not {brief(state)}")
        return state[np.arange(n)]  # a copy, of an array or of a tensor

    def _act_with_state(self, seen: tuple[Any, Any], rows: Rows) -> Any:
        if self._state is None:
            self._state = self._initial_state(self._n)
        before = self._state[rows]
        answer = awaited(self._agent.act(*seen, before))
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
            copies: dict[int, Any] = {}
            try:
                player = copy.deepcopy(self._agent, copies)
            except TypeError as error:
                raise Refusal(
                    f"each match gets a copy of a player, and this one cannot be copied ({error}): "
                    "keep what matches share, such as a client, on the class or in the module"
                ) from error
            self._seed, self._copies = check_seed(self._seed), self._copies + 1
            generators = generators_among(copies.values())
            swap_states(generators, fresh_states(generators, self._seed, self._copies))
            reseed(player, self._seed, self._copies)
            self._players[row] = player
            self._held[row] = self._copies, [*generators, *generators_held(player), *self._generators]
        return self._players[row]

    def _ask_player(self, row: int, position: Position) -> Any:
        """A generator that a copy makes as it plays gets a stream of its own from the next move on."""
        answer = awaited((player := self._player(row)).move(position))
        number, known = self._held[row]
        if new := [generator for generator in generators_held(player) if generator not in known]:
            swap_states(new, fresh_states(new, self._seed, number, len(known)))
            known += new
        return answer

    def _move(self, games: Games, row: int) -> int:
        position, self._asking = games.position(row), row
        try:
            answer = self._ask_player(row, position) if self._copied else awaited(self._agent(position))
            try:
                return position.action(answer)
            except IllegalAction as error:
                if self._lenient:
                    return NO_MOVE
                raise IllegalAction(f"game {row}: it answered {brief(answer)}: {error}") from None
        except BaseException as error:
            vars(error)["game"] = row
            raise
