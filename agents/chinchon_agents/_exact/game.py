"""A small game as tables, and the walks over it."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules, parse_hand
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.deck import JOKER, MAX_JOKERS, PLAYERS, WIDE_CARDS, suit_cards
from chinchon_env.kernels.layout import DISCARD, sizes_of
from chinchon_env.kernels.state import GAME
from chinchon_env.kernels.terms import deck_of
from chinchon_env.plumbing import default_threads

from .._search.threads import in_parallel
from .kernels import tree as tables
from .kernels import walks
from .kernels.tree import GOES_ON, ILLEGAL, NO_NODE, NODE, Tree
from .size import size_of

Table = NDArray[np.float32]
Weights = NDArray[np.uint16]  # a table as it is kept
Numbers = NDArray[np.int64]
Cards = tuple[int, ...]


def _hands_of(rules: Rules, size: int) -> list[Cards]:
    return sorted(
        {*itertools.combinations(sorted(deck_of(rules)), size)}, key=functools.partial(parse_hand, rules=rules)
    )


def _hand_tables(rules: Rules, small: list[Cards], large: list[Cards]) -> dict[str, NDArray[Any]]:
    """The fields of a `Tree` that do not depend on its nodes, from the hands before a draw and after it."""
    size, close = rules.hand_size, sizes_of(rules).close
    number = {cards: place for place, cards in enumerate(small + large)}
    actions, kept = np.full((2, len(number), 2 * (size + 1)), -1, np.int32)
    actions[: len(small), :DISCARD], joined = range(DISCARD), np.zeros((len(small), WIDE_CARDS), np.int32)
    for cards in large:
        for card in {*cards}:  # either joker goes by the first one's slot
            hand, place = number[cards], cards.index(card)
            left = number[cards[:place] + cards[place + 1 :]]
            actions[hand, place :: size + 1], kept[hand, place :: size + 1] = (DISCARD + card, close + card), left
            joined[left, card] = hand
    hands, game = np.array([int(parse_hand(cards, rules=rules)) for cards in number]), np.zeros(1, GAME)
    discards = np.empty((rules.max_turns, len(large), actions.shape[1]), np.int8)
    tables.judge_moves(game, hands[len(small) :], actions[len(small) :].astype(np.int64), terms_of(rules), discards)
    draws = np.tile(np.where(actions[: len(small)] < 0, ILLEGAL, GOES_ON).astype(np.int8), (rules.max_turns, 1, 1))
    results = np.zeros((2, len(small), len(small)), np.int8)
    tables.judge_endings(game, hands[: len(small)], terms_of(rules), results)
    ways = np.array([math.perm(rules.jokers, gone) for gone in range(3 * MAX_JOKERS + 1)], float)
    outcomes = np.concatenate([draws, discards], axis=1)
    return dict(zip(Tree._fields[2:], (hands, actions, outcomes, kept, joined, results, ways), strict=True))


def _list_hands(nodes: NDArray[Any], hands: Numbers, hand_size: int) -> NDArray[np.int32]:
    """Nodes share their lists, of which few differ."""
    known, pools = nodes["known"].ravel(), nodes["pool"].ravel()
    sizes = hand_size + (nodes["depth"][:, None] % 4 == [1, 3]).ravel()
    keys = (np.unique_inverse(known)[1] * len(pools) + np.unique_inverse(pools)[1]) * 2 + sizes % 2
    _, ones, which = np.unique(keys, return_index=True, return_inverse=True)
    bounds = np.zeros(len(ones) + 1, np.int64)
    for _ in range(2):  # to count, then to list
        lists = np.empty(bounds[-1], np.int32)
        tables.list_hands(hands, known[ones], pools[ones], sizes[ones], bounds, lists)
    nodes["listed"], nodes["count"] = bounds[which].reshape(-1, PLAYERS), np.diff(bounds)[which].reshape(-1, PLAYERS)
    return lists


class SmallGame:
    """Each first up-card is the root of a game of its own.

    A `folded` one has only the roots in oros, for strategies that treat the suits alike.
    """

    def __init__(self, rules: Rules, folded: bool) -> None:
        self.rules, self.folded, self.size = rules, folded, size_of(rules)
        deck, hand = deck_of(rules), rules.hand_size
        deals = len(deck) * math.comb(len(deck) - 1, hand) * math.comb(len(deck) - 1 - hand, hand)
        nodes, public, size = np.zeros(self.size.nodes, NODE), np.zeros(self.size.nodes, GAME), 0
        self.roots: dict[int, int] = {}
        for card in sorted({*deck} & {*suit_cards(0, rules.ranks), JOKER} if folded else {*deck}):
            self.roots[card], alike = size, rules.suits if folded and card != JOKER else 1
            size = tables.grow(nodes, public, size, card, alike / deals, terms_of(rules))
        small, large = _hands_of(rules, hand), _hands_of(rules, hand + 1)
        self.cards = small + large
        """By a hand's number."""
        nodes, self.public, by_hand = nodes[:size], public[:size], _hand_tables(rules, small, large)
        self.tree = Tree(nodes=nodes, lists=_list_hands(nodes, by_hand["hands"], hand), **by_hand)
        self.counts: Numbers = nodes["count"][np.arange(size), nodes["depth"] // 2 % PLAYERS].astype(np.int64)
        """Each node's states."""
        self.starts = np.cumsum(self.counts) - self.counts
        """Of a table in which each state has a row of its own."""
        self.shape = int(self.counts.sum()), self.tree.actions.shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return small_game, (self.rules, self.folded)

    def starts_by_sight(self) -> Numbers:
        """Of a table in which states share a row if their observations are the same."""
        _, ones, which = np.unique(self.tree.nodes["sight"], return_index=True, return_inverse=True)
        starts: Numbers = self.starts[ones][which]
        return starts

    def room(self) -> walks.Room:
        hands, slots = self.tree.actions.shape
        by_slot = np.zeros((PLAYERS, 2 * self.rules.max_turns, hands, slots))
        holders, rivals = np.zeros((walks.EVERY + 1, hands // 64 + 1), np.int64), np.zeros(hands + 1, np.int32)
        return walks.Room(by_slot[..., 0].copy(), by_slot, np.zeros(slots), holders, rivals, np.zeros(hands + 1))

    def _walk(self, responder: int, *arguments: Any) -> float:
        def piece(root: int) -> Callable[[], float]:
            return lambda: walks.walk(self.tree, self.room(), root, responder, *arguments)

        return math.fsum(in_parallel([*map(piece, self.roots.values())], default_threads()))

    def respond(self, starts: Numbers, table: Table, best: Weights | None = None) -> tuple[float, float]:
        """What a best response expects, moving first and moving second. Its moves are marked in `best`."""
        marks = np.empty((0, 0), np.uint16) if best is None else best
        first, second = (self._walk(seat, starts, table, table[:0], 0.0, 0.0, self.starts, marks) for seat in (0, 1))
        return first, second

    def learn(self, regrets: Table, sums: Table, discount: float, weight: float) -> None:
        """One iteration of regret minimisation, for each seat in turn."""
        for seat in range(PLAYERS):
            self._walk(seat, self.starts, regrets, sums, discount, weight, self.starts, np.empty((0, 0), np.uint16))

    def hands_at(self, node: int) -> NDArray[np.int32]:
        """The numbers of those that the mover might hold."""
        own = self.tree.nodes[node]
        start = own["listed"][own["depth"] // 2 % PLAYERS]
        listed: NDArray[np.int32] = self.tree.lists[start : start + self.counts[node]]
        return listed

    def find(self, up_card: int, actions: list[int], hand: int) -> tuple[int, int] | None:
        """The state of a hand after these moves, as a node and a place in its list, if the game has it."""
        node = tables.find_node(self.tree.nodes, self.roots[up_card], np.array(actions, np.int64))
        places: Any = () if node == NO_NODE else np.flatnonzero(self.tree.hands[self.hands_at(node)] == hand)
        return (node, int(places[0])) if len(places) else None


@functools.lru_cache(maxsize=2)
def small_game(rules: Rules, folded: bool) -> SmallGame:
    return SmallGame(rules, folded)
