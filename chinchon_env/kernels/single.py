"""What Python asks of one game. A call costs more than the work, so each does all that its caller needs."""

from .batch import make_move
from .deck import UNDEALT, WIDE_CARDS
from .jit import entry
from .layout import DRAW_STOCK, NARROW, WIDE
from .machine import put_word, wide
from .observe import show, show_packed
from .play import is_legal, mover_at
from .state import NOBODY, OVER, Array

REFUSED = NOBODY - 1
HIDDEN = WIDE_CARDS  # in place of a card that the other seat drew
# What a seat knows, as bytes: its packed observation, a word for the rounds finished, its mask, whether the episode
# is over, and the pile's size and cards from the top. Then each of this round's moves: mine, the action and its card.
# There is room for the wide layout.
ROUNDS, MASK = WIDE.packed, WIDE.packed + 8
IS_OVER = MASK + WIDE.actions
PILE_SIZE, PILE = IS_OVER + 1, IS_OVER + 2
MOVES, MOVE_SIZE = PILE + UNDEALT, 3
_NARROW_ACTIONS, _NARROW_PACKED = NARROW.actions, NARROW.packed


@entry
def step(
    games: Array, action: int, strict: bool, rule_array: Array, moves: Array, counts: Array, row: Array, mask: Array
) -> tuple[int, float]:
    """Move in an unfinished game, and show the mover. Returns that seat, NOBODY or REFUSED, and seat 0's reward."""
    game, rules = games[0], rule_array[0]
    legal = is_legal(game, action, rules)
    if strict and not legal:
        return REFUSED, 0.0
    _, reward = make_move(game, action, legal, 0, moves, counts, rules)
    show(game, wide(game.mover), row, mask, rules)
    return NOBODY if game.phase == OVER else game.mover, reward


@entry
def look(games: Array, seat: int, rule_array: Array, row: Array, mask: Array) -> None:
    show(games[0], seat, row, mask, rule_array[0])


@entry
def describe(games: Array, row: int, seat: int, rule_array: Array, moves: Array, counts: Array, known: Array) -> int:
    """Write what a seat knows, or with NOBODY the mover, over zeros. Returns how many bytes that is."""
    game, rules = games[row], rule_array[0]
    seat = game.mover if seat == NOBODY else seat
    packed = known[: _NARROW_PACKED if rules.actions == _NARROW_ACTIONS else ROUNDS]
    show_packed(game, seat, packed, known[MASK : MASK + rules.actions], rules)
    put_word(known, ROUNDS // 8, game.round)
    known[IS_OVER], known[PILE_SIZE] = game.phase == OVER, game.pile_size
    for place in range(game.pile_size):
        known[PILE + place] = game.pile[game.pile_size - 1 - place]
    made = 2 * game.turn + counts[row] % 2 if len(counts) else 0
    for i in range(made):
        at, mine = MOVES + MOVE_SIZE * i, mover_at(game.first, i // 2) == seat
        action, card = moves[row, counts[row] - made + i, 0], moves[row, counts[row] - made + i, 1]
        known[at], known[at + 1], known[at + 2] = mine, action, card if mine or action != DRAW_STOCK else HIDDEN
    return int(MOVES + MOVE_SIZE * made)
