"""The tree of public moves in one round, and what the rules say of every hand, as tables.

Until a reshuffle, every card that a player has seen is in their hand or was shown. So a decision's *state* is the
public moves and the hand. Seat 0 moves first. A hand's *number* is its place in `Tree.hands`. A *slot* is a move of
that hand: a draw by its action, or a discard by its card's place, and then each close likewise.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from chinchon_env.kernels import entry, kernel
from chinchon_env.kernels.deck import NO_CARD, PLAYERS, alone, holds, less
from chinchon_env.kernels.layout import CHECK_WORD, DISCARD, DRAW_STOCK
from chinchon_env.kernels.machine import count, scratch, wide
from chinchon_env.kernels.melds import deadwood_of
from chinchon_env.kernels.observe import checksum, gather
from chinchon_env.kernels.play import (
    add_to_pile,
    card_of,
    clear_match,
    deduce_hands,
    end_round,
    is_legal,
    play,
    reward_of,
    up_card,
    value_hands,
)
from chinchon_env.kernels.state import DISCARDING, DRAWING, STALEMATE, Array, Game, RuleRecord

Node: TypeAlias = Any  # one NODE record
NODE = np.dtype(
    [
        ("pool", "i8", PLAYERS),  # the cards that may be in each hand
        ("known", "i8", PLAYERS),  # and those that must be
        ("pile", "i8"),
        ("sight", "i8"),  # equal where the mover sees the same of all that is public
        ("chance", "f8"),  # of any one way for the cards to have come so far
        ("listed", "i4", PLAYERS),  # each seat's hands are `Tree.lists[listed:listed + count]`
        ("count", "i4", PLAYERS),
        ("parent", "i4"),
        ("end", "i4"),  # a node's descendants follow it, up to here
        ("depth", "i1"),  # two to a turn: the draw, then the discard
        ("action", "i1"),  # that led here, and its card. A root has the first up-card
        ("card", "i1"),
    ],
    align=True,
)
ILLEGAL, GOES_ON, NO_CLOSE, CLOSE = range(-2, 2)  # what a slot does. The last two end the round
NO_NODE = -1


class Tree(NamedTuple):
    nodes: Array
    lists: Array  # of hands' numbers, each in rising order
    hands: Array  # all that have not drawn, then all that have
    actions: Array  # by hand and slot
    outcomes: Array  # by turn, hand and slot
    kept: Array  # by hand and slot: the hand after that discard
    joined: Array  # by hand and card: the hand after that draw
    results: Array  # by ending, the last mover's hand and the other's: 1 if the last mover wins, 0 or -1
    ways: Array  # by the jokers that have left the stock: in how many orders they can have


@kernel
def mover_of(node: Node) -> int:
    return int(node.depth >> 1 & 1)


@kernel
def hands_at(node: Node, seat: int) -> slice:
    """Where a seat's hands are in `Tree.lists`."""
    return slice(wide(node.listed[seat]), wide(node.listed[seat] + node.count[seat]))


@entry
def judge_moves(games: Array, hands: Array, actions: Array, rule_array: Array, outcomes: Array) -> None:
    """Try every discard of these hands on every turn. `games` is room for one."""
    game, rules = games[0], rule_array[0]
    for turn in range(len(outcomes)):
        for i, hand in enumerate(hands):
            for slot, action in enumerate(actions[i]):
                clear_match(game)
                game.hands[0], game.hands[1], game.mover, game.phase = hand, 0, 0, DISCARDING
                game.turn, game.pile_size = turn, 0
                value_hands(game, rules)
                if not is_legal(game, action, rules):
                    outcomes[turn, i, slot] = ILLEGAL
                elif play(game, action, rules):
                    outcomes[turn, i, slot] = NO_CLOSE if game.kind == STALEMATE else CLOSE
                else:
                    outcomes[turn, i, slot] = GOES_ON


@entry
def judge_endings(games: Array, hands: Array, rule_array: Array, results: Array) -> None:
    """Score each two hands that the deck can give, for a stalemate and for a close that is allowed."""
    game, rules = games[0], rule_array[0]
    for i, mine in enumerate(hands):
        deadwood, rest = deadwood_of(mine, rules), less(rules.deck, mine)
        for j, theirs in enumerate(hands):
            for ending in range(0 if theirs & ~rest else 1 + (deadwood <= rules.close_threshold)):
                clear_match(game)
                game.hands[0], game.hands[1], game.mover = mine, theirs, 0
                game.deadwood[0], game.deadwood[1] = deadwood, deadwood_of(theirs, rules)
                end_round(game, ending == CLOSE, rules)
                results[ending, i, j] = reward_of(game, False, rules)


