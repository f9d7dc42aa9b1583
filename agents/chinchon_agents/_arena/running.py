"""Playing contests to their end, or to wherever they are stopped."""

import contextlib
import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from chinchon_env.plumbing import show_progress, stop_as_ctrl_c, whole_number

from .._players.agent import AgentError, Interrupted
from .duel_result import DuelResult
from .executors import check_executor, play_all
from .played import Ledger, Played
from .recording import Recording
from .schedule import PAIR, Contest, Numbers
from .stage import Stage

MAX_MATCHES = 100_000_000  # in one call

Result = TypeVar("Result")


def even_matches(matches: int, contests: int) -> int:
    return -(-whole_number("matches", matches, 1, MAX_MATCHES // contests) // PAIR) * PAIR


def _play(
    ledgers: Sequence[Ledger], workers: int, scheduler: str | None, progress: bool, recording: Recording | None
) -> None:
    total, finished = sum(ledger.contest.matches for ledger in ledgers), 0

    def jobs_for(slots: int) -> Iterator[tuple[Ledger, Numbers]]:
        """Contests take turns, so a run that stops early has played each."""
        chunks = (zip(itertools.repeat(ledger), ledger.contest.chunks(slots), strict=False) for ledger in ledgers)
        for ledger, chunk in heapq.merge(*chunks, key=lambda job: job[1].start):
            if ledger.decided:  # which only a duel can be
                return
            numbers = np.arange(chunk.start, chunk.stop)
            if len(numbers := recording.to_play(ledger.contest, numbers) if recording else numbers):
                yield ledger, numbers

    def count(ledger: Ledger, played: Played) -> None:
        nonlocal finished
        ledger.add(played)
        finished += len(played.numbers)
        standing = f", {ledger.won / ledger.whole:.1%} won" if len(ledgers) == 1 and ledger.whole else ""
        most = "at most " * bool(ledger.contest.until)
        update(finished / total, f"{finished:,} of {most}{total:,} matches{standing}")

    def deliver(ledger: Ledger, played: Played) -> None:
        played = recording.new_among(ledger.contest, played) if recording else played
        count(ledger, played)
        if recording:
            recording.add(ledger.contest, played)

    with show_progress(progress) as update, Stage(ledgers[0].contest.concurrency) as stage:
        for place, earlier in recording.earlier(stage) if recording else ():
            count(ledgers[place], earlier)
        with recording.adding() if recording else contextlib.nullcontext():
            play_all(stage, jobs_for, workers, scheduler, deliver)


def run(
    contests: Sequence[Contest],
    summarise: Callable[[list[DuelResult | None]], Result | None],
    *,
    workers: int,
    scheduler: str | None,
    progress: bool,
    recording: Recording | None = None,
) -> Result:
    """Play the contests, and make one result of their duels. Whatever stops them carries the result so far."""
    check_executor(workers, scheduler, contests[0].concurrency)
    ledgers = [Ledger(contest) for contest in contests]

    def so_far() -> Any:
        return summarise([DuelResult._of(ledger) if ledger.whole else None for ledger in ledgers])

    try:
        with stop_as_ctrl_c():
            _play(ledgers, workers, scheduler, progress, recording)
    except KeyboardInterrupt:
        if (result := so_far()) is None:
            raise
        raise Interrupted(result) from None
    except (AgentError, OSError) as error:
        vars(error)["result"] = so_far()
        raise
    whole: Result = so_far()
    return whole
