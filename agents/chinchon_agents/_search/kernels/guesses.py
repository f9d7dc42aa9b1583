"""Guesses at the hidden cards: drawing hands from a belief, describing each, and dealing the stock to go with it."""

import numpy as np

from chinchon_env.kernels.chance import below, branch, shuffle
from chinchon_env.kernels.deck import (
    CHOICES,
    DECK_SIZE,
    HAND_SIZE,
    JOKERS,
    NATURALS,
    NO_CARD,
    PLAYERS,
    alone,
    join,
    jokers_in,
    less,
    list_cards,
    lowest_card,
)
from chinchon_env.kernels.guess import rebuild
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.line import line_up
from chinchon_env.kernels.machine import count, lowest, scratch
from chinchon_env.kernels.melds import best_melds, points_of, weigh_discards
from chinchon_env.kernels.observe import write_mask, write_observation
from chinchon_env.kernels.play import is_legal, up_card, value_hands, weigh
from chinchon_env.kernels.possible import ME, SOUND, THEM, kept_chinchon, unseen_cards
from chinchon_env.kernels.prospects import partners
from chinchon_env.kernels.state import DISCARDING, OVER, Array, Game, RuleRecord

from ...network.kernels.answers import NO_ACTION
from .lines import chinchon_action

_FINE = 1 << 20
_HANDS_AN_ORDER = 4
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

    `rounds`, which no observation shows, count from 1. `winning` gets the move that wins by a Chinchón, or NO_ACTION.
    A sound observation is written again, so that it is exactly its game's whatever its floats were.
    """
    for i, game in enumerate(games):
        fits = rebuild(observations[i], game, np.uint64(0), rule_array[0]) == SOUND
        game.round = rounds[i] - 1
        fits = fits and game.phase != OVER and game.mover == ME
        for action in range(masks.shape[1]):
            fits = fits and (masks[i, action] == 0 or is_legal(game, action, rule_array[0]))
        sound[i], winning[i] = fits, chinchon_action(game, rule_array[0]) if fits else NO_ACTION
        if fits:
            write_observation(game, ME, observations[i])


@entry
def hidden_from(games: Array, rule_array: Array) -> tuple[int, int]:
    """The opponent's cards that the observer of `games[0]` knows, and all the cards that it can't see."""
    game = games[0]
    return game.known[THEM], unseen_cards(game.hands[ME], game.pile_cards, game.known[THEM], rule_array[0])


@entry
def draw_hands(certain: int, free: int, chances: Array, stream: np.uint64, rule_array: Array, hands: Array) -> None:
    """Fill `hands` with the `certain` cards and others of the `free` ones, each as often as `chances[card]` says.

    The cards' chances are laid end to end in a random order, and those under the teeth of a comb are taken.
    """
    cards = scratch(DECK_SIZE)
    size = list_cards(free, cards)
    for i in range(len(hands)):
        own = branch(stream, i)
        if i % _HANDS_AN_ORDER == 0:
            shuffle(cards, size, own)
        hand, wanted, tooth = certain, rule_array[0].hand_size - count(certain), below(own, 0, _FINE) / _FINE
        for place in range(size):
            card = cards[place]
            tooth -= chances[card]
            taken = (tooth < 0 and wanted > 0) or wanted == size - place
            hand, wanted, tooth = join(hand, taken * alone(card)), wanted - taken, tooth + taken
        hands[i] = hand


@entry
def find_chinchons_kept(games: Array, hands: Array, rule_array: Array, found: Array) -> None:
    for i, hand in enumerate(hands):
        found[i] = kept_chinchon(games[0], hand, rule_array[0])


@kernel
def _last_discard(game: Game) -> int:
    """The opponent's, as a bit, whether I left it or took it. None if it was a joker, or the observation can't tell."""
    top = alone(up_card(game)) if game.pile_size else 0
    taken = game.phase == DISCARDING and game.passes[ME] & top == 0
    last: int = game.discards[THEM] & (game.known[ME] if taken else top) & ~JOKERS
    return last if count(last) == 1 and game.mover == ME and game.turn > 0 else 0


@entry
def take_back(games: Array) -> int:
    """Put `games[0]` back to before the opponent's last discard, but for the hands. Returns that card, or NO_CARD."""
    game = games[0]
    last = _last_discard(game)
    if last == 0:
        return NO_CARD
    if game.pile_cards & last:
        game.pile_size, game.pile_cards = game.pile_size - 1, game.pile_cards - last
        game.stock_size += game.phase == DISCARDING
    game.passes[ME] &= ~last
    game.known[ME] &= ~last
    game.discards[THEM] &= ~last
    game.mover, game.phase, game.turn = THEM, DISCARDING, game.turn - 1
    return lowest_card(last)


@entry
def show_them(games: Array, card: int, hands: Array, rule_array: Array, observations: Array, masks: Array) -> None:
    """Write what the opponent sees in `games[0]`, which is changed, with each of these hands and the card."""
    game, rules = games[0], rule_array[0]
    for i, hand in enumerate(hands):
        game.hands[THEM] = hand | alone(card)
        weigh(game, rules)
        game.deadwood[THEM] = game.best_without
        write_observation(game, THEM, observations[i])
        write_mask(game, THEM, masks[i], rules)


