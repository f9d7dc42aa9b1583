"""Playing one chunk of matches: the unit of work, whose result depends on nothing but the seed."""

import datetime
import functools
import json
import time
from collections.abc import Callable

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels import state_of
from chinchon_env.kernels.access import asked_in
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import FORFEITS, NO_FAULT
from chinchon_env.plumbing import Refusal, brief, derive_seed, stop_deferred

from .._luck import luck_of
from .._players.agent import AgentError, Bot, raised
from .kernels.tally import next_stage
from .played import NOTHING, Played, no_counts, step_and_count
from .schedule import PAIR, Contest, Numbers
from .seats import Seat, seat_for
from .stage import Ended, Stage

_PROMPT = 1.0  # seconds that a finished match may wait for others before it is delivered

Deliver = Callable[[Played], None]


def play_chunk(stage: Stage, contest: Contest, numbers: Numbers, deliver: Deliver) -> None:
    """Play each seating in a pass of its own. In one batch, a match's twin would show an agent its opponent's hand."""
    for seated in numbers[:, None] if contest.solo else (numbers[numbers % PAIR == seat] for seat in range(PAIR)):
        if len(seated):
            _Batch(stage, contest, seated, deliver).play()


def _no_time() -> list[list[float]]:
    return [[0.0, 0.0] for _ in range(PLAYERS)]  # by side: seconds and decisions


