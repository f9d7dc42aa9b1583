"""A register of floats for Numba, and the innermost loop of a matrix product.

These are LLVM's generic vectors, which it fits to any processor. Only the two sizes depend on which one this is.
"""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import models, overload, register_model

from chinchon_env.kernels.machine import instruction

_WIDE = "+avx512f" in (
    codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
FLOATS = 16 if _WIDE else 8  # in a vector
BLOCK_ROWS = 8 if _WIDE else 4  # a block of this many rows by three vectors just fits the registers
GRAIN = 16  # a row of any multiple of this is whole vectors on every processor

_FLOAT, _VECTOR = ir.FloatType(), ir.VectorType(ir.FloatType(), FLOATS)
_FUSED = ("contract",)  # lets a product and a sum become one instruction
_MATRIX = types.float32[:, :]


class _Vector(types.Type):  # type: ignore[misc]
    pass


_vector = _Vector("chinchon.Vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), FLOATS)(None))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    return value if kind == _vector else _repeated(builder, context.cast(builder, value, kind, types.float32))


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    return cgutils.get_item_pointer(
        context, builder, kind, array, [row, column], boundscheck=context.enable_boundscheck
    )


def _vector_address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, after: int = 0) -> Any:
    """Of the vector that comes `after` others from `matrix[row, column]`. A row's floats must lie side by side."""
    if context.enable_boundscheck:
        _address(context, builder, kind, matrix, row, builder.add(column, column.type((after + 1) * FLOATS - 1)))
    first = builder.bitcast(_address(context, builder, kind, matrix, row, column), _VECTOR.as_pointer())
    return builder.gep(first, [column.type(after)])


@instruction
def matrix_at(typing: Any, floats: Any, start: Any, rows: Any, columns: Any) -> Any:
    """Part of a flat array, as a matrix. Its type fits its slices and its transpose too, so kernels compile once."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flat, (start, rows, columns) = context.make_array(floats)(context, builder, args[0]), args[1:]
        if context.enable_boundscheck:
            end = builder.add(start, builder.mul(rows, columns))
            cgutils.do_boundscheck(context, builder, end, builder.add(flat.nitems, end.type(1)))
        matrix, size = context.make_array(_MATRIX)(context, builder), start.type(4)
        data, strides = builder.gep(flat.data, [start]), [builder.mul(columns, size), size]
        context.populate_array(matrix, data=data, shape=[rows, columns], strides=strides, itemsize=size, meminfo=None)
        return matrix._getvalue()

    return _MATRIX(floats, types.int64, types.int64, types.int64), generate


@instruction
def record_at(typing: Any, flat: Any, start: Any, dtype: Any) -> Any:
    """Part of a flat array, as one record of a constant `dtype`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(flat)(context, builder, args[0])
        if context.enable_boundscheck:
            last = builder.add(args[1], args[1].type(8 * dtype.dtype.size // flat.dtype.bitwidth - 1))
            cgutils.do_boundscheck(context, builder, last, array.nitems)
        return builder.bitcast(builder.gep(array.data, [args[1]]), context.get_value_type(dtype.dtype))

    return dtype.dtype(flat, types.int64, dtype), generate


@instruction
def zeros(typing: Any) -> Any:
    return _vector(), lambda context, builder, signature, args: _VECTOR(None)


@instruction
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """The vector `matrix[row, column:column + FLOATS]`. Vectors add, subtract and multiply, also with numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_vector_address(context, builder, matrix, *args), align=4)

    return _vector(matrix, types.int64, types.int64), generate


@instruction
def store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _vector_address(context, builder, matrix, *args[:3]), align=4)

    return types.void(matrix, types.int64, types.int64, _vector), generate


@instruction
def where_positive(typing: Any, gate: Any, vector: Any) -> Any:
    """`vector` where `gate` is above zero, and zero elsewhere: a ReLU, or its slope."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_unordered(">", args[0], _VECTOR(None)), args[1], _VECTOR(None))

    return _vector(_vector, _vector), generate


@instruction
def nonzero(typing: Any, vector: Any) -> Any:
    """A bit for each float that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = builder.fcmp_unordered("!=", args[0], _VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(FLOATS)), ir.IntType(64))

    return types.int64(_vector), generate


@instruction
def total(typing: Any, vector: Any) -> Any:
    """The sum of a vector's floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{FLOATS}f32")
        return builder.call(add_up, [_FLOAT(-0.0), args[0]], fastmath=("reassoc",))

    return types.float32(_vector), generate


def _define(operation: Callable[..., Any], name: str) -> None:
    @instruction
    def calculate(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vectors = (_as_vector(context, builder, *given) for given in zip(args, signature.args, strict=True))
            return getattr(builder, name)(*vectors, flags=_FUSED)

        return _vector(left, right), generate

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the very signature of the lambda
        return (lambda left, right: calculate(left, right)) if _vector in (left, right) else None

    overload(operation, jit_options={"forceinline": True, "_nrt": False})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@contextlib.contextmanager
def _each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    """A loop over the places of the bits that are set."""
    rest = cgutils.alloca_once_value(builder, bits)
    with cgutils.for_range(builder, builder.ctpop(bits)):
        now = builder.load(rest)
        builder.store(builder.and_(now, builder.sub(now, now.type(1))), rest)
        yield cgutils.Loop(builder.cttz(now, cgutils.true_bit), None)


@instruction
def multiply_block(
    typing: Any, left: Any, right: Any, start: Any, shift: Any, out: Any, row: Any, column: Any, rows: Any,
    vectors: Any, terms: Any,
) -> Any:  # fmt: skip
    """One block of `matrices.multiply`, from `out[row, column]`. A constant size keeps its sums in registers.

    `terms` has a bit for each column of `left` that counts, or is None for all.
    """
    if not isinstance(rows, types.IntegerLiteral) or not isinstance(vectors, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first_row, column = args[5:7]
        down = [builder.add(first_row, first_row.type(step)) for step in range(rows.literal_value)]
        across = range(vectors.literal_value)

        def addresses(argument: int, row: Any) -> list[Any]:
            return [_vector_address(context, builder, _MATRIX, args[argument], row, column, v) for v in across]

        at_left = functools.partial(_address, context, builder, _MATRIX, args[0])
        sums = [
            [
                cgutils.alloca_once_value(builder, builder.load(at, align=4))
                for at in addresses(2, builder.lshr(row, args[3]))
            ]
            for row in down
        ]
        size = builder.extract_value(context.make_array(_MATRIX)(context, builder, args[1]).shape, 0)
        with cgutils.for_range(builder, size) if terms == types.none else _each_bit(builder, args[-1]) as term:
            factors = functools.cache(lambda vector: builder.load(addresses(1, term.index)[vector], align=4))
            scales = functools.cache(lambda row: _repeated(builder, builder.load(at_left(down[row], term.index))))
            # Whichever are fewer, the rows or the vectors, stay in the registers that the sums leave free.
            pairs = itertools.product(range(len(down)), across)
            for row, vector in sorted(pairs, key=lambda pair: pair[len(down) < len(across)]):
                product = builder.fmul(scales(row), factors(vector), flags=_FUSED)
                builder.store(builder.fadd(builder.load(sums[row][vector]), product, flags=_FUSED), sums[row][vector])
        for row, row_sums in zip(down, sums, strict=True):
            for at, so_far in zip(addresses(4, row), row_sums, strict=True):
                builder.store(builder.load(so_far), at, align=4)

    return types.void(
        _MATRIX, _MATRIX, _MATRIX, types.int64, _MATRIX, types.int64, types.int64, rows, vectors, terms
    ), generate