@kernel
def _describe_clues(
    clues: int, hand: int, deadwood: int, loose: int, looks: Array, clue: Array, rules: RuleRecord
) -> None:
    """The `clues` and the `loose` cards are lined up."""
    without = scratch(CHOICES)
    clue.cards = min(count(clues), _MAX_CLUES)
    clue.gain = clue.melds = clue.closes = clue.partners = clue.cheaper = 0
    for _ in range(min(count(clues), _MAX_CLUES)):
        spot = lowest(clues)
        clues &= clues - 1
        after, points = weigh_discards(hand | rules.hand_bits[spot], without, rules), rules.spot_points[spot] / 10
        gain = (deadwood - after) / 10
        clue.gain += gain
        clue.melds += gain > max(looks.dearest_loose - points, 0) + 0.05  # more than any swap of loose cards gains
        clue.closes += after <= rules.close_threshold < deadwood
        clue.partners += count(partners(1 << spot, rules) & loose) / 2
        clue.cheaper += max(looks.dearest_single - points, 0)


@kernel
def _describe_table(game: Game, looks: Array, rules: RuleRecord) -> None:
    turns = (game.turn + (game.first == THEM)) // PLAYERS
    looks.turns, looks.unmoved, looks.known = min(turns, _MOST_TURNS) / 2, turns == 0, count(game.known[THEM]) / 2
    looks.their_room = min(max(rules.out_above - game.scores[THEM], 0), 100) ** 0.5 / 5
    looks.my_room = min(max(rules.out_above - game.scores[ME], 0), 100) ** 0.5 / 5


@kernel
def _describe_hand(game: Game, hand: int, looks: Array, rules: RuleRecord) -> None:
    lined = line_up(hand, rules)
    deadwood, first, second = best_melds(lined, rules)
    loose = less(lined, join(first, second))
    singles, rest = 0, loose & NATURALS
    looks.dearest_single = looks.dearest_loose = 0
    while rest:
        spot = lowest(rest)
        points, single = rules.spot_points[spot] / 10, partners(1 << spot, rules) & loose == 0
        singles |= single << spot
        looks.dearest_single = max(looks.dearest_single, single * points)
        looks.dearest_loose = max(looks.dearest_loose, points)
        rest &= rest - 1
    paired = loose & NATURALS & ~singles
    looks.deadwood, looks.clean = min(deadwood, 80) / 20, deadwood == 0
    looks.closes, looks.nearly_closes = deadwood <= rules.close_threshold, deadwood <= 2 * rules.close_threshold
    looks.closing_puts_out = looks.closes * (game.scores[THEM] + deadwood > rules.out_above)
    looks.melded, looks.two_melds = (HAND_SIZE - count(loose)) / 3, second != 0
    looks.jokers, looks.loose_jokers = jokers_in(lined), jokers_in(loose)
    looks.paired, looks.paired_points, looks.singles = (
        count(paired) / 3,
        points_of(paired, rules) / 20,
        count(singles) / 3,
    )
    known = line_up(game.known[THEM], rules) & NATURALS
    looks.known_melded, looks.known_paired = count(known & ~loose), count(known & paired)

    gone = NATURALS & ~lined
    discards, passes = line_up(game.discards[THEM], rules) & gone, line_up(game.passes[THEM], rules) & gone
    last = discards & line_up(_last_discard(game), rules)
    _describe_clues(last, hand, deadwood, loose, looks, looks.last_discard, rules)
    _describe_clues(discards & ~last, hand, deadwood, loose, looks, looks.discards, rules)
    _describe_clues(passes, hand, deadwood, loose, looks, looks.passes, rules)


@entry
def describe(games: Array, hands: Array, rule_array: Array, looks: Array) -> None:
    """Write the HAND_FEATURES of each hand that the opponent might hold in `games[0]`."""
    for i in range(len(hands)):
        _describe_table(games[0], looks[i], rule_array[0])
        _describe_hand(games[0], hands[i], looks[i], rule_array[0])


@kernel
def _hand_and_stock(game: Game, seat: int, open_stock: int) -> int:
    cards: int = game.hands[seat]
    for place in range(open_stock):
        cards = join(cards, alone(game.stock[place]))
    return cards


@entry
def open_cards(games: Array, seat: int, certain: Array, open_stock: Array, free: Array) -> None:
    """Write the cards that may be in a seat's hand or in the `open_stock` lowest places of the stock."""
    for i, game in enumerate(games):
        free[i] = less(_hand_and_stock(game, seat, open_stock[i]), certain[i])


@entry
def deal(games: Array, seat: int, hands: Array, open_stock: int, stream: np.uint64, rule_array: Array) -> None:
    """Give a seat one of `hands` in each game, and shuffle the open cards that are left into the stock."""
    for i, game in enumerate(games):
        free = _hand_and_stock(game, seat, open_stock)
        game.hands[seat] = hands[i]
        shuffle(game.stock, list_cards(less(free, hands[i]), game.stock), branch(stream, i))
        value_hands(game, rule_array[0])
