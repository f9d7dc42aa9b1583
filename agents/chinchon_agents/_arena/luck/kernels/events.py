"""The luck of each event of chance in a match: the value of what came, less the mean value of what could have."""

import numpy as np

from chinchon_env.kernels.chance import branch, shuffle, stream_for
from chinchon_env.kernels.deck import DECK_SIZE, HAND_SIZE, JOKER, PLAYERS, less, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.play import lay_out, reshuffle, up_card
from chinchon_env.kernels.state import DRAWING, Array, Game, Terms

from .desk import Desk, Weights
from .match import begin_round, chance_between_rounds
from .moves import find_move, learn_from, list_moves, meet_players
from .prospects import face_down
from .value import START, advance, copy_prospects, foresee_seats, value

EVENT_KINDS = ("lot", "deal", "draw")
LOT, DEAL, DRAW = range(len(EVENT_KINDS))
EVENT = np.dtype([("kind", "i8"), ("decision", "i8"), ("seat", "i8"), ("value", "f8"), ("expected", "f8")])
_FRESH_DEALS = 16


@kernel
def _fresh_stream(game: Game) -> np.uint64:
    """Chance for fresh deals, as a hash of the real one: the same for the same record, and unrelated to its value.

    One stream for all matches would repeat its error in each of them, and that is a bias.
    """
    return branch(stream_for(np.uint64(game.round), game.hands[0], game.hands[1], 0), up_card(game))


@kernel
def _deal_afresh(game: Game, number: int, terms: Terms) -> None:
    """Replace a real deal. Fresh ones come in twos, with the hands swapped, which cancels most of their own luck."""
    deck, size = scratch(DECK_SIZE), JOKER + terms.jokers
    for place in range(DECK_SIZE):
        deck[place] = min(place, JOKER)
    shuffle(deck, size, branch(_fresh_stream(game), number // PLAYERS))
    if number % PLAYERS:
        for place in range(size - HAND_SIZE, size):
            deck[place], deck[place - HAND_SIZE] = deck[place - HAND_SIZE], deck[place]
    lay_out(game, deck, terms)


@kernel
def _weigh_deal(
    positions: Array, i: int, games: Array, desk: Desk, weights: Weights, terms: Terms
) -> tuple[float, float]:
    """The value of the deal at a position, and the mean value of fresh ones."""
    came = total = 0.0
    for number in range(_FRESH_DEALS + 1):
        games[START], is_real = positions[i], number == _FRESH_DEALS
        if not is_real:
            _deal_afresh(games[START], number, terms)
        foresee_seats(games[START], desk.prospects[START], terms)
        came = value(games, desk, weights, terms)
        total += 0 if is_real else came
    return came, total / _FRESH_DEALS


@kernel
def _weigh_draw(
    positions: Array, i: int, games: Array, desk: Desk, weights: Weights, terms: Terms
) -> tuple[float, float]:
    """The value of the card drawn from the stock at a position, and the mean value of all the cards in it."""
    seat = positions[i].mover
    drawn = lowest_card(less(positions[i + 1].hands[seat], positions[i].hands[seat]))
    rest = stock = face_down(positions[i], terms)
    came = total = 0.0
    while rest:
        card = lowest_card(rest)
        rest &= rest - 1
        games[START] = positions[i]
        game = games[START]
        if game.stock_size == 0:
            reshuffle(game)
        game.stock[game.stock_size - 1] = card  # the cards under it are never read
        advance(game, np.int64(DRAW_STOCK), terms)
        copy_prospects(desk.real_prospects, desk.prospects[START])
        worth = value(games, desk, weights, terms)
        came, total = worth if card == drawn else came, total + worth
    return came, total / count(stock)


@kernel
def _note(event: Array, kind: int, decision: int, seat: int, came: float, expected: float) -> None:
    event.kind, event.decision, event.seat, event.value, event.expected = kind, decision, seat, came, expected


@kernel
def is_dealt(game: Game) -> bool:
    return bool(game.turn == 0 and game.phase == DRAWING)


@kernel
def watch(game: Game, action: int, desk: Desk, weights: Weights, terms: Terms) -> tuple[int, int]:
    """Learn from a decision of the match. Returns how many moves were listed, and which of them was made."""
    foresee_seats(game, desk.real_prospects, terms)
    found = list_moves(game, desk.real_prospects, desk, weights, terms)
    move = find_move(action, found, desk)
    learn_from(game, move, desk)
    return found, move


@entry
def find_luck(
    positions: Array, actions: Array, rules: Array, model: Array, games: Array, desks: Array, events: Array
) -> int:
    """Write a match's events, and return how many. `positions` is the game before each action, and after the last.

    `games` and `desks` are blank room to work in. What the value knows of the players comes from their earlier moves.
    """
    terms, weights, desk = rules[0], model[0], desks[0]
    meet_players(desk)
    _note(events[0], LOT, 0, positions[0].first, chance_between_rounds(positions[0], desk, weights, terms), 0.5)
    found = 1
    for i, game in enumerate(positions):
        if is_dealt(game):
            begin_round(game, desk, weights, terms)
            came, expected = _weigh_deal(positions, i, games, desk, weights, terms)
            _note(events[found], DEAL, i, game.first, came, expected)
            found += 1
        if i < len(actions):
            watch(game, actions[i], desk, weights, terms)
            if actions[i] == DRAW_STOCK:
                came, expected = _weigh_draw(positions, i, games, desk, weights, terms)
                _note(events[found], DRAW, i, game.mover, came, expected)
                found += 1
    return found
