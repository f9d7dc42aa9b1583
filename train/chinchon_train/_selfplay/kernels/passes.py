"""Our network's forward and backward passes, on a tile of decisions that is small enough to stay in the cache.

Each layer has a place in a thread's workspace for its inputs and one for its outputs. The backward pass replaces what
is in a place by its slope, the derivative of the loss by it, so it needs no memory of its own.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import Function, entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK, TAKE_UP_CARD
from chinchon_env.kernels.machine import prefetch
from chinchon_env.kernels.state import Array

from .matrices import (
    FIRST_ROW,
    ROW_OF_DECISION,
    SAME_ROW,
    activate_cards,
    activate_cards_back,
    add,
    add_up_rows,
    copy,
    multiply,
    multiply_narrow,
    normalise,
    normalise_back,
)  # fmt: skip
from .records import (
    CARD_FEATURES,
    EXTRA_DEADWOOD,
    FIRST_CLOSE,
    FIRST_DISCARD,
    HIDDEN_FEATURES,
    IS_UP_CARD,
    LUCK_FEATURES,
    NOT_OFFERED,
    OPTIONS,
    TABLE_FEATURES,
    Record,
)  # fmt: skip
from .rollout import InPlay, Rows, advance, choose, describe, soften
from .vectors import GRAIN, matrix_at, numbers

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
CARD_IN, TABLE_IN, CARD_HEAD, TABLE_HEAD, CRITIC, CRITIC_HEAD, FIRST_GATHER = numbers(*range(7))
SCATTER, CARD, BLOCK = range(1, 4)  # after a gather
BY_DISCARD, BY_CLOSE, BY_TAKE = range(3)  # the outputs of the card head
ANY_TAKE, ANY_CLOSE, LEAD = range(3)  # and of the table head
ENTROPY, CRITIC_LOSS, KL, LOSS = range(4)  # the figures that `learn` adds up


# Numba writes these into their callers. A kernel could not return an array.
in_place: Callable[[Function], Function] = numba.njit(inline="always")


class Model(NamedTuple):
    """The network as one thread has it. The first three are shared."""

    layers: Array
    weights: Array  # flat; the last is `deadwood_cost`
    transposed: Array  # the same, with each matrix transposed
    gradient: Array
    workspace: Array  # it starts with a row of zeros as long as any layer's


class Loss(NamedTuple):
    """The weights of the terms in the loss of one decision."""

    advantage: float
    entropy: float
    critic: float
    lead: float
    clip: float


@in_place
def _inputs(model: Model, number: int, n: int) -> Array:
    layer = model.layers[number]
    return matrix_at(model.workspace, layer.input, n * layer.rows, layer.inputs)


@in_place
def _outputs(model: Model, number: int, n: int) -> Array:
    layer = model.layers[number]
    return matrix_at(model.workspace, layer.output, n * layer.rows, layer.outputs)


@in_place
def _factors(model: Model, number: int, n: int) -> Array:
    return matrix_at(model.workspace, model.layers[number].factors, n, 1)


@entry
def _apply(model: Model, number: int, n: int) -> None:
    """A card layer's bias is what the scatter layer before it made of the summary."""
    layer, inputs, outputs = model.layers[number], _inputs(model, number, n), _outputs(model, number, n)
    transposed = matrix_at(model.transposed, layer.weight, layer.inputs, layer.outputs)
    if layer.bias == NO_BIAS:
        multiply(inputs, transposed, _outputs(model, number - 1, n), ROW_OF_DECISION, outputs)
        return
    bias = matrix_at(model.weights, layer.bias, 1, layer.outputs)
    if layer.outputs < GRAIN:
        multiply_narrow(inputs, matrix_at(model.weights, layer.weight, layer.outputs, layer.inputs), bias, outputs)
    else:
        multiply(inputs, transposed, bias, FIRST_ROW, outputs)


