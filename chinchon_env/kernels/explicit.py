"""One game whose cards are chosen by the caller, as they are dealt and drawn, and not by a seed."""

from .jit import entry, kernel
from .layout import DRAW_STOCK
from .machine import wide
from .observe import write_mask
from .play import lay_out, play, reshuffle
from .state import Array, Game


@entry
def deal_from(games: Array, deck: Array, rule_array: Array) -> None:
    lay_out(games[0], deck, rule_array[0])


@kernel
def _bring_to_top(game: Game, card: int) -> None:
    if game.stock_size == 0:
        reshuffle(game)
    top = game.stock_size - 1
    for place in range(top):
        if game.stock[place] == card:
            game.stock[place], game.stock[top] = game.stock[top], card


@entry
def move(games: Array, action: int, drawn: int, rule_array: Array, mask: Array) -> bool:
    """Play a legal action, write the next mask, and return whether the round ended. The stock gives `drawn`."""
    game, rules = games[0], rule_array[0]
    if action == DRAW_STOCK:
        _bring_to_top(game, drawn)
    ended = play(game, action, rules)
    write_mask(game, wide(game.mover), mask, rules)
    return ended
