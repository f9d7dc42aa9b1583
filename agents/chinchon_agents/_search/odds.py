"""The chance of winning a match from the scores alone, before the cards are dealt."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import io
import time
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchon_env import Rules
from chinchon_env.kernels.cache import cache_folder
from chinchon_env.kernels.deck import JOKER
from chinchon_env.kernels.terms import card_points, last_round
from chinchon_env.plumbing import Refusal, as_array, brief, show_progress, write_atomically

from .._players.policy import Floats
from . import fixed_rounds
from .endings import Endings, measure
from .kernels import odds
from .playouts import default_policy

STANDARD_FILE = Path(__file__).with_name("odds.npz")  # by scripts/measure_odds.py
SIZE = 160
ROUNDS = 4000  # in each cell, under house rules
_STANDARD = Rules()
_CLOSE_ENOUGH, _MOST_SWEEPS, _ENDLESS = 1e-5, 40, 1 << 20
_MAX_SCORE = 1 << 31
_MORE_FOR_ONE_CELL = 10

Chances = NDArray[np.float32]
Integers = NDArray[np.int64]


def _rising(table: Chances) -> Chances:
    """Even out the steps between levels, where more points left came out a little worse."""
    from_below, from_above = np.maximum.accumulate(table), np.minimum.accumulate(table[::-1])[::-1]
    return np.asarray((from_below + from_above) / 2)


class OddsTables:
    """The tables that follow from some endings: one for each number of rounds to come, and one for any more."""

    def __init__(self, endings: Endings, endless: Chances | None = None) -> None:
        self._endings, self._pace = endings, endings.pace()
        self._tables = {0: np.full((SIZE, SIZE), 0.5, np.float32)}
        self._endless = self._solve() if endless is None else endless

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            return cls(Endings(*(stored[name] for name in Endings._fields)), stored["endless"])

    def write(self, path: Path) -> None:
        np.savez_compressed(file := io.BytesIO(), endless=self._endless, **self._endings._asdict())
        write_atomically(path, file.getvalue())

    def _step_back(self, rounds: int, later: Chances, table: Chances) -> Chances:
        odds.step_back(self._endings.cells(SIZE), *self._endings[1:], rounds, later, self._pace, table)
        return np.ascontiguousarray(
            -_rising(-_rising(table).T).T
        )  # it rises with my points left, and falls with theirs

    def _solve(self) -> Chances:
        table = self._tables[0].copy()
        for _ in range(_MOST_SWEEPS):
            before, even = table.copy(), self._step_back(_ENDLESS, table, table)
            if abs(table - before).max() < _CLOSE_ENOUGH:
                break
        return even

    def _table(self, rounds: int) -> Chances:
        if rounds > odds.MOST_ROUNDS:
            return self._endless
        if rounds not in self._tables:
            self._tables[rounds] = self._step_back(rounds - 1, self._table(rounds - 1), np.empty_like(self._endless))
        return self._tables[rounds]

    def starters_chances(self, left: Integers, their_left: Integers, rounds: Integers) -> Floats:
        chances, which = np.empty(len(left)), np.minimum(rounds, odds.MOST_ROUNDS + 1)
        for number in np.flatnonzero(np.bincount(which)).tolist():
            own = which == number
            found = chances[own]
            odds.look_up(left[own], their_left[own], rounds[own], self._table(number), self._pace, found)
            chances[own] = found
        return chances


@functools.lru_cache(maxsize=16)
def _tables(rules: Rules, unit: int) -> OddsTables:
    """Under house rules they take some seconds to make, and are kept with the compiled kernels."""
    if rules == _STANDARD:
        return OddsTables.read(STANDARD_FILE)
    closing = min(
        rules.close_threshold // unit + 1, SIZE // 4
    )  # with fewer points left, some closes put the closer out
    levels = sorted({1, min(2, closing), (closing + 2) // 2, closing, max(15, closing), 45})
    name = hashlib.sha256(f"{rules} {unit} {levels} {ROUNDS} {default_policy(rules).sha256}".encode()).hexdigest()
    folder = cache_folder(Path(odds.__file__).parent, str(odds.__package__))
    with contextlib.suppress(Exception):  # a damaged file can raise anything
        if folder:
            return OddsTables.read(folder / f"odds-{name}.npz")
    with show_progress(True, not_before=time.monotonic() + 2) as update:
        made = OddsTables(
            measure(rules, levels, ROUNDS, unit, lambda done: update(done, "measuring the chance by score"))
        )
    with contextlib.suppress(OSError, Refusal):
        if folder:
            made.write(folder / f"odds-{name}.npz")
    return made


@functools.lru_cache(maxsize=16)
def tables_for(rules: Rules) -> tuple[OddsTables, int]:
    """With the unit in which they count points. That is 1, unless cards are dear and the limit is beyond the tables.

    They go by the points left and the rounds left, so they serve any `score_limit` and `max_rounds`.
    """
    dearness = sum(card_points(rules)[:JOKER]) / sum(card_points(_STANDARD)[:JOKER])
    unit = max(min(round(dearness), rules.score_limit // _STANDARD.score_limit), 1)
    return _tables(
        dataclasses.replace(rules, score_limit=_STANDARD.score_limit, max_rounds=_STANDARD.max_rounds), unit
    ), unit


def prepare(rules: Rules) -> None:
    """Measure what `chances_by_score` needs after a round, before threads ask for it."""
    if not rules.rounds:
        tables_for(rules)
    elif rules.rounds > 1:
        fixed_rounds.round_endings(rules, _MORE_FOR_ONE_CELL * ROUNDS)


def chances_by_score(
    mine: Integers, theirs: Integers, first: NDArray[np.bool_], played: Integers, rules: Rules
) -> Floats:
    """`win_chance`, unchecked, after so many rounds were `played`."""
    scores, to_come = np.where(first, [mine, theirs], [theirs, mine]).astype(np.int64), last_round(rules) - played
    if rules.rounds:
        chances = fixed_rounds.starters_chances(scores[0] - scores[1], to_come, rules, _MORE_FOR_ONE_CELL * ROUNDS)
    else:
        (tables, unit), left = tables_for(rules), rules.score_limit + 1 - scores
        left = np.where(left > 0, -(-left // unit), left)
        chances = tables.starters_chances(left[0], left[1], to_come.astype(np.int64))
    return np.where(first, chances, 1 - chances)


def _whole_numbers(name: str, given: object) -> Integers:
    array = as_array(name, given)
    if array.size and (array.dtype.kind not in "iuf" or not (np.abs(array) < _MAX_SCORE).all() or (array % 1).any()):
        raise Refusal(f"{name} must be a whole number, or an array of them, not {brief(given)}")
    return array.astype(np.int64)


def win_chance(
    score: ArrayLike,
    their_score: ArrayLike,
    *,
    first: ArrayLike | None = None,
    round: ArrayLike = 1,
    rules: Rules | str | None = None,
) -> Floats | float:
    """The chance of winning the match at these scores, before the deal, between equally good players.

    `first` is True if I start the round, False if they do, and None for the mean of both. `round` is the one to be
    dealt, from 1, and matters with `rounds` or near `max_rounds`. A drawn or undecided match counts half. Arrays
    broadcast.
    """
    rules = Rules.parse(rules)
    starts = np.float64(0.5) if first is None else as_array("first", first)
    if first is not None and starts.dtype != bool:
        raise Refusal(f"first must be True if you start the round, False if they do, or None, not {brief(first)}")
    given = [*map(_whole_numbers, ("score", "their_score", "round"), (score, their_score, round)), starts]
    if ((given[2] < 1) | (given[2] > last_round(rules))).any():
        name = "rounds" if rules.rounds else "max_rounds"
        raise Refusal(f"round must be from 1 to {name}, which is {last_round(rules):,}, not {brief(round)}")
    try:
        mine, theirs, number, starts = np.broadcast_arrays(*given)
    except ValueError:
        shapes = ", ".join(str(part.shape) for part in given if part.shape)
        raise Refusal(f"the shapes {shapes} do not broadcast together") from None
    if_first, if_second = (
        chances_by_score(mine.ravel(), theirs.ravel(), np.full(mine.size, own), number.ravel() - 1, rules)
        for own in (True, False)
    )
    chance = starts * if_first.reshape(mine.shape) + (1 - starts) * if_second.reshape(mine.shape)
    return chance if chance.ndim else float(chance)
