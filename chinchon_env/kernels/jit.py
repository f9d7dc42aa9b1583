"""How kernels are compiled."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.core import event

from ..plumbing import Refusal, complain
from .cache import keep_compiled

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates or raises, so reference counting and division checks are pure cost. Kernels release the GIL and
# run on ordinary threads; `parallel=True` would bring in OpenMP, which does not survive a fork.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_entries: set[object] = set()


def _needs_the_compiler(*_: object) -> NoReturn:
    raise Refusal(
        "NUMBA_DISABLE_JIT is set, and the kernels use machine instructions that only the compiler has: unset it. "
        "To debug a kernel, call its py_func, and set NUMBA_BOUNDSCHECK=1"
    )


class _Kernel:
    """Other kernels inline it. What Python needs in order to call it is compiled only if Python does."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._inlined = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)

    @property
    def _numba_type_(self) -> Any:
        return self._inlined._numba_type_

    @functools.cached_property
    def _for_python(self) -> Any:
        return _needs_the_compiler if numba.config.DISABLE_JIT else numba.njit(**_OPTIONS)(self.py_func)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._for_python(*arguments, **keywords)


def kernel(function: Function) -> Function:
    """Compile a function for other kernels to call. Inlining all of them takes a seventh off a step."""
    return cast(Function, _Kernel(function))


def uncompiled(function: Function) -> Function:
    """A kernel as plain Python, for a rule of one line that Python needs too."""
    return cast(Function, cast(_Kernel, function).py_func)


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for later processes."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _needs_the_compiler)
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    keep_compiled(compiled)
    _entries.add(compiled)
    return cast(Function, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says, once a process, why the first call is slow."""

    said = False

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if dispatcher in _entries and not self.said:
            self.said = True
            later = "later runs reuse them" if dispatcher.stats.cache_path else "set NUMBA_CACHE_DIR to keep them"
            complain(f"chinchon: compiling the kernels, which takes some seconds; {later}.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
