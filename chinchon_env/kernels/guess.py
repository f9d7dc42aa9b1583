"""From an observation or a position back to a game: checking that it can occur, and dealing the cards it hides."""

import numpy as np

from . import layout
from .chance import GUESS, branch, shuffle, stream_for
from .deck import (
    DECK_SIZE,
    HAND_SIZE,
    JOKER,
    NATURALS,
    NO_CARD,
    PLAYERS,
    join,
    jokers_in,
    less,
    lowest_card,
    whole_deck,
)
from .jit import entry, kernel
from .machine import count, scratch
from .melds import deadwood_of
from .observe import read_plane, write_observation
from .play import add_to_pile, clear_match, scores_decide, weigh
from .showdown import kind_of
from .state import CHINCHON, DISCARDING, DRAWING, NOBODY, OVER, Array, Game, Terms

FAULTS = (
    "",
    "a card is in two places, or there are more jokers than the deck has",
    "a hand must have seven cards, or eight for the player who is to discard",
    "the up-card must be the top of the pile, and the pile is empty only while its one card is held",
    "a known card is not in that hand, or the stock is empty and the hands are not wholly known",
    "the turn does not fit who moved first and who is to move, or is past the last turn",
    "the pile, the known cards, the discards or the passes cannot come from that many turns",
    "the scores are out of range, or have already decided the match",
    "a value is not one that the rules give for these cards",
    "the pile and the stock leave too few cards for the hands and the up-card",
)
SOUND, DOUBLED, HAND_SIZES, PILE_TOP, KNOWN, TURN, HISTORY, SCORES, VALUES, CROWDED = range(len(FAULTS))
ME, THEM = range(PLAYERS)  # the observer is seat 0


@kernel
def _whole(value: float, scale: int) -> int:
    """A scaled scalar as a whole number that fits the state. A wrong one fails the comparison in `_shows`."""
    return int(value * scale) if abs(value * scale) < 1 << 24 else -(1 << 24)


@kernel
def unseen_cards(hand: int, pile: int, their_known: int, terms: Terms) -> int:
    return less(less(less(whole_deck(terms.jokers), hand), pile), their_known)


@kernel
def _check_cards(game: Game, pile: int, top: int, their_size: int, terms: Terms) -> int:
    mine, theirs = game.hands[ME], game.known[THEM]
    if (mine & pile | mine & theirs | pile & theirs) & NATURALS:
        return DOUBLED
    if jokers_in(mine) + jokers_in(pile) + jokers_in(theirs) > terms.jokers:
        return DOUBLED
    drawn = game.phase == DISCARDING
    if count(mine) - (drawn and game.mover == ME) != HAND_SIZE or count(theirs) > their_size:
        return HAND_SIZES
    if their_size - (drawn and game.mover == THEM) != HAND_SIZE:
        return HAND_SIZES
    if top & ~pile or count(top) != (pile != 0) or (pile == 0 and not (drawn and game.known[game.mover])):
        return PILE_TOP
    if game.known[ME] & ~mine or (game.stock_size == 0 and game.known[ME] != mine):
        return KNOWN
    return SOUND


@kernel
def _check_history(game: Game, pile: int, terms: Terms) -> int:
    """Bounds that hold however the round was played. A position may leave its history out, so none is from below."""
    drawn = game.phase == DISCARDING
    first_stock = JOKER + terms.jokers - PLAYERS * HAND_SIZE - 1
    if not first_stock - game.turn - drawn <= game.stock_size <= first_stock:
        return HISTORY
    stock_ran_out = game.turn + drawn >= first_stock  # or may have
    seen = pile | game.known[ME] | game.known[THEM]
    for seat in range(PLAYERS):
        turns = (game.turn + (seat == game.first)) // PLAYERS
        draws = turns + (drawn and seat == game.mover)
        if (game.discards[seat] | game.passes[seat]) & ~whole_deck(min(terms.jokers, 1)):
            return HISTORY
        if count(game.discards[seat]) > turns or count(game.passes[seat]) > draws:
            return HISTORY
        if not stock_ran_out and (count(game.known[seat]) > draws or game.passes[seat] & ~pile):
            return HISTORY
        if not stock_ran_out and game.discards[seat] & ~seen:
            return HISTORY
    return SOUND


@kernel
def _scores_in_range(game: Game, terms: Terms) -> bool:
    return bool(
        terms.min_score
        <= min(game.scores[ME], game.scores[THEM])
        <= max(game.scores[ME], game.scores[THEM])
        <= terms.max_score
    )


@kernel
def _read_turn(row: Array, game: Game, their_size: int, terms: Terms) -> int:
    """Work out who is to move and what they must do, or that the episode is over."""
    turn = _whole(row[layout.TURN], layout.SCALE)
    if not 0 <= turn <= terms.max_turns:
        return TURN
    game.turn, game.first = turn, ME if row[layout.MOVED_FIRST] else THEM
    game.mover = (game.first + turn) % PLAYERS
    game.phase = DISCARDING if count(game.hands[ME]) > HAND_SIZE or their_size > HAND_SIZE else DRAWING
    for seat, index in ((ME, layout.MY_SCORE), (THEM, layout.THEIR_SCORE)):
        game.scores[seat] = _whole(row[index], layout.SCORE_SCALE)
    if not _scores_in_range(game, terms):
        return SCORES
    if row[layout.TO_DRAW] or row[layout.TO_DISCARD]:
        if game.mover != ME or turn == terms.max_turns:
            return TURN
        if scores_decide(game, terms):
            return SCORES
    return SOUND


