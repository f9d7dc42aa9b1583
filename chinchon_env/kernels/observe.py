"""What one seat may know of a game: its observation and its action mask.

An observation is first gathered as words, which is its packed form, and the floats are made from those alone.
"""

import numpy as np

from . import layout
from .deck import CARDS, CHOICES, JOKER, NO_CARD, SECOND_JOKER, WIDE_CARDS, alone, by_number, jokers_in, lowest_card
from .jit import entry, kernel
from .layout import (
    CHECK_FACTORS,
    CHECK_WORD,
    FIELD_BITS,
    FIELDS,
    NARROW,
    SCORES_WORD,
    TABLE_WORD,
    WIDE_WORD,
    WITHOUT_WORD,
)
from .machine import collect, prefetch, put_word, scratch, spread
from .play import closing_discards, low_enough, up_card
from .state import DISCARDING, DRAWING, Array, Game, RuleRecord

_UNIT = np.float32(1 / layout.SCALE)
_SCORE_UNIT = np.float32(1 / layout.SCORE_SCALE)
_NARROW_ROW, _NARROW_MASK, _NARROW_PACKED = NARROW.observation, NARROW.actions, NARROW.packed
_ROWS_AHEAD = 3
_SHORT_ROWS_AHEAD = 12  # masks and packed rows take little time each, and another core may have read them last
_FIELD, _HALF = (1 << FIELD_BITS) - 1, (1 << 32) - 1


@kernel
def _word(first: int, second: int, third: int, fourth: int) -> int:
    """The masks let the compiler see four fields that lie side by side as one load."""
    low, high = first & _FIELD | (second & _FIELD) << FIELD_BITS, third & _FIELD | (fourth & _FIELD) << FIELD_BITS
    return low | high << 2 * FIELD_BITS


@kernel
def _field(word: int, place: int) -> int:
    return word >> place * FIELD_BITS & _FIELD


@kernel
def gather(game: Game, seat: int, words: Array) -> None:
    """Write all that `seat` sees, as the words before the checksum. Multiplying by a truth value spares a branch."""
    other, top = 1 - seat, up_card(game)
    drawing = (game.mover == seat) & (game.phase == DRAWING)
    discarding = (game.mover == seat) & (game.phase == DISCARDING)
    words[layout.HAND] = game.hands[seat]
    words[layout.UP_CARD] = 0 if top == NO_CARD else alone(top)
    words[layout.PILE] = game.pile_cards
    words[layout.THEIR_KNOWN] = game.known[other]
    words[layout.MY_KNOWN] = game.known[seat]
    words[layout.THEIR_DISCARDS] = game.discards[other]
    words[layout.THEIR_PASSES] = game.passes[other]
    words[layout.MY_DISCARDS] = game.discards[seat]
    words[layout.MY_PASSES] = game.passes[seat]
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
def cards_in(row: Array) -> int:
    """How many cards each plane of an observation has."""
    return CARDS if len(row) == _NARROW_ROW else WIDE_CARDS


@kernel
def wide_mark(packed: Array) -> int:
    """What a packed row of this length adds to its checksum."""
    return 0 if len(packed) == _NARROW_PACKED else WIDE_CARDS


@kernel
def _write_plane(row: Array, plane: int, cards: int) -> None:
    start = plane * cards_in(row)
    # A batch outgrows the cache, and a store that misses it stalls. So ask for the same plane a few rows ahead.
    prefetch(row, _ROWS_AHEAD * len(row) + start, CARDS)
    spread(row, start, cards, 16)
    spread(row, start + 16, cards >> 16, 16)
    spread(row, start + 32, cards >> 32, 8)
    row[start + JOKER] = jokers_in(cards)
    if cards_in(row) > CARDS:
        spread(row, start + CARDS, cards >> CARDS + 1, 8)