@entry
def _apply_back(model: Model, number: int, n: int) -> None:
    """Add to the layer's gradient, and give its inputs their slope, unless they are features."""
    layer, inputs, slopes = model.layers[number], _inputs(model, number, n), _outputs(model, number, n)
    gradient = matrix_at(model.gradient, layer.weight, layer.outputs, layer.inputs)
    multiply(slopes.T, inputs, gradient, SAME_ROW, gradient)
    weight = matrix_at(model.weights, layer.weight, layer.outputs, layer.inputs)
    if layer.bias == NO_BIAS:  # a card layer, whose inputs also pass it by
        multiply(slopes, weight, _inputs(model, _next_cards(model, number), n), SAME_ROW, inputs)
        return
    add_up_rows(slopes, matrix_at(model.gradient, layer.bias, 1, layer.outputs))
    if number > TABLE_IN:
        multiply(slopes, weight, matrix_at(model.workspace, 0, 1, layer.inputs), FIRST_ROW, inputs)


@kernel
def _next_cards(model: Model, card_layer: int) -> int:
    """The next layer that takes the cards."""
    return card_layer + BLOCK if card_layer + BLOCK < len(model.layers) else CARD_HEAD


@entry
def _dense(model: Model, number: int, n: int, out: Array) -> None:
    _apply(model, number, n)
    normalise(_outputs(model, number, n), _factors(model, number, n), out)


@entry
def _dense_back(model: Model, number: int, n: int, slopes: Array) -> None:
    normalise_back(slopes, _factors(model, number, n), _outputs(model, number, n))
    _apply_back(model, number, n)


@kernel
def _load(model: Model, rows: Rows, row: int, place: int) -> None:
    """Copy a row's features into the tile."""
    cards = matrix_at(rows.card_floats, row * CHOICES * CARD_FEATURES, CHOICES, CARD_FEATURES)
    copy(cards, _inputs(model, CARD_IN, TILE)[place * CHOICES : (place + 1) * CHOICES])
    table = matrix_at(rows.table_floats, row * TABLE_FEATURES, 1, TABLE_FEATURES)
    copy(table, _inputs(model, TABLE_IN, TILE)[place : place + 1])
    hidden = matrix_at(rows.hidden_floats, row * HIDDEN_FEATURES, 1, HIDDEN_FEATURES)
    copy(hidden, _inputs(model, CRITIC, TILE)[place : place + 1, -HIDDEN_FEATURES:])


@entry
def _forward(model: Model, n: int) -> None:
    """`Network.decide` and `Network.criticise`, to their heads. A gather takes pooled cards, then a summary."""
    width, last = model.layers[CARD_IN].outputs, len(model.layers) - 1
    _apply(model, CARD_IN, n)
    signals, joined = _outputs(model, CARD_IN, n), _inputs(model, FIRST_GATHER, n)
    activate_cards(signals, signals, 0.0, _inputs(model, FIRST_GATHER + CARD, n), joined[:, :width])
    _dense(model, TABLE_IN, n, joined[:, width:])
    for gather in range(FIRST_GATHER, last, BLOCK):
        summary, joined = _inputs(model, gather + SCATTER, n), _inputs(model, gather + BLOCK, n)
        _dense(model, gather, n, summary)
        add(_inputs(model, gather, n)[:, width:], summary)
        copy(summary, joined[:, width:])
        _apply(model, gather + SCATTER, n)
        card = gather + CARD
        _apply(model, card, n)
        after = _inputs(model, _next_cards(model, card), n)
        activate_cards(_inputs(model, card, n), _outputs(model, card, n), 1.0, after, joined[:, :width])
    _dense(model, last, n, _inputs(model, TABLE_HEAD, n))
    copy(_inputs(model, TABLE_HEAD, n), _inputs(model, CRITIC, n)[:, :-HIDDEN_FEATURES])
    _dense(model, CRITIC, n, _inputs(model, CRITIC_HEAD, n))
    for head in (CARD_HEAD, TABLE_HEAD, CRITIC_HEAD):
        _apply(model, head, n)


