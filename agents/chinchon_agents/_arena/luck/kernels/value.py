"""The value of a position: follow the likely moves until the round ends or somebody draws from the stock."""

from chinchon_env.kernels.deck import CARDS, PLAYERS
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK
from chinchon_env.kernels.melds import place_of
from chinchon_env.kernels.play import card_of, play
from chinchon_env.kernels.state import DRAWING, Array, Game, Terms

from .desk import STYLES, Desk, Weights
from .match import chance_between_rounds
from .moves import list_moves
from .outlook import outlook
from .prospects import foresee_seat

START = 1  # the line that `value` starts from; line 0 holds the one that it is following
_WORTH_FOLLOWING = 0.12  # a line's share; as shares add up to 1, few lines can be open at once
_MAX_TURNS = 6  # two seats might pass one card back and forth


@kernel
def foresee_seats(game: Game, prospects: Array, terms: Terms) -> None:
    """Write the prospects of each seat that holds seven cards."""
    for seat in range(PLAYERS):
        if game.phase == DRAWING or seat != game.mover:
            foresee_seat(game, seat, prospects[seat], terms)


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


@entry
def advance(game: Game, action: int, terms: Terms) -> bool:
    """`play`, compiled once for all its callers here."""
    return play(game, action, terms)


@entry
def value(games: Array, desk: Desk, weights: Weights, terms: Terms) -> float:
    """Seat 0's chance of winning from line START. No line draws from the stock, so its order cannot matter."""
    prospects = desk.prospects
    last_turn, total, top = games[START].turn + _MAX_TURNS, 0.0, START
    desk.shares[START] = 1
    while top >= START:
        games[0], share = games[top], desk.shares[top]
        copy_prospects(prospects[top], prospects[0])
        game, top = games[0], top - 1
        if game.phase == DRAWING and game.turn >= last_turn:
            found, desk.moves[0], desk.mixed[0] = 1, DRAW_STOCK, share
        else:
            found = list_moves(game, prospects[0], desk, weights, terms)
            _share_out(share, found, desk.styles[game.mover], desk)
        for move in range(found):
            action, share = desk.moves[move], desk.mixed[move]
            if share == 0:
                continue
            if action == DRAW_STOCK:
                total += share * outlook(game, prospects[0], desk, weights, terms)
                continue
            games[top + 1] = games[0]
            if advance(games[top + 1], action, terms):
                total += share * chance_between_rounds(games[top + 1], desk, weights, terms)
                continue
            top += 1
            desk.shares[top] = share
            copy_prospects(prospects[0], prospects[top])
            if action >= DISCARD:
                place = place_of(game.hands[game.mover], card_of(action))
                for card in range(CARDS):
                    prospects[top, game.mover, card] = desk.table[card, place]
    return total
