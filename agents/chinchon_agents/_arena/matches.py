"""Playing one chunk of paired matches: the unit of work, whose result depends on nothing but the seed."""

import dataclasses
import itertools
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Games, MatchRecord, Rules
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import NOBODY
from chinchon_env.plumbing import brief, integers, reseed

from .._players.agent import Actions as Rows
from .._players.agent import Agent, AgentError, raised
from .kernels import tally

CHUNK_PAIRS = 256
ROW = np.dtype(
    [
        ("seat", "i1"),
        ("moved_first", "?"),
        ("result", "f4"),
        ("rounds", "i4"),
        ("score", "i4"),
        ("opponent_score", "i4"),
    ]
)


class Chunk(NamedTuple):
    rows: NDArray[Any]  # of ROW, for the first agent
    counts: NDArray[np.int64]  # (side, tally.COUNTS)
    timing: NDArray[np.float64]  # (side, [seconds, decisions])
    records: str


@dataclasses.dataclass(frozen=True)
class Contest:
    agents: tuple[Agent, Agent]
    names: tuple[str, str]
    rules: Rules
    seed: int
    pairs: int
    recorded: bool = False

    def chunks(self) -> Iterator[range]:
        """The pairs, in parts of a fixed size. `search` asks for small ones, to keep progress and Ctrl-C prompt."""
        size = min(getattr(agent, "_chunk_pairs", CHUNK_PAIRS) for agent in self.agents)
        return (range(start, min(start + size, self.pairs)) for start in range(0, self.pairs, size))

    def play(self, pairs: range) -> Chunk:
        return _Table(self, pairs).play()


class _Table:
    """The games of one chunk. Games 2k and 2k + 1 have the same deals, with the seats swapped."""

    def __init__(self, contest: Contest, pairs: range) -> None:
        self.contest, self.first_match = contest, PLAYERS * pairs.start
        self.games = Games(PLAYERS * len(pairs), seed=contest.seed, rules=contest.rules, history=contest.recorded)
        self.games.reset(match=np.repeat(pairs, PLAYERS))
        self.dealt = self.games.copy()._state
        self.counts, self.timing = np.zeros((PLAYERS, tally.COUNTS), np.int64), np.zeros((PLAYERS, 2))
        self.log: list[tuple[Rows, Rows]] = []
        self.warm = [False] * PLAYERS

    def play(self) -> Chunk:
        for side, agent in enumerate(self.contest.agents):
            try:
                reseed(agent, self.contest.seed, "arena", self.first_match, side)
            except Exception as error:
                raise self._blame(side, 0, f"reseed {raised(error)}") from error
        # A side draws and discards before the other moves, which keeps the batches whole.
        idle, turns = 0, np.empty(len(self.games), np.int64)
        for side in itertools.cycle((0, 0, 1, 1)):
            found = tally.find_turns(self.games._state, side, turns)
            idle = 0 if found else idle + 1
            if found:
                self._move(side, turns[:found])
            elif idle > PLAYERS:
                break
        return Chunk(self._rows(), self.counts, self.timing, self._records() if self.contest.recorded else "")

    def _move(self, side: int, rows: Rows) -> None:
        games = self.games
        seen = games.observe(rows=rows)
        started = time.perf_counter()
        try:
            answer = self.contest.agents[side].act(*seen)
        except Exception as error:
            raise self._blame(side, self._culprit(side, rows), raised(error)) from error
        if self.warm[side]:  # the first call may load or compile something
            self.timing[side, 0] += time.perf_counter() - started
            self.timing[side, 1] += len(rows)
        self.warm[side] = True
        try:
            actions = integers("its actions", answer, len(rows))
        except ValueError as error:
            raise self._blame(side, rows[0], f"answered wrongly: {error}") from None
        try:
            ended = games.step(actions, rows=rows).round_over
        except ValueError as error:
            raise self._blame(side, rows[0], f"broke the rules: {error}") from None
        tally.count_step(games._state, side, rows, actions, ended, self.counts)

    def _culprit(self, side: int, rows: Rows) -> int:
        """The first game whose position alone makes the agent raise."""
        for row in rows:
            try:
                self.contest.agents[side].act(*self.games.observe(rows=[row]))
            except Exception:
                return int(row)
        return int(rows[0])

    def _blame(self, side: int, row: int, what: str) -> AgentError:

        position = repr(self.games.position(row))
        match = f"match {self.first_match + row + 1} of seed {self.contest.seed}"
        return AgentError(f"agent {brief(self.contest.names[side])} {what}. In {match}, {position}.")

    def _rows(self) -> NDArray[Any]:
        games, every = self.games, self.games._all
        rows, seats = np.empty(len(games), ROW), every % PLAYERS
        rows["seat"], rows["moved_first"], rows["rounds"] = seats, self.dealt["first"] == seats, games._state["round"]
        rows["result"] = np.where(games.winner == NOBODY, 0.5, games.winner == seats)
        rows["score"], rows["opponent_score"] = games.scores[every, seats], games.scores[every, 1 - seats]
        return rows

    def _records(self) -> str:
        names = self.contest.names
        return "".join(
            MatchRecord.from_games(self.games, game, names[::-1] if game % 2 else names).to_json() + "\n"
            for game in range(len(self.games))
        )
