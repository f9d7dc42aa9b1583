"""How threads divide one loop between them, without the GIL.

Each thread has a stretch of the rows, the same from call to call so that its games stay in its cache. It takes them a
piece at a time, and then helps with the others' stretches. So a thread that starts late, or never, holds nobody up.
"""

from .jit import kernel
from .machine import fetch_add, relax, watch
from .state import Array

CALLER = 0  # the thread that made the call; helpers count from 1
PIECE = 64  # rows
LINE = 16  # words between counters, so that no two share a cache line or its neighbour
# A job is an array of counters. After these comes one for each thread: how much of its stretch has been taken.
THREADS, NUMBER, DONE, TAKEN = 0, 1, LINE, 2 * LINE
_SPINS = 20_000  # up to a millisecond, by processor


@kernel
def _wait_for(counters: Array, index: int, value: int) -> None:
    for _ in range(_SPINS):
        if watch(counters, index) >= value:
            return
        relax()


@kernel
def next_piece(posted: Array, job: Array, thread: int, size: int, finished: int) -> tuple[int, int]:
    """The next rows for a thread that has just finished so many, or none. An empty job is for one thread alone.

    With none left, the caller waits for the other threads. A helper waits a while for the next job to be `posted`,
    since it would take longer to wake than a step takes.
    """
    if not len(job):
        return finished, size
    if finished:
        fetch_add(job, DONE, finished)
    elif thread == CALLER:
        fetch_add(posted, 0, 1)  # only now, so that helpers find the GIL free
    threads = job[THREADS]
    for turn in range(threads):
        owner = (thread + turn) % threads
        first, last, taken = size * owner // threads, size * (owner + 1) // threads, TAKEN + owner * LINE
        if first + watch(job, taken) < last:  # looking first spares the others' caches a write
            start = first + fetch_add(job, taken, PIECE)
            if start < last:
                return start, min(start + PIECE, last)
    if thread == CALLER:
        _wait_for(job, DONE, size)
    else:
        _wait_for(posted, 0, job[NUMBER] + 1)
    return 0, 0
