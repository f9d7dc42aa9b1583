"""A match from the deal to the winner.

Every match ends: a round has `max_turns` turns at most, and a match `max_rounds` rounds.
"""

from .chance import DEAL, FIRST_PLAYER, RESHUFFLE, below, shuffle, stream_for
from .deck import (
    DECK_SIZE,
    HAND_SIZE,
    NO_CARD,
    PLAYERS,
    alone,
    by_number,
    join,
    less,
    list_cards,
    lowest_card,
    place_of,
)
from .jit import entry, kernel
from .layout import DISCARD, DRAW_STOCK, TAKE_UP_CARD
from .line import line_up
from .machine import scratch
from .melds import closing_deadwood, deadwood_of, weigh_discards
from .showdown import closer_points, defend, kind_of, wins_match
from .state import CHINCHON, DISCARDING, DRAWING, NO_ROUND, NOBODY, OVER, STALEMATE, Array, Game, RuleRecord

_DRAWS = 1 << DRAW_STOCK | 1 << TAKE_UP_CARD


@kernel
def up_card(game: Game) -> int:
    return int(game.pile[game.pile_size - 1]) if game.pile_size else NO_CARD


@kernel
def mover_at(first: int, turn: int) -> int:
    """Who plays a turn of the round that `first` starts."""
    return (first + turn) % PLAYERS


@kernel
def next_first(first: int) -> int:
    """The start alternates from round to round."""
    return 1 - first


@kernel
def card_moved(game: Game, action: int, rules: RuleRecord) -> int:
    """The card of an action that has just been played. One that has left the stock still stands in its place there."""
    if action >= DISCARD:
        return card_of(action, rules)
    return int(game.stock[game.stock_size] if action == DRAW_STOCK else game.last_taken)


@kernel
def add_to_pile(game: Game, card: int) -> None:
    game.pile[game.pile_size] = card
    game.pile_size += 1
    game.pile_cards = join(game.pile_cards, alone(card))


@kernel
def weigh(game: Game, rules: RuleRecord) -> None:
    """Value the cards that the mover has to choose from."""
    hand = game.hands[game.mover]
    if game.phase == DRAWING:
        hand = join(hand, alone(up_card(game)))
    game.best_without = weigh_discards(hand, game.without, rules)


@entry
def value_hands(game: Game, rules: RuleRecord) -> None:
    """Work out what depends on the hands, after they were set by hand."""
    weigh(game, rules)
    for seat in range(PLAYERS):
        has_drawn = seat == game.mover and game.phase == DISCARDING
        game.deadwood[seat] = game.best_without if has_drawn else deadwood_of(game.hands[seat], rules)


@kernel
def lay_out(game: Game, deck: Array, rules: RuleRecord) -> None:
    """Start a round from a deck, top card last: a hand for each seat, the up-card, and the stock."""
    top = rules.deck_size
    for seat in range(PLAYERS):
        hand = 0
        for _ in range(rules.hand_size):
            top -= 1
            hand = join(hand, alone(deck[top]))
        game.hands[seat], game.deadwood[seat] = hand, deadwood_of(hand, rules)
        game.known[seat] = game.discards[seat] = game.passes[seat] = 0
    game.pile_size = game.pile_cards = 0
    add_to_pile(game, deck[top - 1])
    game.stock_size = top - 1
    for place in range(top - 1):
        game.stock[place] = deck[place]
    game.turn = game.reshuffles = 0
    game.mover, game.phase, game.last_action = game.first, DRAWING, NO_CARD
    weigh(game, rules)


@entry
def deal(game: Game, rules: RuleRecord) -> None:
    deck = scratch(DECK_SIZE)
    shuffle(deck, list_cards(rules.deck, deck), stream_for(game.seed, game.match, DEAL, game.round))
    lay_out(game, deck, rules)


@kernel
def clear_match(game: Game) -> None:
    for seat in range(PLAYERS):
        game.scores[seat] = game.shown[seat] = game.points[seat] = 0
    game.round = game.laid_off = game.turns = 0
    game.kind, game.closer, game.winner, game.truncated = NO_ROUND, NOBODY, NOBODY, False


