"""Dealing the cards that a position leaves open."""

from .chance import GUESS, shuffle, stream_for
from .deck import (
    DECK_SIZE,
    NO_CARD,
    PLAYERS,
    alone,
    join,
    less,
    list_cards,
)
from .jit import entry, kernel
from .machine import count, scratch
from .play import add_to_pile, clear_match, scores_decide, value_hands
from .possible import CROWDED, ME, SCORES, SOUND, THEM, TURN, check_history, scores_in_range
from .state import Array, Game, RuleRecord


@kernel
def _complete(game: Game, pile: Array, has_up_card: bool, stock: Array, rules: RuleRecord) -> int:
    free = less(less(rules.deck, game.hands[ME]), game.hands[THEM])
    for placed in (pile, stock):
        for card in placed:
            free = less(free, alone(card))
    cards = scratch(DECK_SIZE)
    left = list_cards(free, cards)
    size = rules.hand_size
    open_places = max(size - count(game.hands[ME]), 0) + size - count(game.hands[THEM]) + (not has_up_card)
    if left < open_places:
        return CROWDED
    shuffle(cards, left, stream_for(game.seed, game.match, GUESS, 0))
    for seat in range(PLAYERS):
        while count(game.hands[seat]) < size:
            left -= 1
            game.hands[seat] = join(game.hands[seat], alone(cards[left]))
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
    value_hands(game, rules)
    return check_history(game, game.pile_cards, rules)


@entry
def complete(games: Array, pile: Array, has_up_card: bool, stock: Array, scores: Array, rule_array: Array) -> int:
    """Deal what a position leaves open. `pile` is from the bottom and `stock` from the top. Returns the first fault."""
    for game in games:
        clear_match(game)
        game.scores[ME], game.scores[THEM], game.last_action = scores[ME], scores[THEM], NO_CARD
        if game.turn >= rule_array[0].max_turns:
            return TURN
        if scores_decide(game, rule_array[0]) or not scores_in_range(game, rule_array[0]):
            return SCORES
        fault = _complete(game, pile, has_up_card, stock, rule_array[0])
        if fault != SOUND:
            return fault
    return SOUND
