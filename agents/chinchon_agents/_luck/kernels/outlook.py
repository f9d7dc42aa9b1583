"""The outlook of a round whose mover is about to draw from the stock: a network that sees both hands."""

from chinchon_env.kernels.deck import JOKER, PLAYERS, holds, join, jokers_in, less, lowest_card
from chinchon_env.kernels.jit import kernel
from chinchon_env.kernels.machine import count
from chinchon_env.kernels.melds import best_melds, is_meld
from chinchon_env.kernels.play import up_card
from chinchon_env.kernels.state import Array, Game, RuleRecord

from .match import points_left
from .networks import capped, linear, put, rectified, softmax
from .prospects import face_down, outs, partners
from .splice import spliced
from .workspace import ENDINGS, Weights, Workspace

_PARTNERED = 3  # points by which a card with a partner is less likely to go


@kernel
def _describe_draws(seat: int, game: Game, prospects: Array, stock: int, row: Array, at: int, rules: RuleRecord) -> int:
    """What the stock holds for a seat, and what the other seat gains from the cards that this one would throw back."""
    mine, theirs = prospects[seat], prospects[1 - seat]
    deadwood, their_deadwood, limit = game.deadwood[seat], game.deadwood[1 - seat], rules.close_threshold
    left = points_left(game.scores[seat], rules)
    total = closes = cleans = close_by = within_reach = melds = safe = fed = fed_closes = 0
    least, rest = deadwood, stock
    while rest:
        card = lowest_card(rest)
        rest &= rest - 1
        after, useless = mine[card], mine[card] >= deadwood - 1
        total, least = total + after, min(least, after)
        closes += after <= limit
        cleans += after == 0
        close_by += after <= limit + 5
        within_reach += after <= limit + 13
        melds += after <= deadwood - 10
        safe += after < left
        fed += useless * (their_deadwood - theirs[card])
        fed_closes += useless & (theirs[card] <= limit)
    size = count(stock)
    return put(row, at, (
        capped(deadwood - total / size, 12.0),
        capped(least, 20.0),
        3 * closes / size,
        5 * cleans / size,
        2 * close_by / size,
        within_reach / size,
        3 * melds / size,
        safe / size,
        capped(fed / size, 4.0),
        5 * fed_closes / size,
    ))  # fmt: skip


@kernel
def _describe_hand(
    seat: int,
    game: Game,
    loose: int,
    their_melds: tuple[int, int],
    prospects: Array,
    row: Array,
    at: int,
    rules: RuleRecord,
) -> int:
    """A seat's loose cards, and what the three that it is likeliest to discard would do for the other seat."""
    deadwood, left = game.deadwood[seat], points_left(game.scores[seat], rules)
    partnered, rest = partners(loose, rules), loose
    first = second = third = laid_off = low = 0  # the first three are a card, under how readily it goes
    while rest:
        card = lowest_card(rest)
        rest &= rest - 1
        points = rules.card_points[card]
        ready = (1 if card == JOKER else 2 * (points + _PARTNERED * (not holds(partnered, card)))) << 8 | 63 - card
        first, second, third = max(first, ready), max(second, min(first, ready)), max(third, min(second, ready))
        low += points <= 3
        if rules.layoffs:
            fits = is_meld(join(their_melds[0], 1 << card), rules) or is_meld(join(their_melds[1], 1 << card), rules)
            laid_off += points * fits
    at = put(row, at, (
        capped(deadwood, 60.0),
        capped(deadwood, 15.0),
        capped(count(loose), 7.0),
        1.0 * (count(loose) <= 2),
        1.0 * (count(loose) == 3),
        1.0 * (count(loose) == 4),
        capped(count(loose & partnered), 4.0),
        capped(low, 3.0),
        1.0 * (jokers_in(game.hands[seat]) > 0),
        1.0 * (jokers_in(game.hands[seat]) > 1),
        1.0 * jokers_in(loose),
        capped(laid_off, 15.0),
        capped(left, 60.0),
        capped(left, 12.0),
        capped(deadwood - laid_off - left, 15.0),
    ))  # fmt: skip
    for ready in (first, second, third):
        card = 63 - (ready & 63)
        after = prospects[1 - seat, card] if ready else game.deadwood[1 - seat]
        at = put(row, at, (
            capped(ready >> 8, 26.0),
            capped(game.deadwood[1 - seat] - after, 20.0),
            1.0 * (after <= rules.close_threshold),
        ))  # fmt: skip
    return at


@spliced
def describe_round(game: Game, prospects: Array, work: Workspace, rules: RuleRecord) -> None:
    """Write the features, the mover's first. They know the stock only as a set."""
    row, stock = work.features, face_down(game, rules)
    melds = best_melds(game.hands[0], rules)[1:], best_melds(game.hands[1], rules)[1:]
    at = 0
    for side in range(PLAYERS):
        seat = game.mover ^ side
        hand, styles = game.hands[seat], work.styles[seat]
        loose = less(hand, join(melds[seat][0], melds[seat][1]))
        at = _describe_draws(seat, game, prospects, stock, row, at, rules)
        at = _describe_hand(seat, game, loose, melds[1 - seat], prospects, row, at, rules)
        at = put(row, at, (styles[0], styles[1], styles[2], styles[3]))
        at = put(row, at, (
            capped(count(outs(loose, rules) & stock), 6.0),
            capped(count(partners(loose, rules) & stock), 20.0),
            capped(count(outs(hand, rules) & ~outs(loose, rules) & stock), 6.0),
            capped(count(game.known[seat]), 4.0),
        ))  # fmt: skip
    put(row, at, (
        capped(game.turn, 16.0),
        capped(count(stock), 27.0),
        jokers_in(stock) / 2,
        capped(rules.card_points[up_card(game)], 25.0),
    ))  # fmt: skip


@spliced
def outlook(game: Game, prospects: Array, work: Workspace, weights: Weights, rules: RuleRecord) -> float:
    """Seat 0's chance of winning the match, as the network mixes the round's endings."""
    describe_round(game, prospects, work, rules)
    rectified(work.features, weights.outlook_first, work.first)
    rectified(work.first, weights.outlook_second, work.second)
    linear(work.second, weights.outlook_scores, work.first)
    softmax(work.first[: PLAYERS * ENDINGS])
    chance = 0.0
    for side in range(PLAYERS):
        for ending in range(ENDINGS):
            chance += work.first[side * ENDINGS + ending] * work.endings[game.mover ^ side, ending]
    return chance
