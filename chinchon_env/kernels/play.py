"""A match from the deal to the winner.

Every match ends: a round has `max_turns` turns at most, and a match `max_rounds` rounds.
"""

from .chance import DEAL, FIRST_PLAYER, RESHUFFLE, below, shuffle, stream_for
from .deck import DECK_SIZE, HAND_SIZE, JOKER, NATURALS, NO_CARD, ONE_JOKER, PLAYERS, holds, join, less
from .jit import entry, kernel
from .layout import ACTIONS, CLOSE, DISCARD, DRAW_STOCK, TAKE_UP_CARD
from .machine import scratch
from .melds import deadwood_of, place_of, weigh_discards
from .showdown import closer_points, defend, kind_of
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
def card_moved(game: Game, action: int) -> int:
    """The card of an action that has just been played. One that has left the stock still stands in its place there."""
    if action >= DISCARD:
        return card_of(action)
    return int(game.stock[game.stock_size] if action == DRAW_STOCK else game.last_taken)


@kernel
def add_to_pile(game: Game, card: int) -> None:
    game.pile[game.pile_size] = card
    game.pile_size += 1
    game.pile_cards = join(game.pile_cards, 1 << card)


@kernel
def weigh(game: Game, rules: RuleRecord) -> None:
    """Value the eight cards that the mover has to choose from."""
    hand = game.hands[game.mover]
    if game.phase == DRAWING:
        hand = join(hand, 1 << up_card(game))
    game.best_without = weigh_discards(hand, game.without, rules)


@entry
def value_hands(game: Game, rules: RuleRecord) -> None:
    """Work out what depends on the hands, after they were set by hand."""
    weigh(game, rules)
    for seat in range(PLAYERS):
        holds_eight = seat == game.mover and game.phase == DISCARDING
        game.deadwood[seat] = game.best_without if holds_eight else deadwood_of(game.hands[seat], rules)


@kernel
def lay_out(game: Game, deck: Array, rules: RuleRecord) -> None:
    """Start a round from a deck, top card last: seven cards for each seat, the up-card, and the stock."""
    top = JOKER + rules.jokers
    for seat in range(PLAYERS):
        hand = 0
        for _ in range(HAND_SIZE):
            top -= 1
            hand = join(hand, 1 << deck[top])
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
    for place in range(DECK_SIZE):
        deck[place] = min(place, JOKER)
    shuffle(deck, JOKER + rules.jokers, stream_for(game.seed, game.match, DEAL, game.round))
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
def may_close(game: Game, deadwood: int, rules: RuleRecord) -> bool:
    return bool((deadwood <= rules.close_threshold) & (rules.first_turn_close | (game.turn >= PLAYERS)))


@kernel
def card_of(action: int) -> int:
    return action - (CLOSE if action >= CLOSE else DISCARD)


@kernel
def is_legal(game: Game, action: int, rules: RuleRecord) -> bool:
    """Whether the mover of an unfinished game may play an action, whatever its number."""
    hand = game.hands[game.mover]
    if 0 <= action < CLOSE:
        return holds(_DRAWS if game.phase == DRAWING else (hand & (NATURALS | ONE_JOKER)) << DISCARD, action)
    if not CLOSE <= action < ACTIONS or game.phase == DRAWING or not holds(hand, action - CLOSE):
        return False
    return may_close(game, game.without[place_of(hand, action - CLOSE)], rules)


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
def _draw_stock(game: Game, rules: RuleRecord) -> None:
    seat = game.mover
    game.passes[seat] |= 1 << up_card(game)
    if game.stock_size == 0:
        reshuffle(game)
    game.stock_size -= 1
    game.hands[seat] = join(game.hands[seat], 1 << game.stock[game.stock_size])
    if game.stock_size == 0:  # with no card left face down, each player can deduce the other's hand
        for anyone in range(PLAYERS):
            game.known[anyone] = game.hands[anyone]
    game.phase = DISCARDING
    weigh(game, rules)


@kernel
def _take_up_card(game: Game) -> None:
    seat, card = game.mover, up_card(game)
    game.pile_size -= 1
    game.pile_cards = less(game.pile_cards, 1 << card)
    game.hands[seat] = join(game.hands[seat], 1 << card)
    game.known[seat] = join(game.known[seat], 1 << card)
    game.phase, game.last_taken = DISCARDING, card  # these eight cards were weighed when the turn began


@kernel
def _discard(game: Game, card: int) -> None:
    seat = game.mover
    game.deadwood[seat] = game.without[place_of(game.hands[seat], card)]
    game.hands[seat] = less(game.hands[seat], 1 << card)
    game.known[seat] = less(game.known[seat], 1 << card)
    game.discards[seat] |= 1 << card
    add_to_pile(game, card)
    game.turn += 1


@entry
def _score_round(game: Game, kind: int, rules: RuleRecord) -> None:
    closer, defender = game.mover, 1 - game.mover
    game.kind, game.closer, game.turns, game.laid_off = kind, NOBODY if kind == STALEMATE else closer, game.turn, 0
    for seat in range(PLAYERS):
        game.shown[seat] = game.hands[seat]
        game.points[seat] = 0 if kind == CHINCHON else game.deadwood[seat]
    if kind != CHINCHON and kind != STALEMATE:
        game.points[closer] = closer_points(kind, game.deadwood[closer], rules)
        game.points[defender] = defend(game.hands[closer], game.deadwood[closer], game.hands[defender], rules)[0]
        game.laid_off = game.deadwood[defender] - game.points[defender]
    for seat in range(PLAYERS):
        game.scores[seat] += game.points[seat]
    game.round += 1


@kernel
def scores_decide(game: Game, rules: RuleRecord) -> bool:
    """Whether somebody is out. If both are, the lower score wins, and equal scores play another round."""
    return bool(max(game.scores[0], game.scores[1]) > rules.score_limit and game.scores[0] != game.scores[1])


@kernel
def _judge(game: Game, rules: RuleRecord) -> None:
    """End the episode if the round just scored ends it."""
    if game.kind == CHINCHON:
        game.phase, game.winner = OVER, game.closer
    elif rules.one_round:
        game.phase = OVER
        game.winner = NOBODY if game.points[0] == game.points[1] else int(game.points[1] < game.points[0])
    elif scores_decide(game, rules):
        game.phase, game.winner = OVER, int(game.scores[1] < game.scores[0])
    elif game.round >= rules.max_rounds:
        game.phase, game.truncated = OVER, True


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
    _discard(game, card_of(action))
    kind = kind_of(game.hands[game.mover], game.deadwood[game.mover])
    closes = action >= CLOSE or kind == CHINCHON  # any discard that leaves a Chinchón wins
    if closes or game.turn >= rules.max_turns:
        _score_round(game, kind if closes else STALEMATE, rules)
        _judge(game, rules)
        if game.phase != OVER:
            game.first = next_first(game.first)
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
    return result if game.kind == CHINCHON else float((game.points[1] - game.points[0]) / rules.score_limit)
