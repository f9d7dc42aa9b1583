"""Where each layer of our network lies: its weights in one flat array, and its signals in a thread's workspace."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchon_env.kernels.deck import CHOICES

from .kernels.forward import BLOCK, CARD, CARD_HEAD, CARD_IN, FIRST_GATHER, LAYER, NO_BIAS, TILE
from .kernels.vectors import GRAIN

Shapes = Mapping[str, Sequence[int]]  # of the weights, by their names in the torch module
Floats32 = NDArray[np.float32]


def aligned_zeros(*shape: int) -> Floats32:
    """They start on a cache line. In a plain array of NumPy's, every vector might straddle two."""
    spacious = np.zeros(math.prod(shape) + GRAIN, np.float32)
    return spacious[-spacious.ctypes.data // 4 % GRAIN :][: math.prod(shape)].reshape(shape)


def whole_vectors(size: int) -> int:
    return -(-size // GRAIN) * GRAIN


def layer_names(shapes: Shapes) -> list[str]:
    """In the order of `kernels.forward`."""
    depth = sum(name.endswith(".card.weight") for name in shapes)
    blocks = [f"blocks.{block}.{layer}" for block in range(depth) for layer in ("gather", "scatter", "card")]
    return ["card_in", "table_in", "card_head", "table_head", *blocks, "summary_out"]


def starts_of(shapes: Shapes) -> dict[str, int]:
    """Where each weight starts, in their order."""
    ends = np.cumsum([whole_vectors(math.prod(shape)) for shape in shapes.values()]).tolist()
    return dict(zip(shapes, [0, *ends], strict=False))


def lay_out(names: Sequence[str], shapes: Shapes) -> tuple[NDArray[Any], int]:
    """The LAYER records of these layers, and the size of a workspace."""
    starts, records = starts_of(shapes), np.zeros(len(names), LAYER)
    end = max(shapes[f"{name}.weight"][1] for name in names)
    for number, name in enumerate(names):
        (outputs, inputs), rows, places = shapes[f"{name}.weight"], CHOICES if "card" in name else 1, []
        for size in (inputs * rows, outputs * rows, 1):
            places.append(end)
            end += whole_vectors(TILE * size)
        records[number] = inputs, outputs, rows, starts[f"{name}.weight"], starts.get(f"{name}.bias", NO_BIAS), *places
    return records, end


def share_places(layers: NDArray[Any]) -> None:
    """Let every block work in the places of the first, which then stay in the cache. Only learning needs them apart."""
    for place in ("input", "output", "factors"):
        later = layers[place][FIRST_GATHER:]
        later[:] = np.resize(later[:BLOCK], len(later))
    cards = layers[FIRST_GATHER + CARD]
    layers[CARD_HEAD]["input"], layers[CARD_IN]["output"] = cards["input"], cards["output"]
