"""Lines of play that a policy steers, many at once: a line is one move tried on one guess, to the round's end."""

from typing import NamedTuple

import numpy as np

from chinchon_env.kernels.deck import JOKER, PLAYERS, alone, join, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import (
    CHECK_WORD,
    DISCARD,
    DRAW_STOCK,
    SCORE_SCALE,
    TAKE_UP_CARD,
)
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.observe import checksum, expand, gather, write_mask
from chinchon_env.kernels.play import play, up_card
from chinchon_env.kernels.prospects import chinchon_discards, partners
from chinchon_env.kernels.state import DISCARDING, DRAWING, Array, Game, RuleRecord

from ...network.kernels.answers import NO_ACTION, best_action, think, value_of
from ...network.kernels.forward import TILE, Model
from ...network.kernels.records import SEEN
from ...network.kernels.vectors import record_at

_SMALL_GAIN, _NEAR = 5, 7  # points of deadwood
LOWEST_SCORE = -SCORE_SCALE  # that a network is shown for another score limit; it has seen few lower
NO_LIMIT = -1  # of turns
MEMORY_BITS = 13
_ASKED = -2  # in place of an answer's action

# What a line needs beside its game.
LINE = np.dtype(
    [
        ("action", "i8"),  # to play next, or NO_ACTION
        ("value", "f8"),  # the mover's, if that ended the line; otherwise NaN
        ("first_draw", "i8"),  # the place in the stock of the round's first turn, with each later turn one lower
        ("last_turn", "i8"),  # at whose discard a value may end it
    ]
)
# Many lines reach the same position, and the policy is asked only once for those. `question` is a hash of the position.
ANSWER = np.dtype([("question", "i8"), ("value", "f4"), ("action", "i2"), ("wants_value", "?")], align=True)


class Lines(NamedTuple):
    games: Array
    lines: Array
    live: Array  # the lines that go on come first
    memory: Array  # of ANSWER
    rule_array: Array
    score_shift: int  # added to the scores that the policy is shown
    # The questions that are open: where each answer goes, what the mover sees as words, and its mask.
    slots: Array
    words: Array
    masks: Array


@entry
def chinchon_action(game: Game, rules: RuleRecord) -> int:
    """The move that wins the match with a Chinchón, now or on this turn's discard, or NO_ACTION."""
    drawing = game.phase == DRAWING
    hand = join(game.hands[game.mover], alone(up_card(game)) if drawing else 0)
    spared = 0 if game.best_without or not rules.chinchon_wins else chinchon_discards(hand, rules)
    return NO_ACTION if spared == 0 else TAKE_UP_CARD if drawing else DISCARD + lowest_card(spared)


@kernel
def _plain_action(game: Game, rules: RuleRecord) -> int:
    """The move where it takes no policy to find: a Chinchón, or passing over an up-card that is of no use.

    That is three draws in five, and the champion takes about one in a thousand of those cards.
    """
    hand, gain = game.hands[game.mover], game.deadwood[game.mover] - game.best_without
    if game.phase != DRAWING or game.best_without == 0 or rules.spots[up_card(game)] == JOKER:
        return chinchon_action(game, rules)
    far_from_closing = game.best_without > rules.close_threshold + _NEAR
    near = partners(1 << rules.spots[up_card(game)], rules) & line_up(hand, rules)
    useless = gain <= 0 or (gain <= _SMALL_GAIN and far_from_closing and count(near) < 2)
    return DRAW_STOCK if useless else NO_ACTION


@kernel
def _play(game: Game, line: Array, rules: RuleRecord) -> bool:
    """Each turn has its own place in the stock, so taking an up-card does not hand every later draw to the other."""
    place, top = line.first_draw - game.turn, game.stock_size - 1
    if line.action == DRAW_STOCK and 0 <= place < top and game.reshuffles == 0:
        game.stock[place], game.stock[top] = game.stock[top], game.stock[place]
    return play(game, line.action, rules)


@kernel
def _recall(batch: Lines, game: Game, line: Array, asked: int) -> int:
    """Give a line its action or its value, if the memory has it. Returns how many questions are now open."""
    words = batch.words[asked * CHECK_WORD :]
    gather(game, game.mover, words)
    wants_value = game.turn == line.last_turn and game.phase == DISCARDING
    question = checksum(words) + wants_value
    slot = question >> 64 - MEMORY_BITS & (1 << MEMORY_BITS) - 1
    answer = batch.memory[slot]
    if answer.action == _ASKED:  # by this line or another, which keeps the slot until it is answered
        return asked
    if answer.question == question:
        line.action, line.value = answer.action, answer.value
        return asked
    answer.question, answer.action, answer.value, answer.wants_value = question, _ASKED, np.nan, wants_value
    batch.slots[asked] = slot
    write_mask(game, game.mover, batch.masks[asked], batch.rule_array[0])
    scores = record_at(words, 0, SEEN).scores
    for seat in range(PLAYERS if batch.score_shift else 0):
        scores[seat] = max(scores[seat] + batch.score_shift, LOWEST_SCORE)
    return asked + 1


@entry
def advance(batch: Lines, live: int) -> tuple[int, int]:
    """Play the first `live` lines on until each ends or waits. Returns how many wait, on how many questions."""
    rules, waiting, asked = batch.rule_array[0], 0, 0
    for i in batch.live[:live]:
        game, line = batch.games[i], batch.lines[i]
        while True:
            if line.action == NO_ACTION:
                line.action = _plain_action(game, rules)
            if line.action == NO_ACTION:
                asked = _recall(batch, game, line, asked)
            if line.action == NO_ACTION:
                batch.live[waiting], waiting = i, waiting + 1
                break
            if not np.isnan(line.value) or _play(game, line, rules):
                break
            line.action = NO_ACTION
    return waiting, asked


@entry
def finish_by_network(batch: Lines, model: Model, rests: Array) -> bool:
    """Returns False if the network gave logits that are not numbers."""
    live, rest = len(batch.games), rests[0]
    while live:
        live, asked = advance(batch, live)
        for start in range(0, asked, TILE):
            n, words = min(TILE, asked - start), batch.words[start * CHECK_WORD :]
            think(model, rest, words, n)
            for place in range(n):
                seen, answer = record_at(words, place * CHECK_WORD, SEEN), batch.memory[batch.slots[start + place]]
                answer.action = best_action(model, rest, seen, place, batch.masks[start + place])
                if answer.action == NO_ACTION:
                    return False
                if answer.wants_value:
                    answer.value = value_of(model, rest, seen, place)
    return True


@entry
def show(batch: Lines, first: int, rows: Array) -> None:
    """Write open questions as observations."""
    for i in range(len(rows)):
        expand(batch.words[(first + i) * CHECK_WORD :], rows[i])
