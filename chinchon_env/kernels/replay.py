"""Playing a list of actions again, and keeping the game as it stood before each."""

from .deck import CARDS
from .jit import entry, kernel
from .layout import DRAW_STOCK
from .machine import scratch
from .play import card_moved, deal, is_legal, lay_out, play, reshuffle
from .state import DRAWING, OVER, Array, Game

UNFINISHED, FINISHED, ILLEGAL, ROUND_ALREADY_OVER, WRONG_RESHUFFLE = range(5)


@entry
def trace(positions: Array, actions: Array, rule_array: Array) -> None:
    """From `positions[0]`, play legal actions on the game's own deals. There is one more position than actions."""
    for i, action in enumerate(actions):
        positions[i + 1] = positions[i]
        game = positions[i + 1]
        if play(game, action, rule_array[0]) and game.phase != OVER:
            deal(game, rule_array[0])


@entry
def list_moves(positions: Array, moves: Array) -> None:
    """Write the action and its card for the first moves of a round that goes on after them."""
    for i in range(len(moves)):
        after = positions[i + 1]
        moves[i, 0], moves[i, 1] = after.last_action, card_moved(after, after.last_action)


@kernel
def _restock(game: Game, order: Array) -> bool:
    """Reshuffle into a recorded order, top card first, and return whether those are the pile's cards."""
    reshuffle(game)
    if len(order) < game.stock_size:
        return False
    surplus = scratch(CARDS)
    for card in range(CARDS):
        surplus[card] = 0
    for place in range(game.stock_size):
        surplus[game.stock[place]] += 1
        game.stock[place] = order[game.stock_size - 1 - place]
        surplus[game.stock[place]] -= 1
    wrong = 0
    for card in range(CARDS):
        wrong += surplus[card] != 0
    return wrong == 0


@entry
def replay_round(positions: Array, deck: Array, restocks: Array, actions: Array, rule_array: Array) -> tuple[int, int]:
    """Lay a whole deck out on `positions[0]` and play recorded actions. Returns how it ended, and after how many.

    `restocks` is the recorded reshuffles end to end, and must be used up.
    """
    lay_out(positions[0], deck, rule_array[0])
    ending, used = UNFINISHED, 0
    for i, action in enumerate(actions):
        if ending == FINISHED:
            return ROUND_ALREADY_OVER, i
        if not is_legal(positions[i], action, rule_array[0]):
            return ILLEGAL, i
        positions[i + 1] = positions[i]
        game = positions[i + 1]
        if game.phase == DRAWING and action == DRAW_STOCK and game.stock_size == 0:
            if not _restock(game, restocks[used:]):
                return WRONG_RESHUFFLE, i
            used += game.stock_size
        if play(game, action, rule_array[0]):
            ending = FINISHED
    return ending if used == len(restocks) else WRONG_RESHUFFLE, len(actions)
