"""The meld solver's calls from Python."""

from .deck import CHOICES, FULL_DECK, alone, first_joker_first, join, less, lowest_card
from .jit import entry
from .line import line_up, put_back
from .machine import count, scratch
from .melds import FAR, best_melds, closing_deadwood, deadwood_of, weigh_discards
from .showdown import closer_points, defend, kind_of, wins_match
from .state import NO_FAULT, Array

Pair = tuple[int, int]


@entry
def deadwoods_of(hands: Array, rule_array: Array, deadwoods: Array) -> int:
    """Write the deadwood of hands as users give them. Returns where the first impossible one is, or NO_FAULT."""
    rules = rule_array[0]
    for i, given in enumerate(hands):
        hand = first_joker_first(given & FULL_DECK)
        if given & ~FULL_DECK or hand & ~rules.deck or count(hand) > rules.hand_size:
            return i
        deadwoods[i] = deadwood_of(hand, rules)
    return NO_FAULT


@entry
def arrange(hand: int, rule_array: Array) -> tuple[int, int, int]:
    rules = rule_array[0]
    deadwood, first, second = best_melds(line_up(hand, rules), rules)
    return deadwood, put_back(first, rules), put_back(second, rules)


@entry
def arrange_held(hand: int, rule_array: Array) -> tuple[int, int, int, int]:
    """The deadwood, two melds and the loose cards of a hand. One that has drawn makes the discard that closes best."""
    rules, kept, rest, without, best = rule_array[0], hand, hand, scratch(CHOICES), FAR
    if count(hand) > rules.hand_size:
        least = weigh_discards(hand, without, rules)
        for place in range(count(hand)):
            left = less(hand, alone(lowest_card(rest)))
            kind = kind_of(left, without[place], rules)
            points = -FAR if wins_match(kind, rules) else closer_points(kind, without[place], rules)
            if without[place] == least and points < best:
                kept, best = left, points
            rest &= rest - 1
    deadwood, first, second = arrange(kept, rule_array)
    return deadwood, first, second, less(hand, join(first, second))


@entry
def settle(closer: int, defender: int, rule_array: Array) -> tuple[int, int, int, int, Pair, Pair]:
    """The kind, the closer's deadwood and points, the defender's, the closer's melds, and the cards laid off on each.

    The deadwood is FAR or more if the closer has too many loose cards, and the rest then means nothing.
    """
    rules = rule_array[0]
    deadwood = closing_deadwood(closer, deadwood_of(closer, rules), rules)
    kind = kind_of(closer, deadwood, rules)
    left, first, second, on_first, on_second = defend(line_up(closer, rules), deadwood, line_up(defender, rules), rules)
    melds = put_back(first, rules), put_back(second, rules)
    layoffs = put_back(on_first, rules), put_back(on_second, rules)
    return kind, deadwood, closer_points(kind, deadwood, rules), 0 if wins_match(kind, rules) else left, melds, layoffs
