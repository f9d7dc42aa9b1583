"""What follows from a `Rules`: its deck, its points and its bounds, and the record that kernels take."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .deck import (
    CARDS,
    HAND_SIZE,
    JOKER,
    JOKERS,
    NUMBERS,
    RANKS,
    SUITS,
    WIDE_RANKS,
    WILD_ACE,
    alone,
    suit_cards,
)
from .jit import uncompiled
from .layout import sizes_of
from .line import WIDE_STRIDE
from .melds import FAR, MIN_MELD
from .state import NO_BIT, RULES

# Stored files leave these out where they are standard, so that a file of the standard game is the same in any release.
RULE_SET_FIELDS = ("ranks", "suits", "hand_size", "wild_ace", "max_loose", "chinchon_points", "rounds")
NEVER_OUT = 1 << 30  # a score
_alone = uncompiled(alone)


def stored_fields(rules: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(rules).items()
        if name not in RULE_SET_FIELDS or value != getattr(type(rules), name)
    }


def deck_of(rules: Any) -> list[int]:
    """Suit by suit from the 1 up, and then each joker."""
    return [card for suit in range(rules.suits) for card in suit_cards(suit, rules.ranks)] + [JOKER] * rules.jokers


def has_whole_deck(rules: Any) -> bool:
    """Whether these are hands of seven, from all four suits with their figures."""
    return bool(rules.hand_size == HAND_SIZE and rules.suits == SUITS and rules.ranks >= RANKS)


def wild_card(rules: Any) -> int:
    return WILD_ACE if rules.wild_ace else JOKER


def card_points(rules: Any) -> list[int]:
    """What each card of the layout costs when it is loose, by card number."""
    points = (
        [*range(1, NUMBERS + 1), *rules.face_points] * SUITS + [rules.joker_points] + [NUMBERS + 1, NUMBERS + 2] * SUITS
    )
    points[wild_card(rules)] = rules.joker_points
    return points[: sizes_of(rules).cards]


def most_deadwood(rules: Any) -> int:
    return int(rules.hand_size * max(card_points(rules)))


def least_points(rules: Any) -> int:
    """That a round can add."""
    return int(min(rules.clean_points, rules.joker_chinchon_points, rules.chinchon_points or 0))


def last_round(rules: Any) -> int:
    return int(rules.rounds or rules.max_rounds)


def out_above(rules: Any) -> int:
    return NEVER_OUT if rules.rounds else int(rules.score_limit)


def score_range(rules: Any) -> tuple[int, int]:
    """Equal scores above the limit play on, so only the number of rounds bounds a score."""
    return last_round(rules) * least_points(rules), rules.score_limit + last_round(rules) * most_deadwood(rules)


def _write_line(terms: Any, rules: Any) -> None:
    lanes, stride = (WIDE_RANKS, WIDE_STRIDE) if rules.ranks == WIDE_RANKS else (RANKS, RANKS)
    aces = sum(1 << suit * stride for suit in range(rules.suits))
    terms["stride"], terms["aces"] = stride, aces
    terms["naturals"] = aces * ((1 << rules.ranks) - 1) - rules.wild_ace
    terms["below_top"], terms["two_below_top"] = (aces * ((1 << rules.ranks - gap) - 1) for gap in (1, 2))
    terms["in_line"] = stride == RANKS and not rules.wild_ace
    terms["in_place"] = terms["in_line"] and rules.hand_size == HAND_SIZE
    for suit in range(SUITS):
        for rank, card in enumerate(suit_cards(suit, lanes)):
            spot = terms["spots"][card] = suit * stride + rank
            terms["suit_of"][spot], terms["rank_of"][spot] = (1 << lanes) - 1 << suit * stride, aces << rank
            terms["suit_number"][spot] = suit
    terms["spots"][[JOKER, wild_card(rules)]] = JOKER
    for card, points in enumerate(card_points(rules)):
        spot = terms["spots"][card]
        terms["lined_bits"][_alone(card).bit_length() - 1], terms["spot_points"][spot] = 1 << spot, points
        terms["hand_bits"][spot] = _alone(wild_card(rules) if spot == JOKER else card)
    terms["hand_bits"][WILD_ACE] = _alone(WILD_ACE)  # the wild ace may stand in its own place
    terms["lined_bits"][CARDS] = terms["hand_bits"][CARDS] = JOKERS - _alone(JOKER)
    terms["spot_points"][[CARDS, NO_BIT]] = rules.joker_points, -FAR


def _write_suit_tables(terms: Any, rules: Any) -> None:
    points = terms["card_points"][suit_cards(SUITS - 1, max(rules.ranks, RANKS))]
    suits = np.arange(1 << len(points))[:, None]  # all that a hand can hold of one suit
    has_rank = suits >> np.arange(len(points)) & 1
    runs = np.array([(1 << top) - (1 << low) for top in range(rules.ranks + 1) for low in range(top - MIN_MELD + 1)])
    fits, whole, dearest = np.bitwise_count(runs & ~suits) == 1, has_rank @ points, (has_rank * points).max(axis=1)
    terms["suit_points"][: len(suits)] = whole
    terms["run_points"][: len(suits)] = (fits * (whole[runs & suits] + rules.joker_points)).max(axis=1)
    terms["set_points"][: len(suits)] = has_rank.any(axis=1) * ((MIN_MELD - 1) * dearest + rules.joker_points)


@functools.lru_cache(maxsize=64)
def terms_of(rules: Any, episode: str = "match", reward: str = "win") -> NDArray[Any]:
    """A `Rules` as an array of one RULES record. It is shared, so it must not be changed."""
    rule_array, deck, sizes = np.zeros(1, RULES), deck_of(rules), sizes_of(rules)
    derived = {
        "wilds": rules.jokers + rules.wild_ace,
        "max_loose": HAND_SIZE if rules.max_loose is None else rules.max_loose,
        "chinchon_points": rules.chinchon_points or 0,
        "chinchon_wins": rules.chinchon_points is None,
        "out_above": out_above(rules),
        "max_rounds": last_round(rules),
        "fixed_rounds": rules.rounds is not None,
        "deck": sum(map(_alone, deck)) + (rules.jokers == 2) * _alone(JOKER),
        "deck_size": len(deck),
        "one_round": episode == "round",
        "pay_points": reward == "points",
    }
    fields = vars(rules) | sizes._asdict() | derived
    for name in fields.keys() & set(RULES.names or ()):
        rule_array[name] = fields[name]
    rule_array["min_score"], rule_array["max_score"] = score_range(rules)
    rule_array["card_points"][0, : sizes.cards] = card_points(rules)
    _write_line(rule_array[0], rules)
    _write_suit_tables(rule_array[0], rules)
    return rule_array
