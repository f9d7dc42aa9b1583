"""How `random`, `greedy` and `lookahead` choose. They read an observation and its mask, and nothing else."""

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CARDS, HAND_SIZE, less, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import ACTIONS
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import deadwood_of
from chinchon_env.kernels.observe import read_plane
from chinchon_env.kernels.possible import unseen_cards
from chinchon_env.kernels.prospects import foresee
from chinchon_env.kernels.showdown import closer_points, kind_of
from chinchon_env.kernels.state import CHINCHON, JOKER_CHINCHON, NO_FAULT, Array, RuleRecord

CLOSING_BONUS = 4.0  # points that lookahead gives for being able to close
CHINCHON_BONUS = 100.0
RULED_OUT = -1e9


@entry
def pick(masks: Array, chances: Array, actions: Array) -> None:
    """Turn numbers from 0 to 1 into legal actions, evenly."""
    legal = scratch(ACTIONS)
    for i in range(len(actions)):
        found = legal[0] = 0
        for action in range(layout.ACTIONS):
            legal[found] = action
            found += masks[i, action] != 0
        actions[i] = legal[int(chances[i] * found)]


@kernel
def _close_if_allowed(card: int, mask: Array) -> int:
    return card + (layout.CLOSE if mask[layout.CLOSE + card] else layout.DISCARD)


@entry
def greedy_action(row: Array, mask: Array) -> int:
    if mask[layout.DRAW_STOCK]:
        takes = (row[layout.DEADWOOD_IF_TAKEN] < row[layout.DEADWOOD]) & (mask[layout.TAKE_UP_CARD] != 0)
        return layout.TAKE_UP_CARD if takes else layout.DRAW_STOCK
    rest = hand = read_plane(row, layout.HAND)
    least, ties = row[layout.DEADWOOD], 0
    while rest:
        card = lowest_card(rest)
        ties |= ((row[layout.DEADWOOD_WITHOUT + card] == least) & (mask[layout.DISCARD + card] != 0)) << card
        rest &= rest - 1
    best, best_rank = lowest_card(ties), 0
    while ties and least <= 0:
        kind = kind_of(less(hand, ties & -ties), 0)
        rank = 2 if kind == CHINCHON else int(kind == JOKER_CHINCHON)
        if rank > best_rank:
            best, best_rank = lowest_card(ties), rank
        ties &= ties - 1
    return _close_if_allowed(best, mask)


@entry
def greedy(observations: Array, masks: Array, actions: Array) -> None:
    for i in range(len(actions)):
        actions[i] = greedy_action(observations[i], masks[i])


@entry
def first_unmarked(masks: Array, actions: Array) -> int:
    """The first row whose mask does not have its action, or NO_FAULT."""
    for i in range(len(masks)):
        if not (0 <= actions[i] < ACTIONS and masks[i, actions[i]]):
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
    """The mean burden of seven cards after one more draw from the unseen cards, and the best discard."""
    if unseen == 0:
        return _burden(deadwood_of(hand, rules), rules)
    after = scratch(CARDS)
    foresee(hand, unseen, after, rules)
    total, rest = 0.0, unseen
    while rest:
        total += _burden(after[lowest_card(rest)], rules)
        rest &= rest - 1
    return float(total / count(unseen))


@entry
def score_lookahead(row: Array, mask: Array, scores: Array, rules: RuleRecord) -> None:
    """Write what each legal action is worth, in points. The others get RULED_OUT."""
    for action in range(layout.ACTIONS):
        scores[action] = RULED_OUT if mask[action] else 2 * RULED_OUT
    hand, pile = read_plane(row, layout.HAND), read_plane(row, layout.PILE)
    unseen = unseen_cards(hand, pile, read_plane(row, layout.THEIR_KNOWN), rules)
    if count(hand) != HAND_SIZE + (mask[layout.DRAW_STOCK] == 0):
        return  # no game shows this, and the solver must not be given it
    if mask[layout.DRAW_STOCK]:
        scores[layout.DRAW_STOCK] = -_prospects(hand, unseen, rules)
        if mask[layout.TAKE_UP_CARD]:
            scores[layout.TAKE_UP_CARD] = -_burden(int(row[layout.DEADWOOD_IF_TAKEN] * layout.SCALE), rules)
        return
    for card in range(CARDS):
        if mask[layout.DISCARD + card] and hand >> card & 1:
            kept = less(hand, 1 << card)
            deadwood = deadwood_of(kept, rules)
            kind = kind_of(kept, deadwood)
            scores[layout.DISCARD + card] = CHINCHON_BONUS if kind == CHINCHON else -_prospects(kept, unseen, rules)
            if mask[layout.CLOSE + card]:
                scores[layout.CLOSE + card] = _closing_score(row, kind, deadwood, rules)


@kernel
def _closing_score(row: Array, kind: int, deadwood: int, rules: RuleRecord) -> float:
    """Closing comes before any plain discard, unless it would put the closer out."""
    points = closer_points(kind, deadwood, rules)
    if points > 0 and row[layout.MY_SCORE] * layout.SCORE_SCALE + points > rules.score_limit:
        return RULED_OUT
    return float(
        CHINCHON_BONUS * (kind == CHINCHON) + 2 * CLOSING_BONUS - rules.clean_points + rules.close_threshold - points
    )


@entry
def lookahead(observations: Array, masks: Array, rule_array: Array, scores: Array) -> None:
    for i in range(len(scores)):
        score_lookahead(observations[i], masks[i], scores[i], rule_array[0])
