"""Walking the tree with a number for every hand that each seat might hold, as poker solvers do.

A strategy is a *table* of weights, by state and slot, in which a node's states begin at its entry in `starts`. A row
of zeros plays evenly. A hand's *reach* is the chance that its player makes the moves so far, summed over the ways to
come by it. Its *value* is the expected result, weighted by the cards' chance and by the other's reach.
"""

from typing import NamedTuple

from chinchon_env.kernels import entry, kernel
from chinchon_env.kernels.deck import (
    DECK_SIZE,
    JOKERS,
    NATURALS,
    PLAYERS,
    SECOND_JOKER,
    alone,
    jokers_in,
    less,
    place_of,
)
from chinchon_env.kernels.layout import DISCARD, TAKE_UP_CARD
from chinchon_env.kernels.machine import count, lowest
from chinchon_env.kernels.state import Array

from .tree import GOES_ON, ILLEGAL, NO_CLOSE, NO_NODE, Node, Tree, hands_at, mover_of

SURE = (1 << 16) - 1  # the weight of a best response's move
EVERY = DECK_SIZE  # a bit that is no card's, and that every hand is taken to have


class Room(NamedTuple):
    """One thread's. The first two hold reaches for a seat that follows a table, and values for one that responds."""

    by_hand: Array  # by seat, depth and hand
    by_slot: Array  # and by slot
    chances: Array  # by slot
    holders: Array  # by a card's bit, a bit for each of the waiting seat's hands that has it
    rivals: Array  # the waiting seat's hands that can meet one of the mover's
    weights: Array  # and the chance of each meeting


@kernel
def _slots(tree: Tree, node: Node) -> int:
    return int(tree.actions.shape[1] if node.depth & 1 else DISCARD)


@kernel
def _dealt(tree: Tree, hand: int) -> float:
    """`Tree.ways` counts both orders of the jokers, which two in one deal do not have."""
    return 0.5 if tree.hands[hand] & JOKERS == JOKERS else 1.0


@kernel
def _link(tree: Tree, node: Node, seat: int, above: Array, here: Array, down: bool) -> None:
    """Between the slots of the seat that has just moved, and its hands after them: reaches go down, and values up."""
    outcomes = tree.outcomes[node.depth - 1 >> 1]
    for hand in tree.lists[hands_at(node, seat)]:
        cards, total = tree.hands[hand], 0.0
        if node.action >= DISCARD:
            before = tree.joined[hand, node.card]
            slot = place_of(tree.hands[before], node.card)
            if outcomes[before, slot] == GOES_ON:
                if down:
                    total = above[before, slot]
                else:
                    above[before, slot] = here[hand]
        else:
            drawn = alone(node.card) if node.action == TAKE_UP_CARD else less(cards, node.known[seat]) & ~SECOND_JOKER
            while drawn:
                before = tree.kept[hand, count(cards & (drawn & -drawn) - 1)]
                if down:
                    total += above[before, node.action]
                else:
                    above[before, node.action] += here[hand]
                drawn &= drawn - 1
        if down:
            here[hand] = total


@kernel
def _reach(tree: Tree, node: Node, seat: int, room: Room) -> bool:
    """Bring a seat's reaches down to a node, and return whether any hand comes here."""
    here, hands = room.by_hand[seat, node.depth], tree.lists[hands_at(node, seat)]
    if node.parent == NO_NODE:
        for hand in hands:
            here[hand] = _dealt(tree, hand)
    elif mover_of(tree.nodes[node.parent]) == seat:
        _link(tree, node, seat, room.by_slot[seat, node.depth - 1], here, True)
    else:
        for hand in hands:
            here[hand] = room.by_hand[seat, node.depth - 1, hand]
    for hand in hands:  # noqa: SIM110, as a kernel has no generators
        if here[hand]:
            return True
    return False


@kernel
def _read(weights: Array, outcomes: Array, slots: int, chances: Array) -> None:
    total = 0.0
    for slot in range(slots):
        chances[slot] = weights[slot]
        total += weights[slot]
    if total == 0:
        for slot in range(slots):
            chances[slot] = outcomes[slot] != ILLEGAL
            total += chances[slot]
    for slot in range(slots):
        chances[slot] *= 1 / total


