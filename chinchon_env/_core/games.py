"""Many games at once: the core that every adapter and agent plays through."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kernels import batch
from ..kernels.deck import PLAYERS
from ..kernels.layout import ACTIONS, OBSERVATION_SIZE
from ..kernels.state import GAME, TERMS
from ..plumbing import Refusal, derive_seed, integers, one_of, whole_number
from . import set_up as _positions
from .layout import ACTION_NAMES
from .rules import Rules, check_rules, terms_of
from .showdowns import Showdowns, showdowns_of
from .threads import share

if TYPE_CHECKING:
    from .._pictures import View

MAX_GAMES = 1 << 20
MAX_THREADS = 256
_NEXT_MATCH = 1 << 32  # a match id is slot + resets * this
_MOVERS = np.empty(0, np.int64)

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Rows = NDArray[np.int64]


class IllegalAction(Refusal):
    """An action that the rules do not allow. No game has changed."""


class Outcome(NamedTuple):
    """What one step did to each game."""

    rewards: NDArray[np.float32]
    """(n, 2), by seat."""
    points: NDArray[np.int32]
    """(n, 2). What each seat added to its score in this step."""
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    round_over: NDArray[np.bool_]


def illegal_action(action: int, mask: Masks) -> str:
    """Why an action was refused, in words."""
    name = ACTION_NAMES[action] if 0 <= action < ACTIONS else f"actions are 0 to {ACTIONS - 1}"
    legal = ", ".join(f"{choice} ({ACTION_NAMES[choice]})" for choice in np.flatnonzero(mask))
    return f"action {action} ({name}) is illegal; the legal actions are {legal}"


class Games:
    """`n` independent games of Chinchón, dealt and ready to step.

    >>> games = Games(4096, seed=0)
    >>> observation, mask = games.observe()
    >>> outcome = games.step(mask.argmax(axis=1))
    >>> games.reset(outcome.terminated | outcome.truncated)

    A turn is two steps, a draw and a discard. The step that ends a round deals the next. A finished game ignores its
    action and pays nothing until it is reset. Deals depend only on the seed, the match id and the round's number.
    Every array returned is new. One `Games` belongs to one thread at a time.

    `episode` is "match" or "round". `reward` is "win" (±1 when the episode is decided) or "points" (after each round,
    their points less mine, over `score_limit`; ±1 for a Chinchón).
    """

    def __init__(
        self,
        n: int = 1,
        *,
        seed: int | None = None,
        threads: int = 1,
        rules: Rules | None = None,
        episode: str = "match",
        reward: str = "win",
    ) -> None:
        self._configure(n, threads, rules, episode, reward)
        self._reseed(self._all, seed)
        self.reset()

    def _configure(self, n: int, threads: int, rules: Rules | None, episode: str, reward: str) -> None:
        n = whole_number("the number of games", n, 1, MAX_GAMES)
        one_of("episode", episode, ("match", "round"))
        one_of("reward", reward, ("win", "points"))
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._rules = check_rules(rules)
        self._terms = terms_of(self._rules, episode, reward)
        self._state = np.zeros(n, GAME)
        self._all = np.arange(n)

    @classmethod
    def _blank(
        cls, n: int, rules: Rules | None, *, threads: int = 1, episode: str = "match", reward: str = "win"
    ) -> Self:
        """Games whose state the caller fills in."""
        games = cls.__new__(cls)
        games._configure(n, threads, rules, episode, reward)
        return games

    @classmethod
    def from_observations(
        cls,
        observation: ArrayLike,
        *,
        seed: int | None = None,
        threads: int = 1,
        rules: Rules | None = None,
        episode: str = "match",
        reward: str = "win",
    ) -> Self:
        """One guess at the hidden cards for each row. The observer is seat 0, and sees exactly that row again."""
        rows = _positions.observation_rows(observation)
        games = cls._blank(len(rows), rules, threads=threads, episode=episode, reward=reward)
        games._reseed(games._all, seed)
        games._next_matches(games._all)
        _positions.guess(games._state, rows, games._terms)
        return games

    @classmethod
    def from_position(
        cls,
        *,
        hand: str | int | None = None,
        up_card: str | None = None,
        scores: Sequence[int] = (0, 0),
        their_hand: str | int = "",
        pile: str = "",
        stock: str = "",
        their_known: str | int = "",
        my_known: str | int = "",
        their_discards: str | int = "",
        their_passes: str | int = "",
        my_discards: str | int = "",
        my_passes: str | int = "",
        turn: int | None = None,
        n: int = 1,
        seed: int | None = None,
        threads: int = 1,
        rules: Rules | None = None,
        episode: str = "match",
        reward: str = "win",
    ) -> Self:
        """`n` games in which seat 0 is to move: to discard if `hand` has eight cards, and otherwise to draw.

        What is not given is dealt, anew in each game. `pile` is the cards under the up-card and `stock` the next cards
        to be drawn, both from the top. `their_hand` is hidden from seat 0, and `their_known` is not. `turn` counts the
        turns completed this round; by default it is the least that explains the cards given.
        """
        games = cls._blank(n, rules, threads=threads, episode=episode, reward=reward)
        games._reseed(games._all, seed)
        games._next_matches(games._all)
        history = {
            "known": (my_known, their_known),
            "discards": (my_discards, their_discards),
            "passes": (my_passes, their_passes),
        }
        position = _positions.Position.read(hand, their_hand, up_card, pile, stock, history, scores, turn)
        position.set_up(games._state, games._terms)
        return games

    def __len__(self) -> int:
        return len(self._state)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,}, of which {np.count_nonzero(self.to_move < 0):,} finished>"

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def to_move(self) -> NDArray[np.int64]:
        """(n,). The seat to move, or -1 in a finished game."""
        movers = np.empty(len(self._state), np.int64)
        batch.find_movers(self._state, movers)
        return movers

    @property
    def scores(self) -> NDArray[np.int64]:
        """(n, 2), by seat."""
        return self._state["scores"].astype(np.int64)

    @property
    def winner(self) -> NDArray[np.int64]:
        """(n,). The seat that won the episode, or -1."""
        return self._state["winner"].astype(np.int64)

    @property
    def match(self) -> NDArray[np.int64]:
        """(n,). The match ids: the slot, plus 2**32 for each reset of that slot."""
        return self._state["match"].astype(np.int64)

    @property
    def last_round(self) -> Showdowns:
        """The showdown of each game's last finished round."""
        return showdowns_of(self._state, self._rules)

    def copy(self) -> Self:
        """Games that go on exactly as these would, and independently of them."""
        return copy.copy(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_state": self._state.tobytes(), "_terms": self._terms.tobytes()}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        # Through bytes, so that a copy never shares its state, and kernels always meet the very same types.
        vars(self).update(fields)
        self._state = np.frombuffer(bytearray(fields["_state"]), GAME)
        self._terms = np.frombuffer(bytearray(fields["_terms"]), TERMS)
        self._all = np.arange(len(self._state))

    def observe(self, seat: int | ArrayLike | None = None) -> tuple[Observations, Masks]:
        """Observations (n, 419) and action masks (n, 84): each game's mover's, or one seat's, or a seat's for each."""
        if seat is None:
            return self._observe(self._all)
        seats = integers("seat", np.full(len(self), seat) if np.ndim(seat) == 0 else seat, len(self))
        if (wrong := seats[(seats < 0) | (seats >= PLAYERS)]).size:
            raise Refusal(f"seat must be 0 or 1, not {wrong[0]}")
        return self._observe(self._all, seats)

    def step(self, actions: ArrayLike) -> Outcome:
        """Play one action in each game. If any is illegal, raise `IllegalAction` and change nothing."""
        checked = integers("actions", actions, len(self._state))
        self._check(self._all, checked)
        return self._step(self._all, checked)

    def reset(self, where: ArrayLike | None = None, *, match: ArrayLike | None = None) -> None:
        """Start the next match in every game, or where a boolean array says.

        `match` asks for given match ids: one for all, one for each game, or one for each game that is reset.
        """
        rows = self._all if where is None else self._rows_where(where)
        ids = None if match is None else self._match_ids(match, rows)
        if len(rows):
            self._start(rows, ids)

    def view(
        self, game: int = 0, *, seat: int | None = None, reveal: bool = False, names: Sequence[str] | None = None
    ) -> View:
        """One game as `seat` sees it, by default the mover; with `reveal`, both hands. Print it, or show it."""
        from .._pictures import View

        one_of("reveal", reveal, (False, True))
        state = self._state[whole_number("game", game, 0, len(self) - 1)]
        seat = int(state["mover"]) if seat is None else whole_number("seat", seat, 0, PLAYERS - 1)
        return View._of_table(state, self._rules, seat, reveal, names)

    def _repr_png_(self) -> bytes:
        return self.view()._repr_png_()

    # The adapters and the arena work on some of the games at a time. They pass `rows` and int64 arrays of that length.

    def _rows_where(self, where: ArrayLike) -> Rows:
        chosen = np.asarray(where)
        if chosen.dtype != np.bool_ or chosen.shape != self._all.shape:
            raise Refusal(
                f"the games to reset must be booleans of shape {self._all.shape}, not {chosen.dtype} of {chosen.shape}"
            )
        return chosen.nonzero()[0]

    def _match_ids(self, match: ArrayLike, rows: Rows) -> Rows:
        if np.ndim(match) == 0:
            match = np.full(len(rows), match)
        elif np.shape(match) == self._all.shape:
            match = np.asarray(match)[rows]
        ids = integers("match", match, len(rows))
        if (ids < 0).any():
            raise Refusal(f"a match id must be from 0 to 2**63 - 1, not {ids.min()}")
        return ids

    def _reseed(self, rows: Rows, seed: int | None, slots: Rows | None = None) -> None:
        self._state["seed"][rows] = derive_seed(seed)
        self._state["next_match"][rows] = rows if slots is None else slots

    def _next_matches(self, rows: Rows, ids: Rows | None = None) -> None:
        upcoming = self._state["next_match"]
        self._state["match"][rows] = upcoming[rows] if ids is None else ids
        upcoming[rows] += _NEXT_MATCH

    def _start(self, rows: Rows, ids: Rows | None = None) -> None:
        self._next_matches(rows, ids)
        batch.reset(self._state, rows, self._terms)

    def _observe(self, rows: Rows, seats: Rows = _MOVERS) -> tuple[Observations, Masks]:
        n = len(rows)
        observations, masks = np.empty((n, OBSERVATION_SIZE), np.float32), np.empty((n, ACTIONS), np.int8)
        share(batch.observe, self._threads, n, self._state, rows, seats, self._terms, observations, masks)
        return observations, masks

    def _check(self, rows: Rows, actions: Rows, *, forfeit: bool = False) -> str | None:
        """Raise for an illegal action. With `forfeit`, only for one outside the action space: describe any other."""
        fault = batch.find_illegal(self._state, rows, actions, self._terms)
        if fault == batch.NO_FAULT:
            return None
        cause = f"game {rows[fault]}: {illegal_action(actions[fault], self._observe(rows[[fault]])[1][0])}"
        if forfeit and 0 <= actions[fault] < ACTIONS:
            return cause
        raise IllegalAction(cause)

    def _step(self, rows: Rows, actions: Rows) -> Outcome:
        """Play actions that have passed `_check`."""
        n = len(rows)
        rewards, points = np.zeros((n, PLAYERS), np.float32), np.zeros((n, PLAYERS), np.int32)
        flags = np.zeros((3, n), np.bool_)
        share(batch.step, self._threads, n, self._state, rows, actions, self._terms, rewards, points, flags)
        return Outcome(rewards, points, flags[batch.TERMINATED], flags[batch.TRUNCATED], flags[batch.ROUND_OVER])
