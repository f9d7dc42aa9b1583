"""What the graph of our network answers to an observation: the logit of each action, and a value."""

import math

import numpy as np

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CHOICES, NATURALS, SECOND_JOKER, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CHECK_WORD, DISCARD, WIDE
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.observe import expand, read_plane, without_at
from chinchon_env.kernels.possible import ME, THEM
from chinchon_env.kernels.state import RULES, Array, RuleRecord

from .features import describe, describe_ahead, eight_cards, is_drawing, winning_options
from .forward import CARD_IN, LEAD, TABLE_HEAD, TABLE_IN, TILE, Model, forward, outputs_of, write_logits
from .records import (
    CARD_FEATURES,
    CERTAIN,
    FIRST_CLOSE,
    FIRST_DISCARD,
    OPTIONS,
    SEEN,
    TABLE,
    TABLE_FEATURES,
    Record,
)
from .vectors import record_at

NO_ACTION = -1
ODDS_WIDTH = 32
_MOST_ACTIONS = WIDE.actions

# What a thread needs of a policy file beside its `Model`.
REST = np.dtype(
    [
        ("rules", RULES),  # that its features follow
        ("sees_wins", "?"),  # whether it adds CERTAIN
        ("looks_ahead", "?"),  # whether it has weights for AHEAD
        # The odds from the scores: three layers, whose weights are by input. The last row of each is its bias.
        ("odds_in", "f4", (3 + 1, ODDS_WIDTH)),
        ("odds_middle", "f4", (ODDS_WIDTH + 1, ODDS_WIDTH)),
        ("odds_out", "f4", (ODDS_WIDTH + 1, 1)),
        # Room to work in.
        ("words", "i8", TILE * CHECK_WORD),
        ("row", "f4", WIDE.observation),
        ("options", "f4", OPTIONS),
        ("logits", "f4", WIDE.actions),
        ("signals", "f4", (2, ODDS_WIDTH)),
    ],
    align=True,
)


@entry
def think(model: Model, rest: Record, words: Array, n: int) -> None:
    """Run the network on up to a tile of packed observations, which lie end to end without their checksums."""
    cards, table, room = model.layers[CARD_IN].input, model.layers[TABLE_IN].input, model.workspace
    for place in range(n):
        seen = words[place * CHECK_WORD :]
        describe(seen, rest.rules, room, cards + place * CHOICES * CARD_FEATURES, room, table + place * TABLE_FEATURES)
        if rest.looks_ahead:
            describe_ahead(seen, rest.rules, room, cards + place * CHOICES * CARD_FEATURES)
    forward(model, n)


@entry
def _spread_logits(model: Model, rest: Record, seen: Record, place: int) -> None:
    """From the options to the actions. Those of a card that is not held get zero, and a second joker has none."""
    options, logits, hand = rest.options, rest.logits, eight_cards(seen)
    write_logits(model, place, options)
    winning = rest.sees_wins * winning_options(seen, rest.rules)
    for option in range(OPTIONS if winning else 0):
        options[option] += np.float32(CERTAIN) * np.float32(winning >> option & 1)
    for action in range(rest.rules.actions):
        logits[action] = options[action] if action < DISCARD else 0
    for choice in range(rest.rules.hand_size + 1):
        if hand & -hand != SECOND_JOKER:
            logits[DISCARD + lowest_card(hand)] = options[FIRST_DISCARD + choice]
            logits[rest.rules.close + lowest_card(hand)] = options[FIRST_CLOSE + choice]
        hand &= hand - 1


@entry
def best_action(model: Model, rest: Record, seen: Record, place: int, mask: Array) -> int:
    """After `think`. It is NO_ACTION if none is legal, or if a logit is not a number."""
    _spread_logits(model, rest, seen, place)
    legal, found = scratch(_MOST_ACTIONS), 0
    for action in range(len(mask)):
        legal[found] = action
        found += mask[action] != 0
    best, highest, sound = NO_ACTION, np.float32(-np.inf), True
    for action in legal[:found]:
        logit = rest.logits[action]
        best, highest, sound = action if logit > highest else best, max(highest, logit), sound & (logit == logit)
    return best if sound else NO_ACTION


@kernel
def _odds_layer(inputs: Array, weights: Array, out: Array) -> None:
    size = len(weights) - 1
    for unit in range(weights.shape[1]):
        out[unit] = weights[size, unit]
    for source in range(size):
        for unit in range(weights.shape[1]):
            out[unit] += inputs[source] * weights[source, unit]


