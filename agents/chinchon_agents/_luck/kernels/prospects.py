"""A hand's prospects: for each card, the deadwood that the hand would have after drawing it and the best discard."""

from chinchon_env.kernels.deck import (
    CARDS,
    HAND_SIZE,
    NATURALS,
    ONE_JOKER,
    PLAYERS,
    join,
    less,
    lowest_card,
)
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.line import one_down, one_up, ranks_held
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import MAX_MELDS, MAX_SET, fit_together, list_melds
from chinchon_env.kernels.play import up_card
from chinchon_env.kernels.state import DRAWING, Array, Game, RuleRecord

from .lanes import EACH, FULL, in_lane, lane, least

_MAX_OPENINGS = 80  # at most two for each of 28 pairs of cards, a few larger sets, and each card with a joker
_MOST_POINTS = 27
_MOST_DEADWOOD = FULL - _MOST_POINTS  # so that a lane has room for one more card


@kernel
def partners(hand: int, rules: RuleRecord) -> int:
    """The cards that make two thirds of a meld with a card of the hand."""
    above, below = one_up(hand, rules), one_down(hand, rules)
    once, twice, _, _ = ranks_held(hand, rules.stride)
    in_suit = above | below | one_up(above, rules) | one_down(below, rules)
    return int(in_suit | once * rules.aces & ~hand | twice * rules.aces)


@kernel
def outs(hand: int, rules: RuleRecord) -> int:
    """The cards, other than jokers, that make a meld with two cards of the hand."""
    if hand & ONE_JOKER:
        return partners(hand, rules)
    above, below = one_up(hand, rules), one_down(hand, rules)
    in_suit = above & one_up(above, rules) | above & below | below & one_down(below, rules)
    return int(in_suit | ranks_held(hand, rules.stride)[1] * rules.aces)


@kernel
def face_down(game: Game, rules: RuleRecord) -> int:
    """The cards that the next draw from the stock could bring: if it is empty, those under the up-card."""
    if game.stock_size == 0:
        return less(game.pile_cards, 1 << up_card(game))
    return less(less(less(rules.deck, game.hands[0]), game.hands[1]), game.pile_cards)


@kernel
def _points(card: int, rules: RuleRecord) -> int:
    return int(min(rules.card_points[card], _MOST_POINTS))


@kernel
def _drop_two(loose: int, hand: int, points: int) -> int:
    """In each loose card's lane, what the loose cards cost without it and the dearest other. The rest are FULL."""
    lanes = in_lane(FULL, HAND_SIZE) if count(hand) == HAND_SIZE else 0  # an eighth card, which costs nothing
    if count(loose) + (lanes != 0) < 2:
        return FULL * EACH
    total = dearest = next_dearest = 0
    while loose:
        place = count(hand & (loose & -loose) - 1)
        loose &= loose - 1
        cost, lanes = lane(points, place), lanes | in_lane(FULL, place)
        total, dearest, next_dearest = total + cost, max(dearest, cost), max(next_dearest, min(dearest, cost))
    # The card goes with the dearest, or is the dearest and goes with the next.
    left = min(total - dearest, _MOST_DEADWOOD) * EACH - least(points, next_dearest * EACH)
    return left | FULL * EACH & ~lanes


@kernel
def _list_openings(hand: int, parts: Array, wanted: Array, rules: RuleRecord) -> int:
    """Write the parts of a hand that one more card makes a meld, and the cards that would. Returns how many."""
    naturals, joker, found = hand & NATURALS, hand & ONE_JOKER, 0
    starts = naturals
    while starts:
        low, card = starts & -starts, lowest_card(starts)
        starts ^= low
        suit, rank = rules.suit_of[card], rules.rank_of[card]
        parts[found], wanted[found] = low | joker, (rank | (low << 1 | low << 2 | low >> 1 | low >> 2) & suit) & ~low
        found += joker != 0
        run, higher = low, starts & suit
        while higher:
            top = higher & -higher
            run, higher = run | top, higher ^ top
            gaps, ends = (top - low) & ~run, (low >> 1 | top << 1) & suit
            if count(gaps) > 1 + (joker != 0):
                break
            parts[found], wanted[found] = run, (gaps if gaps else ends) | ONE_JOKER
            found += count(gaps) <= 1
            reach = gaps if count(gaps) > 1 else gaps | ends if gaps else ends | (low >> 2 | top << 2) & suit
            parts[found], wanted[found] = run | joker, reach
            found += joker != 0
        others = part = starts & rank
        while part:
            parts[found], wanted[found] = low | part, rank & ~(low | part) | ONE_JOKER
            found += count(part) + 2 <= MAX_SET
            parts[found], wanted[found] = low | part | joker, rank & ~(low | part)
            found += (joker != 0) & (count(part) + 3 <= MAX_SET)
            part = (part - 1) & others  # counts down through the subsets
    return found


@entry
def foresee(hand: int, without: int, table: Array, rules: RuleRecord) -> None:
    """Write, for each card, the prospects of eight cards after each discard, in lanes. `without` is their deadwoods.

    Seven cards come out in the last lane. A card either replaces the dearest loose one, or completes a meld. It is
    exact, but for a joker that stands in for one of the eight, and for points that outgrow a lane.
    """
    melds, parts, wanted = scratch(MAX_MELDS), scratch(_MAX_OPENINGS), scratch(_MAX_OPENINGS)
    points, rest = 0, hand
    for place in range(count(hand)):
        points |= in_lane(_points(lowest_card(rest), rules), place)
        rest &= rest - 1
    found, of_six = list_melds(hand, melds, rules), _MOST_DEADWOOD * EACH
    melds[found] = 0  # "no meld"
    for i in range(found + 1):
        for j in range(i, found + 1):
            if fit_together(melds[i], melds[j], hand):
                of_six = least(of_six, _drop_two(less(hand, join(melds[i], melds[j])), hand, points))
    for card in range(CARDS):
        table[card] = least(without, of_six + _points(card, rules) * EACH)
    for i in range(_list_openings(hand, parts, wanted, rules)):
        left = FULL * EACH
        for j in range(found + 1):
            if fit_together(parts[i], melds[j], hand):
                left = least(left, _drop_two(less(hand, join(parts[i], melds[j])), hand, points))
        rest = wanted[i]
        while rest:
            card = lowest_card(rest)
            rest &= rest - 1
            table[card] = least(table[card], left)


@kernel
def keep(table: Array, place: int, prospects: Array) -> None:
    """The prospects of the seven cards that one discard leaves."""
    for card in range(CARDS):
        prospects[card] = lane(table[card], place)


@kernel
def foresee_seats(game: Game, table: Array, prospects: Array, rules: RuleRecord) -> None:
    """Write the prospects of each seat that holds seven cards."""
    for seat in range(PLAYERS):
        if game.phase == DRAWING or seat != game.mover:
            foresee(game.hands[seat], min(game.deadwood[seat], FULL) * EACH, table, rules)
            keep(table, HAND_SIZE, prospects[seat])
