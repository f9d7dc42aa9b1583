"""The meld solver's calls from Python."""

from .deck import FULL_DECK, HAND_SIZE, first_joker_first, whole_deck
from .jit import entry
from .machine import count
from .melds import best_melds, deadwood_of
from .showdown import closer_points, defend, kind_of
from .state import CHINCHON, NO_FAULT, Array


@entry
def deadwoods_of(hands: Array, rule_array: Array, deadwoods: Array) -> int:
    """Write the deadwood of hands as users give them. Returns where the first impossible one is, or NO_FAULT."""
    for i, given in enumerate(hands):
        hand = first_joker_first(given & FULL_DECK)
        if given & ~FULL_DECK or hand & ~whole_deck(rule_array[0].jokers) or count(hand) > HAND_SIZE:
            return i
        deadwoods[i] = deadwood_of(hand, rule_array[0])
    return NO_FAULT


@entry
def arrange(hand: int, rule_array: Array) -> tuple[int, int, int]:
    return best_melds(hand, rule_array[0])


@entry
def settle(closer: int, defender: int, rule_array: Array) -> tuple[int, int, int, tuple[int, int], tuple[int, int]]:
    """The kind, the closer's and the defender's points, the closer's melds, and the cards laid off on each."""
    deadwood = deadwood_of(closer, rule_array[0])
    kind = kind_of(closer, deadwood)
    left, first, second, on_first, on_second = defend(closer, deadwood, defender, rule_array[0])
    defender_points = 0 if kind == CHINCHON else left
    return kind, closer_points(kind, deadwood, rule_array[0]), defender_points, (first, second), (on_first, on_second)
