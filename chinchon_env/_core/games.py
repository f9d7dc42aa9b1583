"""Many games at once: the core that every adapter and agent plays through."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..kernels import batch, single, terms_of
from ..kernels.deck import PLAYERS
from ..kernels.layout import check_layout, sizes_by, sizes_of
from ..kernels.state import ALL_PLACED, GAME, NOBODY
from ..plumbing import Refusal, as_array, derive_seed, float_rows, integers, one_of, whole_number
from . import pickles, set_up
from .arguments import (
    IllegalAction,
    checked_actions,
    checked_out,
    checked_rows,
    checked_seats,
    illegal_action,
    rows_where,
)
from .cards import HandLike
from .display import pictures
from .history import History
from .layout import Masks, Rows
from .position import Position
from .rules import Rules, RulesLike
from .showdowns import Showdowns, showdowns_of
from .threads import share

MAX_GAMES = 1 << 20
MAX_THREADS = 256
_NONE = np.empty(0, np.int64)


class Outcome(NamedTuple):
    """What one step did to each game."""

    rewards: NDArray[np.float32]
    """(n, 2), by seat."""
    points: NDArray[np.int32]
    """(n, 2). What each seat added to its score in this step."""
    terminated: NDArray[np.bool_]
    """(n,). Whether the episode is decided or drawn. It stays true until the game is reset."""
    truncated: NDArray[np.bool_]
    """(n,). Whether the match has reached `max_rounds` undecided. It stays true too."""
    round_over: NDArray[np.bool_]
    """(n,). Whether this step ended a round, which `Games.last_round` then has."""


class Games:
    """`n` independent games of Chinchón, dealt and ready to step.

    >>> games = Games(4096, seed=0)
    >>> observation, mask = games.observe()
    >>> outcome = games.step(mask.argmax(axis=1))
    >>> games.reset(outcome.terminated | outcome.truncated)

    A turn is two steps, a draw and a discard. The step that ends a round deals the next. A finished game ignores its
    action and pays nothing until it is reset. Deals depend only on the seed, the match id and the round's number.
    Every array returned is new, unless `out` gives it. One `Games` belongs to one thread at a time.

    `episode` is "match" or "round". `reward` is "win" (±1 when the episode is decided) or "points" (after each round,
    their points less mine, over `score_limit`; ±1 for a Chinchón that wins).

    `history` keeps the moves, for positions and records. `threads` is the most that share a call. Without `seed`, a
    fresh one is drawn. `rules` is anything that `Rules.parse` takes.

    `rows` limits a call to some games, as indices or booleans. Its arrays then have an entry for each of those.
    """

    def __init__(
        self,
        n: int = 1,
        *,
        seed: int | None = None,
        threads: int = 1,
        rules: RulesLike = None,
        episode: str = "match",
        reward: str = "win",
        history: bool = False,
    ) -> None:
        one_of("history", history, (False, True))
        state = _blank_state(n)
        self._adopt(state, History.empty(len(state) * history), threads, rules, episode, reward)
        self._reseed(self._all, seed)
        self.reset()

    def _adopt(
        self, state: NDArray[Any], history: History, threads: int, rules: RulesLike, episode: str, reward: str
    ) -> None:
        one_of("episode", episode, ("match", "round"))
        one_of("reward", reward, ("win", "points"))
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._rules, self._episode, self._reward = Rules.parse(rules), episode, reward
        self._rule_array, self._sizes = terms_of(self._rules, episode, reward), sizes_of(self._rules)
        self._state, self._history, self._all = state, history, np.arange(len(state))
        self._placed: NDArray[Any] | None = None  # of PLACED, if some hidden cards were dealt with no regard to play

    @classmethod
    def _of(
        cls,
        state: NDArray[Any],
        seed: int | None,
        *,
        rules: RulesLike,
        threads: int = 1,
        episode: str = "match",
        reward: str = "win",
    ) -> Self:
        """Games that were not dealt from their seed, which settles only what is still to come."""
        games = cls.__new__(cls)
        games._adopt(state, History.empty(0), threads, rules, episode, reward)
        games._reseed(games._all, seed, games._all + batch.NEXT_MATCH)
        state["match"] = games._all
        return games

    @classmethod
    def from_observations(
        cls,
        observation: ArrayLike,
        *,
        their_hands: ArrayLike | HandLike | None = None,
        seed: int | None = None,
        threads: int = 1,
        rules: RulesLike = None,
        episode: str = "match",
        reward: str = "win",
    ) -> Self:
        """One guess at the hidden cards for each row. The observer is seat 0, and sees exactly that row again.

        The opponent's hand is guessed evenly, unless `their_hands` gives one for each row, or one for all.
        """
        given, sizes = as_array("observations", observation), sizes_of(Rules.parse(rules))
        if given.shape[-1:] == (sizes_by(given.shape).observation,):
            check_layout("an observation of this length", sizes_by(given.shape), sizes)
        rows = float_rows("observations", given, sizes.observation)
        games = cls._of(_blank_state(len(rows)), seed, threads=threads, rules=rules, episode=episode, reward=reward)
        games._placed = set_up.guess_at(games._state, rows, their_hands, games._rules)
        return games

    @classmethod
    def from_position(
        cls,
        *,
        hand: HandLike | None = None,
        up_card: str | int | None = None,
        scores: Sequence[int] = (0, 0),
        their_hand: HandLike = "",
        pile: str | Iterable[int] = "",
        stock: str | Iterable[int] = "",
        their_known: HandLike = "",
        my_known: HandLike = "",
        their_discards: HandLike = "",
        their_passes: HandLike = "",
        my_discards: HandLike = "",
        my_passes: HandLike = "",
        turn: int | None = None,
        deal_rest: bool = False,
        n: int = 1,
        seed: int | None = None,
        threads: int = 1,
        rules: RulesLike = None,
        episode: str = "match",
        reward: str = "win",
    ) -> Self:
        """`n` games in which seat 0 is to move: to discard if `hand` has a card too many, and otherwise to draw.

        What is not given is dealt, anew in each game. `pile` is the cards under the up-card and `stock` the next cards
        to be drawn, both from the top. `their_hand` is hidden from seat 0, and `their_known` is not. `turn` counts the
        turns completed this round; by default it is the least that explains the cards given. With `deal_rest`, `hand`
        may be part of one.
        """
        games = cls._of(_blank_state(n), seed, threads=threads, rules=rules, episode=episode, reward=reward)
        history = {
            "known": (my_known, their_known),
            "discards": (my_discards, their_discards),
            "passes": (my_passes, their_passes),
        }
        table = up_card, pile, stock, history, scores, turn
        placed = set_up.Placed.read(hand, their_hand, *table, deal_rest, games._rules)
        games._placed = placed.set_up(games._state)
        return games

    def __len__(self) -> int:
        return len(self._state)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,}, of which {np.count_nonzero(self.to_move < 0):,} finished>"

    @property
    def rules(self) -> Rules:
        """The rules in force, in every game."""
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
    def hands(self) -> NDArray[np.int64]:
        """(n, 2), by seat, as integers with one bit a card. This is the truth, which no player sees."""
        return self._state["hands"].astype(np.int64)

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

    def __getitem__(self, indices: int | slice | ArrayLike) -> Self:
        """Independent copies of some games. Copies of one game have the same cards to come."""
        chosen = self._all[indices] if isinstance(indices, slice) else np.atleast_1d(as_array("indices", indices))
        if chosen.dtype.kind == "i":
            chosen = np.where((-len(self) <= chosen) & (chosen < 0), chosen.astype(np.int64) + len(self), chosen)
        rows = self._rows(chosen, repeats=True)
        games = object.__new__(type(self))
        vars(games).update(vars(self))
        games._state, games._all = self._state.take(rows), np.arange(len(rows))
        games._history = self._history.take(rows)
        games._placed = None if self._placed is None else self._placed[rows]
        return games

    def copy(self) -> Self:
        """Games that go on exactly as these would, and independently of them."""
        return self[:]

    __copy__ = copy

    def __getstate__(self) -> dict[str, Any]:
        history = (self._history.moves, self._history.counts) if self._history else None
        options = {"threads": self._threads, "rules": self._rules, "episode": self._episode, "reward": self._reward}
        kept = {"fields": pickles.fields_of(self._state), "history": history, "placed": self._placed}
        return {"version": pickles.VERSION, **kept, **options}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        stored = pickles.upgraded(stored)
        history = History(*map(np.array, stored["history"])) if stored["history"] else History.empty(0)
        options = (stored[name] for name in ("threads", "rules", "episode", "reward"))
        self._adopt(pickles.state_from(stored["fields"], terms_of(Rules.parse(stored["rules"]))), history, *options)
        self._placed = None if stored.get("placed") is None else np.array(stored["placed"])

    def observe(
        self,
        seat: int | ArrayLike | None = None,
        *,
        rows: ArrayLike | None = None,
        out: tuple[NDArray[Any], NDArray[Any]] | None = None,
        packed: bool = False,
    ) -> tuple[NDArray[Any], Masks]:
        """Observations (n, 419) and action masks (n, 84): each game's mover's, or one seat's, or a seat's for each.

        `packed` gives uint8 rows of 112 bytes, for `unpack`. `out` is a pair of contiguous arrays to write them into.
        With `ranks=12` the three sizes are 499, 100 and 120.
        """
        if packed is not False:
            one_of("packed", packed, (False, True))
        chosen = self._rows(rows, repeats=True)
        return self._observe(chosen, _NONE if seat is None else checked_seats(seat, len(chosen)), out, packed)

    def _observe(self, rows: Rows, seats: Rows = _NONE, out: Any = None, packed: bool = False) -> tuple[Any, Masks]:
        n, sizes, kernel = len(rows), self._sizes, batch.observe_packed if packed else batch.observe
        if out is None:
            seen = np.empty((n, sizes.packed), np.uint8) if packed else np.empty((n, sizes.observation), np.float32)
            out = arrays = seen, np.empty((n, sizes.actions), np.int8)
        else:
            arrays = checked_out(out, n, sizes, packed, self._state)
        share(kernel, self._threads, n, self._state, rows, seats, self._rule_array, *arrays)
        return out[0], out[1]

    def step(self, actions: ArrayLike, *, rows: ArrayLike | None = None, on_illegal: str = "raise") -> Outcome:
        """Play one action in each game. If any is illegal, raise `IllegalAction` and change nothing.

        With `on_illegal="forfeit"`, an illegal action instead loses its episode, which ends with no `round_over`.
        """
        chosen = self._rows(rows, repeats=False)
        n, checked, strict = len(chosen), checked_actions(actions, len(chosen)), on_illegal == "raise"
        if not strict:
            one_of("on_illegal", on_illegal, ("raise", "forfeit"))
        rewards, points = np.zeros((n, PLAYERS), np.float32), np.zeros((n, PLAYERS), np.int32)
        flags = np.zeros((3, n), np.bool_)
        outputs = rewards, points, flags, self._history.with_room(), self._history.counts
        if not share(batch.step, self._threads, n, self._state, chosen, checked, strict, self._rule_array, *outputs):
            raise self._refusal(chosen, checked)
        return Outcome(rewards, points, flags[batch.TERMINATED], flags[batch.TRUNCATED], flags[batch.ROUND_OVER])

    def reset(
        self, where: ArrayLike | None = None, *, match: ArrayLike | None = None, rows: ArrayLike | None = None
    ) -> None:
        """Start the next match in every game, or where a boolean array says, or in `rows`.

        `match` asks for given match ids: one for all, one for each game, or one for each game that is reset.
        """
        if where is not None and rows is not None:
            raise Refusal("give the games to reset as where or as rows, not both")
        chosen = (
            self._rows(rows, repeats=False) if where is None else rows_where("the games to reset", where, len(self))
        )
        batch.reset(self._state, chosen, _NONE if match is None else self._match_ids(match, chosen), self._rule_array)
        if self._history:
            self._history.counts[chosen] = 0
        if self._placed is not None:
            self._placed[chosen] = ALL_PLACED

    def position(self, game: int = 0, seat: int | None = None) -> Position:
        """What `seat` knows of one game, in the game's words. By default the seat is the mover."""
        game, seat = self._game_and_seat(game, seat)
        moves, counts = self._history.moves, self._history.counts
        known = np.zeros(single.MOVES + single.MOVE_SIZE * moves.shape[1], np.uint8)
        size = single.describe(self._state, game, seat, self._rule_array, moves, counts, known)
        return Position(known.data[:size].tobytes(), self._rules, len(counts) > 0)

    def view(
        self,
        game: int = 0,
        *,
        seat: int | None = None,
        reveal: bool = False,
        names: Sequence[str] | None = None,
        showdown: bool = False,
        caption: bool = True,
    ) -> Any:
        """A `View` of one game as `seat` sees it, by default the mover; with `reveal`, of both hands.

        `showdown` gives the end of the last finished round instead. `caption` is the line on the last and next move.
        """
        for name, flag in {"reveal": reveal, "showdown": showdown, "caption": caption}.items():
            one_of(name, flag, (False, True))
        game, seat = self._game_and_seat(game, seat)
        seat = int(self._state[game]["mover"]) if seat == NOBODY else seat
        if showdown:
            return pictures().showdown_view(self._state[game], self[game].last_round[0], names)
        return pictures().table_view(self._state[game], self._rules, seat, reveal, names, caption)

    def _repr_png_(self) -> Any:
        return self.view()._repr_png_() if len(self) else None

    def _rows(self, rows: object, *, repeats: bool) -> Rows:
        if rows is None:
            return self._all
        chosen = checked_rows(rows, len(self._state), repeats=repeats)
        if len(chosen) > MAX_GAMES:
            raise Refusal(f"{len(chosen):,} games are asked for, and the limit is {MAX_GAMES:,}")
        return chosen

    def _game_and_seat(self, game: int, seat: int | None) -> tuple[int, int]:
        """NOBODY stands for the mover."""
        game = whole_number("game", game, 0, len(self._state) - 1)
        return game, NOBODY if seat is None else whole_number("seat", seat, 0, PLAYERS - 1)

    def _match_ids(self, match: object, rows: Rows) -> Rows:
        given = as_array("match", match)
        if given.ndim == 0:
            given = np.full(len(rows), given)
        elif given.shape == self._all.shape != rows.shape:
            given = given[rows]
        ids = integers("match", given, len(rows))
        if (ids < 0).any():
            raise Refusal(f"a match id must be from 0 to 2**63 - 1, not {ids.min()}")
        return ids

    def _reseed(self, rows: Rows, seed: int | None, next_matches: Rows | None = None) -> None:
        self._state["seed"][rows] = derive_seed(seed)
        self._state["next_match"][rows] = rows if next_matches is None else next_matches

    def _refusal(self, rows: Rows, actions: Rows) -> IllegalAction:
        """Of the first illegal one among these actions."""
        masks, inside = self.observe(rows=rows)[1], (actions >= 0) & (actions < self._sizes.actions)
        fault = (masks.any(axis=1) > inside * masks[np.arange(len(rows)), inside * actions]).argmax()
        return IllegalAction(f"game {rows[fault]}: {illegal_action(actions[fault], masks[fault])}")


def _blank_state(n: int) -> NDArray[Any]:
    return np.zeros(whole_number("the number of games", n, 1, MAX_GAMES), GAME)
