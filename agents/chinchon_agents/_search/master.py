"""The agents that search: `master` on a policy, and `search` on `lookahead`."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from chinchon_env import Position, Rules
from chinchon_env.kernels.layout import HAND, TO_DISCARD, check_layout, plane_of, sizes_by, sizes_of
from chinchon_env.plumbing import Refusal, derive_seed, whole_number

from .._players.agent import Actions, Bot, Masks, Observations, Scores, as_batch, checked_choices, checked_rows
from .._players.baselines import Lookahead
from .._players.policy import Policy
from . import verdicts
from .playouts import default_policy
from .search import Search
from .trials import Trial


class Effort(NamedTuple):
    """What a race may spend on one decision."""

    guesses: int  # at the most
    first_guesses: int
    hope: float  # the chance of winning that a move must promise for each guess that it has had
    turns: int | None  # after which the policy's value ends a playout


_EFFORTS = {"master": Effort(2048, 64, 3e-7, 6), "search": Effort(1024, 32, 1e-5, None)}
MAX_GUESSES = 1_000_000
_MOST_DOUBT, _MOST_MOVES = 12.0, 4  # a move whose logit is further below the favourite's is not played out
SHORT = 4  # turns, after which a value ranks moves nearly as the round's end does, with less noise and work
_PLAYOUTS_TO_ADVISE, _STAGES_TO_ADVISE = 9, 3  # playouts for each guess of the budget
_LEAST_HOPE_TO_ADVISE = 1e-6


class Master(Bot):
    """Where its policy is unsure, it plays the likely moves out on up to `guesses` guesses at the hidden cards.

    With no policy it is `master` on the default for its rules.
    """

    slow = True

    def __init__(
        self, policy: Policy | Lookahead | None, rules: Rules, seed: int | None, guesses: int | None = None
    ) -> None:
        self._policy, self._search = policy, Search((policy or default_policy(rules)).under(rules), rules)
        self.name, self.sha256 = "search" if isinstance(policy, Lookahead) else "master", self._search.policy.sha256
        self._effort = _EFFORTS[self.name]
        self._guesses = self._effort.guesses if guesses is None else whole_number("guesses", guesses, 2, MAX_GUESSES)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, self.name))

    @property
    def lasting_name(self) -> str:
        if isinstance(self._search.policy, Policy):
            return f"{self.name}:guesses={self._guesses}:policy={self._search.policy.lasting_name}"
        return self.name if self._guesses == self._effort.guesses else f"{self.name}:guesses={self._guesses}"

    def learned_other(self, rules: Rules) -> bool:
        return self._search.policy.learned_other(rules)

    def under(self, rules: Rules) -> Self:
        if rules == self._search.rules:
            return self
        return type(self)(self._policy, rules, int(self._generator.integers(1 << 62)), self._guesses)

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        return self._act_in_rounds(observation, action_mask, 1)

    def _act_in_rounds(self, observation: Observations, action_mask: Masks, rounds: ArrayLike) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        check_layout(f"this {self.name}", sizes_of(self._search.rules), sizes_by(rows.shape))
        checked_choices(masks, masks.argmax(axis=1))
        if (plane_of(rows, HAND).sum(axis=1) - rows[:, TO_DISCARD] != (size := self._search.rules.hand_size)).any():
            raise Refusal(
                f"a hand does not fit hand_size={size}: load {self.name} with the rules that it is to play under"
            )
        self._race(trials := self._shortlists(rows, masks, rounds), self._effort._replace(guesses=self._guesses))
        return np.array([trial.actions[verdicts.leader(trial)] for trial in trials], np.int64)

    def _shortlists(self, rows: Observations, masks: Masks, rounds: ArrayLike) -> list[Trial]:
        """Trials in which only the policy's likeliest moves are live."""
        trials = self._search.trials(rows, masks, rounds)
        for trial in trials:
            trial.live &= trial.doubts < _MOST_DOUBT
            trial.live[_MOST_MOVES:] = False
        return trials

    def _race(self, trials: list[Trial], effort: Effort) -> None:
        """Play the live moves out until each trial has one left, or has had all its guesses."""
        racing, done = [trial for trial in trials if trial.live.sum() > 1], 0
        while racing and done < effort.guesses:
            more = min(max(done, effort.first_guesses), effort.guesses - done)
            self._search.play(racing, more, self._generator, turns=effort.turns)
            done += more
            racing = [trial for trial in racing if verdicts.prune(trial, effort.hope * done)]

    def judge(self, position: Position) -> Scores:
        [trial] = self._search.trials(*as_batch(position), position.round)
        for _ in range(_STAGES_TO_ADVISE):
            playouts = self._guesses * _PLAYOUTS_TO_ADVISE // _STAGES_TO_ADVISE
            self._search.play([trial], playouts // max(int(trial.live.sum()), 2), self._generator)
            verdicts.prune(trial, _LEAST_HOPE_TO_ADVISE)
        return verdicts.scores(trial)
