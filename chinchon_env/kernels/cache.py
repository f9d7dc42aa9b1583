"""Where compiled kernels are kept between processes."""

import contextlib
import functools
import hashlib
import inspect
import tempfile
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache


class _HealingCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a damaged file or a full disk must cost no more than that."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


@functools.cache
def _folder(sources: Path) -> str:
    """Where the kernels in `sources` are cached.

    Numba watches only a function's own file, so an edited callee would leave stale code running. The folder is named
    after every source that the kernels can call, and after the bounds-check setting, which Numba also overlooks.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted({*Path(__file__).parent.glob("*.py"), *sources.glob("*.py")}):
        digest.update(path.read_bytes())
    folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("chinchon-env")) / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return str(folder)


def keep_compiled(dispatcher: Any) -> None:
    """Cache a function's machine code, if it comes from a file and there is somewhere to write."""
    source = Path(inspect.getfile(dispatcher.py_func))
    theirs = numba.config.CACHE_DIR  # Numba reads this as a cache is made. Everybody else's functions keep their own
    try:
        if source.is_file():
            with contextlib.suppress(OSError):
                numba.config.CACHE_DIR = _folder(source.parent)
                dispatcher._cache = _HealingCache(dispatcher.py_func)
    finally:
        numba.config.CACHE_DIR = theirs