@kernel
def read_plane(row: Array, plane: int) -> int:
    """The cards on a plane, as bits. Whatever the floats are, the result is a set of cards."""
    start = plane * cards_in(row)
    jokers = int(row[start + JOKER] > 0) | int(row[start + JOKER] > 1) << 1
    cards = int(collect(row, start, 32) | collect(row, start + 32, 8) << 32 | jokers << JOKER)
    return cards | int(collect(row, start + CARDS, 8)) << CARDS + 1 if cards_in(row) > CARDS else cards


@kernel
def without_at(row: Array, card: int) -> int:
    """Where an observation has the deadwood without a card. For a card that it has no room for, the first scalar."""
    return layout.DEADWOOD_WITHOUT * cards_in(row) + min(card, cards_in(row))


@kernel
def _expand(words: Array, row: Array) -> None:
    for plane in range(layout.CARD_PLANES):
        _write_plane(row, plane, words[plane])
    _write_plane(row, layout.DEADWOOD_WITHOUT, 0)
    hand, table = words[layout.HAND], words[TABLE_WORD]
    for place in range(CHOICES):  # with no discard to make these are zeros
        without = _field(words[WITHOUT_WORD + place // FIELDS], place % FIELDS)
        row[without_at(row, lowest_card(hand))] = np.float32(without) * _UNIT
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


@entry
def _expand_wide(words: Array, row: Array) -> None:
    _expand(words, row)


@kernel
def expand(words: Array, row: Array) -> None:
    """Write the floats that the words stand for. Whatever the words are, it stays within the row."""
    if len(row) == _NARROW_ROW:  # in this branch the compiler knows every place
        _expand(words, row)
    else:
        _expand_wide(words, row)


@kernel
def write_observation(game: Game, seat: int, row: Array) -> None:
    words = scratch(CHECK_WORD)
    gather(game, seat, words)
    expand(words, row)


@kernel
def _write_actions(mask: Array, drawing: bool, discards: int, closes: int, cards: int) -> None:
    """The stores overlap, so that none goes beyond the row."""
    close = layout.DISCARD + cards
    first = drawing << layout.DRAW_STOCK | drawing << layout.TAKE_UP_CARD | discards << layout.DISCARD | closes << close
    spread(mask, 0, first, 32)
    spread(mask, 32, first >> 32, 32)
    if cards > CARDS:
        spread(mask, close, closes, 32)
    spread(mask, close + cards - 32, closes >> cards - 32, 32)


@kernel
def write_mask(game: Game, seat: int, mask: Array, rules: RuleRecord) -> None:
    drawing = (game.mover == seat) & (game.phase == DRAWING)
    discarding = (game.mover == seat) & (game.phase == DISCARDING)
    hand, closes = game.hands[seat], 0
    if discarding & low_enough(game, game.best_without, rules):
        closes = closing_discards(game, hand, rules)
    prefetch(mask, _SHORT_ROWS_AHEAD * len(mask), _NARROW_MASK)
    if len(mask) == _NARROW_MASK:
        _write_actions(mask, drawing, discarding * hand & SECOND_JOKER - 1, closes, CARDS)
    else:
        _write_actions(mask, drawing, discarding * by_number(hand), closes, WIDE_CARDS)


@entry
def show(game: Game, seat: int, row: Array, mask: Array, rules: RuleRecord) -> None:
    write_observation(game, seat, row)
    write_mask(game, seat, mask, rules)


@kernel
def show_packed(game: Game, seat: int, row: Array, mask: Array, rules: RuleRecord) -> None:
    words = scratch(CHECK_WORD)
    gather(game, seat, words)
    prefetch(row, _SHORT_ROWS_AHEAD * len(row), _NARROW_PACKED)
    for word in range(CHECK_WORD):
        put_word(row, word, words[word])
    put_word(row, CHECK_WORD, checksum(words) + wide_mark(row))
    if wide_mark(row):
        put_word(row, WIDE_WORD, wide_mark(row))
    write_mask(game, seat, mask, rules)
