"""What one seat may know of a game: its observation and its action mask, written and read back."""

import numpy as np

from . import layout
from .deck import CARDS, CHOICES, JOKER, NO_CARD, jokers_in, lowest_card
from .jit import kernel
from .layout import ACTIONS
from .machine import prefetch, spread
from .play import may_close, up_card
from .state import DISCARDING, DRAWING, Array, Game, Terms

_UNIT = np.float32(1 / layout.SCALE)
_SCORE_UNIT = np.float32(1 / layout.SCORE_SCALE)
_AHEAD = 3 * layout.OBSERVATION_SIZE


@kernel
def _write_plane(row: Array, start: int, cards: int) -> None:
    # A batch outgrows the cache, and a store that misses it stalls. So ask for the same plane a few rows ahead.
    prefetch(row, _AHEAD + start, CARDS)
    for card in range(0, JOKER, 8):
        spread(row, start + card, cards >> card)
    row[start + JOKER] = jokers_in(cards)


@kernel
def read_plane(row: Array, start: int) -> int:
    """The cards on a plane, as bits. Whatever the floats are, the result is a set of cards."""
    cards = int(row[start + JOKER] > 1) << (JOKER + 1)
    for card in range(CARDS):
        cards |= int(row[start + card] > 0) << card
    return cards


@kernel
def write_observation(game: Game, seat: int, row: Array, mask: Array, terms: Terms) -> None:
    other = 1 - seat
    drawing = game.mover == seat and game.phase == DRAWING
    discarding = game.mover == seat and game.phase == DISCARDING
    top = up_card(game)

    _write_plane(row, layout.HAND, game.hands[seat])
    _write_plane(row, layout.UP_CARD, 0 if top == NO_CARD else 1 << top)
    _write_plane(row, layout.PILE, game.pile_cards)
    _write_plane(row, layout.THEIR_KNOWN, game.known[other])
    _write_plane(row, layout.MY_KNOWN, game.known[seat])
    _write_plane(row, layout.THEIR_DISCARDS, game.discards[other])
    _write_plane(row, layout.THEIR_PASSES, game.passes[other])
    _write_plane(row, layout.MY_DISCARDS, game.discards[seat])
    _write_plane(row, layout.MY_PASSES, game.passes[seat])
    _write_plane(row, layout.DEADWOOD_WITHOUT, 0)

    row[layout.TO_DRAW] = drawing
    row[layout.TO_DISCARD] = discarding
    row[layout.MOVED_FIRST] = game.first == seat
    row[layout.STOCK] = game.stock_size * _UNIT
    row[layout.TURN] = game.turn * _UNIT
    row[layout.MY_SCORE] = game.scores[seat] * _SCORE_UNIT
    row[layout.THEIR_SCORE] = game.scores[other] * _SCORE_UNIT
    row[layout.DEADWOOD] = game.deadwood[seat] * _UNIT
    row[layout.DEADWOOD_IF_TAKEN] = drawing * game.best_without * _UNIT

    prefetch(mask, 3 * ACTIONS, ACTIONS)
    for action in range(ACTIONS):
        mask[action] = 0
    mask[layout.DRAW_STOCK] = mask[layout.TAKE_UP_CARD] = drawing
    if discarding:
        hand = game.hands[seat]
        for place in range(CHOICES):
            card = lowest_card(hand)
            hand &= hand - 1
            row[layout.DEADWOOD_WITHOUT + card] = game.without[place] * _UNIT
            mask[layout.DISCARD + card] = 1
            mask[layout.CLOSE + card] = may_close(game, game.without[place], terms)
