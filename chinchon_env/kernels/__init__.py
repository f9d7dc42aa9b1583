"""The rules of the game, once, as Numba kernels. Compiled agents may build on them; they can change in any release.

Kernels trust their arguments and check no bounds, so their callers validate everything first. A kernel imports only
from folders called `kernels`, because those files are what the compile cache is keyed on.
"""

from .access import state_of
from .jit import entry, kernel
from .terms import terms_of

__all__ = ["entry", "kernel", "state_of", "terms_of"]
