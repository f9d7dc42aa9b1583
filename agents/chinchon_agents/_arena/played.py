"""Finished matches, as the statistics need them, and the ledger that gathers them in order."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels.access import history_of, state_of, terms_in
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import FORFEITS, NOBODY

from .._luck import luck_of
from .kernels import tally
from .schedule import PAIR, Contest, Numbers
from .sequential import Judge

Counts = NDArray[np.int64]
ROW = np.dtype(
    [
        ("seat", "i1"),
        ("moved_first", "?"),
        ("result", "f4"),
        ("rounds", "i4"),
        ("score", "i4"),
        ("opponent_score", "i4"),
        ("forfeited", "?"),
        ("fault", "i1"),  # if so, its place in FORFEITS
        ("luck", "f8"),
    ]
)


def no_counts(n: int) -> Counts:
    return np.zeros((n, PLAYERS, tally.COUNTS), np.int64)


def step_and_count(games: ce.Games, rows: Numbers, actions: Numbers, counts: Counts, strict: bool = True) -> int:
    """The place of the first illegal action, if `strict`, and otherwise NO_FAULT."""
    return tally.step_and_count(state_of(games), rows, actions, strict, terms_in(games), *history_of(games), counts)


class Played(NamedTuple):
    """Some matches of a duel, in any order, from the first agent's side."""

    numbers: Numbers
    rows: NDArray[Any]  # of ROW
    counts: Counts  # (match, side, tally.COUNTS)
    lines: Sequence[str] = ()  # for the record
    timing: NDArray[np.float64] | float = 0.0  # (side, [seconds, decisions]), since the last that was delivered
    prompts: Sequence[str] = ()  # lines for the file beside the record

    @classmethod
    def of(cls, numbers: Numbers, first: Numbers, winners: Numbers, scores: Numbers, counts: Counts, luck: Any) -> Self:
        """From arrays by seat. `luck` is seat 0's."""
        seats, every = numbers % PAIR, np.arange(len(numbers))
        rows = np.zeros(len(numbers), ROW)
        rows["seat"], rows["moved_first"] = seats, first == seats
        rows["result"] = np.where(winners == NOBODY, 0.5, winners == seats)
        rows["score"], rows["opponent_score"] = scores[every, seats], scores[every, 1 - seats]
        rows["rounds"], rows["forfeited"] = counts[:, :, tally.ROUNDS].sum(1), counts[:, :, tally.FORFEITS].any(1)
        rows["luck"] = np.where(seats, -luck, luck)
        return cls(numbers, rows, np.where(seats[:, None, None], counts[:, ::-1], counts))

    @classmethod
    def from_records(cls, contest: Contest, numbers: Numbers, records: Sequence[ce.MatchRecord]) -> Self:
        """As if they had just been played. Each decision is stepped again, as a game of its own."""
        counts, first = no_counts(len(records)), np.empty(len(records), np.int64)
        for match, record in enumerate(records):
            games, actions = record.positions(last=True), record.decisions().action
            movers, each = games.to_move, no_counts(len(games))
            step_and_count(games, np.arange(len(actions)), actions, each)
            counts[match], first[match] = each.sum(axis=0), movers[0]
            counts[match, movers[-1], tally.FORFEITS] += record.result == "forfeit"
        winners = np.array([NOBODY if record.winner is None else record.winner for record in records])
        scores = np.array([record.scores for record in records])
        played = cls.of(numbers, first, winners, scores, counts, luck_of(records) if contest.luck else 0.0)
        played.rows["fault"] = [FORFEITS.index(record.forfeit.kind) if record.forfeit else 0 for record in records]
        return played

    def only(self, wanted: NDArray[np.bool_]) -> Self:
        lines = list(itertools.compress(self.lines, wanted))
        return self._replace(
            numbers=self.numbers[wanted], rows=self.rows[wanted], counts=self.counts[wanted], lines=lines
        )


NOTHING = Played(np.empty(0, np.int64), np.empty(0, ROW), no_counts(0))


class Ledger:
    """A duel's matches so far. Short matches finish first, so only whole pairs, unbroken from the first, count."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        self.finished, self.whole, self.won = 0, 0, 0.0  # all matches; those that count, and their results
        self.counts, self.timing = no_counts(1)[0], np.zeros((PLAYERS, 2))
        self._rows: list[NDArray[Any]] = []
        self._ahead: list[Played] = []
        self._next = contest.matches  # the lowest number among those ahead
        self._judge = Judge(contest.paired, contest.luck) if contest.until else None

    @property
    def decided(self) -> bool:
        """With `until`, whether the verdict is clear. No match after the pair that made it so counts."""
        return bool(self._judge and self._judge.decided)

    def add(self, played: Played) -> None:
        if self.decided or not len(played.numbers):
            return
        self.finished += len(played.numbers)
        self.timing += played.timing
        self._ahead.append(played._replace(lines=()))
        self._next = min(self._next, int(played.numbers.min()))
        if self._next > self.whole:
            return
        numbers, rows, counts = (np.concatenate([part[field] for part in self._ahead]) for field in range(3))
        order = numbers.argsort()
        unbroken = int(np.count_nonzero(numbers[order] == self.whole + np.arange(len(order))))
        whole = unbroken - unbroken % PAIR
        counted, rest = np.split(order, [self._judge.accept(rows[order[:whole]]) if self._judge else whole])
        self._rows.append(rows[counted])
        self.counts += counts[counted].sum(axis=0)
        self.whole, self.won = self.whole + len(counted), self.won + rows["result"][counted].sum(dtype=float)
        self._ahead = [Played(numbers[rest], rows[rest], counts[rest])]
        self._next = int(numbers[rest].min(initial=self.contest.matches))

    def rows(self) -> NDArray[Any]:
        self._rows = [np.concatenate(self._rows)]
        return self._rows[0]
