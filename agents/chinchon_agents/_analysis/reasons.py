"""Why a move is worth what it is: what it leaves in the hand, and what it may hand to the opponent."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels import prospects, terms_of
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.layout import DISCARD, DRAW_STOCK, TAKE_UP_CARD, sizes_of
from chinchon_env.kernels.state import CHINCHON, KINDS
from chinchon_env.kernels.terms import deck_of

from .._players.agent import Scores, as_batch
from .._players.policy import Policy
from .._search.guessing import counts_of
from .._search.open_hands import guessed_games
from .._search.playouts import default_policy
from .._search.search import Search

_GUESSES = 512

Cards = tuple[ce.Card, ...]


class Reasons(NamedTuple):
    """What is behind one move's value. Cards are as a `Position` gives them."""

    cost: float | None
    """The best move's chance of winning less this one's, from an agent that searches."""
    error: float | None
    """The standard error of `cost`. Moves are tried on the same guesses, so it is less than that of their values."""
    deadwood: float
    """After the move. For a draw it is after the best discard, and for the stock the mean over what may come."""
    outs: Cards
    """The unseen cards that would make or join a meld in the hand that the move keeps."""
    closers: Cards
    """The unseen cards that would let that hand close."""
    taken: float | None
    """For a discard, the chance that the opponent takes it."""


class Prospects(NamedTuple):
    deadwood: float
    outs: Cards
    closers: Cards


class Opponent(NamedTuple):
    their_cards: NDArray[np.float64]
    taken: dict[int, float]  # by action


def _without(cards: Cards, card: int) -> Cards:
    place = cards.index(card)
    return cards[:place] + cards[place + 1 :]


def _unseen(position: ce.Position) -> NDArray[np.int64]:
    """How many of each card may still be drawn. From an empty stock, those are the pile's."""

    def counts(cards: Sequence[int]) -> NDArray[np.int64]:
        return np.bincount(np.array(cards, np.int64), minlength=sizes_of(position.rules).cards)

    if not position.stock_size:
        return counts(position.pile[1:])
    return counts(deck_of(position.rules)) - counts([*position.hand, *position.pile, *position.their_known])


def _prospects(kept: Cards, position: ce.Position) -> tuple[Prospects, float]:
    """Of a hand; and its mean deadwood after one more draw and the best discard."""
    rules, unseen, kind = position.rules, _unseen(position), type(position.hand[0])
    hand, terms, after = ce.parse_hand(kept, rules=rules), terms_of(rules), np.empty(len(unseen), np.int64)
    draws, deadwood = np.flatnonzero(unseen), ce.deadwood(kept, rules=rules)
    wanted = int(ce.parse_hand(draws.tolist(), rules=rules))
    prospects.foresee(hand, wanted, after, terms[0])
    found = prospects.outs(hand, terms[0]) & wanted, prospects.closers(hand, wanted, after, terms[0])
    outs, closers = (tuple(map(kind, np.flatnonzero(counts_of(np.array([own]), rules)))) for own in found)
    mean = float(np.average(after[draws], weights=unseen[draws])) if len(draws) else deadwood
    return Prospects(deadwood, outs, closers), mean


def card_of(action: int, position: ce.Position) -> int:
    """Of a discard or a close."""
    return (action - DISCARD) % sizes_of(position.rules).cards


def ends_round(action: int, position: ce.Position) -> bool:
    """Whether it is a close, or a discard that leaves a Chinchón."""
    chinchons = {close.move.split()[1] for close in position.closes if close.kind == KINDS[CHINCHON]}
    return action >= sizes_of(position.rules).close or ce.format_hand([card_of(action, position)]) in chinchons


def deadwood_to_expect(card: int, position: ce.Position) -> float:
    """After discarding this card, one more draw and the best discard."""
    return _prospects(_without(position.hand, card), position)[1]


def _prospects_after(action: int, position: ce.Position) -> Prospects:
    hand, up_card = position.hand, position.up_card
    if action == DRAW_STOCK:
        found, mean = _prospects(hand, position)
        return found._replace(deadwood=mean)
    no_more_draws = position.turn + PLAYERS >= position.rules.max_turns
    if action == TAKE_UP_CARD and up_card is not None:
        choices = [*((*_without(hand, card), up_card) for card in hand), hand]
        kept = min(choices, key=lambda kept: ce.deadwood(kept, rules=position.rules))
    else:
        kept = _without(hand, card_of(action, position))
        no_more_draws |= ends_round(action, position)
    found = _prospects(kept, position)[0]
    return found._replace(outs=(), closers=()) if no_more_draws else found


def _guess_opponent(search: Search, position: ce.Position) -> Opponent:
    """What the opponent is likely to hold, and how often the policy takes each discard with such hands."""
    guessed, taken = guessed_games(search, position, _GUESSES, seed=0), {}
    for action in (DISCARD + np.flatnonzero(position.action_mask[DISCARD : sizes_of(position.rules).close])).tolist():
        games = guessed.copy()
        if not games.step(np.full(_GUESSES, action)).round_over.any():
            taken[action] = float(np.mean(search.logits(*games.observe()).argmax(axis=1) == TAKE_UP_CARD))
    [trial] = search.trials(*as_batch(position), position.round)
    search.believe([trial])
    assert trial.guesser is not None
    return Opponent(trial.guesser.expected(), taken)


@dataclasses.dataclass
class Evidence:
    """What a piece of advice rests on. Whatever takes time is worked out when it is first asked for."""

    position: ce.Position
    scores: Scores
    policy: Policy | None
    supposed: Sequence[str] = ()
    """A sentence for each part of the position that had to be made up."""

    @cached_property
    def opponent(self) -> Opponent:
        rules = self.position.rules
        return _guess_opponent(Search(self.policy or default_policy(rules), rules), self.position)

    @cached_property
    def ranked(self) -> list[int]:
        """The legal actions, best first."""
        legal = np.flatnonzero(self.position.action_mask).tolist()
        return sorted(legal, key=lambda action: (-self.scores.values[action], action != self.scores.choice))

    @cached_property
    def quick_reasons(self) -> dict[int, Reasons]:
        """By action, with no guess at the opponent."""
        values, errors, reasons = self.scores.values, self.scores.cost_errors, {}
        for action in self.ranked:
            cost = None if errors is None else float(values[self.ranked[0]] - values[action])
            error = None if errors is None else float(errors[action])
            reasons[action] = Reasons(cost, error, *_prospects_after(action, self.position), None)
        return reasons

    @cached_property
    def reasons(self) -> dict[str, Reasons]:
        taken, names = self.opponent.taken, ce.layout(self.position.rules).action_names
        return {names[action]: own._replace(taken=taken.get(action)) for action, own in self.quick_reasons.items()}
