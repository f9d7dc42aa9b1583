"""The luck of each event of chance in a match: the value of what came, less the mean value of what could have."""

import numpy as np

from chinchon_env.kernels.chance import branch, shuffle, stream_for
from chinchon_env.kernels.deck import DECK_SIZE, HAND_SIZE, JOKER, PLAYERS, less, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DRAW_STOCK
from chinchon_env.kernels.machine import scratch
from chinchon_env.kernels.play import lay_out, reshuffle, up_card
from chinchon_env.kernels.state import DRAWING, Array, Game, RuleRecord

from .match import begin_round, chance_between_rounds
from .moves import find_move, learn_from, list_moves, meet_players
from .prospects import face_down, foresee_seats
from .splice import spliced
from .value import REAL, START, copy_prospects, value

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


@spliced
def _deal_afresh(game: Game, number: int, rules: RuleRecord) -> None:
    """Replace a real deal. Fresh ones come in twos, with the hands swapped, which cancels most of their own luck."""
    deck, size = scratch(DECK_SIZE), JOKER + rules.jokers
    for place in range(DECK_SIZE):
        deck[place] = min(place, JOKER)
    shuffle(deck, size, branch(_fresh_stream(game), number // PLAYERS))
    if number % PLAYERS:
        for place in range(size - HAND_SIZE, size):
            deck[place], deck[place - HAND_SIZE] = deck[place - HAND_SIZE], deck[place]
    lay_out(game, deck, rules)


@kernel
def _put_on_top(game: Game, card: int) -> None:
    if game.stock_size == 0:
        reshuffle(game)
    game.stock[game.stock_size - 1] = card  # the cards under it are never read


@kernel
def _list_draws(game: Game, after: Game, cards: Array, rules: RuleRecord) -> tuple[int, int]:
    """Write the cards that a draw could bring. Returns how many there are, and which of them came."""
    drawn, rest = lowest_card(less(after.hands[game.mover], game.hands[game.mover])), face_down(game, rules)
    found = came = 0
    while rest:
        cards[found] = lowest_card(rest)
        came = found if cards[found] == drawn else came
        rest, found = rest & rest - 1, found + 1
    return found, came


@kernel
def _note(event: Array, kind: int, decision: int, seat: int, came: float, expected: float) -> None:
    event.kind, event.decision, event.seat, event.value, event.expected = kind, decision, seat, came, expected


@kernel
def is_dealt(game: Game) -> bool:
    return bool(game.turn == 0 and game.phase == DRAWING)


@entry
def find_luck(
    positions: Array, actions: Array, rule_array: Array, model: Array, games: Array, desks: Array, events: Array
) -> int:
    """Write a match's events, and return how many. `positions` is the game before each action, and after the last.

    `games` and `desks` are blank room to work in. What the value knows of the players comes from their earlier moves.
    """
    rules, weights, work = rule_array[0], model[0], desks[0]
    meet_players(work)
    _note(events[0], LOT, 0, positions[0].first, chance_between_rounds(positions[0], work, weights, rules), 0.5)
    found, cards = 1, scratch(DECK_SIZE)
    # One loop serves deals and draws, so that `value` is compiled once.
    for i, game in enumerate(positions):
        foresee_seats(game, work.table, work.prospects[REAL], rules)
        for kind in range(DEAL, DRAW + 1):
            if kind == DEAL:
                if not is_dealt(game):
                    continue
                begin_round(game, work, weights, rules)
                could = came = _FRESH_DEALS  # the real deal comes after them, and is no part of their mean
            else:
                if i == len(actions):
                    continue
                listed = list_moves(game, work.prospects[REAL], work, weights, rules)
                learn_from(game, find_move(actions[i], listed, work), work)
                if actions[i] != DRAW_STOCK:
                    continue
                could, came = _list_draws(game, positions[i + 1], cards, rules)
            total = real = 0.0
            for outcome in range(max(could, came + 1)):
                games[START] = positions[i]
                copy_prospects(work.prospects[REAL], work.prospects[START])
                if kind == DRAW:
                    _put_on_top(games[START], cards[outcome])
                elif outcome != came:
                    _deal_afresh(games[START], outcome, rules)
                    foresee_seats(games[START], work.table, work.prospects[START], rules)
                worth = value(games, kind == DRAW, work, weights, rules)
                total, real = total + worth * (outcome < could), worth if outcome == came else real
            _note(events[found], kind, i, game.mover, real, total / could)
            found += 1
    return found
