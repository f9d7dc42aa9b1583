"""Where chunks are played: here, in processes or on a Dask cluster."""

import asyncio
import contextlib
import functools
import logging
import os
import pickle
import queue
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from pathlib import Path

import cloudpickle

from chinchon_env.plumbing import STOPS, Refusal, brief, stop_deferred, whole_number

from .._players.agent import AgentError
from .chunks import play_chunk
from .played import Ledger, Played
from .schedule import Numbers
from .stage import Stage

MAX_WORKERS = 256
_IN_FLIGHT = 2  # chunks for each worker: enough to keep it busy, few enough to keep memory flat
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_LOOK_SECONDS = 0.5
_DASKS_LOGS = ("distributed", "distributed.client", "tornado.application")  # each has a level of its own

Jobs = Iterable[tuple[Ledger, Numbers]]
Answer = tuple[list[Played], AgentError | None]


def check_executor(workers: int, scheduler: str | None, concurrency: int) -> None:
    if whole_number("workers", workers, 1, MAX_WORKERS) > 1 and scheduler is not None:
        raise Refusal("give workers or a scheduler, not both")
    if concurrency > 1 and (workers > 1 or scheduler is not None):
        raise Refusal("concurrency is for matches in this process: give it without workers or a scheduler")


def _start_worker(parent: int) -> None:
    """The parent decides when to stop, and owns standard output. However it ends, its workers end too."""
    import psutil

    def end_with_parent() -> None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_LOOK_SECONDS)
        os._exit(1)

    for stop in STOPS:
        signal.signal(stop, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    import loky  # unlike multiprocessing, it neither forks nor runs the user's script again

    environment = {"OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
    executor = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(os.getpid(),), env=environment)
    try:
        yield executor, workers
    except BrokenExecutor as error:
        raise AgentError("a worker process died; run with one worker to see why") from error
    finally:
        executor.shutdown(kill_workers=True)


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        import distributed
    except ImportError:
        raise Refusal("a scheduler needs the [cluster] extra: in a clone, run pip install '.[cluster]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise Refusal(f"cannot reach a Dask scheduler at {brief(address)}: {error}") from None
    with contextlib.ExitStack() as stack:
        for log in map(logging.getLogger, _DASKS_LOGS):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)  # they would tell a lost scheduler in tracebacks
            log.addFilter(_is_no_cancellation)
        stack.enter_context(client)
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise Refusal(
                f"the scheduler at {address} has no workers: start one with `dask worker {address}`"
            ) from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except distributed.KilledWorker as error:
            raise AgentError("the same matches killed several workers; run without the scheduler to see why") from error
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise AgentError(f"the connection to the scheduler at {address} was lost") from error


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    """A client's attempt to reconnect logs its own cancellation, even after the client has closed."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _pack(ledger: Ledger) -> bytes:
    try:
        return bytes(cloudpickle.dumps(ledger.contest))
    except Exception as error:
        names = " and ".join(entrant.name for entrant in ledger.contest.entrants)
        raise AgentError(f"{names} must pickle to be sent to workers: {error}") from error


@functools.cache
def _workers_stage() -> Stage:
    """A worker of our own is ended with the run, and its agents' processes with it. One of a cluster lives on."""
    return Stage()


def _spooled(spool: Path) -> Iterator[Played]:
    with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), spool.open("rb") as file:
        while True:
            yield pickle.load(file)


def _play_packed(packed: bytes, numbers: Numbers, spool: Path | None) -> Answer:
    """The matches that were finished, even if an agent then failed.

    A worker of our own also writes each to `spool` as it finishes, in case the run is stopped before the chunk ends.
    """
    finished: list[Played] = []

    def keep(played: Played) -> None:
        finished.append(played)
        if spool:
            with contextlib.suppress(OSError), spool.open("ab") as file:
                pickle.dump(played, file)

    try:
        contest = pickle.loads(packed)
    except ImportError as error:
        return [], AgentError(f"a worker cannot import an agent ({error}): install its module on every worker")
    except Exception as error:
        return [], AgentError(f"a worker cannot unpickle an agent: {type(error).__name__}: {error}")
    try:
        with contextlib.nullcontext(_workers_stage()) if spool else Stage() as stage:
            play_chunk(stage, contest, numbers, keep)
    except AgentError as error:
        return finished, error
    return finished, None


def _play_in_threads(stage: Stage, jobs: Jobs, deliver: Callable[[Ledger, Played], None]) -> None:
    """For agents that wait. A job is one pair, played in turn, so both sides of a deal are never in play at once."""
    inbox, running = queue.SimpleQueue[tuple[Ledger, Played] | BaseException | None](), 0

    def work(ledger: Ledger, numbers: Numbers) -> None:
        try:
            play_chunk(stage, ledger.contest, numbers, lambda played: inbox.put((ledger, played)))
            inbox.put(None)
        except BaseException as error:
            inbox.put(error)

    def collect(leaving: int) -> None:
        nonlocal running
        while running > leaving:
            with stop_deferred(), contextlib.suppress(queue.Empty):
                if isinstance(news := inbox.get(timeout=_LOOK_SECONDS), BaseException):
                    raise news
                running -= news is None
                if news:
                    deliver(*news)

    try:
        for ledger, numbers in jobs:
            threading.Thread(target=work, args=(ledger, numbers), daemon=True).start()
            running += 1
            collect(leaving=stage.concurrency - 1)
        collect(leaving=0)
    finally:
        stage.ended.set()
        with stop_deferred():
            while not inbox.empty():
                if isinstance(news := inbox.get(), tuple):
                    deliver(*news)


def play_all(
    stage: Stage,
    jobs_for: Callable[[int], Jobs],
    workers: int,
    scheduler: str | None,
    deliver: Callable[[Ledger, Played], None],
) -> None:
    """Play the jobs that suit so many workers, making each only when it is needed, and deliver matches as they come."""
    if stage.concurrency > 1:
        _play_in_threads(stage, jobs_for(1), deliver)
        return
    if workers == 1 and scheduler is None:
        for ledger, numbers in jobs_for(1):
            play_chunk(stage, ledger.contest, numbers, functools.partial(deliver, ledger))
        return
    waiting: dict[Future[Answer], tuple[Ledger, Path]] = {}
    pack = functools.lru_cache(maxsize=1)(_pack)  # once for a duel; a league's contests would not all fit in memory

    def collect(leaving: int) -> None:
        while len(waiting) > leaving:
            done, _ = wait(waiting, _LOOK_SECONDS, FIRST_COMPLETED)  # on Windows an endless wait misses Ctrl-C
            with stop_deferred():
                answers = [
                    (waiting.pop(one), one.result()) for one in done if not one.cancelled() and not one.exception()
                ]
                for (ledger, spool), (finished, _) in answers:
                    spool.unlink(missing_ok=True)
                    for played in finished:
                        deliver(ledger, played)
            for future in done:
                if failure := future.result()[1]:
                    raise failure

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            with _processes(workers) if scheduler is None else _cluster(scheduler) as (executor, slots):
                for count, (ledger, numbers) in enumerate(jobs_for(slots)):
                    spool = Path(folder, str(count))
                    future = executor.submit(_play_packed, pack(ledger), numbers, None if scheduler else spool)
                    waiting[future] = ledger, spool
                    collect(leaving=_IN_FLIGHT * slots)
                collect(leaving=0)
        finally:
            with stop_deferred():
                for ledger, spool in waiting.values():
                    for played in _spooled(spool):
                        deliver(ledger, played)
