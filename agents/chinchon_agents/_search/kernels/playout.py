"""Playing a round out quickly, with a rule of thumb between `greedy` and `lookahead` in strength."""

import math

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CHOICES, JOKER, NATURALS, RANK_OF, SUIT_OF, join, less, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.play import may_close, play, up_card
from chinchon_env.kernels.showdown import kind_of
from chinchon_env.kernels.state import CHINCHON, DRAWING, JOKER_CHINCHON, Array, Game, RuleRecord

from .odds import chance_after_round

# Fitted by coordinate search, for points a round against this rule itself and against its greedy form.
TAKE_GAIN, TAKE_GAIN_PER_POINT = 2.0, 0.19  # the drop in deadwood for which the up-card beats the stock
OUT_WORTH, OUT_WORTH_PER_POINT = 1.0, 0.1  # of each card that would meld a loose pair

NO_ACTION = -1


@kernel
def chinchon_action(game: Game) -> int:
    """The move that wins the match with a Chinchón, now or on this turn's discard, or NO_ACTION."""
    if game.best_without > 0:
        return NO_ACTION
    drawing = game.phase == DRAWING
    hand = rest = join(game.hands[game.mover], 1 << up_card(game) if drawing else 0)
    for place in range(CHOICES):
        card = lowest_card(rest)
        if kind_of(less(hand, 1 << card), game.without[place]) == CHINCHON:
            return layout.TAKE_UP_CARD if drawing else layout.DISCARD + card
        rest &= rest - 1
    return NO_ACTION


@kernel
def _outs(card: int, loose: int, unseen: int) -> int:
    """How many unseen cards would make a meld of this card and another loose one."""
    bit = 1 << card
    mates, outs = loose & SUIT_OF[card], 0
    for near, far in ((bit << 1, bit << 2), (bit >> 1, bit >> 2), (bit >> 1, bit << 1)):
        outs |= (far if mates & near else 0) | (near if mates & far else 0)
    outs &= SUIT_OF[card]
    if loose & RANK_OF[card] != bit:
        outs |= RANK_OF[card]
    return int(count(outs & unseen))


@kernel
def _will_close(game: Game, rules: RuleRecord) -> bool:
    """At the first chance, unless that puts the closer out."""
    stays_in = game.best_without == 0 or game.scores[game.mover] + game.best_without <= rules.score_limit
    return may_close(game, game.best_without, rules) and stays_in


@kernel
def _discard(game: Game, careful: bool, rules: RuleRecord) -> int:
    hand = rest = game.hands[game.mover]
    closing = _will_close(game, rules)
    loose, least = 0, 1 << 30
    if careful and not closing:
        # Discarding a loose card leaves the melds whole, so it saves all of its points.
        for place in range(CHOICES):
            whole = game.without[place] + rules.card_points[lowest_card(rest)]
            loose = (loose if whole >= least else 0) | (rest & -rest if whole <= least else 0)
            least = min(least, whole)
            rest &= rest - 1
    unseen = ~(hand | game.pile_cards | game.known[1 - game.mover])
    best, best_cost, rest = JOKER, math.inf, hand
    for place in range(CHOICES):
        card, cost = lowest_card(rest), float(game.without[place])
        if rest & -rest & loose & NATURALS:
            cost += _outs(card, loose, unseen) * (OUT_WORTH + OUT_WORTH_PER_POINT * rules.card_points[card])
        if closing and kind_of(less(hand, 1 << card), game.without[place]) == JOKER_CHINCHON:
            cost += rules.joker_chinchon_points - rules.clean_points
        if cost < best_cost and (closing or card != JOKER):  # a loose joker is dear, but soon melds
            best, best_cost = card, cost
        rest &= rest - 1
    return best + (layout.CLOSE if closing else layout.DISCARD)


@kernel
def quick_action(game: Game, careful: bool, rules: RuleRecord) -> int:
    """The mover's action, from what the mover can see. One who is not `careful` plays much as `greedy` does."""
    winning = chinchon_action(game)
    if winning != NO_ACTION:
        return winning
    if game.phase != DRAWING:
        return _discard(game, careful, rules)
    deadwood = game.deadwood[game.mover]
    enough = TAKE_GAIN + TAKE_GAIN_PER_POINT * deadwood if careful else 1.0
    if up_card(game) == JOKER or (game.best_without < deadwood and _will_close(game, rules)):
        return layout.TAKE_UP_CARD
    return (
        layout.TAKE_UP_CARD if deadwood - game.best_without >= enough or game.best_without == 0 else layout.DRAW_STOCK
    )


@kernel
def play_out(game: Game, action: int, careful_opponent: bool, table: Array, rules: RuleRecord) -> float:
    """The mover's chance of winning the match, after this action and the rest of the round."""
    seat = game.mover
    while not play(game, action, rules):
        action = quick_action(game, careful_opponent or game.mover == seat, rules)
    return chance_after_round(game, seat, table, rules)


@entry
def play_rounds(games: Array, rule_array: Array) -> None:
    for game in games:
        while not play(game, quick_action(game, True, rule_array[0]), rule_array[0]):
            pass
