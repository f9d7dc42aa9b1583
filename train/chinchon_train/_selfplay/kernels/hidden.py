"""What only the critic knows: the opponent's hand, the cards in the stock, and so the luck of a draw."""

from chinchon_agents.network.kernels.features import clamp, of_rank
from chinchon_agents.network.kernels.neighbours import around, how_many
from chinchon_agents.network.kernels.records import Record
from chinchon_env.kernels.deck import JOKER, NATURALS, PLAYERS, RANKS, alone, jokers_in
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import SCALE
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.melds import points_of
from chinchon_env.kernels.prospects import completers, foresee, in_no_triple
from chinchon_env.kernels.state import DRAWING, Array, Game, RuleRecord

from .records import NEARLY_OUT


@kernel
def _look_ahead(game: Game, seat: int, rules: RuleRecord, prospects: Record) -> None:
    """Bring a seat's PROSPECTS up to date for the cards in the stock."""
    if game.hands[seat] != prospects.hand:
        prospects.hand, prospects.foreseen = game.hands[seat], 0
    stock = 0
    for place in range(game.stock_size):
        stock |= alone(game.stock[place])
    foresee(prospects.hand, stock & ~prospects.foreseen, prospects.deadwood, rules)
    prospects.foreseen |= stock


@kernel
def _describe_next(game: Game, seat: int, after: Array, rules: RuleRecord, out: Array) -> None:
    completing = completers(line_up(game.hands[seat], rules) & NATURALS, rules)
    gain = closes = clean = completes = 0
    for place in range(game.stock_size):
        card = game.stock[place]
        gain += game.deadwood[seat] - after[card]
        closes += after[card] <= rules.close_threshold
        clean += after[card] == 0
        completes += completing >> rules.spots[card] & 1
    share = 4 / max(game.stock_size, 1)
    out[0], out[1], out[2], out[3] = gain * share / 16, closes * share, clean * share, completes * share


@entry
def describe_hidden(game: Game, prospects: Array, rules: RuleRecord, out: Record) -> None:
    """Fill in a HIDDEN record, which comes in as zeros. It also brings the `prospects` up to date."""
    seat, other = game.mover, 1 - game.mover
    mine, theirs, deadwood = (
        line_up(game.hands[seat], rules) & NATURALS,
        line_up(game.hands[other], rules) & NATURALS,
        game.deadwood[other],
    )
    for rank in range(RANKS):
        out.their_ranks[rank] = of_rank(theirs, rank, rules) / 2
    out.their_jokers, out.their_deadwood = jokers_in(line_up(game.hands[other], rules)), deadwood * (2 / SCALE)
    for step, points in enumerate(NEARLY_OUT):
        out.they_are_nearly_out[step] = max(1 - deadwood * (1 / points), 0)
    room = rules.out_above - game.scores[other] - deadwood
    out.they_can_close, out.they_stay_in = deadwood <= rules.close_threshold, room >= 0
    out.their_room = clamp(room, -32, 32) / 32
    my_loose, their_loose = in_no_triple(mine, rules), in_no_triple(theirs, rules)
    out.their_melded = count(theirs & ~their_loose) / 4
    out.their_outs = count(completers(their_loose, rules) & ~(mine | theirs | line_up(game.pile_cards, rules))) / 4
    out.their_layoffs = points_of(their_loose & completers(mine & ~my_loose, rules), rules) / 8
    out.my_layoffs = points_of(my_loose & completers(theirs & ~their_loose, rules), rules) / 8
    out.my_cards_they_want = count(my_loose & completers(theirs, rules)) / 2
    for anyone in range(PLAYERS):
        if anyone == other or game.phase == DRAWING:
            _look_ahead(game, anyone, rules, prospects[anyone])
            _describe_next(
                game, anyone, prospects[anyone].deadwood, rules, out.my_next if anyone == seat else out.their_next
            )


@entry
def describe_luck(game: Game, prospects: Array, rules: RuleRecord, out: Record) -> None:
    """Fill in a LUCK record, which comes in as zeros, for the card that the mover is about to draw from the stock.

    The stock's order is all that chance decides here, so each feature is zero on average whatever went before.
    """
    seat, other = game.mover, 1 - game.mover
    my_loose = in_no_triple(line_up(game.hands[seat], rules), rules)
    completing, melding = completers(line_up(game.hands[seat], rules) & NATURALS, rules), completers(my_loose, rules)
    wanted, room = completers(line_up(game.hands[other], rules) & NATURALS, rules), rules.out_above - game.scores[seat]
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
        spot = rules.spots[card]
        if spot == JOKER:
            out.joker += weight
            continue
        out.completes += weight * (completing >> spot & 1)
        out.new_meld += weight * (melding >> spot & 1)
        out.loose_partners += weight * how_many(around(spot, my_loose, rules)) / 2
        out.points += weight * rules.card_points[card] / 8
        passed_on = weight * (mine == game.deadwood[seat])
        out.their_gain += passed_on * (game.deadwood[other] - theirs) / 16
        out.they_close += passed_on * (theirs <= rules.close_threshold)
        out.they_are_clean += passed_on * (theirs == 0)
        out.completes_theirs += passed_on * (wanted >> spot & 1)
