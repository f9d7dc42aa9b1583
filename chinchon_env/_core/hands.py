"""The meld solver as users call it: `deadwood`, `arrange` and `settle`."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ..kernels import prospects, solver, terms_of
from ..kernels.deck import CARDS, HAND_SIZE, JOKER, RANKS
from ..kernels.state import CHINCHON, KINDS, NO_FAULT
from ..plumbing import Refusal, plain
from .cards import HandLike, cards_of, format_cards, hand_of, to_hand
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


def _check_jokers(cards: Cards, rules: Rules) -> None:
    if cards.count(JOKER) > rules.jokers:
        raise Refusal(f"too many jokers: these rules have {rules.jokers}, and there are {cards.count(JOKER)}")


def _possible_hand(hand: object, rules: Rules) -> int:
    bits = to_hand(hand)
    if bits.bit_count() > HAND_SIZE:
        raise Refusal(f"a hand has seven cards at most, and this has {bits.bit_count()}")
    if bits >> JOKER + rules.jokers:
        _check_jokers(cards_of(bits), rules)
    return bits


def in_order(meld: int) -> Cards:
    """A meld's cards, with a run's joker in the gap that it fills, or below a run that ends in the king."""
    cards = cards_of(meld)
    naturals = [card for card in cards if card != JOKER]
    if len(naturals) == len(cards) or naturals[0] // RANKS != naturals[-1] // RANKS:
        return cards
    start = min(naturals[0], naturals[0] - naturals[0] % RANKS + RANKS - len(cards))
    return tuple(card if card in naturals else JOKER for card in range(start, start + len(cards)))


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
    """The least that the loose cards of a hand of up to seven can cost. An array of hands gives an array."""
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
    """One way to meld a hand of up to seven cards that has the least deadwood."""
    rules = Rules.parse(rules)
    bits = _possible_hand(hand, rules)
    points, *melds = solver.arrange(bits, terms_of(rules))
    return Arrangement(tuple(in_order(meld) for meld in melds if meld), _less(bits, *melds), points)


def closes_of(hand: int, rules: Rules) -> list[tuple[int, str, int]]:
    """Each of eight cards, with the kind of close that the rest would make and the closer's points. Best first."""
    closes = []
    for card in dict.fromkeys(cards_of(hand)):
        kind, points, *_ = solver.settle(hand_of(_less(hand, 1 << card)), 0, terms_of(rules))
        closes.append((card, KINDS[kind], points))
    return sorted(closes, key=lambda close: (close[1] != KINDS[CHINCHON], close[2]))


def deadwood_after(hand: int, card: int, rules: Rules) -> int:
    """After drawing a card and making the best discard. Eight cards first make the discard that suits it best."""
    cards = cards_of(hand)
    if card != JOKER and card in cards:
        raise Refusal(f"{format_cards([card])} is in the hand already, so it cannot be drawn")
    _check_jokers((*cards, card), rules)
    after, least = np.empty(CARDS, np.int64), []
    for kept in [hand] if len(cards) == HAND_SIZE else [hand_of(_less(hand, 1 << own)) for own in cards]:
        prospects.foresee(kept, 1 << card, after, terms_of(rules)[0])
        least.append(int(after[card]))
    return min(least)


def arrange_held(hand: int, rules: Rules) -> Arrangement:
    """Eight cards are arranged as they would be after the best discard, which stays among the loose ones."""
    points, *melds, loose = solver.arrange_held(hand, terms_for(rules))
    return Arrangement(tuple(in_order(meld) for meld in melds if meld), cards_of(loose), points)


def settle(closer: HandLike, defender: HandLike, *, rules: RulesLike = None) -> Settlement:
    """Score a round that `closer` has closed, with the best layoffs for `defender`."""
    rules = Rules.parse(rules)
    closing, defending = _possible_hand(closer, rules), _possible_hand(defender, rules)
    for whose, hand in (("closer", closing), ("defender", defending)):
        if hand.bit_count() != HAND_SIZE:
            raise Refusal(f"the {whose} must hold seven cards, not {hand.bit_count()}")
    _check_jokers(cards_of(hand_of(cards_of(closing) + cards_of(defending))), rules)
    points = deadwood(closing, rules=rules)
    if points > rules.close_threshold:
        raise Refusal(f"a hand with deadwood {points} cannot close: the most is {rules.close_threshold}")
    kind, closer_points, defender_points, melds, layoffs = solver.settle(closing, defending, terms_of(rules))
    return Settlement(
        kind=KINDS[kind],
        closer_points=closer_points,
        defender_points=defender_points,
        closer=Arrangement(tuple(in_order(meld) for meld in melds if meld), _less(closing, *melds), points),
        defender=arrange(hand_of(_less(defending, *layoffs)), rules=rules),
        layoffs_by_meld=tuple(cards_of(cards) for meld, cards in zip(melds, layoffs, strict=True) if meld),
        _rules=rules,
    )
