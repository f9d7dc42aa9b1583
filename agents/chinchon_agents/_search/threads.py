"""Sharing pieces of work between the caller's thread and others. The pieces are kernels, which release the GIL."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from chinchon_env.plumbing import cores

Result = TypeVar("Result")


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """A forked child has none of its parent's threads."""
    return ThreadPoolExecutor(cores(), "chinchon")


def in_parallel(
    pieces: Sequence[Callable[[], Result]], threads: int, progress: Callable[[float], None] | None = None
) -> list[Result]:
    """Each piece's result. The caller works too, so it never waits behind another caller's pieces."""
    results: list[Any] = [None] * len(pieces)
    untaken = iter(range(len(pieces)))

    def work(report: Callable[[float], None] | None = None) -> None:
        try:
            for number in untaken:
                results[number] = pieces[number]()
                if report:
                    report((number + 1) / len(pieces))
        finally:
            list(untaken)  # after a failure or Ctrl-C, nobody begins another

    helpers = [_pool(os.getpid()).submit(work) for _ in range(min(threads, len(pieces)) - 1)]
    work(progress)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