@kernel
def _share(tree: Tree, node: Node, rows: Array, room: Room) -> None:
    """Share the mover's reaches among its slots, by its rows of a table. With no rows, each slot gets them whole."""
    seat, slots = mover_of(node), _slots(tree, node)
    reaches, shares = room.by_hand[seat, node.depth], room.by_slot[seat, node.depth]
    for i, hand in enumerate(tree.lists[hands_at(node, seat)]):
        if len(rows) and reaches[hand]:
            _read(rows[i], tree.outcomes[node.depth >> 1, hand], slots, room.chances)
        for slot in range(slots):
            shares[hand, slot] = reaches[hand] * room.chances[slot] if len(rows) else reaches[hand]


@kernel
def _index_rivals(tree: Tree, node: Node, reached_only: bool, room: Room) -> None:
    seat = 1 - mover_of(node)
    words, cards = node.count[seat] + 63 >> 6, node.pool[1 - seat] & NATURALS | 1 << EVERY
    while cards:
        for word in range(words):
            room.holders[lowest(cards), word] = 0
        cards &= cards - 1
    for j, hand in enumerate(tree.lists[hands_at(node, seat)]):
        if not reached_only or room.by_hand[seat, node.depth, hand]:
            cards = tree.hands[hand] & NATURALS | 1 << EVERY
            while cards:
                room.holders[lowest(cards), j >> 6] |= 1 << (j & 63)
                cards &= cards - 1


@kernel
def _list_rivals(tree: Tree, node: Node, mine: int, room: Room) -> int:
    """Of the hands that were indexed, those that the waiting seat can hold beside the mover's cards."""
    theirs, jokers, found = tree.lists[hands_at(node, 1 - mover_of(node))], jokers_in(mine) + jokers_in(node.pile), 0
    for word in range(len(theirs) + 63 >> 6):
        fit, cards = room.holders[EVERY, word], mine & NATURALS
        while cards:
            fit &= ~room.holders[lowest(cards), word]
            cards &= cards - 1
        while fit:
            hand = theirs[word << 6 | lowest(fit)]
            room.rivals[found], room.weights[found] = (
                hand,
                node.chance * tree.ways[jokers + jokers_in(tree.hands[hand])],
            )
            found += room.weights[found] != 0
            fit &= fit - 1
    return found


@kernel
def _end_here(tree: Tree, node: Node, responder: int, room: Room) -> None:
    """Value the discards that end the round: for the mover's slots if it responds, or else for the other's hands."""
    seat, slots = mover_of(node), _slots(tree, node)
    mine, theirs = room.by_slot[seat, node.depth], room.by_hand[1 - seat, node.depth]
    _index_rivals(tree, node, seat == responder, room)
    for hand in tree.lists[hands_at(node, seat)]:
        outcomes, rivals = tree.outcomes[node.depth >> 1, hand], -1
        for slot in range(slots):
            if outcomes[slot] < NO_CLOSE or (seat != responder and mine[hand, slot] == 0):
                continue
            if rivals < 0:
                rivals = _list_rivals(tree, node, tree.hands[hand], room)
                for k in range(rivals if seat == responder else 0):
                    room.weights[k] *= theirs[room.rivals[k]]
            results, total = tree.results[outcomes[slot], tree.kept[hand, slot]], 0.0
            if seat == responder:
                for k in range(rivals):
                    total += room.weights[k] * results[room.rivals[k]]
                mine[hand, slot] = total
            else:
                for k in range(rivals):
                    theirs[room.rivals[k]] -= mine[hand, slot] * room.weights[k] * results[room.rivals[k]]


@kernel
def _enter(tree: Tree, node: Node, responder: int, rows: Array, room: Room) -> None:
    for hand in tree.lists[hands_at(node, responder)]:
        room.by_hand[responder, node.depth, hand] = 0
        for slot in range(_slots(tree, node) if mover_of(node) == responder else 0):
            room.by_slot[responder, node.depth, hand, slot] = 0
    if mover_of(node) != responder:
        _share(tree, node, rows, room)
    if node.depth & 1:
        _end_here(tree, node, responder, room)


@kernel
def _choose(tree: Tree, node: Node, best: Array, room: Room) -> None:
    """Give each of the mover's hands the value of its best slot, which is marked in `best` if that has rows."""
    seat = mover_of(node)
    for i, hand in enumerate(tree.lists[hands_at(node, seat)]):
        values, outcomes, chosen = room.by_slot[seat, node.depth, hand], tree.outcomes[node.depth >> 1, hand], 0
        for slot in range(1, _slots(tree, node)):
            if outcomes[slot] != ILLEGAL and values[slot] > values[chosen]:
                chosen = slot
        room.by_hand[seat, node.depth, hand] = values[chosen]
        if len(best):
            best[i, chosen] = SURE


