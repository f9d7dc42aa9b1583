"""What only the critic knows: the opponent's hand, the cards in the stock, and so the luck of a draw."""

from chinchon_env.kernels.deck import ACES, CHOICES, JOKER, NATURALS, PLAYERS, RANKS, holds, join, jokers_in
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import SCALE
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import place_of, points_of, weigh_discards
from chinchon_env.kernels.state import DRAWING, Array, Game, RuleRecord

from .features import clamp
from .records import NEARLY_OUT, Record
from .triples import around, completers, loose, partners, relatives

_UNKNOWN = -1


@entry
def foresee(game: Game, seat: int, rules: RuleRecord, prospects: Record) -> None:
    """Bring a seat's PROSPECTS up to date for the cards in the stock.

    They only feed the critic, so they need not be exact: a joker is not tried with cards that are already melded.
    """
    hand, without = game.hands[seat], scratch(CHOICES)
    if hand != prospects.hand:
        prospects.hand, prospects.foreseen, prospects.best_six = hand, 0, _UNKNOWN
    useful = completers(hand & NATURALS) | 1 << JOKER | (relatives(loose(hand)) if jokers_in(hand) else 0)
    for place in range(game.stock_size):
        card = game.stock[place]
        if holds(prospects.foreseen, card):
            continue
        prospects.foreseen |= 1 << card
        # Any other card is kept or not by its points alone, so one call of the solver serves them all.
        if holds(useful, card) or prospects.best_six == _UNKNOWN:
            prospects.deadwood[card] = weigh_discards(join(hand, 1 << card), without, rules)
            if not holds(useful, card):
                prospects.best_six = max(_least_keeping(without, place_of(hand, card)) - rules.card_points[card], 0)
        else:
            prospects.deadwood[card] = min(game.deadwood[seat], prospects.best_six + rules.card_points[card])


@kernel
def _least_keeping(without: Array, kept: int) -> int:
    least: int = without[(kept + 1) % CHOICES]
    for place in range(CHOICES):
        least = min(least, least if place == kept else without[place])
    return least


@kernel
def _describe_next(game: Game, seat: int, after: Array, rules: RuleRecord, out: Array) -> None:
    completing = completers(game.hands[seat] & NATURALS)
    gain = closes = clean = completes = 0
    for place in range(game.stock_size):
        card = game.stock[place]
        gain += game.deadwood[seat] - after[card]
        closes += after[card] <= rules.close_threshold
        clean += after[card] == 0
        completes += holds(completing, card)
    share = 4 / max(game.stock_size, 1)
    out[0], out[1], out[2], out[3] = gain * share / 16, closes * share, clean * share, completes * share


@entry
def describe_hidden(game: Game, prospects: Array, rules: RuleRecord, out: Record) -> None:
    """Fill in a HIDDEN record, which comes in as zeros. It also brings the `prospects` of seven cards up to date."""
    seat, other = game.mover, 1 - game.mover
    mine, theirs, deadwood = game.hands[seat] & NATURALS, game.hands[other] & NATURALS, game.deadwood[other]
    for rank in range(RANKS):
        out.their_ranks[rank] = count(theirs & ACES << rank) / 2
    out.their_jokers, out.their_deadwood = jokers_in(game.hands[other]), deadwood * (2 / SCALE)
    for step, points in enumerate(NEARLY_OUT):
        out.they_are_nearly_out[step] = max(1 - deadwood * (1 / points), 0)
    room = rules.score_limit - game.scores[other] - deadwood
    out.they_can_close, out.they_stay_in = deadwood <= rules.close_threshold, room >= 0
    out.their_room = clamp(room, -32, 32) / 32
    my_loose, their_loose = loose(mine), loose(theirs)
    out.their_melded = count(theirs & ~their_loose) / 4
    out.their_outs = count(completers(their_loose) & ~(mine | theirs | game.pile_cards)) / 4
    out.their_layoffs = points_of(their_loose & completers(mine & ~my_loose), rules) / 8
    out.my_layoffs = points_of(my_loose & completers(theirs & ~their_loose), rules) / 8
    out.my_cards_they_want = count(my_loose & completers(theirs)) / 2
    for anyone in range(PLAYERS):
        if anyone == other or game.phase == DRAWING:
            foresee(game, anyone, rules, prospects[anyone])
            _describe_next(
                game, anyone, prospects[anyone].deadwood, rules, out.my_next if anyone == seat else out.their_next
            )


@entry
def describe_luck(game: Game, prospects: Array, rules: RuleRecord, out: Record) -> None:
    """Fill in a LUCK record, which comes in as zeros, for the card that the mover is about to draw from the stock.

    The stock's order is all that chance decides here, so each feature is zero on average whatever went before.
    """
    seat, other = game.mover, 1 - game.mover
    my_loose = loose(game.hands[seat])
    completing, melding = completers(game.hands[seat] & NATURALS), completers(my_loose)
    wanted, room = completers(game.hands[other] & NATURALS), rules.score_limit - game.scores[seat]
    share = 1 / game.stock_size
    for place in range(game.stock_size):
        card, weight = game.stock[place], (place == game.stock_size - 1) - share
        mine, theirs = prospects[seat].deadwood[card], prospects[other].deadwood[card]
        closes = mine <= rules.close_threshold
        out.gain += weight * (game.deadwood[seat] - mine) / 16
        out.closes += weight * closes
        out.clean += weight * (mine == 0)
        out.nearly_out += weight * max(16 - mine, 0) / 16
        out.stays_in += weight * (mine <= room)
        out.closing_deadwood += weight * (closes * min(mine, 8)) / 4
        if card == JOKER:
            out.joker += weight
            continue
        out.completes += weight * holds(completing, card)
        out.new_meld += weight * holds(melding, card)
        out.loose_partners += weight * partners(around(card, my_loose)) / 2
        out.points += weight * rules.card_points[card] / 8
        passed_on = weight * (mine == game.deadwood[seat])
        out.their_gain += passed_on * (game.deadwood[other] - theirs) / 16
        out.they_close += passed_on * (theirs <= rules.close_threshold)
        out.they_are_clean += passed_on * (theirs == 0)
        out.completes_theirs += passed_on * holds(wanted, card)
