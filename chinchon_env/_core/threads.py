"""The helper threads that share a kernel's loop with its caller. `kernels/crew.py` divides the rows."""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.crew import CALLER, FAILED, LINE, NUMBER, TAKEN, THREADS
from ..plumbing import cores

MIN_SHARE = 256  # rows; fewer take less time than handing them over
_ALONE = np.empty(0, np.int64)


class _Call(NamedTuple):
    kernel: Callable[..., Any]
    job: NDArray[np.int64]
    arguments: tuple[Any, ...]
    failures: list[BaseException]


class _Crew:
    """The helpers of one process. They serve one call at a time."""

    def __init__(self) -> None:
        self.free = threading.Lock()
        self._posted = np.zeros(LINE, np.int64)
        self._call: _Call | None = None
        self._bells: dict[int, SimpleQueue[None]] = {}  # which wake a helper sooner than an Event does
        self._asleep: set[int] = set()

    def _help(self, thread: int) -> None:
        served = 0
        while True:
            call = self._call
            if call is None or call.job[NUMBER] == served or thread >= call.job[THREADS]:
                del call  # or an idle helper would keep a whole batch alive
                self._asleep.add(thread)
                self._bells[thread].get()
                continue
            served = call.job[NUMBER]
            try:
                call.kernel(self._posted, call.job, thread, *call.arguments)
            except BaseException as error:
                call.failures.append(error)
                call.job[FAILED] = 1

    def run(self, kernel: Callable[..., Any], threads: int, arguments: tuple[Any, ...]) -> Any:
        job = np.zeros(TAKEN + threads * LINE, np.int64)
        job[THREADS], job[NUMBER] = threads, self._posted[0] + 1
        self._call = call = _Call(kernel, job, arguments, [])
        try:
            for thread in range(1, threads):
                if thread in self._asleep:
                    self._asleep.remove(thread)
                    self._bells[thread].put(None)
                elif thread not in self._bells:
                    self._bells[thread] = SimpleQueue()
                    threading.Thread(target=self._help, args=(thread,), name="chinchon", daemon=True).start()
            result = kernel(self._posted, job, CALLER, *arguments)
        except BaseException:
            job[FAILED] = 1
            raise
        finally:
            self._call = None
        if call.failures:
            raise call.failures[0]
        return result


_crew = _Crew()
if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=lambda: _Crew.__init__(_crew))


def share(kernel: Callable[..., Any], threads: int, size: int, *arguments: Any) -> Any:
    """Run a kernel over `size` rows, on as many of `threads` as the rows and the machine have a use for."""
    if threads > 1 and (threads := min(threads, cores(), size // MIN_SHARE)) > 1 and not _crew.free.locked():
        with _crew.free:
            return _crew.run(kernel, threads, arguments)
    return kernel(_ALONE, _ALONE, CALLER, *arguments)
