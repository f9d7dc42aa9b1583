"""The loops over many games and many hands that Python calls.

`rows` picks games from `games`; every other array has one entry for each of `rows`. A loop covers `start` to `stop`
of them, so that threads can share one call.
"""

from .chance import LEARNER_SEAT, below, stream_for
from .deck import FULL_DECK, HAND_SIZE, JOKER, NATURALS, PLAYERS, jokers_in, whole_deck
from .jit import entry, kernel
from .layout import ACTIONS
from .machine import count, prefetch
from .melds import best_melds, deadwood_of
from .observe import write_observation
from .play import deal, forfeit, is_legal, play, reward_of, start_match
from .showdown import closer_points, defend, kind_of
from .state import CHINCHON, NOBODY, OVER, Array

NO_FAULT = -1
_AHEAD = 6  # games that a loop asks the memory for before it reaches them
TERMINATED, TRUNCATED, ROUND_OVER = range(3)  # the rows of `flags`


@entry
def reset(games: Array, rows: Array, rules: Array) -> None:
    for row in rows:
        start_match(games[row], rules[0])


@entry
def draw_seats(games: Array, rows: Array, seats: Array) -> None:
    for i, row in enumerate(rows):
        seats[i] = below(stream_for(games[row].seed, games[row].match, LEARNER_SEAT, 0), 0, PLAYERS)


@entry
def find_movers(games: Array, movers: Array) -> None:
    for i, game in enumerate(games):
        movers[i] = NOBODY if game.phase == OVER else game.mover


@entry
def find_illegal(games: Array, rows: Array, actions: Array, rules: Array) -> int:
    """Where the first illegal action is, or NO_FAULT. One outside the action space is found before any other."""
    found = NO_FAULT
    for i, row in enumerate(rows):
        if games[row].phase != OVER:
            if not 0 <= actions[i] < ACTIONS:
                return i
            if found == NO_FAULT and not is_legal(games[row], actions[i], rules[0]):
                found = i
    return found


@entry
def step(
    start: int, stop: int, games: Array, rows: Array, actions: Array, rules: Array,
    rewards: Array, points: Array, flags: Array,
) -> None:  # fmt: skip
    """Play actions from the action space. An illegal one forfeits. The outputs come in as zeros."""
    terms = rules[0]
    for i in range(start, stop):
        game = games[rows[i]]
        prefetch(games, rows[i] + _AHEAD, 1)
        if game.phase != OVER:
            forfeited = not is_legal(game, actions[i], terms)
            if forfeited:
                forfeit(game)
            elif not play(game, actions[i], terms):
                continue
            reward = reward_of(game, forfeited, terms)
            rewards[i, 0], rewards[i, 1] = reward, 0.0 - reward
            if not forfeited:
                flags[ROUND_OVER, i] = True
                points[i, 0], points[i, 1] = game.points[0], game.points[1]
        if game.phase == OVER:
            flags[TRUNCATED if game.truncated else TERMINATED, i] = True
        else:
            deal(game, terms)


@entry
def observe(
    start: int, stop: int, games: Array, rows: Array, seats: Array, rules: Array, observations: Array, masks: Array
) -> None:
    """Write what `seats` see. With no seats, the mover looks; in a finished game, whoever moved last."""
    for i in range(start, stop):
        game = games[rows[i]]
        prefetch(games, rows[i] + _AHEAD, 1)
        write_observation(game, seats[i] if len(seats) else game.mover, observations[i], masks[i], rules[0])


@kernel
def _first_joker_first(hand: int) -> int:
    return hand & NATURALS | ((1 << jokers_in(hand)) - 1) << JOKER


@entry
def value_hands(hands: Array, rules: Array, deadwoods: Array) -> int:
    """Write the deadwood of hands as users give them. Returns where the first impossible one is, or NO_FAULT."""
    for i, given in enumerate(hands):
        hand = _first_joker_first(given & FULL_DECK)
        if given & ~FULL_DECK or hand & ~whole_deck(rules[0].jokers) or count(hand) > HAND_SIZE:
            return i
        deadwoods[i] = deadwood_of(hand, rules[0])
    return NO_FAULT


@entry
def arrange(hand: int, rules: Array) -> tuple[int, int, int]:
    return best_melds(hand, rules[0])


@entry
def settle(closer: int, defender: int, rules: Array) -> tuple[int, int, int, tuple[int, int], tuple[int, int]]:
    """The kind, the closer's and the defender's points, the closer's melds, and the cards laid off on each."""
    deadwood = deadwood_of(closer, rules[0])
    kind = kind_of(closer, deadwood)
    left, first, second, on_first, on_second = defend(closer, deadwood, defender, rules[0])
    defender_points = 0 if kind == CHINCHON else left
    return kind, closer_points(kind, deadwood, rules[0]), defender_points, (first, second), (on_first, on_second)
