"""How many threads are worth running."""

import functools
import os


@functools.cache
def cores() -> int:
    """Those that this process may use, within a container's quota."""
    import loky

    return int(loky.cpu_count())


def default_threads() -> int:
    """One a core, unless OMP_NUM_THREADS asks for fewer, as it does in the arena's workers and under torchrun."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores(), max(int(asked), 1)) if asked.isdecimal() else cores()