@kernel
def start_match(game: Game, rules: RuleRecord) -> None:
    clear_match(game)
    game.first = below(stream_for(game.seed, game.match, FIRST_PLAYER, 0), 0, PLAYERS)
    deal(game, rules)


@kernel
def low_enough(game: Game, deadwood: int, rules: RuleRecord) -> bool:
    """Whether the mover may close with this deadwood, but for `max_loose`."""
    return bool((deadwood <= rules.close_threshold) & (rules.first_turn_close | (game.turn >= PLAYERS)))


@entry
def closing_discards(game: Game, hand: int, rules: RuleRecord) -> int:
    """The cards that the mover may close with, by number. Of `game`, only `turn` and `without` are read."""
    closes, rest = 0, hand
    for place in range(rules.hand_size + 1):
        card, deadwood = lowest_card(rest), game.without[place]
        if rules.max_loose < HAND_SIZE and deadwood <= rules.close_threshold:
            deadwood = closing_deadwood(less(hand, alone(card)), deadwood, rules)
        closes |= low_enough(game, deadwood, rules) << card
        rest &= rest - 1
    return closes


@kernel
def card_of(action: int, rules: RuleRecord) -> int:
    return int(action - (rules.close if action >= rules.close else DISCARD))


@kernel
def is_legal(game: Game, action: int, rules: RuleRecord) -> bool:
    """Whether the mover of an unfinished game may play an action, whatever its number."""
    hand = game.hands[game.mover]
    if 0 <= action < rules.close:
        return bool((_DRAWS if game.phase == DRAWING else by_number(hand) << DISCARD) >> action & 1)
    if not rules.close <= action < rules.actions or game.phase == DRAWING:
        return False
    return bool(closing_discards(game, hand, rules) >> action - rules.close & 1)


@entry
def reshuffle(game: Game) -> None:
    """Turn the pile, less its top card, into a new stock."""
    top = up_card(game)
    game.stock_size = game.pile_size - 1
    for place in range(game.stock_size):
        game.stock[place] = game.pile[place]
    shuffle(
        game.stock, game.stock_size, stream_for(game.seed, game.match, RESHUFFLE, game.round << 16 | game.reshuffles)
    )
    game.reshuffles += 1
    game.pile_size = game.pile_cards = 0
    add_to_pile(game, top)


@kernel
def deduce_hands(game: Game) -> None:
    """With no card left face down, each player can deduce the other's hand."""
    for seat in range(PLAYERS):
        game.known[seat] = game.hands[seat]


@kernel
def _draw_stock(game: Game, rules: RuleRecord) -> None:
    seat = game.mover
    game.passes[seat] |= alone(up_card(game))
    if game.stock_size == 0:
        reshuffle(game)
    game.stock_size -= 1
    game.hands[seat] = join(game.hands[seat], alone(game.stock[game.stock_size]))
    if game.stock_size == 0:
        deduce_hands(game)
    game.phase = DISCARDING
    weigh(game, rules)


@kernel
def _take_up_card(game: Game) -> None:
    seat, card = game.mover, up_card(game)
    game.pile_size -= 1
    game.pile_cards = less(game.pile_cards, alone(card))
    game.hands[seat] = join(game.hands[seat], alone(card))
    game.known[seat] = join(game.known[seat], alone(card))
    game.phase, game.last_taken = DISCARDING, card  # these cards were weighed when the turn began


@kernel
def _discard(game: Game, card: int) -> None:
    seat = game.mover
    game.deadwood[seat] = game.without[place_of(game.hands[seat], card)]
    game.hands[seat] = less(game.hands[seat], alone(card))
    game.known[seat] = less(game.known[seat], alone(card))
    game.discards[seat] |= alone(card)
    add_to_pile(game, card)
    game.turn += 1


