"""The arena's bookkeeping: what each seat did in each match."""

from chinchon_env.kernels import layout
from chinchon_env.kernels.batch import make_move
from chinchon_env.kernels.deck import PLAYERS, jokers_in
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.play import is_legal
from chinchon_env.kernels.state import KINDS, NO_FAULT, NOBODY, OVER, Array, Game, RuleRecord

# A round or a forfeit is counted for the seat whose move it came on.
ROUNDS, FORFEITS, DRAWS, TAKEN, CLOSING_TURNS, LAID_OFF, JOKERS_CAUGHT, POINTS_CLOSING, POINTS_CAUGHT = range(9)
BY_KIND = POINTS_CAUGHT + 1
COUNTS = BY_KIND + len(KINDS)
STAGES = 2 * PLAYERS  # seat 0 draws and discards, and then seat 1, which keeps the batches whole


@kernel
def _count_round(game: Game, seat: int, mine: Array, theirs: Array, rules: RuleRecord) -> None:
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
    theirs[JOKERS_CAUGHT] += jokers_in(line_up(game.shown[1 - seat], rules))


@entry
def step_and_count(
    games: Array, rows: Array, actions: Array, strict: bool, rule_array: Array, moves: Array, made: Array, counts: Array
) -> int:
    """Play actions in unfinished games, and add them to `counts[row, seat]`.

    An illegal one forfeits; or if `strict`, nothing is played, and its place is returned. Otherwise that is NO_FAULT.
    """
    rules = rule_array[0]
    for i in range(len(rows) if strict else 0):
        if not is_legal(games[rows[i]], actions[i], rules):
            return i
    for i, row in enumerate(rows):
        game, seat = games[row], games[row].mover
        mine, legal = counts[row, seat], strict or is_legal(game, actions[i], rules)
        if make_move(game, actions[i], legal, row, moves, made, rules)[0]:
            _count_round(game, seat, mine, counts[row, 1 - seat], rules)
        mine[FORFEITS] += not legal
        mine[DRAWS] += legal and actions[i] < layout.DISCARD
        mine[TAKEN] += legal and actions[i] == layout.TAKE_UP_CARD
    return NO_FAULT


@entry
def next_stage(games: Array, stage: int, rows: Array) -> tuple[int, int]:
    """The first stage after this one whose seat is to move in some games, and how many `rows` those are."""
    found = 0
    for _ in range(STAGES):
        stage = (stage + 1) % STAGES
        for row, game in enumerate(games):
            rows[found] = row
            found += (game.phase != OVER) & (game.mover == stage // 2)
        if found:
            break
    return stage, found
