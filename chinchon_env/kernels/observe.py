"""What one seat may know of a game: its observation and its action mask.

An observation is first gathered as words, which is its packed form, and the floats are made from those alone.
"""

import numpy as np

from . import layout
from .deck import CARDS, CHOICES, JOKER, NATURALS, NO_CARD, ONE_JOKER, jokers_in, lowest_card
from .jit import entry, kernel
from .layout import (
    ACTIONS,
    CHECK_FACTORS,
    CHECK_WORD,
    FIELD_BITS,
    FIELDS,
    PACKED_SIZE,
    SCORES_WORD,
    TABLE_WORD,
    WITHOUT_WORD,
)
from .machine import collect, prefetch, put_word, scratch, spread
from .play import may_close, up_card
from .state import DISCARDING, DRAWING, Array, Game, RuleRecord

_UNIT = np.float32(1 / layout.SCALE)
_SCORE_UNIT = np.float32(1 / layout.SCORE_SCALE)
_AHEAD = 3 * layout.OBSERVATION_SIZE
_SHORT_ROWS_AHEAD = 12  # masks and packed rows take little time each, and another core may have read them last
_FIELD, _HALF = (1 << FIELD_BITS) - 1, (1 << 32) - 1


@kernel
def _word(first: int, second: int, third: int, fourth: int) -> int:
    return first | second << FIELD_BITS | third << 2 * FIELD_BITS | fourth << 3 * FIELD_BITS


@kernel
def _field(word: int, place: int) -> int:
    return word >> place * FIELD_BITS & _FIELD


@kernel
def gather(game: Game, seat: int, words: Array) -> None:
    """Write all that `seat` sees, as the words before the checksum. Multiplying by a truth value spares a branch."""
    other, top = 1 - seat, up_card(game)
    drawing = (game.mover == seat) & (game.phase == DRAWING)
    discarding = (game.mover == seat) & (game.phase == DISCARDING)
    words[layout.HAND // CARDS] = game.hands[seat]
    words[layout.UP_CARD // CARDS] = 0 if top == NO_CARD else 1 << top
    words[layout.PILE // CARDS] = game.pile_cards
    words[layout.THEIR_KNOWN // CARDS] = game.known[other]
    words[layout.MY_KNOWN // CARDS] = game.known[seat]
    words[layout.THEIR_DISCARDS // CARDS] = game.discards[other]
    words[layout.THEIR_PASSES // CARDS] = game.passes[other]
    words[layout.MY_DISCARDS // CARDS] = game.discards[seat]
    words[layout.MY_PASSES // CARDS] = game.passes[seat]
    without = game.without
    words[WITHOUT_WORD] = discarding * _word(without[0], without[1], without[2], without[3])
    words[WITHOUT_WORD + 1] = discarding * _word(without[4], without[5], without[6], without[7])
    words[SCORES_WORD] = game.scores[seat] & _HALF | game.scores[other] << 32
    flags = drawing * layout.DRAW_FLAG | discarding * layout.DISCARD_FLAG | (game.first == seat) * layout.FIRST_FLAG
    words[TABLE_WORD] = _word(flags | game.stock_size << 8, game.turn, game.deadwood[seat], drawing * game.best_without)


@kernel
def checksum(words: Array) -> int:
    total = layout.CHECK_START
    for word in range(CHECK_WORD):
        total += words[word] * CHECK_FACTORS[word]
    return total


@kernel
def _write_plane(row: Array, start: int, cards: int) -> None:
    # A batch outgrows the cache, and a store that misses it stalls. So ask for the same plane a few rows ahead.
    prefetch(row, _AHEAD + start, CARDS)
    spread(row, start, cards, 16)
    spread(row, start + 16, cards >> 16, 16)
    spread(row, start + 32, cards >> 32, 8)
    row[start + JOKER] = jokers_in(cards)


@kernel
def read_plane(row: Array, start: int) -> int:
    """The cards on a plane, as bits. Whatever the floats are, the result is a set of cards."""
    jokers = int(row[start + JOKER] > 0) | int(row[start + JOKER] > 1) << 1
    return int(collect(row, start, 32) | collect(row, start + 32, 8) << 32 | jokers << JOKER)


@kernel
def expand(words: Array, row: Array) -> None:
    """Write the floats that the words stand for. Whatever the words are, it stays within the row."""
    for plane in range(layout.CARD_PLANES):
        _write_plane(row, plane * CARDS, words[plane])
    _write_plane(row, layout.DEADWOOD_WITHOUT, 0)
    hand, table = words[layout.HAND // CARDS], words[TABLE_WORD]
    for place in range(CHOICES):  # with no discard to make these are zeros, and a missing eighth card reads as a joker
        without = _field(words[WITHOUT_WORD + place // FIELDS], place % FIELDS)
        row[layout.DEADWOOD_WITHOUT + lowest_card(hand)] = np.float32(without) * _UNIT
        hand &= hand - 1
    row[layout.TO_DRAW] = table & layout.DRAW_FLAG != 0
    row[layout.TO_DISCARD] = table & layout.DISCARD_FLAG != 0
    row[layout.MOVED_FIRST] = table & layout.FIRST_FLAG != 0
    row[layout.STOCK] = np.float32(_field(table, 0) >> 8) * _UNIT
    row[layout.TURN] = np.float32(_field(table, 1)) * _UNIT
    row[layout.MY_SCORE] = np.float32(np.int32(words[SCORES_WORD])) * _SCORE_UNIT
    row[layout.THEIR_SCORE] = np.float32(words[SCORES_WORD] >> 32) * _SCORE_UNIT
    row[layout.DEADWOOD] = np.float32(_field(table, 2)) * _UNIT
    row[layout.DEADWOOD_IF_TAKEN] = np.float32(_field(table, 3)) * _UNIT


@kernel
def write_observation(game: Game, seat: int, row: Array) -> None:
    words = scratch(CHECK_WORD)
    gather(game, seat, words)
    expand(words, row)


@kernel
def write_mask(game: Game, seat: int, mask: Array, rules: RuleRecord) -> None:
    drawing = (game.mover == seat) & (game.phase == DRAWING)
    discarding = (game.mover == seat) & (game.phase == DISCARDING)
    discards, closes = discarding * (game.hands[seat] & (NATURALS | ONE_JOKER)), 0
    if discarding & may_close(game, game.best_without, rules):
        hand = game.hands[seat]
        for place in range(CHOICES):
            closes |= may_close(game, game.without[place], rules) << lowest_card(hand)
            hand &= hand - 1
    first = drawing << layout.DRAW_STOCK | drawing << layout.TAKE_UP_CARD | discards << layout.DISCARD
    first |= closes << layout.CLOSE
    prefetch(mask, _SHORT_ROWS_AHEAD * ACTIONS, ACTIONS)
    spread(mask, 0, first, 32)
    spread(mask, 32, first >> 32, 32)
    spread(mask, ACTIONS - 32, closes >> (CARDS - 32), 32)  # overlaps the last, and ends with the row


@entry
def show(game: Game, seat: int, row: Array, mask: Array, rules: RuleRecord) -> None:
    write_observation(game, seat, row)
    write_mask(game, seat, mask, rules)


@kernel
def show_packed(game: Game, seat: int, row: Array, mask: Array, rules: RuleRecord) -> None:
    words = scratch(CHECK_WORD)
    gather(game, seat, words)
    prefetch(row, _SHORT_ROWS_AHEAD * PACKED_SIZE, PACKED_SIZE)
    for word in range(CHECK_WORD):
        put_word(row, word, words[word])
    put_word(row, CHECK_WORD, checksum(words))
    write_mask(game, seat, mask, rules)
