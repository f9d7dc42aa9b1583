"""Asking a policy that recalls its own deal and draws.

Its opponent sees neither, so it is as exploitable as the policy that mixes its moves over all the ways to a state,
each by how likely the policy was to come that way.
"""

import functools
from collections.abc import Iterator

import numpy as np

from chinchon_env.kernels.deck import JOKER, NO_CARD, PLAYERS
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK, sizes_of
from chinchon_env.plumbing import Refusal

from .._players.openspiel import OpenSpielAgent
from .asking import Ask, States
from .game import Cards, SmallGame, Table
from .kernels.tree import GOES_ON, NO_NODE

MAX_STATES = 1_000_000

Way = tuple[float, Cards, int, tuple[tuple[int, int], ...]]  # its weight, the hand dealt, the up-card, and the moves


def check_recaller(agent: OpenSpielAgent, states: int) -> None:
    if not agent.has_chances:
        raise Refusal("a bot has no probabilities; give a policy")
    if states > MAX_STATES:
        raise Refusal(
            f"an OpenSpiel policy answers one state at a time, so its limit is {MAX_STATES:,} states, not {states:,}; "
            "a network of the observation can be asked in batches, as a chinchon_agents.Policy"
        )


def by_recall(agent: OpenSpielAgent, game: SmallGame) -> Ask:
    tree, rules = game.tree, game.rules

    @functools.cache
    def chances(seat: int, dealt: Cards, up_card: int, moves: tuple[tuple[int, int], ...]) -> dict[int, float]:
        return agent.chances(rules, seat, 0, (0, 0), dealt, up_card, moves)

    def cards_of(hand: int) -> Cards:
        return tuple(sorted(game.cards[hand], key=lambda card: card == JOKER))

    def goes_on(at: int, hand: int, action: int) -> bool:
        outcomes = tree.outcomes[tree.nodes[at]["depth"] // 2, hand]
        return GOES_ON in outcomes[tree.actions[hand] == action]

    def ways(at: int, seat: int, hand: int) -> Iterator[Way]:
        node = tree.nodes[at]
        parent, action, card = (int(node[name]) for name in ("parent", "action", "card"))
        if parent == NO_NODE:
            yield 1 / max(game.cards[hand].count(JOKER), 1), cards_of(hand), card, ()
        elif tree.nodes[parent]["depth"] // 2 % PLAYERS != seat:
            for weight, dealt, up_card, moves in ways(parent, seat, hand):
                yield weight, dealt, up_card, (*moves, (action, NO_CARD))
        else:
            for moved in {*game.cards[hand]} if action == DRAW_STOCK else [card]:
                before = (
                    tree.joined[hand, card] if action >= DISCARD else tree.kept[hand, game.cards[hand].index(moved)]
                )
                shown = tree.nodes[parent]["known"][seat] & ~tree.hands[before]  # so this card was not the one drawn
                if shown or not goes_on(parent, before, action):
                    continue
                for weight, dealt, up_card, moves in ways(parent, seat, before):
                    if weight := weight * chances(seat, dealt, up_card, moves)[action]:
                        yield weight, dealt, up_card, (*moves, (action, moved if action == DRAW_STOCK else NO_CARD))

    def ask(states: States) -> Table:
        weights = np.zeros((len(states), sizes_of(rules).actions))
        for row, (at, place) in zip(weights, states.tolist(), strict=True):
            seat = int(tree.nodes[at]["depth"] // 2 % PLAYERS)
            for weight, *recalled in ways(at, seat, game.hands_at(at)[place]):
                for action, chance in chances(seat, *recalled).items():
                    row[action] += weight * chance
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    return ask
