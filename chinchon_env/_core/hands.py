"""The meld solver as users call it: `deadwood`, `arrange` and `settle`."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from ..kernels import prospects, solver, terms_of
from ..kernels.deck import JOKER, WIDE_CARDS, WILD_ACE, suit_cards
from ..kernels.melds import FAR
from ..kernels.state import CHINCHON, KINDS, NO_FAULT
from ..kernels.terms import wild_card
from ..plumbing import Refusal, in_words, plain
from .cards import SUIT_AND_RANK, HandLike, cards_of, check_in_deck, format_cards, hand_of, to_hand
from .display import Drawn
from .rules import STANDARD_RULES, Rules, RulesLike

Cards = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Arrangement(Drawn):
    """A hand split into melds and loose cards. Cards are card numbers, and a run's joker stands in its gap."""

    melds: tuple[Cards, ...]
    """Up to two, each in its order."""
    loose: Cards
    """The cards in no meld, lowest first."""
    deadwood: int
    """What the loose cards cost."""

    def __str__(self) -> str:
        groups = [f"[{format_cards(meld)}]" for meld in self.melds] + [format_cards(self.loose)] * bool(self.loose)
        return f"{' '.join(groups)}  (deadwood {self.deadwood})"


@dataclasses.dataclass(frozen=True)
class Settlement(Drawn):
    """How a round is scored. In a stalemate, `closer` is seat 0 and `defender` seat 1."""

    kind: str
    """"standard", "clean", "joker_chinchon", "chinchon" or "stalemate"."""
    closer_points: int
    """What the closer adds to their score."""
    defender_points: int
    """What the defender adds, after the layoffs."""
    closer: Arrangement
    """The hand that the closer shows."""
    defender: Arrangement
    """What the defender keeps after the layoffs."""
    layoffs_by_meld: tuple[Cards, ...]
    """The defender's cards that go on each of `melds`."""
    _rules: Rules = dataclasses.field(repr=False)

    @property
    def melds(self) -> tuple[Cards, ...]:
        """The melds that the closer shows."""
        return self.closer.melds

    @property
    def layoffs(self) -> Cards:
        """The cards that the defender lays off."""
        return tuple(sorted(card for cards in self.layoffs_by_meld for card in cards))

    def __str__(self) -> str:
        return str(self.__rich__())


_standard_terms = functools.cache(functools.partial(terms_of, STANDARD_RULES))


def terms_for(rules: Rules) -> NDArray[Any]:
    """Looking rules up takes longer than solving a hand, so the usual ones are spared that."""
    return _standard_terms() if rules is STANDARD_RULES else terms_of(rules)


@functools.cache
def _standard_deck() -> int:
    return int(_standard_terms()["deck"][0])


def _possible_hand(hand: object, rules: Rules) -> int:
    bits = to_hand(hand)
    if bits.bit_count() > rules.hand_size:
        raise Refusal(f"a hand has {in_words(rules.hand_size)} cards at most, and this has {bits.bit_count()}")
    if bits & ~(_standard_deck() if rules is STANDARD_RULES else int(terms_of(rules)["deck"][0])):
        check_in_deck(cards_of(bits), rules)
    return bits


def in_order(meld: int, rules: Rules) -> Cards:
    """A meld's cards, with a run's wild card in the gap that it fills, or below a run that ends with its suit."""
    cards, wild = cards_of(meld), wild_card(rules)
    naturals = [card for card in cards if card != wild]
    suit = SUIT_AND_RANK[naturals[0]][0]
    if len(naturals) == len(cards) or suit != SUIT_AND_RANK[naturals[-1]][0]:
        return (*naturals, *[wild] * (len(cards) - len(naturals)))
    ladder = suit_cards(suit, rules.ranks)
    in_own_place = ladder[0] == wild == WILD_ACE and naturals == ladder[1 : len(cards)]
    start = 0 if in_own_place else min(ladder.index(naturals[0]), len(ladder) - len(cards))
    return tuple(card if card in naturals else wild for card in ladder[start : start + len(cards)])


def _in_order(melds: Iterable[int], rules: Rules) -> tuple[Cards, ...]:
    return tuple(in_order(meld, rules) for meld in melds if meld)


def _less(hand: int, *parts: int) -> Cards:
    cards = list(cards_of(hand))
    for part in parts:
        for card in cards_of(part):
            cards.remove(card)
    return tuple(cards)


