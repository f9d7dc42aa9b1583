"""The value of a position: follow the likely moves until the round ends or somebody draws from the stock."""

from chinchon_env.kernels.deck import CARDS, PLAYERS
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK
from chinchon_env.kernels.melds import place_of
from chinchon_env.kernels.play import card_of, play
from chinchon_env.kernels.state import DRAWING, Array, Terms

from .desk import STYLES, Desk, Weights
from .match import chance_between_rounds
from .moves import list_moves
from .outlook import outlook
from .prospects import keep
from .splice import spliced

REAL, _FOLLOWED, START = range(3)  # the match itself, the line in hand, and the first of those waiting
_WORTH_FOLLOWING = 0.15  # a line's share; as shares add up to 1, few lines can be open at once
_MAX_TURNS = 6  # two seats might pass one card back and forth


@kernel
def copy_prospects(source: Array, target: Array) -> None:
    for seat in range(PLAYERS):
        for card in range(CARDS):
            target[seat, card] = source[seat, card]


@kernel
def _share_out(share: float, found: int, styles: Array, desk: Desk) -> None:
    """Split a line's share among the moves worth following. The likeliest always is."""
    likeliest, kept = 0, 0.0
    for move in range(found):
        desk.mixed[move] = 0
        for style in range(STYLES):
            desk.mixed[move] += styles[style] * desk.chances[move, style]
        likeliest = move if desk.mixed[move] > desk.mixed[likeliest] else likeliest
    for move in range(found):
        if move != likeliest and share * desk.mixed[move] < _WORTH_FOLLOWING:
            desk.mixed[move] = 0
        kept += desk.mixed[move]
    for move in range(found):
        desk.mixed[move] *= share / kept


@spliced
def value(games: Array, drawing: bool, desk: Desk, weights: Weights, terms: Terms) -> float:
    """Seat 0's chance of winning from line START, whose mover first takes the stock's top card if `drawing`.

    No line draws another, so the order of the rest cannot matter.
    """
    prospects, last_turn = desk.prospects, games[START].turn + _MAX_TURNS
    total, top, desk.shares[START] = 0.0, START, 1
    while top >= START:
        games[_FOLLOWED], share = games[top], desk.shares[top]
        copy_prospects(prospects[top], prospects[_FOLLOWED])
        game, top = games[_FOLLOWED], top - 1
        if drawing or (game.phase == DRAWING and game.turn >= last_turn):
            found, desk.moves[0], desk.mixed[0] = 1, DRAW_STOCK, share
        else:
            found = list_moves(game, prospects[_FOLLOWED], desk, weights, terms)
            _share_out(share, found, desk.styles[game.mover], desk)
        for move in range(found):
            action, share = desk.moves[move], desk.mixed[move]
            if share == 0:
                continue
            if action == DRAW_STOCK and not drawing:
                total += share * outlook(game, prospects[_FOLLOWED], desk, weights, terms)
                continue
            games[top + 1] = games[_FOLLOWED]
            if play(games[top + 1], action, terms):
                total += share * chance_between_rounds(games[top + 1], desk, weights, terms)
                continue
            top += 1
            desk.shares[top] = share
            copy_prospects(prospects[_FOLLOWED], prospects[top])
            if action >= DISCARD:
                keep(desk.table, place_of(game.hands[game.mover], card_of(action)), prospects[top, game.mover])
        drawing = False
    return total
