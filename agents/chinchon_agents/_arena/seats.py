"""The ways in which the arena asks an agent: in place, in a process of its own, as a program, and in conversation."""

from __future__ import annotations

import contextlib
import ctypes
import json
import math
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels.access import history_of
from chinchon_env.plumbing import Overdue, awaited, brief, derive_seed, generators_of

from .._loading.programs import Program
from .._players.agent import AgentError
from . import guard
from .children import Child, Fault, failure, late
from .schedule import Contest, Entrant, Numbers
from .stage import Ended, Stage

NO_MOVE = -1
_START_SECONDS = 2.0  # more, for a process's first move

Faults = dict[int, Fault]  # by game


class Seat:
    """One agent in one batch of matches, asked in this process. What it raises is left to the caller."""

    def __init__(self, stage: Stage, contest: Contest, entrant: Entrant, n: int, seed: int) -> None:
        self.stage, self.contest, self.entrant, self.n, self.seed = stage, contest, entrant, n, seed
        self.driver: ce.Driver | None = None
        self.exchanges: list[dict[str, Any]] = []  # with a language model, since they were last taken
        self._calls = 0

    def begin(self) -> None:
        agent, copied = self.entrant.agent, hasattr(self.entrant.agent, "move")
        self.driver = ce.Driver(agent, self.n, on_illegal=self.contest.on_illegal)
        self._takes_turns = self.contest.solo and bool(
            self.entrant.form != "player"
            or (hasattr(agent, "reseed") and not copied)
            or generators_of(type(agent) if copied else agent)
        )
        if not self._takes_turns:
            self.driver.reseed(self.seed)

    def next_seed(self) -> int:
        """An agent that matches share is seeded for each call, so that their order does not matter."""
        self._calls += 1
        return derive_seed(self.seed, self._calls) >> 32

    def ask(self, games: ce.Games, rows: Numbers) -> tuple[Numbers, Faults]:
        assert self.driver
        if not self._takes_turns:
            return self.driver.act(games, rows=rows), {}
        with self.stage.turn:
            self.driver.reseed(self.next_seed())
            return self.driver.act(games, rows=rows), {}

    def end(self) -> None:
        """However the batch ended."""


class _Wary(Seat):
    """It turns whatever goes wrong into faults. Only a batched agent has more than one match at a time here."""

    child: Child | None = None

    def begin(self) -> None:
        pass

    def move(self, games: ce.Games, rows: Numbers) -> list[int]:
        raise NotImplementedError

    def ask(self, games: ce.Games, rows: Numbers) -> tuple[Numbers, Faults]:
        try:
            return np.array(self.move(games, rows), np.int64), {}
        except Fault as fault:
            return np.full(len(rows), NO_MOVE), dict.fromkeys(rows.tolist(), fault)

    def end(self) -> None:
        if child := self.child:
            self.child = None
            self.stage.put_back(self.entrant.token, child)


class _Guarded(_Wary):
    def move(self, games: ce.Games, rows: Numbers) -> list[int]:
        seed = None if self.child else self.next_seed()
        self.child = self.child or self.stage.take(self.entrant.token) or self._start()
        return guard.actions_in(
            self.child.ask(guard.pack((seed, games, rows)), self.contest.move_seconds, _START_SECONDS)
        )

    def _start(self) -> Child:
        child, agent = guard.start(self.entrant.agent, self.entrant.name, self.contest.rules)
        try:
            guard.actions_in(self.stage.adopt(child).ask(agent, None))
        except Fault as fault:
            child.close()
            raise AgentError(
                f"{brief(self.entrant.name)} cannot start in a process of its own: {fault.args[1]}"
            ) from None
        child.answered = False
        return child


