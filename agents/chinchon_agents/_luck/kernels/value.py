"""The value of a position: follow the likely moves until the round ends or somebody draws from the stock."""

from chinchon_env.kernels.deck import CARDS, PLAYERS, place_of
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK
from chinchon_env.kernels.play import card_of, play
from chinchon_env.kernels.state import DRAWING, Array, RuleRecord

from .match import chance_between_rounds
from .moves import list_moves
from .outlook import outlook
from .prospects import keep
from .splice import spliced
from .workspace import STYLES, Weights, Workspace

REAL, _FOLLOWED, START = range(3)  # the match itself, the line in hand, and the first of those waiting
_WORTH_FOLLOWING = 0.15  # a line's share; as shares add up to 1, few lines can be open at once
_MAX_TURNS = 6  # two seats might pass one card back and forth


@kernel
def copy_prospects(source: Array, target: Array) -> None:
    for seat in range(PLAYERS):
        for card in range(CARDS):
            target[seat, card] = source[seat, card]


@kernel
def _share_out(share: float, found: int, styles: Array, work: Workspace) -> None:
    """Split a line's share among the moves worth following. The likeliest always is."""
    likeliest, kept = 0, 0.0
    for move in range(found):
        work.mixed[move] = 0
        for style in range(STYLES):
            work.mixed[move] += styles[style] * work.chances[move, style]
        likeliest = move if work.mixed[move] > work.mixed[likeliest] else likeliest
    for move in range(found):
        if move != likeliest and share * work.mixed[move] < _WORTH_FOLLOWING:
            work.mixed[move] = 0
        kept += work.mixed[move]
    for move in range(found):
        work.mixed[move] *= share / kept


@spliced
def value(games: Array, drawing: bool, work: Workspace, weights: Weights, rules: RuleRecord) -> float:
    """Seat 0's chance of winning from line START, whose mover first takes the stock's top card if `drawing`.

    No line draws another, so the order of the rest cannot matter.
    """
    prospects, last_turn = work.prospects, games[START].turn + _MAX_TURNS
    total, top, work.shares[START] = 0.0, START, 1
    while top >= START:
        games[_FOLLOWED], share = games[top], work.shares[top]
        copy_prospects(prospects[top], prospects[_FOLLOWED])
        game, top = games[_FOLLOWED], top - 1
        if drawing or (game.phase == DRAWING and game.turn >= last_turn):
            found, work.moves[0], work.mixed[0] = 1, DRAW_STOCK, share
        else:
            found = list_moves(game, prospects[_FOLLOWED], work, weights, rules)
            _share_out(share, found, work.styles[game.mover], work)
        for move in range(found):
            action, share = work.moves[move], work.mixed[move]
            if share == 0:
                continue
            if action == DRAW_STOCK and not drawing:
                total += share * outlook(game, prospects[_FOLLOWED], work, weights, rules)
                continue
            games[top + 1] = games[_FOLLOWED]
            if play(games[top + 1], action, rules):
                total += share * chance_between_rounds(games[top + 1], work, weights, rules)
                continue
            top += 1
            work.shares[top] = share
            copy_prospects(prospects[_FOLLOWED], prospects[top])
            if action >= DISCARD:
                keep(work.table, place_of(game.hands[game.mover], card_of(action, rules)), prospects[top, game.mover])
        drawing = False
    return total