@kernel
def _squash(signals: Array) -> None:
    for unit in range(len(signals)):
        signals[unit] = 1 - 2 / (1 + math.exp(2 * signals[unit]))  # tanh, several times faster


@entry
def value_of(model: Model, rest: Record, seen: Record, place: int) -> float:
    """After `think`: the odds from the scores, plus the lead that the cards give."""
    if rest.sees_wins and winning_options(seen, rest.rules):
        return 1.0
    scores = record_at(model.workspace, model.layers[TABLE_IN].input + place * TABLE_FEATURES, TABLE).scores
    one, other = rest.signals[0], rest.signals[1]
    for score in range(len(scores)):
        one[score] = 2 * scores[score] - 1
    _odds_layer(one, rest.odds_in, other)
    _squash(other)
    _odds_layer(other, rest.odds_middle, one)
    _squash(one)
    _odds_layer(one, rest.odds_out, other)
    value = math.tanh(scores[THEM] - scores[ME] + other[0]) + outputs_of(model, TABLE_HEAD, TILE)[place, LEAD]
    return float(-1 if value < -1 else 1 if value > 1 else value)


@entry
def _read(row: Array, words: Array, spare_row: Array, rules: RuleRecord) -> bool:
    """Pack an observation. Returns whether it is a mover's as a game writes one, for which the features are exact."""
    seen, cards = record_at(words, 0, SEEN), 0
    for plane in range(layout.CARD_PLANES):
        words[plane] = read_plane(row, plane)
        cards |= words[plane]
    hand = seen.hand
    for place in range(CHOICES):
        seen.without[place] = row[without_at(row, lowest_card(hand))] * layout.SCALE if hand else 0
        hand &= hand - 1
    seen.scores[ME] = row[layout.MY_SCORE] * layout.SCORE_SCALE
    seen.scores[THEM] = row[layout.THEIR_SCORE] * layout.SCORE_SCALE
    seen.flags = layout.DRAW_FLAG if row[layout.TO_DRAW] else layout.DISCARD_FLAG
    seen.flags |= layout.FIRST_FLAG if row[layout.MOVED_FIRST] else 0
    seen.stock, seen.turn = row[layout.STOCK] * layout.SCALE, row[layout.TURN] * layout.SCALE
    seen.deadwood = row[layout.DEADWOOD] * layout.SCALE
    seen.deadwood_if_taken = row[layout.DEADWOOD_IF_TAKEN] * layout.SCALE
    expand(words, spare_row)
    differences = 0
    for index in range(len(row)):
        differences += spare_row[index] != row[index]
    doubled = (seen.hand & seen.pile | (seen.hand | seen.pile) & seen.their_known) & NATURALS
    if is_drawing(seen):
        fits = count(seen.up_card) == 1 and seen.up_card & ~seen.pile == 0 and words[layout.WITHOUT_WORD] == 0
        fits = fits and words[layout.WITHOUT_WORD + 1] == 0 and count(seen.hand) == rules.hand_size
    else:
        fits = seen.deadwood_if_taken == 0
    strays = cards & ~rules.deck & (NATURALS if rules.wilds == rules.jokers else -1)
    return fits and count(eight_cards(seen)) == rules.hand_size + 1 and not (differences or doubled or strays)


@entry
def answer(model: Model, rests: Array, rows: Array, masks: Array, actions: Array, outputs: Array) -> int:
    """Write each row's best action if there are `masks`, or else its `outputs`: the logits, then the value.

    A row that only the graph can answer, such as a waiting seat's, gets NO_ACTION. Returns how many those are.
    """
    rest, left = rests[0], 0
    for start in range(0, len(rows), TILE):
        n = min(TILE, len(rows) - start)
        for place in range(n):
            regular = _read(
                rows[start + place], rest.words[place * CHECK_WORD :], rest.row[: rows.shape[1]], rest.rules
            )
            actions[start + place] = 0 if regular else NO_ACTION
        think(model, rest, rest.words, n)
        for place in range(n):
            i, seen = start + place, record_at(rest.words, place * CHECK_WORD, SEEN)
            if actions[i] != NO_ACTION and len(masks):
                actions[i] = best_action(model, rest, seen, place, masks[i])
            elif actions[i] != NO_ACTION:
                _spread_logits(model, rest, seen, place)
                for action in range(rest.rules.actions):
                    outputs[i, action] = rest.logits[action]
                outputs[i, -1] = value_of(model, rest, seen, place)
            left += actions[i] == NO_ACTION
    return left
