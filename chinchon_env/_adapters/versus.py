"""A learner against an opponent, in a batch: what the Gymnasium, vector and SB3 adapters share."""

import copy
from typing import Any

import numpy as np

from .._core.arguments import IllegalAction
from .._core.games import Games
from .._core.layout import Masks, Observations, Rows
from .._core.rules import RulesLike
from .._core.threads import share
from ..kernels.access import Insider
from ..kernels.versus import DEALT, FORFEITING, IN_PYTHON, LEARNER, OPPONENT, REFUSED, SEAT, relay
from ..plumbing import reseed
from .driver import PLAYER, Driver
from .referee import Referee, not_reset

Seen = tuple[Observations, Masks]
NO_ROWS = np.empty(0, np.int64)


class Versus:
    """Games in which the learner, whose seat is drawn by lot, is always to move or finished.

    `seats` has each game's SEAT record, with the result of its last step. An episode that the opponent ends before the
    learner has moved still takes one step, whose action is ignored, and which gives the result.
    """

    def __init__(
        self,
        n: int,
        opponent: Any,
        *,
        rules: RulesLike = None,
        episode: str = "match",
        reward: str = "win",
        on_illegal: str = "forfeit",
        threads: int = 1,
    ) -> None:
        self._opponent, self._referee = Driver(opponent, n), Referee(on_illegal)
        # Only the agent's own class can vouch for a compiled form: a subclass or a wrapper may play otherwise.
        own = isinstance(opponent, Insider) and "act" not in vars(opponent) and "_compiled" in vars(type(opponent))
        self._compiled = type(opponent)._compiled if own else None
        history = self._opponent.form == PLAYER
        self.games = Games(n, threads=threads, rules=rules, episode=episode, reward=reward, history=history)
        self.everywhere, self._waiting, self.seats = np.arange(n), np.empty(n, np.int64), np.zeros(n, SEAT)
        self.started, self.sizes = False, self.games._sizes

    def require_reset(self) -> None:
        if not self.started:
            raise not_reset()

    def seed(self, rows: Rows, seed: int, slots: Rows | None = None) -> None:
        self.games._reseed(rows, seed, slots)
        reseed(self._opponent, seed, "opponent")

    def reset(self, rows: Rows) -> Seen:
        """Start episodes. Returns what the learner sees of every game."""
        if len(rows):
            self.games.reset(rows=rows)
            self._opponent.reset(rows)
        seen = self._play(DEALT, rows, NO_ROWS, True)
        self.started = True
        return seen

    def observe(self) -> Seen:
        self.require_reset()
        return self._play(DEALT, NO_ROWS, NO_ROWS, True)

    def step(self, rows: Rows, actions: Rows, look: bool = True) -> Seen:
        """Play the learner's actions and the opponent's replies. With `look`, what it returns is as for `reset`.

        If the opponent fails, the learner's move was never made. Only what a `Player` has learned stays.
        """
        if not self.started:
            raise not_reset()
        if self._compiled:
            return self._play(LEARNER, rows, actions, look)
        state, history, memory = self.games._state, self.games._history, self._opponent._state
        before = state.tobytes(), self.seats.tobytes(), history.counts.copy()
        memory = None if memory is None else copy.deepcopy(memory)
        try:
            return self._play(LEARNER, rows, actions, look)
        except BaseException:
            state[:], self.seats[:] = np.frombuffer(before[0], state.dtype), np.frombuffer(before[1], SEAT)
            history.rewind(before[2])
            self._opponent._state = memory
            raise

    def _play(self, given: int, rows: Rows, actions: Rows, look: bool) -> Seen:
        games, compiled = self.games, self._compiled() if self._compiled else IN_PYTHON
        n, history, sizes = len(self.seats), games._history, self.sizes
        while True:
            observations, masks = np.empty((n, sizes.observation), np.float32), np.empty((n, sizes.actions), np.int8)
            waiting = share(
                relay, games._threads, n, games._state, self.seats, given, rows, actions, compiled, look,
                games._rule_array, history.with_room(), history.counts, self._waiting, observations, masks,
            )  # fmt: skip
            if not waiting:
                return observations, masks
            if waiting == REFUSED and given == LEARNER:
                self._referee.judge(games, rows, actions, stacklevel=4)
                given = FORFEITING
                continue
            try:
                if waiting == REFUSED:
                    raise games._refusal(rows, actions)
                given, rows = OPPONENT, self._waiting
                if waiting < n:
                    rows, observations, masks = rows[:waiting], observations[:waiting], masks[:waiting]
                actions = self._opponent._answer(games, rows, (observations, masks))
            except IllegalAction as error:
                raise IllegalAction(f"the opponent broke the rules in {error}") from None
