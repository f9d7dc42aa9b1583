"""The arena's bookkeeping.

A side is 0 for the first agent and 1 for the second; in game `g` it has seat `(g + side) % 2`.
"""

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import PLAYERS, jokers_in
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import KINDS, NOBODY, OVER, Array, Game

DRAWS, TAKEN, CLOSING_TURNS, LAID_OFF, JOKERS_CAUGHT, POINTS_CLOSING, POINTS_CAUGHT, BY_KIND = range(8)
COUNTS = BY_KIND + len(KINDS)


@entry
def find_turns(games: Array, side: int, rows: Array) -> int:
    """Write the games in which a side is to move, and return how many there are."""
    found = 0
    for row, game in enumerate(games):
        rows[found] = row
        found += (game.phase != OVER) & (game.mover == (row + side) % PLAYERS)
    return found


@kernel
def _count_round(game: Game, seat: int, mine: Array, theirs: Array) -> None:
    """A round ends on its closer's move. A stalemate counts for both sides."""
    mine[BY_KIND + game.kind] += 1
    if game.closer == NOBODY:
        theirs[BY_KIND + game.kind] += 1
        return
    mine[CLOSING_TURNS] += (game.turns + 1) // PLAYERS
    mine[POINTS_CLOSING] += game.points[seat]
    theirs[POINTS_CAUGHT] += game.points[1 - seat]
    theirs[LAID_OFF] += game.laid_off
    theirs[JOKERS_CAUGHT] += jokers_in(game.shown[1 - seat])


@entry
def count_step(games: Array, side: int, rows: Array, actions: Array, round_over: Array, counts: Array) -> None:
    for i, row in enumerate(rows):
        counts[side, DRAWS] += actions[i] < layout.DISCARD
        counts[side, TAKEN] += actions[i] == layout.TAKE_UP_CARD
        if round_over[i]:
            _count_round(games[row], (row + side) % PLAYERS, counts[side], counts[1 - side])
