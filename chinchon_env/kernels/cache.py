"""Where compiled kernels are kept between processes, with whatever else is slow to work out."""

import contextlib
import functools
import hashlib
import importlib.util
import inspect
import re
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from ..plumbing import try_writing_in
from .linking import callees_of
from .waiting import WAIT

_IMPORTED_KERNELS = re.compile(r"^from ([\w.]*\bkernels)\b", re.MULTILINE)


class _HealingCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a damaged file or a full disk must cost no more than that."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
            if found and found.signature.args != tuple(signature):  # two processes saved theirs under one name
                raise LookupError
        except Exception:  # a damaged pickle can raise anything
            found = None
            with contextlib.suppress(OSError):
                self.flush()
        if found is None:
            WAIT.note()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled._replace(reload_init=callees_of(compiled.library)))


@functools.cache
def _sources(folder: Path, package: str) -> dict[Path, bytes]:
    """The files of a folder, and of every folder of our kernels that it imports from."""
    found = {path: path.read_bytes() for path in folder.glob("*.py")}
    for written in set(_IMPORTED_KERNELS.findall(b"\n".join(found.values()).decode("ascii", "ignore"))):
        name = importlib.util.resolve_name(written, package) if package.startswith("chinchon_") else written
        if name.startswith("chinchon_") and name != package:
            found |= _sources(Path(inspect.getfile(importlib.import_module(name))).parent, name)
    return found


@functools.cache
def cache_folder(sources: Path, package: str) -> Path | None:
    """Where to keep what the code in `sources` makes, or None if nothing can be written.

    Numba watches only a function's own file, so an edited callee would leave stale code running. The folder is named
    after every source that the code can call, and after the bounds-check setting, which Numba also overlooks. It is
    named after the processor too: two kinds that share a home folder could mix one's index with the other's code.
    """
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK} {processor}".encode())
    for text in sorted((_sources(Path(__file__).parent, __package__) | _sources(sources, package)).values()):
        digest.update(text)
    try:
        folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("chinchon-env")) / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        try_writing_in(folder)
    except (OSError, RuntimeError):  # the second if the user has no home folder
        WAIT.later = "set NUMBA_CACHE_DIR to keep them"
        return None
    return folder


def keep_compiled(dispatcher: Any) -> None:
    """Cache a function's machine code, if it comes from a file and there is somewhere to write."""
    source, package = Path(inspect.getfile(dispatcher.py_func)), str(dispatcher.__module__).rpartition(".")[0]
    if source.is_file() and (folder := cache_folder(source.parent, package)):
        theirs = (
            numba.config.CACHE_DIR
        )  # Numba reads this as a cache is made. Everybody else's functions keep their own
        try:
            numba.config.CACHE_DIR = str(folder)
            dispatcher._cache = _HealingCache(dispatcher.py_func)
        finally:
            numba.config.CACHE_DIR = theirs
