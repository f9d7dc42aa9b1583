"""Counting a game before anything is built, and refusing one that can't be solved."""

import collections
import math
from typing import NamedTuple

from chinchon_env import Rules
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.terms import deck_of, last_round
from chinchon_env.plumbing import Refusal

MAX_STATES, MAX_PAIRS = 30_000_000, 4_000_000_000


class Size(NamedTuple):
    """These count two jokers as different cards, so with two they are a little high."""

    nodes: int
    states: int
    pairs: int  # at each discard, the hands that the mover might hold times those that the other might


def _count(deck: int, hand: int, turns: int) -> Size:
    nodes = states = pairs = 0
    level = collections.Counter({(0, 0, 1): deck})  # by the mover's known cards, the other's, and the pile's
    for _ in range(turns):
        following: collections.Counter[tuple[int, int, int]] = collections.Counter()
        for (mine, theirs, pile), many in level.items():
            hidden = deck - mine - theirs - pile
            nodes, states = nodes + 3 * many, states + many * math.comb(hidden, hand - mine)
            for known, left in ((mine, pile), (mine + 1, pile - 1)):  # after the stock, and after the up-card
                hands = many * math.comb(hidden, hand + 1 - known)
                states, pairs = states + hands, pairs + hands * math.comb(hidden, hand - theirs)
                if known:
                    following[theirs, known - 1, left + 1] += many * known
                if known <= hand:
                    following[theirs, known, left + 1] += many * hidden
        level = following
    return Size(nodes, states, pairs)


def size_of(rules: Rules) -> Size:
    """Raises a refusal unless the game is one round, with no reshuffle, and within the limits."""
    name, deck = rules.describe() or "standard", len(deck_of(rules))
    if last_round(rules) != 1:
        raise Refusal(f"exact answers need a match of one round, as under mini or tiny, and {name} has more")
    if rules.max_turns > (stock := deck - PLAYERS * rules.hand_size - 1):
        raise Refusal(
            f"exact answers need a round with no reshuffle, and {name} has {rules.max_turns:,} turns "
            f"for a stock of {stock}: give max_turns={stock} or less"
        )
    size = _count(deck, rules.hand_size, rules.max_turns)
    for found, limit, what in ((size.states, MAX_STATES, "states"), (size.pairs, MAX_PAIRS, "pairs of hands to weigh")):
        if found > limit:
            raise Refusal(f"{name} has {found:{',' if found < 1e15 else '.1e'}} {what}, and the limit is {limit:,}")
    return size