class _Batch:
    """Matches on different deals, in all of which the first agent has the same seat."""

    def __init__(self, stage: Stage, contest: Contest, numbers: Numbers, deliver: Deliver) -> None:
        self.stage, self.contest, self.numbers, self.deliver = stage, contest, numbers, deliver
        self.sides = (1, 0) if numbers[0] % PAIR else (0, 1)  # by seat, and so also the seats by side
        self.entrants = [contest.entrants[side] for side in self.sides]
        seeds = (derive_seed(contest.seed, "arena", int(numbers[0]), side) >> 32 for side in self.sides)
        self.seats = [seat_for(stage, contest, one, len(numbers), next(seeds)) for one in self.entrants]
        self.forfeits: dict[int, ce.Forfeit] = {}  # by game, of which more is known than that a move was illegal
        self.began = datetime.datetime.now(datetime.UTC)
        self.keeps_records = contest.recorded or contest.luck
        history = self.keeps_records or any(one.form == "player" for one in self.entrants)
        self.games = ce.Games(len(numbers), seed=contest.seed, rules=contest.rules, history=history)
        self.games.reset(match=contest.deals_of(numbers))
        self.first = self.games.to_move
        self.counts, self.timing = no_counts(len(numbers)), _no_time()
        self.owed = np.ones(len(numbers), bool)  # not yet delivered
        self.warm = [False] * PLAYERS  # the first call may load or compile something

    def play(self) -> None:
        """However it ends, every finished match has been delivered."""
        for seat, own in enumerate(self.seats):
            try:
                own.begin()
            except (Exception, SystemExit) as error:
                raise self._blame(seat, 0, f"reseed {raised(error)}") from error
        games, room, due = state_of(self.games), np.empty(len(self.numbers), np.int64), time.monotonic() + _PROMPT
        try:
            step, found = next_stage(games, -1, room)
            while found:
                self._move(step // 2, room[:found])
                if time.monotonic() > due and self._deliver_finished():
                    due = time.monotonic() + _PROMPT
                step, found = next_stage(games, step, room)
        finally:
            self._deliver_finished()
            for own in self.seats:
                own.end()

    def _ask(self, seat: int, rows: Numbers) -> Numbers:
        own = self.seats[seat]
        if self.stage.ended.is_set():
            raise Ended
        if self.warm[seat] or type(own) is not Seat or not isinstance(own.entrant.agent, Bot):  # which may be compiling
            self.stage.waits[self] = time.monotonic(), functools.partial(self._tell_wait, seat, rows)
        try:
            actions, faults = own.ask(self.games, rows)
        except AgentError:
            raise
        except Refusal as error:
            raise self._blame(seat, self._culprit(seat, rows[:1], error), f"failed: {error}") from error
        except (Exception, SystemExit) as error:
            raise self._blame(seat, self._culprit(seat, rows, error), raised(error)) from error
        finally:
            self.stage.waits.pop(self, None)
            if own.exchanges:
                self._deliver_exchanges(seat)
        for row, fault in faults.items():
            self.forfeits[row] = forfeit = ce.Forfeit(*fault.args)
            if (self.contest.on_illegal if forfeit.kind == "illegal" else self.contest.on_error) == "raise":
                what = (
                    f"broke the rules: {forfeit.reason}" if forfeit.kind == "illegal" else forfeit.reason[len("it ") :]
                )
                raise self._blame(seat, row, what) from fault.__cause__
        return actions

    def _move(self, seat: int, rows: Numbers) -> None:
        started, timing = time.perf_counter(), self.timing[self.sides[seat]]
        actions = self._ask(seat, rows)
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
        if self.entrants[seat].form == "player":
            return int(vars(error).get("game", rows[0]))
        for row in rows[:, None] if len(rows) > 1 else ():
            try:
                self.seats[seat].ask(self.games, row)
            except (Exception, SystemExit):
                return int(row[0])
        return int(rows[0])

    def _where(self, seat: int, row: int) -> str:
        seen = self.games.position(row, seat)
        must = "draw" if len(seen.hand) == seen.rules.hand_size else "discard"
        return (
            f"In match {self.numbers[row] + 1} of seed {self.contest.seed}, round {seen.round}, turn {seen.turn + 1}, "
            f"it was to {must} holding {ce.format_hand(seen.hand)}, with up-card {seen.up_card or 'none'}, "
            f"{seen.stock_size} cards in the stock, and scores {seen.scores[0]} to {seen.scores[1]}."
        )

    def _blame(self, seat: int, row: int, what: str) -> AgentError:
        return AgentError(f"agent {brief(self.entrants[seat].name)} {what}. {self._where(seat, row)}")

    def _tell_wait(self, seat: int, rows: Numbers, seconds: float) -> str:
        driver, name = self.seats[seat].driver, brief(self.entrants[seat].name)
        row = asked_in(driver) if driver and asked_in(driver) in rows else rows[0]
        others = f" It has {len(rows) - 1:,} more positions in this batch." * (len(rows) > 1)
        return f"Still waiting for agent {name}, after {seconds:.0f} s. {self._where(seat, row)}{others}"

    def _deliver_exchanges(self, seat: int) -> None:
        """At once, so that those of a match which is never finished are kept too."""
        exchanges, self.seats[seat].exchanges = self.seats[seat].exchanges, []
        where = {"match": int(self.numbers[0]) + 1, "players": [one.name for one in self.entrants], "seat": seat}
        where["began"] = self.began.isoformat()
        if self.contest.recorded:
            self.deliver(NOTHING._replace(prompts=[json.dumps(where | exchange) for exchange in exchanges]))

    def _record(self, row: int) -> ce.MatchRecord:
        _, names, lasting_names, hashes, *_ = zip(*self.entrants, strict=True)
        where = {"seed": self.contest.seed, "match": int(self.numbers[row]) + 1, "paired": self.contest.paired}
        duel = where | {"agents": list(lasting_names), "sha256": list(hashes)}
        return ce.MatchRecord.from_games(self.games, row, names, duel=duel, forfeit=self.forfeits.get(row))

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
            for place, row in enumerate(rows.tolist() if self.forfeits else ()):
                played.rows["fault"][place] = FORFEITS.index(self.forfeits[row].kind) if row in self.forfeits else 0
            lines = [record.to_json() for record in records] if self.contest.recorded else []
            timing, self.timing = np.array(self.timing), _no_time()
            self.deliver(played._replace(lines=lines, timing=timing))
        return True
