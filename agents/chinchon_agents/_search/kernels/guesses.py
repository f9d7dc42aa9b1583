"""Guesses at the hidden cards: drawing hands from a belief, describing each, and dealing the stock to go with it."""

import numpy as np

from chinchon_env.kernels.chance import below, branch, shuffle
from chinchon_env.kernels.deck import (
    CHOICES,
    DECK_SIZE,
    HAND_SIZE,
    JOKER,
    NATURALS,
    PLAYERS,
    RANK_OF,
    SUIT_OF,
    join,
    jokers_in,
    less,
    list_cards,
    lowest_card,
)
from chinchon_env.kernels.guess import give_them, rebuild
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import ACTIONS
from chinchon_env.kernels.machine import count, scratch
from chinchon_env.kernels.melds import best_melds, points_of, weigh_discards
from chinchon_env.kernels.play import is_legal
from chinchon_env.kernels.possible import ME, SOUND, THEM, unseen_cards
from chinchon_env.kernels.state import OVER, Array, Game, RuleRecord

from .playout import NO_ACTION, chinchon_action

_FINE = 1 << 20
_MAX_CLUES = 6  # of each kind
_MOST_TURNS = 8

# What a card that they let go would have been to the guessed hand, summed over such cards.
_CLUE = np.dtype([(name, "f4") for name in ("cards", "gain", "melds", "closes", "partners", "cheaper")])
# A guessed hand, as the network that weighs it sees it. Points are in tens.
HAND_FEATURES = np.dtype(
    [
        *((name, "f4") for name in ("turns", "unmoved", "their_room", "my_room", "known")),
        *((name, "f4") for name in ("deadwood", "clean", "closes", "nearly_closes", "closing_puts_out")),
        *((name, "f4") for name in ("melded", "two_melds", "jokers", "loose_jokers", "paired", "paired_points")),
        *((name, "f4") for name in ("singles", "dearest_single", "dearest_loose", "known_melded", "known_paired")),
        *((name, _CLUE) for name in ("last_discard", "discards", "passes")),
    ]
)


@entry
def read(
    observations: Array, masks: Array, rounds: Array, rule_array: Array, games: Array, sound: Array, winning: Array
) -> None:
    """Make each game show its observation, and say whether one can, with the observer to play what its mask allows.

    `rounds`, which no observation shows, count from 1. `winning` gets the move that makes a Chinchón, or NO_ACTION.
    """
    for i, game in enumerate(games):
        fits = rebuild(observations[i], game, np.uint64(0), rule_array[0]) == SOUND
        game.round = rounds[i] - 1
        fits = fits and game.phase != OVER and game.mover == ME
        for action in range(ACTIONS):
            fits = fits and (masks[i, action] == 0 or is_legal(game, action, rule_array[0]))
        sound[i], winning[i] = fits, chinchon_action(game) if fits else NO_ACTION


@entry
def draw_hands(games: Array, chances: Array, stream: np.uint64, rule_array: Array, hands: Array) -> None:
    """Fill `hands` with guesses at `games[0]`, which hold each unseen card as often as `chances[card]` says.

    The cards' chances are laid end to end in a random order, and those under the teeth of a comb are taken.
    """
    game, cards = games[0], scratch(DECK_SIZE)
    size = list_cards(unseen_cards(game.hands[ME], game.pile_cards, game.known[THEM], rule_array[0]), cards)
    for i in range(len(hands)):
        own = branch(stream, i)
        shuffle(cards, size, own)
        hand, wanted, tooth = game.known[THEM], size - game.stock_size, below(own, 0, _FINE) / _FINE
        for place in range(size):
            card = cards[place]
            tooth -= chances[card]
            taken = (tooth < 0 and wanted > 0) or wanted == size - place
            hand, wanted, tooth = join(hand, taken << card), wanted - taken, tooth + taken
        hands[i] = hand


@kernel
def partners(card: int, cards: int) -> int:
    """Those of `cards` that one more card would make a meld with `card`."""
    bit = 1 << card
    near = (bit << 1 | bit << 2 | bit >> 1 | bit >> 2) & SUIT_OF[card]
    return int(cards & (near | RANK_OF[card]) & ~bit)


