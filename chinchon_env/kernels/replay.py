"""Playing a list of actions again, and keeping the game as it stood before each."""

import numpy as np

from .deck import CARDS, DECK_SIZE, JOKER, PLAYERS, join, whole_deck
from .jit import entry, kernel
from .layout import DRAW_STOCK
from .machine import get_word, scratch
from .play import advance, card_moved, is_legal, lay_out, play, reshuffle
from .state import DRAWING, NO_ROUND, NOBODY, OVER, Array, Game, RuleRecord

# A script is bytes. Each round has these 64-bit words, and then the cards dealt and those reshuffled, both from the
# top, and the actions. The hands come first in the deal, and FULL_HANDS is whether each has as many cards as it should.
FIRST, FULL_HANDS, DEALT, RESHUFFLES, RESTOCKED, MOVES, KIND, POINTS = range(8)
SCORES = POINTS + PLAYERS
HEADING = SCORES + PLAYERS
SOUND, MATCH_OVER, ROUND_NOT_OVER, WRONG_FIRST, WRONG_HANDS, WRONG_DECK = range(6)
ILLEGAL, ROUND_ALREADY_OVER, WRONG_RESHUFFLE, WRONG_ENDING = range(WRONG_DECK + 1, WRONG_DECK + 5)


@entry
def trace(positions: Array, actions: Array, rule_array: Array) -> None:
    """From `positions[0]`, play legal actions on the game's own deals. There is one more position than actions."""
    for i, action in enumerate(actions):
        positions[i + 1] = positions[i]
        advance(positions[i + 1], action, rule_array[0])


@entry
def list_moves(positions: Array, moves: Array) -> None:
    """Write the action and its card for the first moves of a round that goes on after them."""
    for i in range(len(moves)):
        after = positions[i + 1]
        moves[i, 0], moves[i, 1] = after.last_action, card_moved(after, after.last_action)


@kernel
def _restock(game: Game, order: Array) -> bool:
    """Reshuffle into a recorded order, top card first, and return whether those are the pile's cards."""
    reshuffle(game)
    if len(order) < game.stock_size:
        return False
    surplus = scratch(CARDS)
    for card in range(CARDS):
        surplus[card] = 0
    for place in range(game.stock_size):
        surplus[game.stock[place]] += 1
        game.stock[place] = order[game.stock_size - 1 - place]
        surplus[game.stock[place]] -= 1
    wrong = 0
    for card in range(CARDS):
        wrong += surplus[card] != 0
    return wrong == 0


@kernel
def _deal_again(game: Game, dealt: Array, rules: RuleRecord) -> bool:
    """Lay recorded cards out, and return whether they are the deck."""
    if len(dealt) != JOKER + rules.jokers:
        return False
    deck, cards = scratch(DECK_SIZE), 0
    for place in range(len(dealt)):
        deck[place] = dealt[len(dealt) - 1 - place]
        cards = join(cards, 1 << deck[place]) if deck[place] == JOKER else cards | 1 << deck[place]
    if cards != whole_deck(rules.jokers):
        return False
    lay_out(game, deck, rules)
    return True


@kernel
def _replay_round(positions: Array, script: Array, rules: RuleRecord) -> tuple[int, int, int]:
    """Deal a round on `positions[0]` and play it. Returns its fault, and the moves and the bytes that were used."""
    game, start = positions[0], 8 * HEADING + get_word(script, DEALT)
    if game.first != get_word(script, FIRST):
        return WRONG_FIRST, 0, 0
    if not get_word(script, FULL_HANDS):
        return WRONG_HANDS, 0, 0
    if not _deal_again(game, script[8 * HEADING : start], rules):
        return WRONG_DECK, 0, 0
    moves, restocks, ended = get_word(script, MOVES), script[start : start + get_word(script, RESTOCKED)], False
    start += len(restocks)
    for i in range(moves):
        action = np.int64(script[start + i])
        if ended or not is_legal(game, action, rules):
            return ROUND_ALREADY_OVER if ended else ILLEGAL, i, 0
        positions[i + 1] = game
        game = positions[i + 1]
        if game.phase == DRAWING and action == DRAW_STOCK and game.stock_size == 0:
            if not _restock(game, restocks):
                return WRONG_RESHUFFLE, i, 0
            restocks = restocks[game.stock_size :]
        ended = play(game, action, rules)
    if len(restocks) or game.reshuffles != get_word(script, RESHUFFLES):
        return WRONG_RESHUFFLE, moves, 0
    wrong = get_word(script, KIND) != (game.kind if ended else NO_ROUND)
    for seat in range(PLAYERS if ended else 0):
        wrong |= game.points[seat] != get_word(script, POINTS + seat)
        wrong |= game.scores[seat] != get_word(script, SCORES + seat)
    return WRONG_ENDING if wrong else SOUND, moves, start + moves


@entry
def replay_match(positions: Array, script: Array, rule_array: Array) -> tuple[int, int, int, int]:
    """Write each round's game before every action and after the last. `positions[0]` comes in as zeros.

    Returns the first fault, with the rounds and that round's moves before it, and the last position written.
    """
    positions[0].first, positions[0].closer, positions[0].winner = get_word(script, FIRST), NOBODY, NOBODY
    rounds = at = 0
    while True:
        fault, moves, used = _replay_round(positions[at:], script, rule_array[0])
        at, script = at + moves, script[used:]
        if fault != SOUND or not len(script):
            return fault, rounds, moves, at
        rounds += 1
        if positions[at].phase == OVER or positions[at].round != rounds:
            return MATCH_OVER if positions[at].phase == OVER else ROUND_NOT_OVER, rounds, 0, at
        positions[at + 1] = positions[at]
        at += 1
