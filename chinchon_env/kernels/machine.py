"""The few machine instructions that Numba has no word for."""

import os
from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_CACHE_LINE = 64  # bytes
_WORD = ir.IntType(64)
_PROCESSOR = binding.get_process_triple().split("-")[0]


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, with a type."""
    return cast(Callable[..., Any], intrinsic(define))


@instruction
def count(typing: Any, bits: Any) -> Any:
    """How many bits are set: the number of cards in a hand."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@instruction
def lowest(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@instruction
def wide(typing: Any, number: Any) -> Any:
    """A small field as 64 bits, so that what it is passed to is not compiled again for its type."""
    return types.int64(types.int64), lambda context, builder, signature, args: args[0]


@instruction
def scratch(typing: Any, size: Any) -> Any:
    """An unfilled int64 array on the caller's stack. `size` is a constant, and the array must not be returned."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, _WORD, size=size.literal_value)
        array = context.make_array(signature.return_type)(context, builder)
        context.populate_array(
            array, data=data, shape=[_WORD(size.literal_value)], strides=[_WORD(8)], itemsize=_WORD(8), meminfo=None
        )
        return array._getvalue()

    return types.int64[::1](size), generate


@instruction
def prefetch(typing: Any, array: Any, index: Any, size: Any) -> Any:
    """Start to fetch `array[index:index + size]`, for writing. `size` is a constant. A hint: any index is safe."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, number = cgutils.voidptr_t, ir.IntType(32)
        start = builder.bitcast(
            builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]]), pointer
        )
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_writing, nearest_cache, data = number(1), number(3), number(1)
        for byte in range(
            0, size.literal_value * context.get_abi_sizeof(context.get_data_type(array.dtype)), _CACHE_LINE
        ):
            builder.call(hint, [builder.gep(start, [number(byte)]), for_writing, nearest_cache, data])

    return types.void(array, types.int64, size), generate


def address(context: Any, builder: Any, kind: Any, array: Any, start: Any, span: int, element: Any) -> Any:
    """Where `array[start:start + span]` is, as a pointer to one `element`."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(span - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), element.as_pointer())


@instruction
def spread(typing: Any, row: Any, start: Any, bits: Any, size: Any) -> Any:
    """Write the low `size` bits as ones and zeros to `row[start:start + size]`, in one store. `size` is a constant."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        n = size.literal_value
        values = ir.VectorType(context.get_data_type(row.dtype), n)
        flags = builder.bitcast(builder.trunc(args[2], ir.IntType(n)), ir.VectorType(ir.IntType(1), n))
        chosen = builder.select(flags, values([1] * n), values(None))
        builder.store(chosen, address(context, builder, row, args[0], args[1], n, values), align=1)

    return types.void(row, types.int64, types.int64, size), generate


@instruction
def collect(typing: Any, row: Any, start: Any, size: Any) -> Any:
    """The inverse of `spread`, for floats: a bit for each of `row[start:start + size]` that is above zero."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        n = size.literal_value
        values = ir.VectorType(context.get_data_type(row.dtype), n)
        loaded = builder.load(address(context, builder, row, args[0], args[1], n, values), align=1)
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", loaded, values(None)), ir.IntType(n)), _WORD)

    return types.int64(row, types.int64, size), generate


@instruction
def get_word(typing: Any, row: Any, word: Any) -> Any:
    """One of the 64-bit words in an array of bytes, which need not be aligned."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.mul(args[1], _WORD(8))
        return builder.load(address(context, builder, row, args[0], start, 8, _WORD), align=1)

    return types.int64(row, types.int64), generate


@instruction
def put_word(typing: Any, row: Any, word: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.mul(args[1], _WORD(8))
        builder.store(args[2], address(context, builder, row, args[0], start, 8, _WORD), align=1)

    return types.void(row, types.int64, types.int64), generate


@instruction
def fetch_add(typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to a counter that threads share, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counter = address(context, builder, counters, args[0], args[1], 1, _WORD)
        return builder.atomic_rmw("add", counter, args[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), generate


@instruction
def watch(typing: Any, counters: Any, index: Any) -> Any:
    """Read a counter that threads share, in a loop that waits for it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, counters, args[0], args[1], 1, _WORD), "acquire", 8)

    return types.int64(counters, types.int64), generate


@instruction
def relax(typing: Any) -> Any:
    """On x86, idle for some tens of nanoseconds and leave the core to its other hardware thread."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _PROCESSOR == "x86_64":
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), [])

    return types.void(), generate


@instruction
def give_way(typing: Any) -> Any:
    """Where the system has a call for it, let any other thread that waits for this core have it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if hasattr(os, "sched_yield"):
            kind = ir.FunctionType(ir.IntType(32), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.void(), generate
