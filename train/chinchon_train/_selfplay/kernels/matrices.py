"""Operations on small matrices, whose rows are whole vectors. They are entries so that each is compiled only once."""

import numpy as np

from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import Array

from .vectors import BLOCK_ROWS, FLOATS, load, multiply_block, numbers, store, total, where_positive, zeros

# What `multiply` shifts a row's number by, to find the row that its sum starts from.
SAME_ROW, ROW_OF_DECISION, FIRST_ROW = numbers(0, CHOICES.bit_length() - 1, 62)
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
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 3)
            elif vectors == 2:
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 2)
            else:
                multiply_block(left, right, start, shift, out, row, column, BLOCK_ROWS, 1)
        column += vectors * FLOATS
    for row in range(whole, rows):
        for column in range(0, columns, FLOATS):
            multiply_block(left, right, start, shift, out, row, column, 1, 1)


@entry
def multiply_narrow(left: Array, transposed_right: Array, start: Array, out: Array) -> None:
    """`out = start + left @ transposed_right.T`, for an `out` that is narrower than a vector."""
    for row in range(len(out)):
        for unit in range(out.shape[1]):
            products = zeros()
            for column in range(0, left.shape[1], FLOATS):
                products = products + load(left, row, column) * load(transposed_right, unit, column)
            out[row, unit] = start[0, unit] + total(products)


@entry
def add_up_rows(matrix: Array, out: Array) -> None:
    """`out += matrix.sum(0)`, at any width."""
    whole = matrix.shape[1] - matrix.shape[1] % FLOATS
    for column in range(0, whole, FLOATS):
        sums = load(out, 0, column)
        for row in range(len(matrix)):
            sums = sums + load(matrix, row, column)
        store(out, 0, column, sums)
    for column in range(whole, matrix.shape[1]):
        so_far = out[0, column]
        for row in range(len(matrix)):
            so_far += matrix[row, column]
        out[0, column] = so_far


@entry
def transpose(matrix: Array, out: Array) -> None:
    for row in range(len(out)):
        for column in range(out.shape[1]):
            out[row, column] = matrix[column, row]


@entry
def scale(matrix: Array, factor: float, out: Array) -> None:
    for row in range(len(out)):
        for column in range(0, out.shape[1], FLOATS):
            store(out, row, column, load(matrix, row, column) * factor)


@kernel
def copy(matrix: Array, out: Array) -> None:
    scale(matrix, 1.0, out)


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
def activate_cards_back(cards: Array, pooled: Array, signals: Array, sums: Array) -> None:
    """From the slopes in `cards` and `pooled`: the whole slope of `cards`, that of `signals`, and its sums."""
    for decision in range(len(pooled)):
        for column in range(0, cards.shape[1], FLOATS):
            shared, so_far = load(pooled, decision, column) * 0.5, zeros()
            for row in range(decision * CHOICES, (decision + 1) * CHOICES):
                slope = load(cards, row, column) + shared
                store(cards, row, column, slope)
                slope = where_positive(load(signals, row, column), slope)
                store(signals, row, column, slope)
                so_far = so_far + slope
            store(sums, decision, column, so_far)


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


@entry
def normalise_back(slopes: Array, factors: Array, signals: Array) -> None:
    """Replace normalised `signals` by the slope that they had before `normalise`, given that of its `out`."""
    share = np.float32(1 / signals.shape[1])
    for row in range(len(signals)):
        sums, products = zeros(), zeros()
        for column in range(0, signals.shape[1], FLOATS):
            signal = load(signals, row, column)
            slope = where_positive(signal, load(slopes, row, column))
            sums, products = sums + slope, products + slope * signal
        mean, lean, factor = total(sums) * share, total(products) * share, factors[row, 0] * np.float32(0.5)
        for column in range(0, signals.shape[1], FLOATS):
            signal = load(signals, row, column)
            slope = where_positive(signal, load(slopes, row, column))
            store(signals, row, column, (slope - mean - signal * lean) * factor)