@overload
def deadwood(hand: NDArray[np.integer[Any]], *, rules: RulesLike = None) -> NDArray[np.int64]: ...
@overload
def deadwood(hand: HandLike, *, rules: RulesLike = None) -> int: ...
def deadwood(hand: Any, *, rules: RulesLike = None) -> Any:
    """The least that the loose cards of a hand, or of part of one, can cost. An array of hands gives an array."""
    rules = STANDARD_RULES if rules is None else Rules.parse(rules)
    if not isinstance(hand, np.ndarray):
        return solver.arrange(_possible_hand(hand, rules), terms_for(rules))[0]
    if hand.dtype.kind not in "iu":
        raise Refusal(f"an array of hands must hold integers, not {hand.dtype}")
    deadwoods = np.empty(hand.size, np.int64)
    fault = solver.deadwoods_of(plain(hand.ravel(), np.int64), terms_of(rules), deadwoods)
    if fault != NO_FAULT:
        try:
            _possible_hand(hand.flat[fault], rules)
        except ValueError as error:
            raise Refusal(f"hand {fault} of the array: {error}") from None
    return deadwoods.reshape(hand.shape)


def arrange(hand: HandLike, *, rules: RulesLike = None) -> Arrangement:
    """One way to meld a hand, or part of one, that has the least deadwood."""
    rules = Rules.parse(rules)
    bits = _possible_hand(hand, rules)
    points, *melds = solver.arrange(bits, terms_of(rules))
    return Arrangement(_in_order(melds, rules), _less(bits, *melds), points)


class Closing(NamedTuple):
    card: int
    kind: str
    deadwood: int  # FAR or more, with too many loose cards
    points: int


def closes_of(hand: int, rules: Rules) -> list[Closing]:
    """Each card of a hand that has drawn, with the close that the rest would make. Best first."""
    closes = []
    for card in dict.fromkeys(cards_of(hand)):
        kind, left, points, *_ = solver.settle(hand_of(_less(hand, hand_of([card]))), 0, terms_of(rules))
        closes.append(Closing(card, KINDS[kind], left, points))
    return sorted(closes, key=lambda close: (not wins_match(close.kind, rules), close.points))


def wins_match(kind: str, rules: Rules) -> bool:
    return kind == KINDS[CHINCHON] and rules.chinchon_points is None


def why_too_loose(closing: int, rules: Rules) -> str | None:
    """Why `max_loose` bars a hand whose deadwood is low enough, given the deadwood that it would close with."""
    loose = f"{rules.max_loose} loose card{'s' * (rules.max_loose != 1)}"
    if closing >= FAR:
        return f"melds leave too many cards out, and closing allows {loose} at most"
    if closing > rules.close_threshold:
        return f"deadwood with {loose} at most is {closing}, and closing needs {rules.close_threshold} or less"
    return None


def deadwood_after(hand: int, card: int, rules: Rules) -> int:
    """After drawing a card and making the best discard. A hand that has drawn first makes the one that suits it."""
    cards = cards_of(hand)
    if card != JOKER and card in cards:
        raise Refusal(f"{format_cards([card])} is in the hand already, so it cannot be drawn")
    check_in_deck((*cards, card), rules)
    after, least = np.empty(WIDE_CARDS, np.int64), []
    for kept in [hand] if len(cards) == rules.hand_size else [hand_of(_less(hand, hand_of([own]))) for own in cards]:
        prospects.foresee(kept, hand_of([card]), after, terms_of(rules)[0])
        least.append(int(after[card]))
    return min(least)


def arrange_held(hand: int, rules: Rules) -> Arrangement:
    """A hand that has drawn is arranged as it would be after the best discard, which stays among the loose ones."""
    points, *melds, loose = solver.arrange_held(hand, terms_for(rules))
    return Arrangement(_in_order(melds, rules), cards_of(loose), points)


def settle(closer: HandLike, defender: HandLike, *, rules: RulesLike = None) -> Settlement:
    """Score a round that `closer` has closed, with the best layoffs for `defender`."""
    rules = Rules.parse(rules)
    closing, defending = _possible_hand(closer, rules), _possible_hand(defender, rules)
    for whose, hand in (("closer", closing), ("defender", defending)):
        if hand.bit_count() != rules.hand_size:
            raise Refusal(f"the {whose} must hold {in_words(rules.hand_size)} cards, not {hand.bit_count()}")
    check_in_deck(cards_of(hand_of(cards_of(closing) + cards_of(defending))), rules)
    kind, points, closer_points, defender_points, melds, layoffs = solver.settle(closing, defending, terms_of(rules))
    if (least := deadwood(closing, rules=rules)) > rules.close_threshold:
        raise Refusal(f"a hand with deadwood {least} cannot close: the most is {rules.close_threshold}")
    if cause := why_too_loose(points, rules):
        raise Refusal(f"that hand cannot close: its {cause}")
    return Settlement(
        kind=KINDS[kind],
        closer_points=closer_points,
        defender_points=defender_points,
        closer=Arrangement(_in_order(melds, rules), _less(closing, *melds), points),
        defender=arrange(hand_of(_less(defending, *layoffs)), rules=rules),
        layoffs_by_meld=tuple(cards_of(cards) for meld, cards in zip(melds, layoffs, strict=True) if meld),
        _rules=rules,
    )
