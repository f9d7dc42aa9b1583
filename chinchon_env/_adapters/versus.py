"""A learner against an opponent, in a batch: what the Gymnasium, vector and SB3 adapters share."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import IllegalAction
from .._core.games import Games, Outcome
from .._core.layout import Masks, Observations, Rows
from .._core.rules import RulesLike
from ..kernels import batch
from ..kernels.state import NOBODY
from ..plumbing import reseed
from .driver import PLAYER, Driver
from .referee import Referee, not_reset

MAX_REDEALS = 1_000


class Versus:
    """Games in which the learner, whose seat is drawn by lot, is always to move or finished."""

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
        history = self._opponent.form == PLAYER
        self.games = Games(n, threads=threads, rules=rules, episode=episode, reward=reward, history=history)
        self.everywhere = np.arange(n)
        self.seats = np.zeros(n, np.int64)
        self.started = False
        self._owed = np.zeros(n)  # reward from the opponent's moves, paid with the learner's next step

    def require_reset(self) -> None:
        if not self.started:
            raise not_reset()

    def seed(self, rows: Rows, seed: int, slots: Rows | None = None) -> None:
        self.games._reseed(rows, seed, slots)
        reseed(self._opponent, seed, "opponent")

    def reset(self, rows: Rows) -> None:
        """Start episodes. One that the opponent ends before the learner has moved is dealt again."""
        for _ in range(MAX_REDEALS):
            if not len(rows):
                self.started = True
                return
            self.games.reset(rows=rows)
            self._opponent.reset(rows)
            seats = np.empty(len(rows), np.int64)
            batch.draw_seats(self.games._state, rows, seats)
            self.seats[rows], self._owed[rows] = seats, 0
            rows = rows[self._let_opponent_move(rows) == NOBODY]
        raise RuntimeError(f"the learner never got to move in {MAX_REDEALS:,} deals")

    def step(self, rows: Rows, actions: Rows) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
        """Play the learner's actions and the opponent's replies. Returns rewards, terminated and truncated."""
        self.require_reset()
        with self._taken_back_on_failure():
            self._pay(rows, self._referee.step(self.games, actions, rows))
            over = self._let_opponent_move(rows) == NOBODY
        rewards, self._owed[rows] = self._owed[rows], 0
        truncated = self.games._state["truncated"][rows]
        return rewards, over ^ truncated, truncated

    def observe(self) -> tuple[Observations, Masks]:
        self.require_reset()
        return self.games.observe(self.seats)

    @contextlib.contextmanager
    def _taken_back_on_failure(self) -> Iterator[None]:
        """If the opponent fails, the learner's move was never made. Only what a `Player` has learned stays."""
        state, history = self.games._state.view(np.uint8), self.games._history
        before = state.copy(), self._owed.copy(), copy.deepcopy(self._opponent._state)
        counts = history.counts.copy() if history else self.everywhere
        try:
            yield
        except BaseException:
            state[:], self._owed, self._opponent._state = before
            if history:
                history.rewind(counts)
            raise

    def _pay(self, rows: Rows, outcome: Outcome) -> None:
        self._owed[rows] += outcome.rewards[self.everywhere[: len(rows)], self.seats[rows]]

    def _let_opponent_move(self, rows: Rows) -> Rows:
        """Returns who is then to move in each of `rows`."""
        while True:
            movers = self.games.to_move[rows]
            theirs = rows[movers == 1 - self.seats[rows]]
            if not len(theirs):
                return movers
            try:
                self._pay(theirs, self.games.step(self._opponent.act(self.games, rows=theirs), rows=theirs))
            except IllegalAction as error:
                raise IllegalAction(f"the opponent broke the rules in {error}") from None
