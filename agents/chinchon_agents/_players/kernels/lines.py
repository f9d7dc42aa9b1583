"""Lines of play that a network steers, many at once: a line is one move tried on one guess, to the round's end."""

from chinchon_env.kernels.deck import JOKER
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CHECK_WORD, DRAW_STOCK
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.observe import checksum, gather, write_mask, write_observation
from chinchon_env.kernels.play import play, up_card
from chinchon_env.kernels.possible import ME
from chinchon_env.kernels.state import DRAWING, Array, Game, Terms

from .guesses import partners
from .odds import chance_after_round
from .playout import NO_ACTION, chinchon_action

_SMALL_GAIN, _NEAR = 5, 7  # points of deadwood


@kernel
def _question(game: Game) -> int:
    """A hash of all that the mover sees. The network is asked only once for the lines that share one."""
    words = scratch(CHECK_WORD)
    gather(game, game.mover, words)
    return checksum(words)


@kernel
def _plain_action(game: Game, terms: Terms) -> int:
    """The move where it takes no network to find: a Chinchón, or passing over an up-card that is of no use.

    That is three draws in five, and the champion takes about one in a thousand of those cards.
    """
    hand, gain = game.hands[game.mover], game.deadwood[game.mover] - game.best_without
    if game.phase != DRAWING or game.best_without == 0 or up_card(game) == JOKER:
        return chinchon_action(game)
    far_from_closing = game.best_without > terms.close_threshold + _NEAR
    useless = gain <= 0 or (gain <= _SMALL_GAIN and far_from_closing and count(partners(up_card(game), hand)) < 2)
    return DRAW_STOCK if useless else NO_ACTION


@entry
def advance(
    lines: Array, tops: Array, live: Array, actions: Array, table: Array, rules: Array, chances: Array, questions: Array
) -> int:
    """Play an action in each `live` line. Those that end get their `chances`; the rest move up, and are counted.

    Each of those gets its next action if that is plain, and otherwise NO_ACTION and a question.
    """
    terms, left = rules[0], 0
    for i in range(len(live)):
        line, game = live[i], lines[live[i]]
        # Each turn has its own place in the stock, so taking an up-card does not hand every later draw to the other.
        place, top = tops[line] - game.turn, game.stock_size - 1
        if actions[i] == DRAW_STOCK and 0 <= place < top and game.reshuffles == 0:
            game.stock[place], game.stock[top] = game.stock[top], game.stock[place]
        if play(game, actions[i], terms):
            chances[line] = chance_after_round(game, ME, table, terms)
            continue
        live[left], actions[left] = line, _plain_action(game, terms)
        if actions[left] == NO_ACTION:
            questions[left] = _question(game)
        left += 1
    return left


@entry
def observe(lines: Array, chosen: Array, rules: Array, observations: Array, masks: Array) -> None:
    for i in range(len(chosen)):
        game = lines[chosen[i]]
        write_observation(game, game.mover, observations[i])
        write_mask(game, game.mover, masks[i], rules[0])
