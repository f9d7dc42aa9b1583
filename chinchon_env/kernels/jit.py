"""How kernels are compiled and cached."""

import functools
import hashlib
import inspect
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates or raises, so reference counting and division checks are pure cost. Kernels release the GIL and
# run on ordinary threads; `parallel=True` would bring in OpenMP, which does not survive a fork.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_entries: set[object] = set()


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. Inlining all of them takes a seventh off a step."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for later processes."""
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    # Numba reads this setting as it decorates. Everybody else's functions keep their own.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        compiled = numba.njit(nogil=True, cache=folder is not None, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = theirs
    _entries.add(compiled)
    return cast(Function, compiled)


@functools.cache
def _cache_folder(sources: Path) -> str | None:
    """Where the kernels in `sources` are cached, or None if that place cannot be written.

    Numba watches only a function's own file, so an edited callee would leave stale code running. The folder is named
    after every source that the kernels can call, and after the bounds-check setting, which Numba also overlooks.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted({*Path(__file__).parent.glob("*.py"), *sources.glob("*.py")}):
        digest.update(path.read_bytes())
    folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("chinchon-env")) / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says, once a process, why the first call is slow."""

    said = False

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if dispatcher in _entries and not self.said:
            self.said = True
            later = "later runs reuse them" if dispatcher.stats.cache_path else "set NUMBA_CACHE_DIR to keep them"
            print(f"chinchon: compiling the kernels, which takes some seconds; {later}.", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
