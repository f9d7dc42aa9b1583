"""From an observation back to a game, by dealing the cards that it hides."""

import numpy as np

from . import layout
from .chance import GUESS, branch, shuffle, stream_for
from .deck import (
    DECK_SIZE,
    FULL_DECK,
    NO_CARD,
    alone,
    first_joker_first,
    join,
    less,
    list_cards,
    lowest_card,
)
from .jit import entry, kernel
from .machine import count, scratch
from .observe import read_plane, write_observation
from .play import add_to_pile, clear_match, mover_at, scores_decide, value_hands
from .possible import (
    ALREADY_WON,
    ME,
    NOT_CARDS,
    SCORES,
    SOUND,
    THEM,
    TURN,
    VALUES,
    check_cards,
    check_history,
    check_their_hand,
    kept_chinchon,
    scores_in_range,
    unseen_cards,
)
from .showdown import kind_of, wins_match
from .state import DISCARDING, DRAWING, NOBODY, OVER, Array, Game, RuleRecord


@kernel
def _whole(value: float, scale: int) -> int:
    """A scaled scalar as a whole number that fits the state. A wrong one fails the comparison in `_shows`."""
    return int(value * scale) if abs(value * scale) < 1 << 24 else -(1 << 24)


@kernel
def _read_turn(row: Array, game: Game, their_size: int, rules: RuleRecord) -> int:
    """Work out who is to move and what they must do, or that the episode is over."""
    turn = _whole(row[layout.TURN], layout.SCALE)
    if not 0 <= turn <= rules.max_turns:
        return TURN
    game.turn, game.first = turn, ME if row[layout.MOVED_FIRST] else THEM
    game.mover = mover_at(game.first, turn)
    game.phase = DISCARDING if max(count(game.hands[ME]), their_size) > rules.hand_size else DRAWING
    for seat, index in ((ME, layout.MY_SCORE), (THEM, layout.THEIR_SCORE)):
        game.scores[seat] = _whole(row[index], layout.SCORE_SCALE)
    if not scores_in_range(game, rules):
        return SCORES
    if row[layout.TO_DRAW] or row[layout.TO_DISCARD]:
        if game.mover != ME or turn == rules.max_turns:
            return TURN
        if scores_decide(game, rules):
            return SCORES
    return SOUND


@kernel
def _end_if_over(row: Array, game: Game, rules: RuleRecord) -> None:
    """An observer with nothing to decide is either waiting for the opponent or looking at a finished episode."""
    if row[layout.TO_DRAW] or row[layout.TO_DISCARD]:
        return
    just_moved = game.mover == THEM and game.phase == DRAWING and game.turn > 0
    if just_moved and wins_match(kind_of(game.hands[ME], game.deadwood[ME], rules), rules):
        game.phase, game.winner = OVER, ME
    elif game.mover == ME or game.turn == rules.max_turns or scores_decide(game, rules):
        game.phase = OVER
        game.winner = int(game.scores[THEM] < game.scores[ME]) if scores_decide(game, rules) else NOBODY


@kernel
def deal_hidden(game: Game, hidden: Array, size: int, rules: RuleRecord) -> None:
    """Fill the stock from the start of `hidden`, and the opponent's hand from the rest."""
    for place in range(game.stock_size):
        game.stock[place] = hidden[place]
    theirs = game.known[THEM]
    for place in range(game.stock_size, size):
        theirs = join(theirs, alone(hidden[place]))
    game.hands[THEM] = theirs
    value_hands(game, rules)


@entry
def rebuild(row: Array, game: Game, stream: np.uint64, rules: RuleRecord) -> int:
    """Make `game` one guess at what is behind an observation, or return the fault that rules every guess out."""
    clear_match(game)
    game.hands[ME], pile, top = (
        read_plane(row, layout.HAND),
        read_plane(row, layout.PILE),
        read_plane(row, layout.UP_CARD),
    )
    game.known[ME], game.known[THEM] = read_plane(row, layout.MY_KNOWN), read_plane(row, layout.THEIR_KNOWN)
    game.discards[ME], game.discards[THEM] = read_plane(row, layout.MY_DISCARDS), read_plane(row, layout.THEIR_DISCARDS)
    game.passes[ME], game.passes[THEM] = read_plane(row, layout.MY_PASSES), read_plane(row, layout.THEIR_PASSES)
    game.stock_size = min(max(_whole(row[layout.STOCK], layout.SCALE), -1), DECK_SIZE)
    game.last_action, game.reshuffles = NO_CARD, 0
    their_size = rules.deck_size - count(game.hands[ME]) - count(pile) - game.stock_size
    fault = _read_turn(row, game, their_size, rules)
    fault = check_cards(game, pile, top, their_size, rules) or fault or check_history(game, pile, rules)
    if fault or game.stock_size < 0:
        return fault or VALUES

    cards = scratch(DECK_SIZE)
    buried = list_cards(less(pile, top), cards)
    shuffle(cards, buried, branch(stream, 0))
    game.pile_size = game.pile_cards = 0
    for place in range(buried):
        add_to_pile(game, cards[place])
    if top:
        add_to_pile(game, lowest_card(top))
    hidden = list_cards(unseen_cards(game.hands[ME], pile, game.known[THEM], rules), cards)
    shuffle(cards, hidden, branch(stream, 1))
    deal_hidden(game, cards, hidden, rules)
    _end_if_over(row, game, rules)
    return SOUND


@kernel
def _shows(game: Game, row: Array, spare_row: Array) -> bool:
    write_observation(game, ME, spare_row)
    differences = 0
    for index in range(len(row)):
        differences += spare_row[index] != row[index]
    return differences == 0


@kernel
def give_them(game: Game, hand: int, stream: np.uint64, rules: RuleRecord) -> int:
    """Put `hand` in place of the opponent's, and shuffle the other unseen cards into the stock. Returns the fault."""
    if hand & ~FULL_DECK:
        return NOT_CARDS
    hand = first_joker_first(hand)
    fault = check_their_hand(game, hand, count(game.hands[THEM]), rules)
    if fault != SOUND:
        return fault
    stock = unseen_cards(game.hands[ME], game.pile_cards, hand, rules)
    shuffle(game.stock, list_cards(stock, game.stock), stream)
    game.hands[THEM] = hand
    value_hands(game, rules)
    return ALREADY_WON if kept_chinchon(game, hand, rules) else SOUND


@entry
def guess(
    observations: Array, their_hands: Array, games: Array, rule_array: Array, spare_row: Array
) -> tuple[int, int]:
    """Make each game a guess at its observation, with `their_hands` if any. Returns the first fault and its row."""
    for i, game in enumerate(games):
        stream = stream_for(game.seed, game.match, GUESS, 0)
        fault = rebuild(observations[i], game, stream, rule_array[0])
        if fault == SOUND and not _shows(game, observations[i], spare_row):
            fault = VALUES
        if fault == SOUND and len(their_hands):
            fault = give_them(game, their_hands[i], branch(stream, 2), rule_array[0])
        if fault != SOUND:
            return i, fault
    return 0, SOUND
