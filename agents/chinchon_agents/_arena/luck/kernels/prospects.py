"""A hand's prospects: for each card, the deadwood that the hand would have after drawing it and the best discard."""

from chinchon_env.kernels.deck import (
    ACES,
    CARDS,
    CHOICES,
    NATURALS,
    ONE_JOKER,
    RANKS,
    SUITS,
    WHOLE_SUIT,
    holds,
    join,
    less,
    lowest_card,
    whole_deck,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import fit_together, list_melds, place_of, weigh_discards
from chinchon_env.kernels.play import up_card
from chinchon_env.kernels.state import Array, Game, Terms

_MAX_MELDS = 128  # the most in nine cards is 105, in a run of eight and a joker
_BELOW_KING = ACES * (WHOLE_SUIT >> 1)
_NEVER = 10_000  # more than any deadwood


@kernel
def _ranks_held(hand: int) -> tuple[int, int]:
    """All cards of the ranks that a hand has at least once, and at least twice."""
    once = twice = 0
    for suit in range(SUITS):
        ranks = hand >> (suit * RANKS) & WHOLE_SUIT
        once, twice = once | ranks, twice | once & ranks
    return once * ACES, twice * ACES


@kernel
def partners(hand: int) -> int:
    """The cards that make two thirds of a meld with a card of the hand."""
    above, below = (hand & _BELOW_KING) << 1, (hand & NATURALS) >> 1 & _BELOW_KING
    once, twice = _ranks_held(hand)
    return above | below | (above & _BELOW_KING) << 1 | below >> 1 & _BELOW_KING | once & ~hand | twice


@kernel
def outs(hand: int) -> int:
    """The cards, other than jokers, that make a meld with two cards of the hand."""
    if hand & ONE_JOKER:
        return partners(hand)
    above, below = (hand & _BELOW_KING) << 1, hand >> 1 & _BELOW_KING
    two_above, two_below = (above & _BELOW_KING) << 1, below >> 1 & _BELOW_KING
    return above & two_above | above & below | below & two_below | _ranks_held(hand)[1]


@kernel
def face_down(game: Game, terms: Terms) -> int:
    """The cards that the next draw from the stock could bring: if it is empty, those under the up-card."""
    if game.stock_size == 0:
        return less(game.pile_cards, 1 << up_card(game))
    return less(less(less(whole_deck(terms.jokers), game.hands[0]), game.hands[1]), game.pile_cards)


@kernel
def _drop_two(loose: int, bits: Array, points: Array, least: Array, terms: Terms) -> None:
    """For each of the eight that is loose, lower `least` to what is left without it and the dearest other card."""
    if count(loose) < 2:
        return
    total = dearest = next_dearest = 0
    rest = loose
    while rest:
        cost = terms.card_points[lowest_card(rest)]
        total, dearest, next_dearest = total + cost, max(dearest, cost), max(next_dearest, min(dearest, cost))
        rest &= rest - 1
    for place in range(CHOICES):
        left = total - points[place] - (dearest if points[place] < dearest else next_dearest)
        least[place] = min(least[place], left if loose & bits[place] else _NEVER)


@entry
def foresee(hand: int, without: Array, coming: int, table: Array, terms: Terms) -> None:
    """Write `table[card, place]`: the prospects of eight cards, after each discard, for each card that may be `coming`.

    Most cards meld with nothing, and can only replace the dearest loose card. The solver looks at the others.
    """
    melds, bits, points, of_six = scratch(_MAX_MELDS), scratch(CHOICES), scratch(CHOICES), scratch(CHOICES)
    rest = hand
    for place in range(CHOICES):
        card = lowest_card(rest)
        bits[place], points[place], of_six[place] = 1 << card, terms.card_points[card], _NEVER
        rest &= rest - 1
    _drop_two(hand, bits, points, of_six, terms)
    for i in range(list_melds(hand, melds)):
        _drop_two(less(hand, melds[i]), bits, points, of_six, terms)
        for j in range(i):
            if fit_together(melds[i], melds[j], hand):
                _drop_two(less(hand, join(melds[i], melds[j])), bits, points, of_six, terms)
    for card in range(CARDS):
        for place in range(CHOICES):
            table[card, place] = min(without[place], of_six[place] + terms.card_points[card])
    rest = coming & (outs(hand) | ONE_JOKER)
    while rest:
        card = lowest_card(rest)
        rest &= rest - 1
        nine, least = join(hand, 1 << card), table[card]
        found = list_melds(nine, melds)
        for i in range(found):
            if melds[i] >> card & 1:
                _drop_two(less(nine, melds[i]), bits, points, least, terms)
                for j in range(found):
                    if fit_together(melds[i], melds[j], nine):
                        _drop_two(less(nine, join(melds[i], melds[j])), bits, points, least, terms)


@entry
def foresee_seat(game: Game, seat: int, prospects: Array, terms: Terms) -> None:
    """Write the prospects of a seat that holds seven cards."""
    hand, without = game.hands[seat], scratch(CHOICES)
    melding, deadwood = outs(hand) | ONE_JOKER, int(game.deadwood[seat])
    lacking, of_six = less(whole_deck(terms.jokers), hand), _NEVER
    for card in range(CARDS):
        if not holds(lacking, card):
            prospects[card] = deadwood
        elif holds(melding, card):
            prospects[card] = weigh_discards(join(hand, 1 << card), without, terms)
        else:
            if of_six == _NEVER:  # the first such card shows what the best six cards cost
                weigh_discards(hand | 1 << card, without, terms)
                for place in range(CHOICES):
                    if place != place_of(hand, card):
                        of_six = min(of_six, without[place] - terms.card_points[card])
            prospects[card] = min(deadwood, of_six + terms.card_points[card])
