"""Hands that a position leaves open. The core deals them evenly, and after a few turns nobody holds such a hand."""

import collections

import numpy as np

from chinchon_env import Games, Position
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.kernels.access import placed_in
from chinchon_env.kernels.deck import NO_CARD, PLAYERS
from chinchon_env.kernels.possible import THEM

from .guessing import Guesser, stream_from
from .histories import HISTORIES
from .kernels import guesses
from .search import Search


def _guess_seat(search: Search, games: Games, seat: int, generator: np.random.Generator) -> None:
    state, placed = state_of(games), placed_in(games)
    assert placed is not None
    hands, stock = state["hands"][:, seat], state["stock_size"]
    certain = placed["hands"][:, seat] & hands | state["known"][:, seat]
    open_stocks = np.where(state["reshuffles"] > 0, stock, np.minimum(placed["open_stock"], stock))
    unseen = (state["last_action"] == NO_CARD) | (seat == THEM)  # once the games move on, my hand is the user's to see
    is_open = unseen & (state["round"] == 0) & (games.to_move >= 0) & (hands != certain)
    is_open &= np.bitwise_count(hands) == games.rules.hand_size
    guesses.open_cards(state, seat, certain, open_stocks, free := np.empty(len(games), np.int64))
    alike, seen = collections.defaultdict(list), games.observe(1 - seat, packed=True)[0]
    for i in np.flatnonzero(is_open).tolist():
        alike[seen[i].tobytes(), int(certain[i]), int(free[i]), int(open_stocks[i])].append(i)
    for (_, own_certain, own_free, open_stock), rows in alike.items():
        [row], group = games.observe(1 - seat, rows=rows[:1])[0], state[rows]
        [their_cards] = search.beliefs([row], min(len(rows), HISTORIES))
        game = state_of(Games.from_observations(row, seed=0, rules=games.rules))
        guessed = Guesser(game, their_cards, games.rules, own_certain, own_free).guess(len(rows), generator)
        guesses.deal(group, seat, guessed, open_stock, stream_from(generator), terms_of(games.rules))
        state[rows] = group


def with_likely_hands(search: Search, games: Games, seed: int) -> Games:
    """A copy in which each open hand is guessed from what the other seat sees."""
    games, generator = games.copy(), np.random.default_rng(seed)
    for seat in range(0 if placed_in(games) is None else PLAYERS):
        _guess_seat(search, games, seat, generator)
    return games


def guessed_games(search: Search, position: Position, n: int, seed: int) -> Games:
    """Games that the position's seat, which is to move and becomes seat 0, can't tell apart."""
    rows = np.broadcast_to(position.observation, (n, len(position.observation)))
    games = with_likely_hands(search, Games.from_observations(rows, seed=seed, rules=position.rules), seed)
    state_of(games)["round"] = position.round - 1
    return games