@entry
def _backward(model: Model, n: int) -> None:
    """From the slopes of the three heads' outputs."""
    width, last = model.layers[CARD_IN].outputs, len(model.layers) - 1
    for head in (CARD_HEAD, TABLE_HEAD, CRITIC_HEAD):
        _apply_back(model, head, n)
    _dense_back(model, CRITIC, n, _inputs(model, CRITIC_HEAD, n))
    add(_inputs(model, CRITIC, n)[:, :-HIDDEN_FEATURES], _inputs(model, TABLE_HEAD, n))
    _dense_back(model, last, n, _inputs(model, TABLE_HEAD, n))
    for gather in range(last - BLOCK, FIRST_GATHER - 1, -BLOCK):
        card, joined = gather + CARD, _inputs(model, gather + BLOCK, n)
        after = _inputs(model, _next_cards(model, card), n)
        activate_cards_back(after, joined[:, :width], _outputs(model, card, n), _outputs(model, gather + SCATTER, n))
        _apply_back(model, card, n)
        _apply_back(model, gather + SCATTER, n)
        summary = _inputs(model, gather + SCATTER, n)
        add(joined[:, width:], summary)
        _dense_back(model, gather, n, summary)
        add(summary, _inputs(model, gather, n)[:, width:])
    joined = _inputs(model, FIRST_GATHER, n)
    _dense_back(model, TABLE_IN, n, joined[:, width:])
    pooled = joined[:, :width]
    activate_cards_back(_inputs(model, FIRST_GATHER + CARD, n), pooled, _outputs(model, CARD_IN, n), pooled)
    _apply_back(model, CARD_IN, n)


@kernel
def _write_logits(model: Model, place: int, logits: Array) -> None:
    features, by_card = _inputs(model, CARD_IN, TILE), _outputs(model, CARD_HEAD, TILE)
    overall = _outputs(model, TABLE_HEAD, TILE)
    take = overall[place, ANY_TAKE]
    for card in range(CHOICES):
        row = place * CHOICES + card
        take += by_card[row, BY_TAKE] * features[row, IS_UP_CARD]
        discard = by_card[row, BY_DISCARD] - model.weights[-1] * features[row, EXTRA_DEADWOOD]
        logits[FIRST_DISCARD + card] = discard
        logits[FIRST_CLOSE + card] = discard + by_card[row, BY_CLOSE] + overall[place, ANY_CLOSE]
    logits[DRAW_STOCK], logits[TAKE_UP_CARD] = -take, take


@kernel
def _write_logits_back(model: Model, place: int, slopes: Array) -> None:
    features, by_card = _inputs(model, CARD_IN, TILE), _outputs(model, CARD_HEAD, TILE)
    overall = _outputs(model, TABLE_HEAD, TILE)
    take, close, cost = slopes[TAKE_UP_CARD] - slopes[DRAW_STOCK], np.float32(0), np.float32(0)
    for card in range(CHOICES):
        row, discard = place * CHOICES + card, slopes[FIRST_DISCARD + card] + slopes[FIRST_CLOSE + card]
        by_card[row, BY_DISCARD], by_card[row, BY_CLOSE] = discard, slopes[FIRST_CLOSE + card]
        by_card[row, BY_TAKE] = take * features[row, IS_UP_CARD]
        close += slopes[FIRST_CLOSE + card]
        cost -= discard * features[row, EXTRA_DEADWOOD]
    overall[place, ANY_TAKE], overall[place, ANY_CLOSE] = take, close
    model.gradient[-1] += cost


@entry
def think(model: Model, first: int, last: int, rows: Rows) -> None:
    """Write the logits and the critic's outputs for rows `first` to `last`."""
    for start in range(first, last, TILE):
        n = min(TILE, last - start)
        for place in range(n):
            _load(model, rows, start + place, place)
        _forward(model, n)
        critic = _outputs(model, CRITIC_HEAD, n)
        for place in range(n):
            decision = rows.decisions[start + place]
            _write_logits(model, place, decision.logits)
            for feature in range(LUCK_FEATURES):
                decision.critic[feature] = critic[place, feature]