@kernel
def _learn(tree: Tree, node: Node, regrets: Array, discount: float, room: Room) -> None:
    """Give each of the mover's hands the value of its own strategy, and add to its regrets, which stay above zero."""
    seat, slots = mover_of(node), _slots(tree, node)
    for i, hand in enumerate(tree.lists[hands_at(node, seat)]):
        values, outcomes, value = room.by_slot[seat, node.depth, hand], tree.outcomes[node.depth >> 1, hand], 0.0
        _read(regrets[i], outcomes, slots, room.chances)
        for slot in range(slots):
            value += room.chances[slot] * values[slot]
        for slot in range(slots):
            regrets[i, slot] = max(regrets[i, slot] * discount + values[slot] - value, 0) * (outcomes[slot] != ILLEGAL)
        room.by_hand[seat, node.depth, hand] = value


@kernel
def _add_up(tree: Tree, node: Node, sums: Array, weight: float, room: Room) -> None:
    seat = mover_of(node)
    for i, hand in enumerate(tree.lists[hands_at(node, seat)]):
        for slot in range(_slots(tree, node) if room.by_hand[seat, node.depth, hand] else 0):
            sums[i, slot] += weight * room.by_slot[seat, node.depth, hand, slot]


@kernel
def _hand_up(tree: Tree, node: Node, responder: int, room: Room) -> None:
    here = room.by_hand[responder, node.depth]
    if mover_of(tree.nodes[node.parent]) == responder:
        _link(tree, node, responder, room.by_slot[responder, node.depth - 1], here, False)
    else:
        for hand in tree.lists[hands_at(node, responder)]:
            room.by_hand[responder, node.depth - 1, hand] += here[hand]


@entry
def walk(
    tree: Tree, room: Room, root: int, responder: int, starts: Array, table: Array, sums: Array, discount: float,
    weight: float, own_starts: Array, best: Array,
) -> float:  # fmt: skip
    """What one root is worth to `responder`, against the strategy in `table`.

    With no `sums` it plays a best response, which is written to `best` by `own_starts`. With them it is one step of
    regret minimisation: `table` is both seats' regrets, and the other seat's strategy is added to `sums` by `weight`.
    """
    at, coming = NO_NODE, root  # the deepest node that is open, and the next to open
    while True:
        if at == NO_NODE or coming < tree.nodes[at].end:
            node = tree.nodes[coming]
            if not _reach(tree, node, 1 - responder, room):
                coming = node.end
                continue
            at, coming = coming, coming + 1
            _enter(tree, node, responder, table[starts[at] :], room)
            if len(sums) and mover_of(node) != responder:
                _add_up(tree, node, sums[starts[at] :], weight, room)
            continue
        node = tree.nodes[at]
        if mover_of(node) == responder and len(sums):
            _learn(tree, node, table[starts[at] :], discount, room)
        elif mover_of(node) == responder:
            _choose(tree, node, best[own_starts[at] :], room)
        if at == root:
            break
        _hand_up(tree, node, responder, room)
        at = node.parent
    total = 0.0
    for hand in tree.lists[hands_at(node, responder)]:
        total += _dealt(tree, hand) * room.by_hand[responder, 0, hand]
    return total


@entry
def list_reached(tree: Tree, depth: int, starts: Array, table: Array, listed: Array, states: Array, room: Room) -> int:
    """Write the states at one depth that can occur when its mover follows `table`, and return how many there are.

    Each is a node, and a place in the mover's list. Of those that share a row of the table, only one is `listed`.
    """
    seat, at, found = depth >> 1 & 1, 0, 0
    while at < len(tree.nodes):
        node, reached = tree.nodes[at], True
        for anyone in range(PLAYERS):
            reached = reached and _reach(tree, node, anyone, room)
        if reached and node.depth < depth:
            _share(tree, node, table[starts[at] if mover_of(node) == seat else len(table) :], room)
            at += 1
            continue
        if reached:
            _index_rivals(tree, node, True, room)
        for i, hand in enumerate(tree.lists[hands_at(node, seat)][: reached * node.count[seat]]):
            new = room.by_hand[seat, depth, hand] != 0 and not listed[starts[at] + i]
            if new and _list_rivals(tree, node, tree.hands[hand], room):
                listed[starts[at] + i], states[found, 0], states[found, 1] = True, at, i
                found += 1
        at = node.end
    return found
