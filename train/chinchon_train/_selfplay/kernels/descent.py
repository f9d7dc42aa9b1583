"""One step of Adam and of Muon, on the flat weights of `passes`."""

import math
from typing import NamedTuple

import numpy as np

from chinchon_agents.network.kernels.matrices import FIRST_ROW, copy, multiply, scale
from chinchon_agents.network.kernels.vectors import matrix_at
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import Array

from .matrices import transpose

ADAM_BETAS, ADAM_EPSILON = (0.9, 0.99), 1e-6
MOMENTUM = 0.95
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5
TYPICAL_STEP = 0.4  # of the learning rate, for each weight under Muon: about twice Adam's
WEIGHT_DECAY = 0.03  # under Muon


class Descent(NamedTuple):
    """Flat arrays with one layout."""

    weights: Array
    transposed: Array
    gradient: Array
    momentum: Array
    squares: Array  # Adam's second moment


@entry
def adam(descent: Descent, start: int, rate: float, step: float) -> None:
    """For the weights from `start` on."""
    (first, second), gradient, momentum, squares = ADAM_BETAS, descent.gradient, descent.momentum, descent.squares
    size, correction = rate / (1 - first**step), 1 / (1 - second**step)
    for i in range(start, len(gradient)):
        momentum[i] += (gradient[i] - momentum[i]) * (1 - first)
        squares[i] += (gradient[i] * gradient[i] - squares[i]) * (1 - second)
        descent.weights[i] -= size * momentum[i] / (math.sqrt(squares[i] * correction) + ADAM_EPSILON)


@kernel
def _orthogonalise(tall: Array, workspace: Array) -> None:
    """Push the singular values of a matrix of norm 1 to about 1. The workspace is free after the matrix."""
    (rows, columns), (linear, cubic, quintic) = tall.shape, NEWTON_SCHULZ
    product, zeros = matrix_at(workspace, tall.size, rows, columns), matrix_at(workspace, 4 * tall.size, 1, columns)
    gram, factor = (
        matrix_at(workspace, 2 * tall.size, columns, columns),
        matrix_at(workspace, 3 * tall.size, columns, columns),
    )
    for column in range(columns):
        zeros[0, column] = 0
    for _ in range(ITERATIONS):
        multiply(tall.T, tall, zeros, FIRST_ROW, gram)
        scale(gram, quintic, product[:columns])
        for column in range(columns):
            product[column, column] += cubic
        multiply(gram, product[:columns], zeros, FIRST_ROW, factor)
        for column in range(columns):
            factor[column, column] += linear
        multiply(tall, factor, zeros, FIRST_ROW, product)
        copy(product, tall)


@entry
def transpose_layers(layers: Array, weights: Array, transposed: Array) -> None:
    for layer in layers:
        matrix = matrix_at(weights, layer.weight, layer.outputs, layer.inputs)
        transpose(matrix, matrix_at(transposed, layer.weight, layer.inputs, layer.outputs))


@entry
def muon(descent: Descent, layers: Array, rate: float, workspace: Array) -> None:
    """For the matrices of `layers`. The workspace has room for five of the largest."""
    gradient, momentum, weights = descent.gradient, descent.momentum, descent.weights
    for layer in layers:
        size, longer = layer.outputs * layer.inputs, max(layer.outputs, layer.inputs)
        first, last, squares = np.uint64(layer.weight), np.uint64(layer.weight + size), 0.0  # unsigned, to vectorise
        for i in range(first, last):
            momentum[i] += (gradient[i] - momentum[i]) * np.float32(1 - MOMENTUM)
            gradient[i] += (momentum[i] - gradient[i]) * np.float32(MOMENTUM)
        for i in range(first, last):
            squares += gradient[i] * gradient[i]
        direction = matrix_at(gradient, layer.weight, layer.outputs, layer.inputs)
        tall = matrix_at(workspace, 0, longer, size // longer)
        transpose(direction if layer.inputs > layer.outputs else direction.T, tall)
        scale(tall, 1 / (math.sqrt(squares) + 1e-9), tall)
        _orthogonalise(tall, workspace)
        transpose(tall if layer.inputs > layer.outputs else tall.T, direction)
        kept, step = np.float32(1 - rate * WEIGHT_DECAY), np.float32(rate * TYPICAL_STEP * math.sqrt(longer))
        for i in range(first, last):
            weights[i] = weights[i] * kept - gradient[i] * step
    transpose_layers(layers, weights, descent.transposed)
