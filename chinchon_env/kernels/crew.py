"""How threads divide the loops of one call between them, without the GIL.

Each thread has a stretch of the rows, the same from call to call so that its games stay in its cache. It takes them a
piece at a time, and then helps with the others' stretches. So a thread that starts late, or never, holds nobody up.
A call's loops are its stages, and no thread starts one until the one before is done. An empty job is for one thread.
"""

from .jit import entry, kernel
from .machine import fetch_add, give_way, relax, watch
from .state import Array

CALLER = 0  # the thread that made the call; helpers count from 1
PIECE = 64  # rows
LINE = 16  # words between counters, so that no two share a cache line or its neighbour
# A job is an array of counters. From FOUND on there is one for each stage: what it found, how many of its rows are
# done, and for each thread, how much of its stretch has been taken.
THREADS, NUMBER, FAILED, FOUND, DONE, TAKEN = 0, 1, 2, LINE // 2, LINE, 2 * LINE
_SPINS = 20_000  # up to a millisecond, by processor
_PATIENCE = 1024  # spins before a thread first gives way. It does so again whenever they have doubled


@kernel
def _spin(number: int) -> None:
    """On a busy machine, the thread that is awaited may be waiting for this one's core."""
    relax()
    if number >= _PATIENCE and number & (number - 1) == 0:
        give_way()


@kernel
def arrive(posted: Array, job: Array, thread: int) -> None:
    """Call the helpers only now, so that they find the GIL free."""
    if len(job) and thread == CALLER:
        fetch_add(posted, 0, 1)


@kernel
def leave(posted: Array, job: Array, thread: int) -> None:
    """A helper waits a while for the next job to be posted, since it would take longer to wake than a step takes."""
    for spins in range(0 if thread == CALLER else _SPINS):
        if watch(posted, 0) > job[NUMBER]:
            return
        _spin(spins)


@entry
def _take(job: Array, thread: int, stage: int, size: int, done: int) -> tuple[int, int, int]:
    threads = job[THREADS]
    for turn in range(0 if watch(job, FAILED) else threads):
        owner = (thread + turn) % threads
        first, last, taken = size * owner // threads, size * (owner + 1) // threads, TAKEN + owner * LINE + stage
        if first + watch(job, taken) < last:  # looking first spares the others' caches a write
            start = first + fetch_add(job, taken, PIECE)
            if start < last:
                stop = min(start + PIECE, last)
                return start, stop, done + stop - start
    fetch_add(job, DONE + stage, done)
    spins = 0
    while watch(job, DONE + stage) < size and not watch(job, FAILED):
        _spin(spins)
        spins += 1
    return 0, 0, done


@kernel
def next_piece(job: Array, thread: int, stage: int, size: int, done: int) -> tuple[int, int, int]:
    """The next rows for a thread that has done so many, and its new total. With none left, the stage is over."""
    return _take(job, thread, stage, size, done) if len(job) else (done, size, size)


@kernel
def report(job: Array, stage: int, found: int) -> int:
    """Add to what all threads have found in a stage, and return it."""
    if len(job):
        fetch_add(job, FOUND + stage, found)
    return found


@kernel
def found_by_all(job: Array, stage: int, own: int) -> int:
    return int(watch(job, FOUND + stage)) if len(job) else own
