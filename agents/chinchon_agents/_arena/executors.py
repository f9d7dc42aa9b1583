"""Where chunks are played: here, in processes or on a Dask cluster. Results come back in order, wherever it is."""

import collections
import contextlib
import pickle
import signal
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future

import cloudpickle

from chinchon_env.plumbing import Refusal, brief, whole_number

from .._players.agent import AgentError
from .matches import Chunk, Contest

MAX_WORKERS = 256
_IN_FLIGHT = 4  # chunks for each worker: enough to keep it busy, few enough to keep memory flat
_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


def check_executor(workers: int, scheduler: str | None) -> None:
    if whole_number("workers", workers, 1, MAX_WORKERS) > 1 and scheduler is not None:
        raise Refusal("give workers or a scheduler, not both")


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, int]]:
    import loky  # unlike multiprocessing, it neither forks nor runs the user's script again

    executor = loky.ProcessPoolExecutor(
        workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN), env={"OMP_NUM_THREADS": "1"}
    )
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
    with client:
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


def _pack(contest: Contest) -> bytes:
    try:
        return bytes(cloudpickle.dumps(contest))
    except Exception as error:
        raise AgentError(f"{' and '.join(contest.names)} must pickle to be sent to workers: {error}") from error


def _play_packed(packed: bytes, pairs: range) -> Chunk:
    try:
        contest: Contest = pickle.loads(packed)
    except ImportError as error:
        raise AgentError(f"a worker cannot import an agent ({error}): install its module on every worker") from None
    return contest.play(pairs)


def play_all(contests: Sequence[Contest], workers: int, scheduler: str | None) -> Generator[tuple[int, Chunk]]:
    """Every chunk, with the number of its contest. Contests take turns, so a run that stops early has played each."""
    jobs = sorted(
        ((number, pairs) for number, contest in enumerate(contests) for pairs in contest.chunks()),
        key=lambda job: job[1].start,
    )
    if workers == 1 and scheduler is None:
        yield from ((number, contests[number].play(pairs)) for number, pairs in jobs)
        return
    packed = [_pack(contest) for contest in contests]
    with _processes(workers) if scheduler is None else _cluster(scheduler) as (executor, slots):
        waiting: collections.deque[tuple[int, Future[Chunk]]] = collections.deque()
        for sent, (number, pairs) in enumerate(jobs, 1):
            waiting.append((number, executor.submit(_play_packed, packed[number], pairs)))
            while len(waiting) > (_IN_FLIGHT * slots if sent < len(jobs) else 0):
                oldest, future = waiting.popleft()
                yield oldest, future.result()
