"""How kernels are compiled: a `kernel` is inlined into its callers, and an `entry` is compiled once and called."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.core.registry import CPUDispatcher

from ..plumbing import Refusal
from . import linking
from .cache import keep_compiled
from .waiting import WAIT

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel allocates or raises, so reference counting and division checks are pure cost. Kernels release the GIL and
# run on ordinary threads; `parallel=True` would bring in OpenMP, which does not survive a fork.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
ENTRIES: list[Any] = []


def _needs_the_compiler(*_: object) -> NoReturn:
    raise Refusal(
        "NUMBA_DISABLE_JIT is set, and the kernels use machine instructions that only the compiler has: unset it. "
        "To debug a kernel, call its py_func, and set NUMBA_BOUNDSCHECK=1"
    )


class _Kernel:
    """What Python needs in order to call it is compiled only if Python does."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return linking.inlined(self.py_func, _OPTIONS)

    @functools.cached_property
    def _for_python(self) -> Any:
        return _needs_the_compiler if numba.config.DISABLE_JIT else numba.jit(**_OPTIONS)(self.py_func)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._for_python(*arguments, **keywords)


class _Entry(CPUDispatcher):  # type: ignore[misc]
    _has_cache = False

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return linking.called(self)

    def compile(self, signature: Any) -> Any:
        with WAIT.compiling(self.py_func):
            if not self._has_cache:
                keep_compiled(self)
                self._has_cache = True
            return super().compile(signature)


def kernel(function: Function) -> Function:
    """Compile a function into each of its callers. That takes a seventh off a step, and costs time to compile."""
    return cast(Function, _Kernel(function))


def uncompiled(function: Function) -> Function:
    """A kernel as plain Python, for a rule of one line that Python needs too."""
    return cast(Function, cast(_Kernel, function).py_func)


def entry(function: Function) -> Function:
    """Compile a function once, for Python and for other kernels to call, and keep its code for later processes."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _needs_the_compiler)
    ENTRIES.append(_Entry(function, targetoptions=_OPTIONS | {"nogil": True}))
    return cast(Function, ENTRIES[-1])
