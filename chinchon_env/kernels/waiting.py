"""Showing what is compiling, and how far it is."""

import contextlib
import gc
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

from ..plumbing import show_progress

_SAME_WAIT = 0.5  # seconds. One call may compile several entries, with hardly a pause between them
_QUIET = 2.0  # seconds of a wait that are not shown

Function = Callable[..., Any]


def _reached_from(function: Function, found: set[Function]) -> set[Function]:
    """Add a function to `found`, with the kernels and entries that it names, and theirs."""
    if function not in found:
        found.add(function)
        names = function.__code__.co_names
        named: list[Any] = [function.__globals__.get(name) for name in names]
        named += [vars(home).get(name) for home in named if isinstance(home, types.ModuleType) for name in names]
        for callee in named:
            if not isinstance(callee, types.ModuleType) and hasattr(callee, "py_func"):
                _reached_from(callee.py_func, found)
    return found


class _Wait:
    """Numba's lock guards this."""

    def __init__(self) -> None:
        self.done: set[Function] = set()
        self.began = self.ended = -_SAME_WAIT
        self.later = "later runs reuse them"
        self.show: Callable[[], None] | None = None

    @contextlib.contextmanager
    def _shown(self, entry: Function) -> Iterator[None]:
        if time.monotonic() > self.ended + _SAME_WAIT:
            self.began = time.monotonic()
        wanted = _reached_from(entry, set()) - self.done | {entry}
        name = f"{str(entry.__module__).rpartition('.')[2]}.{entry.__name__}"
        with show_progress(True, not_before=self.began + _QUIET) as update:

            def show() -> None:
                done = len(wanted & self.done - {entry})
                update(done / len(wanted), f"compiling {name}, {done} of {len(wanted)} functions; {self.later}")

            self.show, collecting = show, gc.isenabled()
            gc.disable()  # the compiler makes millions of objects, and searching them takes a sixth of its time
            try:
                yield
            finally:
                self.show, self.ended = None, time.monotonic()
                if collecting:
                    gc.enable()

    @contextlib.contextmanager
    def compiling(self, function: Function) -> Iterator[None]:
        with global_compiler_lock, contextlib.nullcontext() if self.show else self._shown(function):
            yield
            self.done.add(function)

    def note(self) -> None:
        """Code is being made, and not just loaded."""
        if self.show:
            self.show()


WAIT = _Wait()
