"""A learner against an opponent, in a batch: what the Gymnasium, vector and SB3 adapters share."""

import warnings
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .._core.games import Games, IllegalAction, Masks, Observations, Rows
from .._core.rules import Rules
from ..kernels import batch
from ..kernels.state import NOBODY
from ..plumbing import brief, derive_seed, integers, one_of

MAX_REDEALS = 1_000


class Agent(Protocol):
    """Anything that plays. It may also have `reseed(seed)`, which seeded resets and the arena call."""

    def act(self, observation: NDArray[np.float32], action_mask: NDArray[np.int8], /) -> NDArray[np.int64]:
        """(n, 419), (n, 84) -> (n,). Rows come in any subset and order, so `act` remembers nothing between calls."""
        ...


def ask(agent: Agent, observations: Observations, masks: Masks) -> Rows:
    return integers("an agent's actions", agent.act(observations, masks), len(masks))


def reseed(agent: Agent, seed: int, *purpose: object) -> None:
    if hasattr(agent, "reseed"):
        agent.reseed(derive_seed(seed, *purpose) >> 32)  # 32 bits, which every library takes


class Referee:
    """What an environment does about an illegal action: raise, or let it forfeit and warn the first time."""

    def __init__(self, on_illegal: str) -> None:
        one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._forfeit = on_illegal == "forfeit"
        self._warned = False

    def check(self, games: Games, rows: Rows, actions: Rows) -> None:
        cause = games._check(rows, actions, forfeit=self._forfeit)
        if cause and not self._warned:
            warnings.warn(f"{cause}. That forfeits the episode: choose from the action mask.", stacklevel=4)
            self._warned = True


def one_action(action: object) -> Rows:
    value = np.asarray(action)
    if value.dtype.kind not in "iu" or value.ndim:
        raise IllegalAction(f"an action must be one integer from the action space, not {brief(action)}")
    return value.astype(np.int64).reshape(1)


def not_reset() -> RuntimeError:
    return RuntimeError("the environment has no game yet: call reset() first")


class Versus:
    """Games in which the learner, whose seat is drawn by lot, is always to move or finished."""

    def __init__(
        self,
        n: int,
        opponent: Agent,
        *,
        rules: Rules | None = None,
        episode: str = "match",
        reward: str = "win",
        on_illegal: str = "forfeit",
        threads: int = 1,
    ) -> None:
        self.games = Games(n, threads=threads, rules=rules, episode=episode, reward=reward)
        self.everywhere = self.games._all
        self.seats = np.zeros(len(self.games), np.int64)
        self.started = False
        self._opponent = opponent
        self._referee = Referee(on_illegal)
        self._owed = np.zeros(len(self.games))  # reward from the opponent's moves, paid with the learner's next step

    def seed(self, rows: Rows, seed: int, slots: Rows | None = None) -> None:
        self.games._reseed(rows, seed, slots)
        reseed(self._opponent, seed, "opponent")

    def reset(self, rows: Rows) -> None:
        """Start episodes. One that the opponent ends before the learner has moved is dealt again."""
        for _ in range(MAX_REDEALS):
            if not len(rows):
                self.started = True
                return
            self.games._start(rows)
            seats = np.empty(len(rows), np.int64)
            batch.draw_seats(self.games._state, rows, seats)
            self.seats[rows], self._owed[rows] = seats, 0
            rows = rows[self._let_opponent_move(rows) == NOBODY]
        raise RuntimeError(f"the learner never got to move in {MAX_REDEALS:,} deals")

    def step(self, rows: Rows, actions: Rows) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_]]:
        """Play the learner's actions and the opponent's replies. Returns rewards, terminated and truncated."""
        if not self.started:
            raise not_reset()
        self._referee.check(self.games, rows, actions)
        state = self.games._state.view(np.uint8)
        before = state.copy(), self._owed.copy()
        try:
            self._play(rows, actions)
            over = self._let_opponent_move(rows) == NOBODY
        except BaseException:  # the opponent failed, so the learner's move is taken back
            state[:], self._owed = before
            raise
        rewards, self._owed[rows] = self._owed[rows], 0
        truncated = self.games._state["truncated"][rows]
        return rewards, over ^ truncated, truncated

    def observe(self, rows: Rows) -> tuple[Observations, Masks]:
        if not self.started:
            raise not_reset()
        return self.games._observe(rows, self.seats[rows])

    def _play(self, rows: Rows, actions: Rows) -> None:
        rewards = self.games._step(rows, actions).rewards
        self._owed[rows] += rewards[self.everywhere[: len(rows)], self.seats[rows]]

    def _let_opponent_move(self, rows: Rows) -> Rows:
        """Returns who is then to move in each of `rows`."""
        while True:
            movers = self.games.to_move[rows]
            theirs = rows[movers == 1 - self.seats[rows]]
            if not len(theirs):
                return movers
            actions = ask(self._opponent, *self.games._observe(theirs))
            try:
                self.games._check(theirs, actions)
            except IllegalAction as error:
                raise IllegalAction(f"the opponent broke the rules in {error}") from None
            self._play(theirs, actions)
