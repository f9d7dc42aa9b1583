"""A way to name a large part of a kernel at no cost in compiling."""

from typing import cast

import numba

from chinchon_env.kernels.jit import Function


def spliced(function: Function) -> Function:
    """Paste a function into its one caller. A `kernel` is compiled by itself, and again in each caller above it."""
    return cast(Function, numba.njit(inline="always")(function))