@entry
def _score_round(game: Game, closes: bool, rules: RuleRecord) -> None:
    closer, defender = game.mover, 1 - game.mover
    game.kind, game.closer, game.turns, game.laid_off = STALEMATE, NOBODY, game.turn, 0
    for seat in range(PLAYERS):
        game.shown[seat], game.points[seat] = game.hands[seat], game.deadwood[seat]
    if closes:
        hand, theirs = game.hands[closer], line_up(game.hands[defender], rules)
        deadwood = closing_deadwood(hand, game.deadwood[closer], rules)
        game.kind, game.closer = kind_of(hand, deadwood, rules), closer
        left = defend(line_up(hand, rules), deadwood, theirs, rules)[0]
        game.points[closer], game.laid_off = closer_points(game.kind, deadwood, rules), game.deadwood[defender] - left
        game.points[defender] = 0 if wins_match(game.kind, rules) else left
    for seat in range(PLAYERS):
        game.scores[seat] += game.points[seat]
    game.round += 1


@kernel
def scores_decide(game: Game, rules: RuleRecord) -> bool:
    """Whether somebody is out. If both are, the lower score wins, and equal scores play another round."""
    return bool(max(game.scores[0], game.scores[1]) > rules.out_above and game.scores[0] != game.scores[1])


@kernel
def _lower(points: Array) -> int:
    return NOBODY if points[0] == points[1] else int(points[1] < points[0])


@kernel
def _judge(game: Game, rules: RuleRecord) -> None:
    """End the episode if the round just scored ends it."""
    if wins_match(game.kind, rules):
        game.phase, game.winner = OVER, game.closer
    elif rules.one_round:
        game.phase, game.winner = OVER, _lower(game.points)
    elif scores_decide(game, rules) or (rules.fixed_rounds and game.round >= rules.max_rounds):
        game.phase, game.winner = OVER, _lower(game.scores)
    elif game.round >= rules.max_rounds:
        game.phase, game.truncated = OVER, True


@kernel
def end_round(game: Game, closes: bool, rules: RuleRecord) -> None:
    """After the mover's discard, by a close or by a stalemate."""
    _score_round(game, closes, rules)
    _judge(game, rules)
    if game.phase != OVER:
        game.first = next_first(game.first)


@kernel
def play(game: Game, action: int, rules: RuleRecord) -> bool:
    """Play a legal action and return whether it ended the round. The caller deals the next, unless the game is OVER."""
    game.last_action = action
    if action < DISCARD:
        if action == DRAW_STOCK:
            _draw_stock(game, rules)
        elif action == TAKE_UP_CARD:
            _take_up_card(game)
        game.deadwood[game.mover] = game.best_without
        return False
    _discard(game, card_of(action, rules))
    kind = kind_of(game.hands[game.mover], game.deadwood[game.mover], rules)
    closes = action >= rules.close or kind == CHINCHON  # any discard that leaves a Chinchón ends the round
    if closes or game.turn >= rules.max_turns:
        end_round(game, closes, rules)
        return True
    game.mover, game.phase = 1 - game.mover, DRAWING
    weigh(game, rules)
    return False


@entry
def advance(game: Game, action: int, rules: RuleRecord) -> bool:
    """Play a legal action and return whether it ended the round. If the episode goes on, the next is then dealt."""
    ended = play(game, action, rules)
    if ended and game.phase != OVER:
        deal(game, rules)
    return ended


@kernel
def forfeit(game: Game) -> None:
    game.phase, game.winner = OVER, 1 - game.mover


@kernel
def reward_of(game: Game, forfeited: bool, rules: RuleRecord) -> float:
    """Seat 0's reward for the round that has just ended. Seat 1 gets the opposite."""
    result = 0.0 if game.winner == NOBODY else 1.0 - 2.0 * game.winner
    if not rules.pay_points:
        return result
    if forfeited:  # which is worth no more than the worst round that can be played
        widest = (rules.max_score - rules.score_limit - rules.min_score) // rules.max_rounds
        return float(max(2.0, widest / rules.score_limit) * result)
    return result if wins_match(game.kind, rules) else float((game.points[1] - game.points[0]) / rules.score_limit)
