"""The few machine instructions that Numba has no word for."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_CACHE_LINE = 64  # bytes


def _instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(define))


@_instruction
def count(typing: Any, bits: Any) -> Any:
    """How many bits are set: the number of cards in a hand."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@_instruction
def lowest(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@_instruction
def scratch(typing: Any, size: Any) -> Any:
    """An unfilled int64 array on the caller's stack. `size` is a constant, and the array must not be returned."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        data = cgutils.alloca_once(builder, word, size=size.literal_value)
        array = context.make_array(signature.return_type)(context, builder)
        context.populate_array(
            array, data=data, shape=[word(size.literal_value)], strides=[word(8)], itemsize=word(8), meminfo=None
        )
        return array._getvalue()

    return types.int64[::1](size), generate


@_instruction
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


@_instruction
def spread(typing: Any, row: Any, start: Any, bits: Any) -> Any:
    """Write the low eight bits as floats to `row[start:start + 8]`, in one vector store and with no branch."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, floats = ir.VectorType(ir.IntType(32), 8), ir.VectorType(ir.FloatType(), 8)
        array = context.make_array(row)(context, builder, args[0])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(args[1], args[1].type(7)), array.nitems)
        first = builder.insert_element(lanes(None), builder.trunc(args[2], lanes.element), lanes.element(0))
        places = lanes([1 << place for place in range(8)])
        own_bit = builder.and_(builder.shuffle_vector(first, first, lanes(None)), places)
        values = builder.select(builder.icmp_unsigned("==", own_bit, places), floats([1.0] * 8), floats(None))
        builder.store(values, builder.bitcast(builder.gep(array.data, [args[1]]), floats.as_pointer()), align=4)

    return types.void(row, types.int64, types.int64), generate
