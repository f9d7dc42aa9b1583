"""Small networks, run one row at a time. Every sum has a fixed order, so no batch or library changes a result."""

import numpy as np

from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.state import Array

_AT_ONCE = 4  # inputs that a layer adds in one pass; every layer has a multiple of this


@kernel
def capped(value: float, cap: float) -> float:
    """A feature from 0 to 1, or from -1 to 1."""
    return max(min(value, cap), -cap) * (1 / cap)


@kernel
def put(row: Array, start: int, values: tuple[float, ...]) -> int:
    """Write features from `start` on, and return where the next ones go."""
    for place in range(len(values)):
        row[start + place] = values[place]
    return start + len(values)


@kernel
def linear(inputs: Array, layer: Array, outputs: Array) -> None:
    size, width = layer.shape[0] - 1, layer.shape[1]
    for j in range(width):
        outputs[j] = layer[size, j]
    for group in range(size // _AT_ONCE):
        i = group * _AT_ONCE
        a, b, c, d = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
        for j in range(width):
            outputs[j] += (a * layer[i, j] + b * layer[i + 1, j]) + (c * layer[i + 2, j] + d * layer[i + 3, j])


@kernel
def rectified(inputs: Array, layer: Array, outputs: Array) -> None:
    linear(inputs, layer, outputs)
    for j in range(layer.shape[1]):
        outputs[j] = max(outputs[j], np.float32(0))


@kernel
def softmax(scores: Array) -> None:
    top, total = scores[0], np.float32(0)
    for score in scores:
        top = max(top, score)
    for i in range(len(scores)):
        scores[i] = np.exp(scores[i] - top)
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total