class _GuardedBatches(_Guarded):
    """A call that fails is made again for each row, to find whose fault it is."""

    one_by_one = False  # since it was late with a batch, and with none of its rows

    def _once(self, games: ce.Games, rows: Numbers) -> tuple[Numbers, Faults]:
        with self.stage.turn:
            try:
                actions, faults = super().ask(games[rows], np.arange(len(rows)))
            finally:
                self.end()
        return actions, {int(rows[place]): fault for place, fault in faults.items()}

    def ask(self, games: ce.Games, rows: Numbers) -> tuple[Numbers, Faults]:
        whole: Faults = {}
        if not self.one_by_one or len(rows) == 1:
            actions, whole = self._once(games, rows)
            if not whole or len(rows) == 1:
                return actions, whole
        actions, faults = np.full(len(rows), NO_MOVE), Faults()
        for place in range(len(rows)):
            actions[place : place + 1], own = self._once(games, rows[place : place + 1])
            faults |= own
            if own and self.contest.on_error == "raise":
                break
        if whole and not faults:
            self.one_by_one = whole[rows[0]].args[0] == "late"
            if not self.one_by_one and self.contest.on_error == "raise":
                return actions, whole
        return actions, faults


def _move_in(line: bytes) -> Any:
    """As plain text, or in JSON: a string, a number, or an object with one of those as its `move`."""
    said: Any = line.decode("utf-8-sig", "replace").strip()
    with contextlib.suppress(ValueError, RecursionError):
        said = json.loads(said)
    return said.get("move", said) if isinstance(said, dict) else said


class _Running(_Wary):
    def move(self, games: ce.Games, rows: Numbers) -> list[int]:
        program, position = self.entrant.agent, games.position(rows[0])
        assert isinstance(program, Program)
        try:
            self.child = self.child or self.stage.take(self.entrant.token) or self.stage.adopt(Child(program.words))
        except OSError as error:
            raise AgentError(f"{brief(program.name)} cannot be started: {error.strerror}") from None
        line = json.dumps({"match": f"{derive_seed(self.seed, 'match'):016x}", **position.to_dict()})
        said = _move_in(self.child.ask(line.encode(), self.contest.move_seconds, _START_SECONDS))
        try:
            return [position.action(said)]
        except ce.IllegalAction as error:
            self.child.close()  # its real answer may be still to come
            raise Fault("illegal", f"it answered {brief(said)}: {error}") from None


def _by(due: float, work: Callable[[], Any]) -> Any:
    """Late work is left behind, and told to stop as soon as it next runs any Python."""
    if due == math.inf:
        return work()
    done = queue.SimpleQueue[Any]()

    def run() -> None:
        try:
            done.put(work())
        except BaseException as error:
            done.put(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    try:
        answer = done.get(timeout=max(due - time.monotonic(), 0))
    except queue.Empty:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
        raise Overdue from None
    if isinstance(answer, BaseException):
        raise answer
    return answer


class _Conversing(_Wary):
    """A language model's `ask` stays in this process, as it holds a client and mostly waits."""

    def move(self, games: ce.Games, rows: Numbers) -> list[int]:
        player: Any = self.entrant.agent
        position, decision, log = games.position(rows[0]), int(history_of(games)[1][rows[0]]), list[dict[str, Any]]()
        position.to_dict()  # which loads the kernels that the prompt needs, before the clock starts
        due = time.monotonic() + (seconds := self.contest.move_seconds or math.inf)
        try:
            return [player._converse(position, log, lambda call: awaited(_by(due, call), self.stage.ended, due))]
        except Overdue:
            if self.stage.ended.is_set():
                raise Ended from None
            raise late(seconds) from None
        except ce.IllegalAction as error:
            raise Fault("illegal", str(error)) from None
        except (Exception, SystemExit) as error:
            raise failure(error) from error
        finally:
            self.exchanges += [{"decision": decision, **entry} for entry in log]


def seat_for(stage: Stage, contest: Contest, entrant: Entrant, n: int, seed: int) -> Seat:
    guarded = _GuardedBatches if entrant.form == "batched" else _Guarded
    kind = {"program": _Running, "text": _Conversing, "guarded": guarded}.get(contest.way_of(entrant), Seat)
    return kind(stage, contest, entrant, n, seed)
