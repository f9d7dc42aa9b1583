"""The meld solver's calls from Python."""

from .deck import CHOICES, FULL_DECK, HAND_SIZE, first_joker_first, join, less, lowest_card, whole_deck
from .jit import entry
from .machine import count, scratch
from .melds import best_melds, deadwood_of, weigh_discards
from .showdown import closer_points, defend, kind_of
from .state import CHINCHON, NO_FAULT, Array

_WORST = 1 << 30  # points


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
def arrange_held(hand: int, rule_array: Array) -> tuple[int, int, int, int]:
    """The deadwood, two melds and the loose cards of seven cards, or of eight after the discard that closes best."""
    kept, rest, without, best = hand, hand, scratch(CHOICES), _WORST
    if count(hand) > HAND_SIZE:
        weigh_discards(hand, without, rule_array[0])
        for place in range(CHOICES):
            left = less(hand, 1 << lowest_card(rest))
            kind = kind_of(left, without[place])
            points = -_WORST if kind == CHINCHON else closer_points(kind, without[place], rule_array[0])
            if points < best:
                kept, best = left, points
            rest &= rest - 1
    deadwood, first, second = best_melds(kept, rule_array[0])
    return deadwood, first, second, less(hand, join(first, second))


@entry
def settle(closer: int, defender: int, rule_array: Array) -> tuple[int, int, int, tuple[int, int], tuple[int, int]]:
    """The kind, the closer's and the defender's points, the closer's melds, and the cards laid off on each."""
    deadwood = deadwood_of(closer, rule_array[0])
    kind = kind_of(closer, deadwood)
    left, first, second, on_first, on_second = defend(closer, deadwood, defender, rule_array[0])
    defender_points = 0 if kind == CHINCHON else left
    return kind, closer_points(kind, deadwood, rule_array[0]), defender_points, (first, second), (on_first, on_second)