@entry
def play_alone(model: Model, start: int, stop: int, stream: np.uint64, tables: InPlay, rows: Rows) -> None:
    """A whole rollout of games `start` to `stop`, with the network in both seats."""
    games = len(tables.games)
    for step in range(len(rows.decisions) // games):
        for low in range(start, stop, TILE):
            high = min(low + TILE, stop)
            describe(low, high, step, tables, rows)
            think(model, step * games + low, step * games + high, rows)
            choose(step * games + low, step * games + high, stream, rows.decisions)
            advance(low, high, step, tables, rows)


@kernel
def _judge_policy(decision: Record, loss: Loss, figures: Array) -> None:
    """Replace the decision's logits by their slopes under PPO's clipped objective and the entropy bonus."""
    logits, chances = decision.logits, decision.chances
    offset, entropy = soften(decision, logits, chances), 0.0
    for option in range(OPTIONS):
        logits[option] = 0 if decision.actions[option] == NOT_OFFERED else logits[option] - offset
        entropy -= chances[option] * logits[option]
    log_ratio = logits[decision.option] - decision.log_chance
    ratio, advantage = math.exp(log_ratio), decision.advantage * loss.advantage
    gain = ratio * advantage
    clipped = min(max(ratio, 1 - loss.clip), 1 + loss.clip) * advantage
    push = gain if gain <= clipped else 0.0
    for option in range(OPTIONS):
        logits[option] = decision.weight * chances[option] * (push + loss.entropy * (logits[option] + entropy))
    logits[decision.option] -= decision.weight * push
    figures[ENTROPY] += decision.weight * entropy
    figures[KL] += decision.weight * (ratio - 1 - log_ratio)
    figures[LOSS] -= decision.weight * (min(gain, clipped) + loss.entropy * entropy)


@kernel
def _judge_values(model: Model, place: int, decision: Record, luck: Array, loss: Loss, figures: Array) -> None:
    """Replace the lead and the critic's outputs by their slopes under squared errors."""
    critic, overall = _outputs(model, CRITIC_HEAD, TILE), _outputs(model, TABLE_HEAD, TILE)
    error = -decision.critic_target
    for feature in range(LUCK_FEATURES):
        error += critic[place, feature] * luck[0, feature]
    for feature in range(LUCK_FEATURES):
        critic[place, feature] = 2 * decision.weight * loss.critic * error * luck[0, feature]
    lead_error = overall[place, LEAD] - decision.lead_target
    overall[place, LEAD] = 2 * decision.weight * loss.lead * lead_error
    figures[CRITIC_LOSS] += decision.weight * error * error
    figures[LOSS] += decision.weight * (loss.critic * error * error + loss.lead * lead_error * lead_error)


@entry
def learn(model: Model, batch: Array, loss: Loss, rows: Rows, figures: Array) -> None:
    """Write the gradient of the loss, summed over the rows in `batch`, and add to `figures`."""
    for weight in range(len(model.gradient)):
        model.gradient[weight] = 0
    for start in range(0, len(batch), TILE):
        n = min(TILE, len(batch) - start)
        for place in range(n):
            row = batch[start + place]
            _load(model, rows, row, place)
            prefetch(rows.decisions, row, 1)
            prefetch(rows.luck, row, 1)
        _forward(model, n)
        for place in range(n):
            row = batch[start + place]
            decision, luck = rows.decisions[row], matrix_at(rows.luck_floats, row * LUCK_FEATURES, 1, LUCK_FEATURES)
            _write_logits(model, place, decision.logits)
            _judge_policy(decision, loss, figures)
            _write_logits_back(model, place, decision.logits)
            _judge_values(model, place, decision, luck, loss, figures)
        _backward(model, n)
