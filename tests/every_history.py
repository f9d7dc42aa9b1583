"""A best response by a search of every history, on the referee's rules. It shares no code with the package."""

import collections
import copy
import itertools

import referee


class _Dealer:
    def __init__(self, *cards):
        self.cards = cards

    def first(self):
        return 0

    def deal(self):
        first, second, up_card, stock = self.cards
        return [list(first), list(second)], up_card, list(stock)


def _deals(rules):
    deck, size, ways = referee.deck(rules), rules.hand_size, collections.Counter()
    for first in itertools.combinations(deck, size):
        for second in itertools.combinations(rest := referee.without(deck, first), size):
            for up_card in (left := referee.without(rest, second)):
                ways[first, second, up_card, tuple(referee.without(left, [up_card]))] += 1
    return [(referee.Match(rules, _Dealer(*cards)), many / ways.total()) for cards, many in ways.items()]


def _after(match, action):
    """Each match that can follow, with the card that the mover drew and its chance."""
    for card, many in collections.Counter(match.stock if action == 0 else [None]).items():
        later = copy.copy(match)
        for name in ("hands", "known", "discards", "passes"):
            setattr(later, name, [own.copy() for own in getattr(match, name)])
        later.pile, later.stock = match.pile.copy(), sorted(match.stock, key=lambda other: other == card)
        later.step(action)
        yield later, card, many / len(match.stock) if action == 0 else 1


def best_response(rules, seat, policy):
    """What `seat` can expect. `policy(match, recalled)` gives the other's probabilities by action.

    `recalled` is that one's dealt hand, the first up-card, and each action with the card if it drew one.
    """

    def value(worlds):
        """Of matches that `seat` can't tell apart, each with its chance and the other's memory."""
        match = worlds[0][0]
        if match.over:
            return sum(chance * {seat: 1, 1 - seat: -1, None: 0}[one.winner] for one, chance, _ in worlds)
        if match.mover == seat:
            return max(split(worlds, lambda *_, action=action: {action: 1}) for action in match.legal())
        return split(worlds, policy)

    def split(worlds, moves):
        told = collections.defaultdict(list)
        for match, chance, recalled in worlds:
            mine = match.mover == seat
            for action, share in moves(match, recalled).items():
                for later, card, odds in _after(match, action) if share else ():
                    memory = (*recalled, (action, None if mine else card))
                    told[action, card if mine else None, later.over].append((later, chance * share * odds, memory))
        return sum(map(value, told.values()))

    dealt = collections.defaultdict(list)
    for match, chance in _deals(rules):
        recalled = tuple(match.hands[1 - seat]), match.pile[0]
        dealt[tuple(match.hands[seat]), match.pile[0]].append((match, chance, recalled))
    return sum(map(value, dealt.values()))
