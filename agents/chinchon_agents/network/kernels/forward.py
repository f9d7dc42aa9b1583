"""Our network's forward pass, on a tile of decisions that is small enough to stay in the cache.

Each layer has a place in a thread's workspace for its inputs and one for its outputs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import Function, entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK, TAKE_UP_CARD
from chinchon_env.kernels.state import Array

from .matrices import (
    FIRST_ROW,
    ROW_OF_DECISION,
    activate_cards,
    add,
    copy,
    multiply,
    multiply_narrow,
    multiply_sparse,
    normalise,
)
from .records import EXTRA_DEADWOOD, FIRST_CLOSE, FIRST_DISCARD, IS_UP_CARD
from .vectors import GRAIN, matrix_at

TILE = 16  # decisions
NO_BIAS = -1
LAYER = np.dtype(
    [
        (name, "i8")
        for name in (
            *("inputs", "outputs", "rows"),  # how many; `rows` is for each decision
            *("weight", "bias"),  # where they start among the weights
            *("input", "output", "factors"),  # and in the workspace
        )
    ]
)
# The layers' order. Each block then has a gather, a scatter and a card layer, and one more gather ends the list.
CARD_IN, TABLE_IN, CARD_HEAD, TABLE_HEAD, FIRST_GATHER = range(5)
SCATTER, CARD, BLOCK = range(1, 4)  # after a gather
BY_DISCARD, BY_CLOSE, BY_TAKE = range(3)  # the outputs of the card head
ANY_TAKE, ANY_CLOSE, LEAD = range(3)  # and of the table head

# Numba writes these into their callers. A kernel could not return an array.
_in_place: Callable[[Function], Function] = numba.njit(inline="always")


class Model(NamedTuple):
    """Layers as one thread has them. All but the workspace is shared."""

    layers: Array
    weights: Array  # flat; the last is `deadwood_cost`
    transposed: Array  # the same, with each matrix transposed
    workspace: Array  # it starts with a row of zeros as long as any layer's


@_in_place
def inputs_of(model: Model, number: int, n: int) -> Array:
    layer = model.layers[number]
    return matrix_at(model.workspace, layer.input, n * layer.rows, layer.inputs)


@_in_place
def outputs_of(model: Model, number: int, n: int) -> Array:
    layer = model.layers[number]
    return matrix_at(model.workspace, layer.output, n * layer.rows, layer.outputs)


@_in_place
def factors_of(model: Model, number: int, n: int) -> Array:
    return matrix_at(model.workspace, model.layers[number].factors, n, 1)


@entry
def apply(model: Model, number: int, n: int) -> None:
    """A card layer's bias is what the scatter layer before it made of the summary."""
    layer, inputs, outputs = model.layers[number], inputs_of(model, number, n), outputs_of(model, number, n)
    transposed = matrix_at(model.transposed, layer.weight, layer.inputs, layer.outputs)
    if layer.bias == NO_BIAS:
        multiply_sparse(inputs, transposed, outputs_of(model, number - 1, n), ROW_OF_DECISION, outputs)
        return
    bias = matrix_at(model.weights, layer.bias, 1, layer.outputs)
    if layer.outputs < GRAIN:
        multiply_narrow(inputs, matrix_at(model.weights, layer.weight, layer.outputs, layer.inputs), bias, outputs)
    elif layer.rows == CHOICES:
        multiply_sparse(inputs, transposed, bias, FIRST_ROW, outputs)
    else:
        multiply(inputs, transposed, bias, FIRST_ROW, outputs)


@entry
def dense(model: Model, number: int, n: int, out: Array) -> None:
    apply(model, number, n)
    normalise(outputs_of(model, number, n), factors_of(model, number, n), out)


@kernel
def next_cards(model: Model, card_layer: int) -> int:
    """The next layer that takes the cards."""
    return card_layer + BLOCK if card_layer + BLOCK < len(model.layers) else CARD_HEAD


@entry
def forward(model: Model, n: int) -> None:
    """From the features of n decisions to the two heads. A gather takes pooled cards, then a summary."""
    width, last = model.layers[CARD_IN].outputs, len(model.layers) - 1
    apply(model, CARD_IN, n)
    signals, joined = outputs_of(model, CARD_IN, n), inputs_of(model, FIRST_GATHER, n)
    activate_cards(signals, signals, 0.0, inputs_of(model, FIRST_GATHER + CARD, n), joined[:, :width])
    dense(model, TABLE_IN, n, joined[:, width:])
    for gather in range(FIRST_GATHER, last, BLOCK):
        summary, joined = inputs_of(model, gather + SCATTER, n), inputs_of(model, gather + BLOCK, n)
        dense(model, gather, n, summary)
        add(inputs_of(model, gather, n)[:, width:], summary)
        copy(summary, joined[:, width:])
        apply(model, gather + SCATTER, n)
        card = gather + CARD
        apply(model, card, n)
        after = inputs_of(model, next_cards(model, card), n)
        activate_cards(inputs_of(model, card, n), outputs_of(model, card, n), 1.0, after, joined[:, :width])
    dense(model, last, n, inputs_of(model, TABLE_HEAD, n))
    apply(model, CARD_HEAD, n)
    apply(model, TABLE_HEAD, n)


@kernel
def write_logits(model: Model, place: int, logits: Array) -> None:
    """Of each option, from the heads."""
    features, by_card = inputs_of(model, CARD_IN, TILE), outputs_of(model, CARD_HEAD, TILE)
    overall = outputs_of(model, TABLE_HEAD, TILE)
    take = overall[place, ANY_TAKE]
    for card in range(CHOICES):
        row = place * CHOICES + card
        take += by_card[row, BY_TAKE] * features[row, IS_UP_CARD]
        discard = by_card[row, BY_DISCARD] - model.weights[-1] * features[row, EXTRA_DEADWOOD]
        logits[FIRST_DISCARD + card] = discard
        logits[FIRST_CLOSE + card] = discard + by_card[row, BY_CLOSE] + overall[place, ANY_CLOSE]
    logits[DRAW_STOCK], logits[TAKE_UP_CARD] = -take, take
