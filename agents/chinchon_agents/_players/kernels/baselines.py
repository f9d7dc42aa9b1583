"""How `random`, `greedy` and `lookahead` choose. They read an observation and its mask, and nothing else."""

import math

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import HAND_SIZE, JOKER, WIDE_CARDS, alone, holds, less, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import WIDE
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import closing_deadwood, deadwood_of
from chinchon_env.kernels.observe import read_plane, without_at
from chinchon_env.kernels.possible import unseen_cards
from chinchon_env.kernels.prospects import foresee
from chinchon_env.kernels.showdown import closer_points, kind_of, wins_match
from chinchon_env.kernels.state import CHINCHON, JOKER_CHINCHON, NO_FAULT, Array, RuleRecord

CLOSING_BONUS = 4.0  # points that lookahead gives for being able to close
CHINCHON_BONUS = 100.0
RULED_OUT = -1e9
_MOST_ACTIONS = WIDE.actions


@entry
def pick(masks: Array, chances: Array, actions: Array) -> None:
    """Turn numbers from 0 to 1 into legal actions, evenly."""
    legal = scratch(_MOST_ACTIONS)
    for i in range(len(actions)):
        found = legal[0] = 0
        for action in range(masks.shape[1]):
            legal[found] = action
            found += masks[i, action] != 0
        actions[i] = legal[int(chances[i] * found)]


@kernel
def _close_if_allowed(card: int, row: Array, mask: Array, rules: RuleRecord) -> int:
    """With `max_loose`, a discard that leaves more deadwood may be the only one that closes."""
    if mask[rules.close + card]:
        return int(rules.close + card)
    action, least = layout.DISCARD + card, math.inf
    for other in range(len(mask) - rules.close if rules.max_loose < HAND_SIZE else 0):
        if mask[rules.close + other] and row[without_at(row, other)] < least:
            action, least = rules.close + other, row[without_at(row, other)]
    return action


@entry
def greedy_action(row: Array, mask: Array, rules: RuleRecord) -> int:
    if mask[layout.DRAW_STOCK]:
        takes = (row[layout.DEADWOOD_IF_TAKEN] < row[layout.DEADWOOD]) & (mask[layout.TAKE_UP_CARD] != 0)
        return layout.TAKE_UP_CARD if takes else layout.DRAW_STOCK
    rest = hand = read_plane(row, layout.HAND)
    least, ties = row[layout.DEADWOOD], 0
    while rest:
        card = lowest_card(rest)
        ties |= ((row[without_at(row, card)] == least) & (mask[layout.DISCARD + card] != 0)) * alone(card)
        rest &= rest - 1
    best, best_rank = lowest_card(ties) if ties else JOKER, 0
    while ties and least <= 0:
        kind = kind_of(less(hand, ties & -ties), 0, rules)
        rank = 2 if kind == CHINCHON else int(kind == JOKER_CHINCHON)
        if rank > best_rank:
            best, best_rank = lowest_card(ties), rank
        ties &= ties - 1
    return _close_if_allowed(best, row, mask, rules)


@entry
def greedy(observations: Array, masks: Array, rule_array: Array, actions: Array) -> None:
    for i in range(len(actions)):
        actions[i] = greedy_action(observations[i], masks[i], rule_array[0])


@entry
def first_unmarked(masks: Array, actions: Array) -> int:
    """The first row whose mask does not have its action, or NO_FAULT."""
    for i in range(len(masks)):
        if not (0 <= actions[i] < masks.shape[1] and masks[i, actions[i]]):
            return i
    return NO_FAULT


@kernel
def _burden(deadwood: int, rules: RuleRecord) -> float:
    """What a deadwood is worth avoiding: itself, less a bonus if it can close."""
    if deadwood > rules.close_threshold:
        return float(deadwood)
    return float((deadwood if deadwood else rules.clean_points) - CLOSING_BONUS)


@kernel
def _prospects(hand: int, unseen: int, rules: RuleRecord) -> float:
    """The mean burden of a hand after one more draw from the unseen cards, and the best discard."""
    if unseen == 0:
        return _burden(deadwood_of(hand, rules), rules)
    after = scratch(WIDE_CARDS)
    foresee(hand, unseen, after, rules)
    total, rest = 0.0, unseen
    while rest:
        total += _burden(after[lowest_card(rest)], rules)
        rest &= rest - 1
    return float(total / count(unseen))


@entry
def score_lookahead(row: Array, mask: Array, scores: Array, rules: RuleRecord) -> bool:
    """Write what each legal action is worth, in points. The others get RULED_OUT. Returns whether the hand fits."""
    for action in range(len(mask)):
        scores[action] = RULED_OUT if mask[action] else 2 * RULED_OUT
    hand, pile = read_plane(row, layout.HAND), read_plane(row, layout.PILE)
    unseen = unseen_cards(hand, pile, read_plane(row, layout.THEIR_KNOWN), rules)
    if count(hand) != rules.hand_size + (mask[layout.DRAW_STOCK] == 0):
        return False  # no game shows this, and the solver must not be given it
    if mask[layout.DRAW_STOCK]:
        scores[layout.DRAW_STOCK] = -_prospects(hand, unseen, rules)
        if mask[layout.TAKE_UP_CARD]:
            scores[layout.TAKE_UP_CARD] = -_burden(int(row[layout.DEADWOOD_IF_TAKEN] * layout.SCALE), rules)
        return True
    for card in range(len(mask) - rules.close):
        if mask[layout.DISCARD + card] and holds(hand, card):
            kept = less(hand, alone(card))
            deadwood = deadwood_of(kept, rules)
            if kind_of(kept, deadwood, rules) != CHINCHON:
                scores[layout.DISCARD + card] = -_prospects(kept, unseen, rules)
            else:
                scores[layout.DISCARD + card] = (
                    CHINCHON_BONUS if rules.chinchon_wins else _closing_score(row, kept, 0, rules)
                )
            if mask[rules.close + card]:
                scores[rules.close + card] = _closing_score(row, kept, closing_deadwood(kept, deadwood, rules), rules)
    return True


@kernel
def _closing_score(row: Array, hand: int, deadwood: int, rules: RuleRecord) -> float:
    """Closing comes before any plain discard, unless it would put the closer out."""
    kind = kind_of(hand, deadwood, rules)
    points = closer_points(kind, deadwood, rules)
    if points > 0 and row[layout.MY_SCORE] * layout.SCORE_SCALE + points > rules.out_above:
        return RULED_OUT
    return float(
        CHINCHON_BONUS * wins_match(kind, rules)
        + 2 * CLOSING_BONUS
        - rules.clean_points
        + rules.close_threshold
        - points
    )


@entry
def lookahead(observations: Array, masks: Array, rule_array: Array, scores: Array) -> int:
    """Returns the first row that has a move to make and a hand of the wrong size, or NO_FAULT."""
    for i in range(len(scores)):
        if not score_lookahead(observations[i], masks[i], scores[i], rule_array[0]):
            for action in range(masks.shape[1]):
                if masks[i, action]:
                    return i
    return NO_FAULT
