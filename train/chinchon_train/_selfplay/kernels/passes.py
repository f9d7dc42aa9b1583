"""What learning adds to our network's forward pass: the critic, the loss and the backward pass.

The backward pass replaces what is in a place of the workspace by its slope, the derivative of the loss by it, so it
needs no memory of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from chinchon_agents.network.kernels.forward import (
    ANY_CLOSE,
    ANY_TAKE,
    BLOCK,
    BY_CLOSE,
    BY_DISCARD,
    BY_TAKE,
    CARD,
    CARD_HEAD,
    CARD_IN,
    FIRST_GATHER,
    LEAD,
    NO_BIAS,
    SCATTER,
    TABLE_HEAD,
    TABLE_IN,
    TILE,
    Model,
    apply,
    dense,
    factors_of,
    forward,
    inputs_of,
    next_cards,
    outputs_of,
    write_logits,
)
from chinchon_agents.network.kernels.matrices import FIRST_ROW, SAME_ROW, add, copy, multiply
from chinchon_agents.network.kernels.records import (
    CARD_FEATURES,
    EXTRA_DEADWOOD,
    FIRST_CLOSE,
    FIRST_DISCARD,
    IS_UP_CARD,
    OPTIONS,
    TABLE_FEATURES,
    Record,
)
from chinchon_agents.network.kernels.vectors import matrix_at
from chinchon_env.kernels.deck import CHOICES
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK, TAKE_UP_CARD
from chinchon_env.kernels.machine import prefetch
from chinchon_env.kernels.state import Array

from .matrices import activate_cards_back, add_up_rows, normalise_back
from .records import HIDDEN_FEATURES, LUCK_FEATURES, NOT_OFFERED
from .rollout import InPlay, Rows, advance, choose, describe, soften

CRITIC_IN, CRITIC_HEAD = range(2)  # the critic's layers
ENTROPY, CRITIC_LOSS, KL, LOSS = range(4)  # the figures that `learn` adds up


class Learning(NamedTuple):
    """The network as one thread has it. Its two parts share their weights' arrays and a workspace."""

    policy: Model
    critic: Model
    gradient: Array


class Loss(NamedTuple):
    """The weights of the terms in the loss of one decision."""

    advantage: float
    entropy: float
    critic: float
    lead: float
    clip: float


@entry
def _apply_back(model: Model, flat_gradient: Array, number: int, n: int, to_inputs: bool = True) -> None:
    """Add to the layer's gradient, and give its inputs their slope. Features need none."""
    layer, inputs, slopes = model.layers[number], inputs_of(model, number, n), outputs_of(model, number, n)
    gradient = matrix_at(flat_gradient, layer.weight, layer.outputs, layer.inputs)
    multiply(slopes.T, inputs, gradient, SAME_ROW, gradient)
    weight = matrix_at(model.weights, layer.weight, layer.outputs, layer.inputs)
    if layer.bias == NO_BIAS:  # a card layer, whose inputs also pass it by
        multiply(slopes, weight, inputs_of(model, next_cards(model, number), n), SAME_ROW, inputs)
        return
    add_up_rows(slopes, matrix_at(flat_gradient, layer.bias, 1, layer.outputs))
    if to_inputs:
        multiply(slopes, weight, matrix_at(model.workspace, 0, 1, layer.inputs), FIRST_ROW, inputs)


@entry
def _dense_back(model: Model, gradient: Array, number: int, n: int, slopes: Array, to_inputs: bool = True) -> None:
    normalise_back(slopes, factors_of(model, number, n), outputs_of(model, number, n))
    _apply_back(model, gradient, number, n, to_inputs)


@entry
def _load(learning: Learning, rows: Rows, row: int, place: int) -> None:
    """Copy a row's features into the tile."""
    cards = matrix_at(rows.cards, row * CHOICES * CARD_FEATURES, CHOICES, CARD_FEATURES)
    copy(cards, inputs_of(learning.policy, CARD_IN, TILE)[place * CHOICES : (place + 1) * CHOICES])
    table = matrix_at(rows.table, row * TABLE_FEATURES, 1, TABLE_FEATURES)
    copy(table, inputs_of(learning.policy, TABLE_IN, TILE)[place : place + 1])
    hidden = matrix_at(rows.hidden, row * HIDDEN_FEATURES, 1, HIDDEN_FEATURES)
    copy(hidden, inputs_of(learning.critic, CRITIC_IN, TILE)[place : place + 1, -HIDDEN_FEATURES:])


@entry
def _forward(learning: Learning, n: int) -> None:
    """`Network.decide` and `Network.criticise`, to their heads."""
    model, critic, _ = learning
    forward(model, n)
    copy(inputs_of(model, TABLE_HEAD, n), inputs_of(critic, CRITIC_IN, n)[:, :-HIDDEN_FEATURES])
    dense(critic, CRITIC_IN, n, inputs_of(critic, CRITIC_HEAD, n))
    apply(critic, CRITIC_HEAD, n)


