"""The arena's bookkeeping: what each seat did in each match."""

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import PLAYERS, jokers_in
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import KINDS, NOBODY, OVER, Array, Game

# A round or a forfeit is counted for the seat whose move it came on.
ROUNDS, FORFEITS, DRAWS, TAKEN, CLOSING_TURNS, LAID_OFF, JOKERS_CAUGHT, POINTS_CLOSING, POINTS_CAUGHT = range(9)
BY_KIND = POINTS_CAUGHT + 1
COUNTS = BY_KIND + len(KINDS)


@kernel
def _count_round(game: Game, seat: int, mine: Array, theirs: Array) -> None:
    """A round ends on its closer's move. A stalemate counts for both sides."""
    mine[ROUNDS] += 1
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
def count_step(games: Array, seat: int, rows: Array, actions: Array, round_over: Array, counts: Array) -> None:
    """Add the actions that `seat` has just played to `counts[row, seat]`."""
    for i, row in enumerate(rows):
        mine = counts[row, seat]
        if round_over[i]:
            _count_round(games[row], seat, mine, counts[row, 1 - seat])
        elif games[row].phase == OVER:
            mine[FORFEITS] += 1
        else:
            mine[DRAWS] += actions[i] < layout.DISCARD
            mine[TAKEN] += actions[i] == layout.TAKE_UP_CARD
