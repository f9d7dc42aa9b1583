"""The playouts behind a review: finding a better move at each decision, pricing it, and following the match's chances.

A better move is chosen on one set of guesses and priced on another. The winner of a race has been lucky, so its own
figure would overstate every cost. Choosing may use short playouts, since a poor choice cannot bias its price.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels import layout
from chinchon_env.plumbing import Refusal, check_seed

from .._loading import AgentLike, load_quietly, name_of
from .._players.agent import Scores
from .._players.policy import Policy
from .._search import verdicts
from .._search.master import SHORT, Master
from .._search.trials import Gap, Trial

# Playouts for each guess of master's budget. A usual match has 150 decisions and 850 legal moves.
_TO_SURVEY, _TO_RACE, _TO_PRICE, _TO_FOLLOW = 40, 16, 40, 8
_RACES = 3
_TOTAL = _TO_SURVEY + _RACES * _TO_RACE + _TO_PRICE + _TO_FOLLOW
_LEAST_HOPE = 5e-5
NO_GAP = Gap(0.0, 0.0, 1, 0.0)


def master_of(agent: AgentLike, seed: int | None, rules: ce.Rules) -> Master:
    loaded = load_quietly(agent, seed, rules)
    if isinstance(loaded, Policy):
        return Master(loaded, rules, check_seed(seed))
    if not isinstance(loaded, Master) or loaded.name != "master":
        raise Refusal(f"{name_of(agent)} cannot review: use master, or a policy for master to search on")
    return Master(loaded._policy, rules, check_seed(seed), loaded._guesses)


class Priced(NamedTuple):
    scores: Scores
    """Of every legal move."""
    loss: Gap
    """By how much master's move beat the one played, on fresh guesses."""


class Pricing:
    """Spends a budget that does not grow with the match, so that a long one takes no longer."""

    def __init__(self, master: Master, record: ce.MatchRecord, progress: Callable[[float], None]) -> None:
        self._master, self._record, self._progress, self._spent = master, record, progress, 0
        rows, masks, actions, _ = record.decisions()
        seen, allowed = record.positions(last=True).observe()
        self.rounds = ((seen[:, layout.TURN] == 0) & (allowed[:, layout.DRAW_STOCK] != 0)).cumsum()
        """Of each decision, and of the end."""
        self._trials = master._search.trials(rows, masks, self.rounds[:-1])
        self._played = [
            trial.actions.tolist().index(action) for trial, action in zip(self._trials, actions, strict=True)
        ]

    def _play(self, trials: list[Trial], share: int, *, short: bool = False) -> None:
        master, before, self._spent = self._master, self._spent, self._spent + share
        moves = sum(int(trial.live.sum()) for trial in trials)
        guesses = min(master._guesses * share // max(moves, 1), master._guesses)
        master._search.play(
            trials,
            guesses,
            master._generator,
            turns=SHORT if short else None,
            progress=lambda done: self._progress((before + done * share) / _TOTAL),
        )

    def price(self) -> list[Priced]:
        self._play(self._trials, _TO_SURVEY, short=True)
        for _ in range(_RACES):
            self._play([trial for trial in self._trials if verdicts.prune(trial, _LEAST_HOPE)], _TO_RACE, short=True)
        pairs = [(verdicts.leader(trial), played) for trial, played in zip(self._trials, self._played, strict=True)]
        fresh = [trial.afresh(*pair) for trial, pair in zip(self._trials, pairs, strict=True)]
        self._play([trial for trial in fresh if trial.live.sum() > 1], _TO_PRICE)
        return [_priced(*decision) for decision in zip(self._trials, fresh, pairs, strict=True)]

    def follow(self) -> list[float]:
        """Seat 0's chance before each decision and at the end, with both hands known and the stock not."""
        games = self._record.positions(last=True)
        movers, hands = games.to_move, games.hands
        going = np.arange(len(games) - (self._record.result != "unfinished"))
        trials = [
            trial.afresh(0) for trial in self._master._search.trials(*games.observe(rows=going), self.rounds[going])
        ]
        for trial, hand in zip(trials, hands[going, 1 - movers[going]].tolist(), strict=True):
            trial.their_hand = hand
        self._play(trials, _TO_FOLLOW)
        chances = [float(abs(seat - trial.chances[0].mean())) for seat, trial in zip(movers, trials, strict=False)]
        winner = self._record.winner
        return chances + [0.5 if winner is None else 1.0 - winner] * (len(games) - len(chances))


def _priced(trial: Trial, fresh: Trial, moves: tuple[int, int]) -> Priced:
    scores, (better, played) = verdicts.scores(trial), trial.actions[list(moves)].tolist()
    if better == played:
        return Priced(scores, NO_GAP)
    assert scores.errors is not None
    assert scores.cost_errors is not None
    loss, values = fresh.gap(*moves), scores.values
    # The fresh guesses replace what the race said of these two. Other moves keep their cost, unless they are certain.
    shift = fresh.chances[moves[0]].mean() - values[better]
    values += shift * (scores.errors > 0)
    for move, action in zip(moves, (better, played), strict=True):
        values[action], scores.errors[action] = verdicts.value_of(fresh, move, move)
    choice, other = (better, played) if loss.mean > 0 else (played, better)
    scores.cost_errors[[choice, other]] = 0, loss.error
    best = float(values[choice])
    return Priced(scores._replace(values=values.clip(0, best), win_chance=best, choice=choice), loss)
