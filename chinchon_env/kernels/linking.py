"""How compiled code calls a kernel or an entry.

Left to itself, Numba optimises a function and turns it into machine code, and then does both again within every
caller, and within theirs. Here a kernel stays raw until the entry that holds it is optimised, and one entry reaches
another by its address. Both take their arguments' plain types, so a constant causes no second compilation.
"""

import functools
import hashlib
import importlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numba
from llvmlite import binding
from numba.core import cgutils, codegen, compiler, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from .waiting import WAIT

_RELINK: dict[str, Callable[[], object]] = {}  # by an entry's symbol: what defines it in another process


class _Raw(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _as_type(function: Callable[..., Any], define: Callable[[tuple[Any, ...]], tuple[Any, Any]]) -> Any:
    """Numba's type for a function. From its arguments' types, `define` makes its signature and a call's code."""
    signature, define_once = inspect.signature(function), functools.cache(define)

    def typed(_: Any, *given: Any, **named: Any) -> Any:
        bound = signature.bind(*given, **named)
        bound.apply_defaults()
        kinds = (kind if isinstance(kind, types.Type) else numba.typeof(kind) for kind in bound.args)
        return define_once(tuple(map(types.unliteral, kinds)))

    typing = inspect.Parameter("_typing", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    typed.__signature__ = signature.replace(parameters=[typing, *signature.parameters.values()])  # type: ignore[attr-defined]
    typed.__name__ = function.__name__
    made = intrinsic(typed)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(made)


def inlined(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    def define(arguments: tuple[Any, ...]) -> tuple[Any, Any]:
        flags, target = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {**options, "forceinline": True, "no_cpython_wrapper": True})
        flags.no_compile = True
        library = _Raw(target.codegen(), function.__qualname__)
        with WAIT.compiling(function):
            WAIT.note()
            made = compiler.compile_extra(
                cpu_target.typing_context, target, function, arguments, None, flags, {}, library
            )

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([library])
            return context.call_internal(builder, made.fndesc, signature, values)

        return made.signature, call

    return _as_type(function, define)


def _publish(entry: Any, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    """Compile or load an entry, and give its address a name that is the same in every process."""
    entry.compile(arguments)
    made = entry.overloads[arguments]
    symbol = f"{entry.__module__}.{entry.__qualname__}.{hashlib.sha256(str(arguments).encode()).hexdigest()[:16]}"
    binding.add_symbol(symbol, made.library.get_pointer_to_function(made.fndesc.llvm_func_name))
    _RELINK[symbol] = functools.partial(_publish_again, entry.__module__, entry.__name__, arguments)
    return symbol, made.signature


def _publish_again(module: str, name: str, arguments: tuple[Any, ...]) -> None:
    _publish(getattr(importlib.import_module(module), name), arguments)


def called(entry: Any) -> Any:
    def define(arguments: tuple[Any, ...]) -> tuple[Any, Any]:
        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = context.call_conv.get_function_type(signature.return_type, signature.args)
            callee = cgutils.get_or_insert_function(builder.module, kind, _publish(entry, arguments)[0])
            status, result = context.call_conv.call_function(
                builder, callee, signature.return_type, signature.args, values
            )
            if context.enable_boundscheck:
                with cgutils.if_unlikely(builder, status.is_error):
                    context.call_conv.return_status_propagate(builder, status)
            return result

        return _publish(entry, arguments)[1], call

    return _as_type(entry.py_func, define)


def callees_of(library: Any) -> list[Callable[[], object]]:
    """What must run before this code is loaded from the cache."""
    return [_RELINK[function.name] for function in library._final_module.functions if function.name in _RELINK]
