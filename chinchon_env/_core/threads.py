"""Sharing one kernel call between threads."""

import os
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

MIN_SHARE = 256  # games
# The caller takes this many more than each helper, as they start late, and as it would be slow to wake if it waited.
HEAD_START = 512

# A bare queue wakes a helper several times sooner than `ThreadPoolExecutor`, which matters when a step takes 100 µs.
_jobs: SimpleQueue[tuple[Callable[..., None], tuple[Any, ...], SimpleQueue[BaseException | None]]] = SimpleQueue()
_helpers: list[threading.Thread] = []


def _help() -> None:
    while True:
        kernel, arguments, done = _jobs.get()
        failure = None
        try:
            kernel(*arguments)
        except BaseException as error:
            failure = error
        del arguments  # or an idle helper would keep a whole batch alive
        done.put(failure)


def _forget_helpers() -> None:
    """A forked child has none of its parent's threads."""
    global _jobs
    _jobs = SimpleQueue()
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_helpers)


def share(kernel: Callable[..., None], threads: int, size: int, *arguments: Any) -> None:
    """Call `kernel(start, stop, *arguments)` on parts of `range(size)`, the last one on this thread."""
    parts = min(threads, (size - HEAD_START) // MIN_SHARE)
    if parts <= 1:
        kernel(0, size, *arguments)
        return
    while len(_helpers) < parts - 1:
        helper = threading.Thread(target=_help, name="chinchon", daemon=True)
        helper.start()
        _helpers.append(helper)
    done: SimpleQueue[BaseException | None] = SimpleQueue()
    each = (size - HEAD_START) // parts
    for part in range(parts - 1):
        _jobs.put((kernel, (each * part, each * (part + 1), *arguments), done))
    try:
        kernel(each * (parts - 1), size, *arguments)
    finally:
        failures = [done.get() for _ in range(parts - 1)]
    for failure in failures:
        if failure is not None:
            raise failure
