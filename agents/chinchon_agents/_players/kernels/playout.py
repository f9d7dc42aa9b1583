"""Playing a round out quickly, with a rule of thumb between `greedy` and `lookahead` in strength."""

import math

from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CHOICES, JOKER, NATURALS, RANK_OF, SUIT_OF, lowest_card
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.play import may_close, play
from chinchon_env.kernels.state import DRAWING, NOBODY, OVER, Game, Terms

# Fitted by coordinate search, for points a round against this rule itself and against its greedy form.
TAKE_GAIN, TAKE_GAIN_PER_POINT = 2.0, 0.19  # the drop in deadwood for which the up-card beats the stock
OUT_WORTH, OUT_WORTH_PER_POINT = 1.0, 0.1  # of each card that would meld a loose pair

POINTS_A_ROUND = 9.0  # that a player adds
SPREAD_A_ROUND = 13.0  # the scale of a logistic curve as wide as one round's margin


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
def _discard(game: Game, careful: bool, terms: Terms) -> int:
    hand = rest = game.hands[game.mover]
    closing = may_close(game, game.best_without, terms)
    loose, least = 0, 1 << 30
    if careful and not closing:
        # Discarding a loose card leaves the melds whole, so it saves all of its points.
        for place in range(CHOICES):
            whole = game.without[place] + terms.card_points[lowest_card(rest)]
            loose = (loose if whole >= least else 0) | (rest & -rest if whole <= least else 0)
            least = min(least, whole)
            rest &= rest - 1
    unseen = ~(hand | game.pile_cards | game.known[1 - game.mover])
    best, best_cost = JOKER, math.inf
    for place in range(CHOICES):
        card, cost = lowest_card(hand), float(game.without[place])
        if hand & -hand & loose & NATURALS:
            cost += _outs(card, loose, unseen) * (OUT_WORTH + OUT_WORTH_PER_POINT * terms.card_points[card])
        if cost < best_cost:
            best, best_cost = card, cost
        hand &= hand - 1
    return best + (layout.CLOSE if closing else layout.DISCARD)


@kernel
def quick_action(game: Game, careful: bool, terms: Terms) -> int:
    """The mover's action, from what the mover can see. One who is not `careful` plays much as `greedy` does."""
    if game.phase != DRAWING:
        return _discard(game, careful, terms)
    deadwood = game.deadwood[game.mover]
    enough = TAKE_GAIN + TAKE_GAIN_PER_POINT * deadwood if careful else 1.0
    if deadwood > terms.close_threshold and may_close(game, game.best_without, terms):
        return layout.TAKE_UP_CARD
    return (
        layout.TAKE_UP_CARD if deadwood - game.best_without >= enough or game.best_without == 0 else layout.DRAW_STOCK
    )


@kernel
def chance_of_winning(game: Game, seat: int, terms: Terms) -> float:
    """After a round: the result if the match is over, and otherwise an estimate from the scores."""
    if game.phase == OVER:
        return 0.5 if game.winner == NOBODY else 1.0 * (game.winner == seat)
    mine, theirs = game.scores[seat], game.scores[1 - seat]
    rounds_left = max(terms.score_limit - (mine + theirs) / 2, 0) / POINTS_A_ROUND + 0.5
    return 1 / (1 + math.exp((mine - theirs) / (SPREAD_A_ROUND * math.sqrt(rounds_left))))


@kernel
def play_out(game: Game, action: int, careful_opponent: bool, terms: Terms) -> float:
    """The mover's chance of winning the match, after this action and the rest of the round."""
    seat = game.mover
    while not play(game, action, terms):
        action = quick_action(game, careful_opponent or game.mover == seat, terms)
    return chance_of_winning(game, seat, terms)
