"""One recorded match, and the ways to read it."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._core.display import pictures
from .._core.games import Games
from .._core.hands import Settlement
from .._core.history import History
from .._core.layout import Masks, Observations
from .._core.position import Position
from .._core.rules import Rules
from .._core.showdowns import showdowns_of
from ..kernels import batch, replay
from ..kernels.deck import PLAYERS
from ..kernels.state import OVER
from ..plumbing import Refusal, whole_number
from . import lines
from .rounds import States, replay_match, result_of, rounds_of
from .scripts import Round, rounds_in, script_of


class Decisions(NamedTuple):
    """A match as examples to learn from, a row for each decision."""

    observation: Observations
    """(n, 419) in the standard game. What the mover saw."""
    action_mask: Masks
    """(n, 84) in the standard game. What the mover could do."""
    action: NDArray[np.int64]
    """(n,). What the mover did."""
    seat: NDArray[np.int64]
    """(n,). Who moved."""


@dataclasses.dataclass(frozen=True)
class MatchRecord:
    """A match as it was dealt and played. It comes from `read_records` or `from_games`.

    `print` tells it move by move.
    """

    players: tuple[str, ...]
    """The names, by seat."""
    rules: Rules
    """The rules that it was played under."""
    result: str
    """One of "won", "drawn", "forfeit", "truncated" and "unfinished"."""
    winner: int | None
    """The seat that won, or None."""
    _script: bytes = dataclasses.field(repr=False)
    duel: lines.Duel | None = dataclasses.field(default=None, repr=False)
    """For a match of the arena: its `seed`, `match` and `paired`, and each seat's lasting `agents` and `sha256`."""
    _sha256: tuple[str | None, ...] | None = dataclasses.field(default=None, repr=False)
    _forfeit: lines.Forfeit | None = dataclasses.field(default=None, repr=False)

    @classmethod
    def from_games(
        cls,
        games: Games,
        game: int = 0,
        players: Sequence[str] = ("player_0", "player_1"),
        *,
        duel: Mapping[str, Any] | None = None,
        sha256: Sequence[str | None] | None = None,
        forfeit: lines.Forfeit | None = None,
    ) -> Self:
        """The match so far in one game of a `Games(history=True)`. The keywords are as the members."""
        if not isinstance(games, Games) or not games._history or games._episode != "match":
            raise Refusal('a record is made from Games(history=True), with episode="match"')
        now = games._state[whole_number("game", game, 0, len(games) - 1)]
        start = games._state[game : game + 1].copy()
        batch.reset(start, np.zeros(1, np.int64), start["match"].copy(), games._rule_array)
        rounds, last = rounds_of(start[0], games._history.of(game)[:, 0].astype(np.int64), games.rules)
        result = ("forfeit", int(now["winner"])) if now["phase"] == OVER != last["phase"] else result_of(last)
        played_by = lines.checked_duel(duel), lines.checked_hashes(sha256)
        why = lines.checked_forfeit(forfeit and forfeit._asdict(), result[0])
        return cls(lines.checked_players(players), games.rules, *result, script_of(rounds), *played_by, why)

    @classmethod
    def _from_json(cls, line: str) -> Self:
        record = cls(*lines.decode(line))
        game = replay_match(record._script, record.rules)[-1]
        said, found = (record.result, record.winner), result_of(game)
        if record.result == "forfeit" and game["phase"] != OVER:
            found = "forfeit", 1 - int(game["mover"])
        if said != found:
            raise Refusal(f"the record says that the match is {_tell(*said)}, but by the rules it is {_tell(*found)}")
        return record

    def to_json(self) -> str:
        """The match as a line of a record file, without the line end."""
        return lines.encode(self)

    @property
    def sha256(self) -> tuple[str | None, ...]:
        """Of each seat's policy file, if it had one. A file that was replaced in mid-match gives "first,second"."""
        return self.duel.sha256 if self.duel else self._sha256 or (None,) * PLAYERS

    @property
    def forfeit(self) -> lines.Forfeit | None:
        """If the match was forfeited, the `kind` of fault and its `reason`."""
        return (
            (self._forfeit or lines.Forfeit("illegal", "it made an illegal move")) if self.result == "forfeit" else None
        )

    @property
    def scores(self) -> tuple[int, ...]:
        """The scores after the last finished round, by seat."""
        return next((played.ending[2] for played in reversed(self._rounds) if played.ending), (0,) * PLAYERS)

    def positions(self, *, last: bool = False) -> Games:
        """One game for each decision, as it stood just before it. `last` adds the game as the record leaves it."""
        rounds = self._replay()
        states = [states[:-1] for states in rounds] + [rounds[-1][-1:]] * bool(last)
        return Games._of(np.concatenate(states), 0, rules=self.rules)

    def position(self, decision: int, seat: int | None = None) -> Position:
        """What `seat`, by default the mover, knew just before a decision. They are counted from 0."""
        decisions = sum(len(played.actions) for played in self._rounds)
        if not decisions:
            raise Refusal("the match has no decision")
        left = whole_number("decision", decision, 0, decisions - 1)
        for played, states in zip(self._rounds, self._replay(), strict=True):  # noqa: B007
            if left < len(played.actions):
                break
            left -= len(played.actions)
        moves = np.empty((1, left, 2), np.uint8)
        games = Games._of(states[left : left + 1].copy(), 0, rules=self.rules)
        replay.list_moves(states, moves[0], games._rule_array)
        games._history = History(moves, np.array([left]))
        return games.position(0, seat)

    def decisions(self) -> Decisions:
        """What the mover saw and did at each decision."""
        actions = np.frombuffer(b"".join(played.actions for played in self._rounds), np.uint8).astype(np.int64)
        games = self.positions()
        return Decisions(*games.observe(), actions, games.to_move)

    def showdowns(self) -> list[Settlement]:
        """How each finished round was scored."""
        ends = (positions[-1:] for played, positions in zip(self._rounds, self._replay(), strict=True) if played.ending)
        return [settlement for end in ends if (settlement := showdowns_of(end, self.rules)[0])]

    def html(self) -> str:
        """A self-contained page that steps through the match."""
        return str(self.page().html())

    def page(self, *, seat: int | None = None) -> Any:
        """The match as a `Page` for a browser: `.data()` is what a page shows, and `.html()` the page.

        With `seat`, neither holds a card that this seat did not see.
        """
        return pictures().Page(self, None if seat is None else whole_number("seat", seat, 0, PLAYERS - 1))

    def __rich__(self) -> Any:
        return pictures().transcript(self)

    def __str__(self) -> str:
        return str(self.__rich__())

    @functools.cached_property
    def _rounds(self) -> tuple[Round, ...]:
        return tuple(rounds_in(self._script))

    def _replay(self) -> list[States]:
        """For each round, the game before every action and after the last."""
        positions = replay_match(self._script, self.rules)
        starts = itertools.accumulate((len(played.actions) + 1 for played in self._rounds), initial=0)
        return [positions[start:stop] for start, stop in itertools.pairwise(starts)]


def _tell(result: str, winner: int | None) -> str:
    return result if winner is None else f"{'won on a forfeit' if result == 'forfeit' else result} by seat {winner}"
