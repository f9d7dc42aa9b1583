"""The operations on small matrices that only learning needs."""

import numpy as np

from chinchon_agents.network.kernels.vectors import FLOATS, load, store, total, where_positive, zeros
from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import entry
from chinchon_env.kernels.state import Array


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
