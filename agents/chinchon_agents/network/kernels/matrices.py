"""Operations on small matrices, whose rows are whole vectors. They are entries so that each is compiled only once."""

import numpy as np

from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import Array

from .vectors import BLOCK_ROWS, FLOATS, GRAIN, load, multiply_block, nonzero, store, total, where_positive, zeros

# What `multiply` shifts a row's number by, to find the row that its sum starts from.
SAME_ROW, ROW_OF_DECISION, FIRST_ROW = 0, CHOICES.bit_length() - 1, 62
_ONE_GRAIN, _TWO_GRAINS, _THREE_GRAINS = (grains * GRAIN // FLOATS for grains in (1, 2, 3))  # in vectors
_FEW_ROWS, _BITS = BLOCK_ROWS // 2, 64
_EPSILON = np.float32(1e-5)  # as in torch's layer_norm


@entry
def multiply(left: Array, right: Array, start: Array, shift: int, out: Array) -> None:
    """`out[i] = start[i >> shift] + left[i] @ right`. Only `left` may be a transpose."""
    rows, columns = out.shape
    whole = rows - rows % BLOCK_ROWS
    column = 0
    while column < columns:
        remaining = (columns - column) // FLOATS
        vectors = 2 if remaining == 4 else min(remaining, 3)  # one alone would wait on its loads
        for row in range(0, whole, BLOCK_ROWS):
            if vectors == 3:
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 3, None)
            elif vectors == 2:
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 2, None)
            else:
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 1, None)
        column += vectors * FLOATS
    wide = columns - columns % (3 * GRAIN)
    for row in range(whole, rows):
        for column in range(0, wide, 3 * GRAIN):
            multiply_block(left, right, start, shift, out, row, column, 1, _THREE_GRAINS, None)
        for column in range(wide, columns, FLOATS):
            multiply_block(left, right, start, shift, out, row, column, 1, 1, None)


@entry
def multiply_sparse(left: Array, right: Array, start: Array, shift: int, out: Array) -> None:
    """The same as `multiply`, for whole decisions' cards. It skips zeros, which are half of their signals."""
    for first in range(0, left.shape[1], _BITS):
        _multiply_sparse(left[:, first : first + _BITS], right[first : first + _BITS], start, shift, out)
        start, shift = out, SAME_ROW


@kernel
def _multiply_sparse(left: Array, right: Array, start: Array, shift: int, out: Array) -> None:
    for row in range(0, len(out), _FEW_ROWS):
        terms = column = 0
        for term in range(0, left.shape[1], FLOATS):
            for other in range(row, row + _FEW_ROWS):
                terms |= nonzero(load(left, other, term)) << term
        while column < out.shape[1]:
            remaining = (out.shape[1] - column) // GRAIN
            grains = 2 if remaining == 4 else min(remaining, 3)
            if grains == 3:
                multiply_block(left, right, start, shift, out, row, column, _FEW_ROWS, _THREE_GRAINS, terms)
            elif grains == 2:
                multiply_block(left, right, start, shift, out, row, column, _FEW_ROWS, _TWO_GRAINS, terms)
            else:
                multiply_block(left, right, start, shift, out, row, column, _FEW_ROWS, _ONE_GRAIN, terms)
            column += grains * GRAIN


@entry
def multiply_narrow(left: Array, transposed_right: Array, start: Array, out: Array) -> None:
    """`out = start + left @ transposed_right.T`, for a head of three outputs."""
    for row in range(len(out)):
        first = second = third = zeros()
        for column in range(0, left.shape[1], FLOATS):
            signals = load(left, row, column)
            first = first + signals * load(transposed_right, 0, column)
            second = second + signals * load(transposed_right, 1, column)
            third = third + signals * load(transposed_right, 2, column)
        for unit, products in enumerate((total(first), total(second), total(third))):
            out[row, unit] = start[0, unit] + products


@entry
def scale(matrix: Array, factor: float, out: Array) -> None:
    for row in range(len(out)):
        for column in range(0, out.shape[1], FLOATS):
            store(out, row, column, load(matrix, row, column) * factor)


@kernel
def copy(matrix: Array, out: Array) -> None:
    scale(matrix, 1.0, out)


@kernel
def clear(matrix: Array) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], FLOATS):
            store(matrix, row, column, zeros())


@entry
def add(matrix: Array, out: Array) -> None:
    for row in range(len(out)):
        for column in range(0, out.shape[1], FLOATS):
            store(out, row, column, load(out, row, column) + load(matrix, row, column))


@entry
def activate_cards(before: Array, signals: Array, keep: float, cards: Array, pooled: Array) -> None:
    """`cards = keep * before + relu(signals)`, and half the sum over each decision's cards."""
    for decision in range(len(pooled)):
        for column in range(0, cards.shape[1], FLOATS):
            sums = zeros()
            for row in range(decision * CHOICES, (decision + 1) * CHOICES):
                signal = load(signals, row, column)
                card = load(before, row, column) * keep + where_positive(signal, signal)
                store(cards, row, column, card)
                sums = sums + card
            store(pooled, decision, column, sums * 0.5)


@entry
def normalise(signals: Array, factors: Array, out: Array) -> None:
    """Normalise each row in place, note its factor, and write half its ReLU."""
    share = np.float32(1 / signals.shape[1])
    # Three loops, as the processor overlaps short rows only while none waits for its own square root.
    for row in range(len(signals)):
        sums = zeros()
        for column in range(0, signals.shape[1], FLOATS):
            sums = sums + load(signals, row, column)
        mean, squares = total(sums) * share, zeros()
        for column in range(0, signals.shape[1], FLOATS):
            signal = load(signals, row, column) - mean
            store(signals, row, column, signal)
            squares = squares + signal * signal
        factors[row, 0] = total(squares)
    for row in range(len(signals)):
        factors[row, 0] = np.float32(1) / np.sqrt(factors[row, 0] * share + _EPSILON)
    for row in range(len(signals)):
        for column in range(0, signals.shape[1], FLOATS):
            signal = load(signals, row, column) * factors[row, 0]
            store(signals, row, column, signal)
            store(out, row, column, where_positive(signal, signal * 0.5))