@kernel
def _describe_clues(
    clues: int, hand: int, deadwood: int, loose: int, looks: Array, clue: Array, rules: RuleRecord
) -> None:
    without = scratch(CHOICES)
    clue.cards = min(count(clues), _MAX_CLUES)
    clue.gain = clue.melds = clue.closes = clue.partners = clue.cheaper = 0
    for _ in range(min(count(clues), _MAX_CLUES)):
        card = lowest_card(clues)
        clues &= clues - 1
        after, points = weigh_discards(hand | 1 << card, without, rules), rules.card_points[card] / 10
        gain = (deadwood - after) / 10
        clue.gain += gain
        clue.melds += gain > max(looks.dearest_loose - points, 0) + 0.05  # more than any swap of loose cards gains
        clue.closes += after <= rules.close_threshold < deadwood
        clue.partners += count(partners(card, loose)) / 2
        clue.cheaper += max(looks.dearest_single - points, 0)


@kernel
def _describe_table(game: Game, looks: Array, rules: RuleRecord) -> None:
    turns = (game.turn + (game.first == THEM)) // PLAYERS
    looks.turns, looks.unmoved, looks.known = min(turns, _MOST_TURNS) / 2, turns == 0, count(game.known[THEM]) / 2
    looks.their_room = min(max(rules.score_limit - game.scores[THEM], 0), 100) ** 0.5 / 5
    looks.my_room = min(max(rules.score_limit - game.scores[ME], 0), 100) ** 0.5 / 5


@kernel
def _describe_hand(game: Game, hand: int, looks: Array, rules: RuleRecord) -> None:
    deadwood, first, second = best_melds(hand, rules)
    loose = less(hand, join(first, second))
    singles, rest = 0, loose & NATURALS
    looks.dearest_single = looks.dearest_loose = 0
    while rest:
        card = lowest_card(rest)
        points, single = rules.card_points[card] / 10, partners(card, loose) == 0
        singles |= single << card
        looks.dearest_single = max(looks.dearest_single, single * points)
        looks.dearest_loose = max(looks.dearest_loose, points)
        rest &= rest - 1
    paired = loose & NATURALS & ~singles
    looks.deadwood, looks.clean = min(deadwood, 80) / 20, deadwood == 0
    looks.closes, looks.nearly_closes = deadwood <= rules.close_threshold, deadwood <= 2 * rules.close_threshold
    looks.closing_puts_out = looks.closes * (game.scores[THEM] + deadwood > rules.score_limit)
    looks.melded, looks.two_melds = (HAND_SIZE - count(loose)) / 3, second != 0
    looks.jokers, looks.loose_jokers = jokers_in(hand), jokers_in(loose)
    looks.paired, looks.paired_points, looks.singles = (
        count(paired) / 3,
        points_of(paired, rules) / 20,
        count(singles) / 3,
    )
    known = game.known[THEM] & NATURALS
    looks.known_melded, looks.known_paired = count(known & ~loose), count(known & paired)

    gone, top = NATURALS & ~hand, game.pile[game.pile_size - 1] if game.pile_size else JOKER
    last = game.discards[THEM] & gone & 1 << top
    _describe_clues(last, hand, deadwood, loose, looks, looks.last_discard, rules)
    _describe_clues(game.discards[THEM] & gone & ~last, hand, deadwood, loose, looks, looks.discards, rules)
    _describe_clues(game.passes[THEM] & gone, hand, deadwood, loose, looks, looks.passes, rules)


@entry
def describe(games: Array, hands: Array, rule_array: Array, looks: Array) -> None:
    """Write the HAND_FEATURES of each hand that the opponent might hold in `games[0]`."""
    for i in range(len(hands)):
        _describe_table(games[0], looks[i], rule_array[0])
        _describe_hand(games[0], hands[i], looks[i], rule_array[0])


@entry
def deal(games: Array, hands: Array, stream: np.uint64, rule_array: Array, deals: Array) -> None:
    """Make each of `deals` a copy of `games[0]` in which the opponent has one of `hands`, and the stock the rest."""
    for i in range(len(deals)):
        deals[i] = games[0]
        deals[i].seed = branch(stream, i)
        give_them(deals[i], hands[i], deals[i].seed, rule_array[0])
