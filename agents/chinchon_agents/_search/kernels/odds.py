"""The chance of winning between two rounds, as a table by the points that would put each player out.

`table[left - 1, their_left - 1]` is the chance of the player who starts the next round.
"""

import math

from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import NOBODY, OVER, Array, Game, RuleRecord

_CLOSE_ENOUGH = 1e-5
_MAX_SWEEPS = 40


@kernel
def starters_chance(left: int, their_left: int, table: Array) -> float:
    if min(left, their_left) < 1:  # somebody is out, and equal scores play on
        return float(table[0, 0]) if left == their_left else 1.0 * (left > their_left)
    size, most = len(table), max(left, their_left)
    if most <= size:
        return float(table[left - 1, their_left - 1])
    # Beyond the table, a lead counts against the root of the play to come, as in a random walk.
    lead = abs(left - their_left) * math.sqrt(size / most)
    edge = table[size - 1] if left > their_left else table[:, size - 1]
    if lead > size - 1:  # and beyond the table's largest lead, the logarithm of the odds grows with it
        behind = min(edge[0], 1 - edge[0])
        against = (behind / (1 - behind)) ** (lead / (size - 1))
        return float(1 / (1 + against) if left > their_left else against / (1 + against))
    low = min(int(size - 1 - lead), size - 2)
    return float(edge[low] + (size - 1 - lead - low) * (edge[low + 1] - edge[low]))


@kernel
def chance_after_round(game: Game, seat: int, table: Array, rules: RuleRecord) -> float:
    """Of a game whose round has just been scored. An undecided match counts half."""
    if game.phase == OVER:
        return 0.5 if game.winner == NOBODY else 1.0 * (game.winner == seat)
    out = rules.score_limit + 1
    chance = starters_chance(out - game.scores[game.first], out - game.scores[1 - game.first], table)
    return chance if game.first == seat else 1 - chance


@entry
def look_up(left: Array, their_left: Array, table: Array, chances: Array) -> None:
    for i in range(len(chances)):
        chances[i] = starters_chance(left[i], their_left[i], table)


@entry
def solve(cells: Array, bounds: Array, points: Array, shares: Array, table: Array) -> None:
    """Fill the table from how rounds end: at an entry, as `points[bounds[cell]:bounds[cell + 1]]` in their `shares`.

    Points are the starter's, then the other's. Most rounds leave fewer points in all, so a sweep from the smallest
    totals up would be exact but for the clean closes, and a few sweeps settle those.
    """
    size = len(table)
    for _ in range(_MAX_SWEEPS):
        change = 0.0
        for total in range(PLAYERS * size - 1):
            for mine in range(max(total - size + 1, 0), min(total + 1, size)):
                theirs, chance = total - mine, 1.0
                cell = cells[mine, theirs]
                for way in range(bounds[cell], bounds[cell + 1]):
                    chance -= shares[way] * starters_chance(
                        theirs + 1 - points[way, 1], mine + 1 - points[way, 0], table
                    )
                change = max(change, abs(chance - table[mine, theirs]))
                table[mine, theirs] = min(max(chance, 0.0), 1.0)
        if change < _CLOSE_ENOUGH:
            return
