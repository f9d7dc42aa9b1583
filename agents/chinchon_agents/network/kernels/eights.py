"""A whole number for each of the eight cards, in one register. Numba would work them out one at a time.

They add, subtract and multiply, and take `&`, `min` and `max`, also with plain numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.machine import address, instruction

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, CHOICES)


class _Eight(types.Type):  # type: ignore[misc]
    pass


_eight = _Eight("chinchon.Eight")
register_model(_Eight)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _eight:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.int64), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), CHOICES)(None))


def _on_vectors(generate: Callable[..., Any]) -> Callable[..., Any]:
    def on_arguments(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return generate(
            builder, *(_as_vector(context, builder, *own) for own in zip(args, signature.args, strict=True))
        )

    return on_arguments


@instruction
def repeated(typing: Any, number: Any) -> Any:
    return _eight(number), _on_vectors(lambda builder, vector: vector)


@instruction
def load_eight(typing: Any, words: Any, row: Any) -> Any:
    """`words[row * CHOICES:][:CHOICES]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.mul(args[1], _WORD(CHOICES))
        return builder.load(address(context, builder, words, args[0], start, CHOICES, _VECTOR), align=8)

    return _eight(words, types.int64), generate


@instruction
def store_eight(typing: Any, words: Any, row: Any, eight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.mul(args[1], _WORD(CHOICES))
        builder.store(args[2], address(context, builder, words, args[0], start, CHOICES, _VECTOR), align=8)

    return types.void(words, types.int64, _eight), generate


@instruction
def where(typing: Any, gate: Any, then: Any, otherwise: Any) -> Any:
    """`then` where `gate` is above zero."""

    def generate(builder: Any, gate: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.icmp_signed(">", gate, _VECTOR(None)), then, otherwise)

    return _eight(gate, then, otherwise), _on_vectors(generate)


@instruction
def greatest(typing: Any, eight: Any) -> Any:
    def generate(builder: Any, vector: Any) -> Any:
        kind, name = ir.FunctionType(_WORD, [_VECTOR]), f"llvm.vector.reduce.smax.v{CHOICES}i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])

    return types.int64(_eight), _on_vectors(generate)


def _define(operation: Callable[..., Any], generate: Callable[..., Any]) -> None:
    @instruction
    def calculate(typing: Any, left: Any, right: Any) -> Any:
        return _eight(left, right), _on_vectors(generate)

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the very signature of the lambda
        return (lambda left, right: calculate(left, right)) if _eight in (left, right) else None

    overload(operation, jit_options={"forceinline": True, "_nrt": False})(choose)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(min, lambda builder, left, right: builder.select(builder.icmp_signed("<", left, right), left, right))
_define(max, lambda builder, left, right: builder.select(builder.icmp_signed(">", left, right), left, right))
