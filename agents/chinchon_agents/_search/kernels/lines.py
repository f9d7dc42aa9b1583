"""Lines of play that a network steers, many at once: a line is one move tried on one guess, to the round's end."""

import numpy as np

from chinchon_env.kernels.deck import JOKER
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CHECK_WORD, DRAW_STOCK
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.observe import checksum, gather, write_mask, write_observation
from chinchon_env.kernels.play import play, up_card
from chinchon_env.kernels.possible import ME
from chinchon_env.kernels.state import DISCARDING, DRAWING, Array, Game, RuleRecord

from .guesses import partners
from .odds import chance_after_round
from .playout import NO_ACTION, chinchon_action

_SMALL_GAIN, _NEAR = 5, 7  # points of deadwood
NO_LIMIT = -1  # of turns

# What a line needs beside its game.
LINE = np.dtype(
    [
        ("chance", "f8"),  # seat 0's, once the line has ended
        ("question", "i8"),  # while it waits for the network
        ("first_draw", "i8"),  # the place in the stock of the round's first turn, with each later turn one lower
        ("last_turn", "i8"),
        ("ripe", "?"),  # whether it has reached the discard of that turn, where a value may end it
    ],
    align=True,
)


@kernel
def _question(game: Game) -> int:
    """A hash of all that the mover sees. The network is asked only once for the lines that share one."""
    words = scratch(CHECK_WORD)
    gather(game, game.mover, words)
    return checksum(words)


@kernel
def _plain_action(game: Game, rules: RuleRecord) -> int:
    """The move where it takes no network to find: a Chinchón, or passing over an up-card that is of no use.

    That is three draws in five, and the champion takes about one in a thousand of those cards.
    """
    hand, gain = game.hands[game.mover], game.deadwood[game.mover] - game.best_without
    if game.phase != DRAWING or game.best_without == 0 or up_card(game) == JOKER:
        return chinchon_action(game)
    far_from_closing = game.best_without > rules.close_threshold + _NEAR
    useless = gain <= 0 or (gain <= _SMALL_GAIN and far_from_closing and count(partners(up_card(game), hand)) < 2)
    return DRAW_STOCK if useless else NO_ACTION


@entry
def begin(games: Array, turns: int, lines: Array) -> None:
    for i, game in enumerate(games):
        lines[i].first_draw = game.stock_size - 1 + game.turn
        lines[i].last_turn = NO_LIMIT if turns == NO_LIMIT else game.turn + turns


@entry
def advance(games: Array, lines: Array, live: Array, actions: Array, table: Array, rule_array: Array) -> int:
    """Play an action in each `live` line. Those that end get their chance; the rest move up, and are counted.

    Each of those gets its next action if that is plain, and otherwise NO_ACTION and a question.
    """
    rules, left = rule_array[0], 0
    for i in range(len(live)):
        game, line = games[live[i]], lines[live[i]]
        # Each turn has its own place in the stock, so taking an up-card does not hand every later draw to the other.
        place, top = line.first_draw - game.turn, game.stock_size - 1
        if actions[i] == DRAW_STOCK and 0 <= place < top and game.reshuffles == 0:
            game.stock[place], game.stock[top] = game.stock[top], game.stock[place]
        if play(game, actions[i], rules):
            line.chance = chance_after_round(game, ME, table, rules)
            continue
        live[left], actions[left] = live[i], _plain_action(game, rules)
        if actions[left] == NO_ACTION:
            line.question, line.ripe = _question(game), game.turn == line.last_turn and game.phase == DISCARDING
        left += 1
    return left


@entry
def observe(games: Array, chosen: Array, rule_array: Array, observations: Array, masks: Array) -> None:
    for i in range(len(chosen)):
        game = games[chosen[i]]
        write_observation(game, game.mover, observations[i])
        write_mask(game, game.mover, masks[i], rule_array[0])