@entry
def _backward(learning: Learning, n: int) -> None:
    """From the slopes of the three heads' outputs."""
    model, critic, gradient = learning
    width, last = model.layers[CARD_IN].outputs, len(model.layers) - 1
    _apply_back(model, gradient, CARD_HEAD, n)
    _apply_back(model, gradient, TABLE_HEAD, n)
    _apply_back(critic, gradient, CRITIC_HEAD, n)
    _dense_back(critic, gradient, CRITIC_IN, n, inputs_of(critic, CRITIC_HEAD, n))
    add(inputs_of(critic, CRITIC_IN, n)[:, :-HIDDEN_FEATURES], inputs_of(model, TABLE_HEAD, n))
    _dense_back(model, gradient, last, n, inputs_of(model, TABLE_HEAD, n))
    for gather in range(last - BLOCK, FIRST_GATHER - 1, -BLOCK):
        card, scatter, joined = gather + CARD, gather + SCATTER, inputs_of(model, gather + BLOCK, n)
        after = inputs_of(model, next_cards(model, card), n)
        activate_cards_back(after, joined[:, :width], outputs_of(model, card, n), outputs_of(model, scatter, n))
        _apply_back(model, gradient, card, n)
        _apply_back(model, gradient, scatter, n)
        summary = inputs_of(model, scatter, n)
        add(joined[:, width:], summary)
        _dense_back(model, gradient, gather, n, summary)
        add(summary, inputs_of(model, gather, n)[:, width:])
    joined = inputs_of(model, FIRST_GATHER, n)
    _dense_back(model, gradient, TABLE_IN, n, joined[:, width:], False)
    pooled = joined[:, :width]
    activate_cards_back(inputs_of(model, FIRST_GATHER + CARD, n), pooled, outputs_of(model, CARD_IN, n), pooled)
    _apply_back(model, gradient, CARD_IN, n, False)


@kernel
def _write_logits_back(model: Model, gradient: Array, place: int, slopes: Array) -> None:
    features, by_card = inputs_of(model, CARD_IN, TILE), outputs_of(model, CARD_HEAD, TILE)
    overall = outputs_of(model, TABLE_HEAD, TILE)
    take, close, cost = slopes[TAKE_UP_CARD] - slopes[DRAW_STOCK], np.float32(0), np.float32(0)
    for card in range(CHOICES):
        row, discard = place * CHOICES + card, slopes[FIRST_DISCARD + card] + slopes[FIRST_CLOSE + card]
        by_card[row, BY_DISCARD], by_card[row, BY_CLOSE] = discard, slopes[FIRST_CLOSE + card]
        by_card[row, BY_TAKE] = take * features[row, IS_UP_CARD]
        close += slopes[FIRST_CLOSE + card]
        cost -= discard * features[row, EXTRA_DEADWOOD]
    overall[place, ANY_TAKE], overall[place, ANY_CLOSE] = take, close
    gradient[-1] += cost


@entry
def think(learning: Learning, first: int, last: int, rows: Rows) -> None:
    """Write the logits and the critic's outputs for rows `first` to `last`."""
    for start in range(first, last, TILE):
        n = min(TILE, last - start)
        for place in range(n):
            _load(learning, rows, start + place, place)
        _forward(learning, n)
        critic = outputs_of(learning.critic, CRITIC_HEAD, n)
        for place in range(n):
            decision = rows.decisions[start + place]
            write_logits(learning.policy, place, decision.logits)
            for feature in range(LUCK_FEATURES):
                decision.critic[feature] = critic[place, feature]


@entry
def play_alone(learning: Learning, start: int, stop: int, stream: np.uint64, tables: InPlay, rows: Rows) -> None:
    """A whole rollout of games `start` to `stop`, with the network in both seats."""
    games = len(tables.games)
    for step in range(len(rows.decisions) // games):
        for low in range(start, stop, TILE):
            high = min(low + TILE, stop)
            describe(low, high, step, tables, rows)
            think(learning, step * games + low, step * games + high, rows)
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
def _judge_values(learning: Learning, place: int, decision: Record, luck: Array, loss: Loss, figures: Array) -> None:
    """Replace the lead and the critic's outputs by their slopes under squared errors."""
    critic, overall = outputs_of(learning.critic, CRITIC_HEAD, TILE), outputs_of(learning.policy, TABLE_HEAD, TILE)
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
def learn(learning: Learning, batch: Array, loss: Loss, rows: Rows, figures: Array) -> None:
    """Write the gradient of the loss, summed over the rows in `batch`, and add to `figures`."""
    model, _, gradient = learning
    for weight in range(len(gradient)):
        gradient[weight] = 0
    for start in range(0, len(batch), TILE):
        n = min(TILE, len(batch) - start)
        for place in range(n):
            row = batch[start + place]
            _load(learning, rows, row, place)
            prefetch(rows.decisions, row, 1)
            prefetch(rows.luck, row * LUCK_FEATURES, LUCK_FEATURES)
        _forward(learning, n)
        for place in range(n):
            row = batch[start + place]
            decision, luck = rows.decisions[row], matrix_at(rows.luck, row * LUCK_FEATURES, 1, LUCK_FEATURES)
            write_logits(model, place, decision.logits)
            _judge_policy(decision, loss, figures)
            _write_logits_back(model, gradient, place, decision.logits)
            _judge_values(learning, place, decision, luck, loss, figures)
        _backward(learning, n)