@kernel
def _end_if_over(row: Array, game: Game, terms: Terms) -> None:
    """An observer with nothing to decide is either waiting for the opponent or looking at a finished episode."""
    if row[layout.TO_DRAW] or row[layout.TO_DISCARD]:
        return
    just_moved = game.mover == THEM and game.phase == DRAWING and game.turn > 0
    if just_moved and kind_of(game.hands[ME], game.deadwood[ME]) == CHINCHON:
        game.phase, game.winner = OVER, ME
    elif game.mover == ME or game.turn == terms.max_turns or scores_decide(game, terms):
        game.phase = OVER
        game.winner = int(game.scores[THEM] < game.scores[ME]) if scores_decide(game, terms) else NOBODY


@kernel
def list_cards(hand: int, cards: Array) -> int:
    size: int = count(hand)
    for place in range(size):
        cards[place] = lowest_card(hand)
        hand &= hand - 1
    return size


@kernel
def deal_hidden(game: Game, hidden: Array, size: int, terms: Terms) -> None:
    """Fill the stock from the start of `hidden`, and the opponent's hand from the rest."""
    for place in range(game.stock_size):
        game.stock[place] = hidden[place]
    theirs = game.known[THEM]
    for place in range(game.stock_size, size):
        theirs = join(theirs, 1 << hidden[place])
    game.hands[THEM] = theirs
    _value_hands(game, terms)


@kernel
def _value_hands(game: Game, terms: Terms) -> None:
    weigh(game, terms)
    for seat in range(PLAYERS):
        holds_eight = seat == game.mover and game.phase == DISCARDING
        game.deadwood[seat] = game.best_without if holds_eight else deadwood_of(game.hands[seat], terms)


@kernel
def rebuild(row: Array, game: Game, stream: np.uint64, terms: Terms) -> int:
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
    their_size = JOKER + terms.jokers - count(game.hands[ME]) - count(pile) - game.stock_size
    fault = _read_turn(row, game, their_size, terms)
    fault = _check_cards(game, pile, top, their_size, terms) or fault or _check_history(game, pile, terms)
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
    hidden = list_cards(unseen_cards(game.hands[ME], pile, game.known[THEM], terms), cards)
    shuffle(cards, hidden, branch(stream, 1))
    deal_hidden(game, cards, hidden, terms)
    _end_if_over(row, game, terms)
    return SOUND


@kernel
def _shows(game: Game, row: Array, spare_row: Array, spare_mask: Array, terms: Terms) -> bool:
    write_observation(game, ME, spare_row, spare_mask, terms)
    differences = 0
    for index in range(layout.OBSERVATION_SIZE):
        differences += spare_row[index] != row[index]
    return differences == 0


@entry
def guess(observations: Array, games: Array, rules: Array, spare_row: Array, spare_mask: Array) -> tuple[int, int]:
    """Make each game a guess at its observation. Returns the first faulty row and its fault, or SOUND."""
    for i, game in enumerate(games):
        fault = rebuild(observations[i], game, stream_for(game.seed, game.match, GUESS, 0), rules[0])
        if fault == SOUND and not _shows(game, observations[i], spare_row, spare_mask, rules[0]):
            fault = VALUES
        if fault != SOUND:
            return i, fault
    return 0, SOUND


@kernel
def _complete(game: Game, pile: Array, has_up_card: bool, stock: Array, terms: Terms) -> int:
    free = less(less(whole_deck(terms.jokers), game.hands[ME]), game.hands[THEM])
    for placed in (pile, stock):
        for card in placed:
            free = less(free, 1 << card)
    cards = scratch(DECK_SIZE)
    left = list_cards(free, cards)
    open_places = max(HAND_SIZE - count(game.hands[ME]), 0) + HAND_SIZE - count(game.hands[THEM]) + (not has_up_card)
    if left < open_places:
        return CROWDED
    shuffle(cards, left, stream_for(game.seed, game.match, GUESS, 0))
    for seat in range(PLAYERS):
        while count(game.hands[seat]) < HAND_SIZE:
            left -= 1
            game.hands[seat] = join(game.hands[seat], 1 << cards[left])
    for card in pile:
        add_to_pile(game, card)
    if not has_up_card:
        left -= 1
        add_to_pile(game, cards[left])
    game.stock_size = left + len(stock)
    for place in range(game.stock_size):
        game.stock[place] = cards[place] if place < left else stock[game.stock_size - 1 - place]
    if game.stock_size == 0:
        game.known[ME], game.known[THEM] = game.hands[ME], game.hands[THEM]
    _value_hands(game, terms)
    return _check_history(game, game.pile_cards, terms)


@entry
def complete(games: Array, pile: Array, has_up_card: bool, stock: Array, scores: Array, rules: Array) -> int:
    """Deal what a position leaves open. `pile` is from the bottom and `stock` from the top. Returns the first fault."""
    for game in games:
        clear_match(game)
        game.scores[ME], game.scores[THEM], game.last_action = scores[ME], scores[THEM], NO_CARD
        if game.turn >= rules[0].max_turns:
            return TURN
        if scores_decide(game, rules[0]) or not _scores_in_range(game, rules[0]):
            return SCORES
        fault = _complete(game, pile, has_up_card, stock, rules[0])
        if fault != SOUND:
            return fault
    return SOUND
