"""Playing one chunk of matches: the unit of work, whose result depends on nothing but the seed."""

import time
from collections.abc import Callable

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels import state_of
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import NO_FAULT
from chinchon_env.plumbing import Refusal, brief, reseed, stop_deferred

from .._luck import luck_of
from .._players.agent import AgentError, raised
from .kernels.tally import next_stage
from .played import Played, no_counts, step_and_count
from .schedule import PAIR, Contest, Numbers

_PROMPT = 1.0  # seconds that a finished match may wait for others before it is delivered

Deliver = Callable[[Played], None]


def play_chunk(contest: Contest, numbers: Numbers, deliver: Deliver) -> None:
    """Play each seating in a pass of its own. In one batch, a match's twin would show an agent its opponent's hand."""
    for seat in range(PAIR):
        if len(seated := numbers[numbers % PAIR == seat]):
            _Batch(contest, seated, deliver).play()


def _no_time() -> list[list[float]]:
    return [[0.0, 0.0] for _ in range(PLAYERS)]  # by side: seconds and decisions


class _Batch:
    """Matches on different deals, in all of which the first agent has the same seat."""

    def __init__(self, contest: Contest, numbers: Numbers, deliver: Deliver) -> None:
        self.contest, self.numbers, self.deliver = contest, numbers, deliver
        self.sides = (1, 0) if numbers[0] % PAIR else (0, 1)  # by seat, and so also the seats by side
        self.entrants = [contest.entrants[side] for side in self.sides]
        self.drivers = [ce.Driver(one.agent, len(numbers), on_illegal=contest.on_illegal) for one in self.entrants]
        self.keeps_records = contest.recorded or contest.luck
        history = self.keeps_records or any(driver.form == "player" for driver in self.drivers)
        self.games = ce.Games(len(numbers), seed=contest.seed, rules=contest.rules, history=history)
        self.games.reset(match=contest.deals_of(numbers))
        self.first = self.games.to_move
        self.counts, self.timing = no_counts(len(numbers)), _no_time()
        self.owed = np.ones(len(numbers), bool)  # not yet delivered
        self.warm = [False] * PLAYERS  # the first call may load or compile something

    def play(self) -> None:
        """However it ends, every finished match has been delivered."""
        for seat, driver in enumerate(self.drivers):
            try:
                reseed(driver, self.contest.seed, "arena", int(self.numbers[0]), self.sides[seat])
            except (Exception, SystemExit) as error:
                raise self._blame(seat, 0, f"reseed {raised(error)}") from error
        games, room, due = state_of(self.games), np.empty(len(self.numbers), np.int64), time.monotonic() + _PROMPT
        try:
            stage, found = next_stage(games, -1, room)
            while found:
                self._move(stage // 2, room[:found])
                if time.monotonic() > due and self._deliver_finished():
                    due = time.monotonic() + _PROMPT
                stage, found = next_stage(games, stage, room)
        finally:
            self._deliver_finished()

    def _move(self, seat: int, rows: Numbers) -> None:
        started, timing = time.perf_counter(), self.timing[self.sides[seat]]
        try:
            actions = self.drivers[seat].act(self.games, rows=rows)
        except Refusal as error:
            raise self._blame(seat, self._culprit(seat, rows[:1], error), f"failed: {error}") from error
        except (Exception, SystemExit) as error:
            raise self._blame(seat, self._culprit(seat, rows, error), raised(error)) from error
        if self.warm[seat]:
            timing[0] += time.perf_counter() - started
            timing[1] += len(rows)
        self.warm[seat] = True
        fault = step_and_count(self.games, rows, actions, self.counts, self.contest.on_illegal == "raise")
        if fault != NO_FAULT:
            try:
                self.games.position(rows[fault]).action(actions[fault])
            except ce.IllegalAction as error:
                raise self._blame(seat, rows[fault], f"broke the rules: {error}") from None

    def _culprit(self, seat: int, rows: Numbers, error: BaseException) -> int:
        """The game in which a player raised, or the first whose position alone makes a batched agent raise."""
        if self.drivers[seat].form == "player":
            return int(vars(error).get("game", rows[0]))
        for row in rows[:, None] if len(rows) > 1 else ():
            try:
                self.drivers[seat].act(self.games, rows=row)
            except (Exception, SystemExit):
                return int(row[0])
        return int(rows[0])

    def _blame(self, seat: int, row: int, what: str) -> AgentError:
        seen = self.games.position(row, seat)
        must = "draw" if len(seen.hand) == seen.rules.hand_size else "discard"
        return AgentError(
            f"agent {brief(self.entrants[seat].name)} {what}. In match {self.numbers[row] + 1} of seed "
            f"{self.contest.seed}, round {seen.round}, turn {seen.turn + 1}, it was to "
            f"{must} holding {ce.format_hand(seen.hand)}, with up-card "
            f"{seen.up_card or 'none'}, {seen.stock_size} cards in the stock, and scores {seen.scores[0]} to "
            f"{seen.scores[1]}."
        )

    def _record(self, row: int) -> ce.MatchRecord:
        _, names, lasting_names, hashes, _ = zip(*self.entrants, strict=True)
        where = {"seed": self.contest.seed, "match": int(self.numbers[row]) + 1, "paired": self.contest.paired}
        duel = where | {"agents": list(lasting_names), "sha256": list(hashes)}
        return ce.MatchRecord.from_games(self.games, row, names, duel=duel)

    def _deliver_finished(self) -> bool:
        finished = self.owed & (self.games.to_move < 0)
        if not len(rows := finished.nonzero()[0]):
            return False
        with stop_deferred():
            self.owed[rows] = False
            records = [self._record(row) for row in rows.tolist()] if self.keeps_records else []
            by_seat = (column[rows] for column in (self.first, self.games.winner, self.games.scores, self.counts))
            first, winners, scores, counts = by_seat
            luck = luck_of(records) if self.contest.luck else 0.0
            played = Played.of(self.numbers[rows], first, winners, scores, counts, luck)
            lines = [record.to_json() for record in records] if self.contest.recorded else []
            timing, self.timing = np.array(self.timing), _no_time()
            self.deliver(played._replace(lines=lines, timing=timing))
        return True