@kernel
def _leads_on(game: Game, node: Node, action: int, rules: RuleRecord) -> bool:
    """Whether some hand can play this, and leave the round open."""
    if game.phase == DRAWING or action < DISCARD:
        return bool(game.phase == DRAWING and action < DISCARD)
    known = node.known[game.mover]
    cards = known if count(known) > rules.hand_size else node.pool[game.mover]
    return bool(game.turn + 1 < rules.max_turns and holds(cards, action - DISCARD))


@kernel
def _describe(game: Game, node: Node, rules: RuleRecord) -> None:
    """From a game that has only what is public."""
    words = scratch(CHECK_WORD)
    for seat in range(PLAYERS):
        game.hands[seat] = game.deadwood[seat] = 0
        node.known[seat], node.pool[seat] = (
            game.known[seat],
            less(less(rules.deck, game.pile_cards), game.known[1 - seat]),
        )
    game.best_without = 0
    for place in range(len(game.without)):
        game.without[place] = 0
    gather(game, wide(game.mover), words)
    node.pile, node.sight = game.pile_cards, checksum(words)


@kernel
def _play_in_public(game: Game, node: Node, action: int, rules: RuleRecord) -> None:
    node.action, node.card = action, card_of(action, rules) if action >= DISCARD else up_card(game)
    known = game.known[0], game.known[1]
    if action >= DISCARD:
        game.hands[game.mover] = alone(node.card)
    elif action == DRAW_STOCK:
        node.chance /= game.stock_size
    play(game, action, rules)
    if game.stock_size == 0:  # what is deduced then depends on the hand
        game.known[0], game.known[1] = known


@entry
def grow(nodes: Array, games: Array, size: int, card: int, chance: float, rule_array: Array) -> int:
    """Add the tree of one first up-card after `size` nodes, each with its public game. Returns the new size."""
    rules, at, action = rule_array[0], size, 0
    clear_match(games[at])
    add_to_pile(games[at], card)
    games[at].stock_size, games[at].last_action = rules.deck_size - PLAYERS * rules.hand_size - 1, NO_CARD
    nodes[at].parent, nodes[at].card, nodes[at].chance = NO_NODE, card, chance
    _describe(games[at], nodes[at], rules)
    size += 1
    while at != NO_NODE:
        if action == rules.close:
            nodes[at].end = size
            at, action = nodes[at].parent, nodes[at].action + 1
        elif _leads_on(games[at], nodes[at], action, rules):
            games[size], node = games[at], nodes[size]
            node.parent, node.depth, node.chance = at, nodes[at].depth + 1, nodes[at].chance
            _play_in_public(games[size], node, action, rules)
            _describe(games[size], node, rules)
            at, action, size = size, 0, size + 1
        else:
            action += 1
    return size


@entry
def list_hands(hands: Array, known: Array, pools: Array, sizes: Array, bounds: Array, lists: Array) -> None:
    """For each entry, the hands of that size that have all its known cards, and none from outside its pool.

    It fills `bounds`, and `lists` too if that has room.
    """
    found = 0
    for i in range(len(known)):
        for number, hand in enumerate(hands):
            if known[i] & ~hand == 0 and hand & ~pools[i] == 0 and count(hand) == sizes[i]:
                if len(lists):
                    lists[found] = number
                found += 1
        bounds[i + 1] = found


@entry
def find_node(nodes: Array, root: int, actions: Array) -> int:
    """Where these actions lead, or NO_NODE."""
    at = root
    for action in actions:
        child = at + 1
        while child < nodes[at].end and nodes[child].action != action:
            child = nodes[child].end
        if child == nodes[at].end:
            return NO_NODE
        at = child
    return at


@entry
def set_up(tree: Tree, public: Array, states: Array, rule_array: Array, games: Array) -> None:
    """Make each game show its mover one state: a node, and a place in the mover's list."""
    for i in range(len(states)):
        node, games[i] = tree.nodes[states[i, 0]], public[states[i, 0]]
        game, seat = games[i], mover_of(node)
        game.hands[seat] = hand = tree.hands[tree.lists[hands_at(node, seat)][states[i, 1]]]
        if game.stock_size == 0:
            game.hands[1 - seat] = less(node.pool[seat], hand)
            deduce_hands(game)
        value_hands(game, rule_array[0])


@entry
def keep_answers(tree: Tree, states: Array, weights: Array, starts: Array, table: Array) -> None:
    """Copy weights by action into a table by slot."""
    for i in range(len(states)):
        node = tree.nodes[states[i, 0]]
        hand = tree.lists[hands_at(node, mover_of(node))][states[i, 1]]
        for slot, action in enumerate(tree.actions[hand]):
            if tree.outcomes[node.depth >> 1, hand, slot] != ILLEGAL:
                table[starts[states[i, 0]] + states[i, 1], slot] = weights[i, action]
