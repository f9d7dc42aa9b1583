"""Threads that share the work of a kernel, which releases the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch


class Threads:
    """A fixed split of the work, so that a run repeats exactly. Its threads end when it is dropped."""

    def __init__(self, size: int) -> None:
        self.size = size
        # Subnormal numbers, on which some processors are many times slower, are flushed thread by thread.
        self._helpers = ThreadPoolExecutor(max(size - 1, 1), "chinchon", torch.set_flush_denormal, (True,))

    def each(self, work: Callable[[int], object]) -> None:
        """Call `work(member)` for every member, the last on this thread."""
        begun = [self._helpers.submit(work, member) for member in range(self.size - 1)]
        try:
            work(self.size - 1)
        finally:
            for job in begun:
                job.result()

    def share(self, first: int, last: int, work: Callable[[int, int, int], object]) -> None:
        """Call `work(member, start, stop)` on equal parts of `range(first, last)`."""
        bounds = [first + (last - first) * member // self.size for member in range(self.size + 1)]
        self.each(lambda member: work(member, bounds[member], bounds[member + 1]))
