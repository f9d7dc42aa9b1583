"""The chance of winning between two rounds, as a table by the points that would put each player out.

`table[left - 1, their_left - 1]` is the chance of the player who starts the next round. An undecided match counts half.
"""

import math
from typing import NamedTuple

from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.state import Array

MOST_ROUNDS = 64  # to come; with more, hardly a match within the table runs out of them


class Pace(NamedTuple):
    """Of a round far from the limit."""

    mean: float  # of a player's points
    spread: float  # their standard deviation
    gap: float  # and that of the difference between the players'
    goes_on: float  # the share of rounds with no Chinchón


@kernel
def _out_in_time(needed: float, rounds: int, pace: Pace) -> float:
    """The chance that a player who is on average `needed` rounds from going out does so within `rounds`."""
    return math.erfc((needed - rounds - 1 / 2) * pace.mean / pace.spread / math.sqrt(2 * needed)) / 2


@entry
def _from_afar(left: int, their_left: int, rounds: int, pace: Pace) -> float:
    """As in a random walk. A lead counts only if somebody goes out in time, and before a Chinchón."""
    sooner, later = min(left, their_left) / pace.mean + 1 / 2, max(left, their_left) / pace.mean + 1 / 2
    in_time, lead = _out_in_time(sooner, rounds, pace), abs(left - their_left) / pace.gap / math.sqrt(2 * sooner)
    edge = max(in_time * math.erf(lead), in_time - _out_in_time(later, rounds, pace))  # each alone is too low
    return float(1 + math.copysign(edge * pace.goes_on**sooner, left - their_left)) / 2


@entry
def _beyond(left: int, their_left: int, rounds: int, table: Array, pace: Pace) -> float:
    """The walk, less its error at the table's edge. That fades with the distance that the match may still cover."""
    size = len(table)
    mine, theirs = min(left, size), min(their_left, size)
    distance = max(left, their_left) if rounds > MOST_ROUNDS else max(min(left, their_left), size)
    error = _from_afar(mine, theirs, rounds, pace) - table[mine - 1, theirs - 1]
    return float(min(max(_from_afar(left, their_left, rounds, pace) - error * size / distance, 0), 1))


@kernel
def _starters_chance(left: int, their_left: int, rounds: int, table: Array, pace: Pace) -> float:
    if min(left, their_left) < 1:  # somebody is out, and equal scores play on
        return float(table[0, 0]) if left == their_left else 1.0 * (left > their_left)
    if max(left, their_left) <= len(table) or rounds == 0:
        return float(table[min(left, len(table)) - 1, min(their_left, len(table)) - 1])
    return _beyond(left, their_left, rounds, table, pace)


@entry
def look_up(left: Array, their_left: Array, rounds: Array, table: Array, pace: Pace, chances: Array) -> None:
    for i in range(len(chances)):
        chances[i] = _starters_chance(left[i], their_left[i], rounds[i], table, pace)


@entry
def step_back(
    cells: Array, bounds: Array, points: Array, shares: Array, rounds: int, later: Array, pace: Pace, table: Array
) -> None:
    """Fill `table` from the one for a round `later`, when so many `rounds` are to come.

    At an entry, rounds end as `points[bounds[cell]:bounds[cell + 1]]` in their `shares`, the starter's points first.
    The smallest totals go first, so that a table that is its own `later` is exact but for the clean closes.
    """
    size = len(table)
    for total in range(PLAYERS * size - 1):
        for mine in range(max(total - size + 1, 0), min(total + 1, size)):
            theirs, chance = total - mine, 1.0
            cell = cells[mine, theirs]
            for way in range(bounds[cell], bounds[cell + 1]):
                left, their_left = mine + 1 - points[way, 0], theirs + 1 - points[way, 1]
                chance -= shares[way] * _starters_chance(their_left, left, rounds, later, pace)
            table[mine, theirs] = min(max(chance, 0.0), 1.0)
