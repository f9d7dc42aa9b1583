"""The `master` agent: search on top of a policy."""

from collections.abc import Callable, Sequence

import numpy as np

from chinchon_env import Position, Rules
from chinchon_env.plumbing import derive_seed, whole_number

from .._players.agent import Actions, Bot, Masks, Observations, Scores, as_batch, checked_choices, checked_rows
from .._players.policy import Policy
from . import verdicts
from .playouts import Engine, Trial

GUESSES = 2048
MAX_GUESSES = 100_000
_FIRST_GUESSES = 64
_MOST_DOUBT, _MOST_MOVES = 12.0, 4  # a move whose logit is further below the favourite's is not played out
_HOPE_A_GUESS = 1e-6  # the chance of winning that a move must promise for each guess that it has had
_TURNS = 4  # after which the policy's value ranks moves nearly as the round's end does, with less noise and work
_PLAYOUTS_TO_ADVISE, _STAGES_TO_ADVISE = 6, 3  # playouts for each guess of the budget
_LEAST_HOPE_TO_ADVISE = 1e-6


class Master(Bot):
    """Where its policy is unsure, it plays the likely moves out on up to `guesses` guesses at the hidden cards."""

    name = "master"
    slow = True

    def __init__(
        self, policy: Policy, stand_in: Policy, rules: Rules, seed: int | None, guesses: int | None = None
    ) -> None:
        self._engine, self.sha256 = Engine(policy, stand_in, rules), policy.sha256
        self._guesses = GUESSES if guesses is None else whole_number("guesses", guesses, 2, MAX_GUESSES)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, self.name))

    @property
    def lasting_name(self) -> str:
        return f"{self.name}:guesses={self._guesses}:policy={self._engine.policy.lasting_name}"

    def learned_other(self, rules: Rules) -> bool:
        return self._engine.policy.learned_other(rules)

    def under(self, rules: Rules) -> "Master":
        return self if rules == self._engine.rules else self._copy(rules, int(self._generator.integers(1 << 62)))

    def _copy(self, rules: Rules, seed: int | None) -> "Master":
        return Master(self._engine.policy, self._engine.stand_in, rules, seed, self._guesses)

    def _play(
        self, trials: Sequence[Trial], n: int, *, short: bool = False, progress: Callable[[float], None] | None = None
    ) -> None:
        """`short` playouts end with the policy's value, which holds only under the rules that it learned."""
        turns = _TURNS if short and not self._engine.other_rules else None
        self._engine.play(trials, max(n, 2), self._generator, turns=turns, progress=progress)

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        checked_choices(masks, masks.argmax(axis=1))
        trials = self._engine.trials(rows, masks)
        for trial in trials:
            trial.live &= trial.doubts < _MOST_DOUBT
            trial.live[_MOST_MOVES:] = False
        racing, done = [trial for trial in trials if trial.live.sum() > 1], 0
        while racing and done < self._guesses:
            more = min(max(done, _FIRST_GUESSES), self._guesses - done)
            self._play(racing, more, short=True)
            done += more
            racing = [trial for trial in racing if verdicts.prune(trial, _HOPE_A_GUESS * done)]
        return np.array([trial.actions[verdicts.leader(trial)] for trial in trials], np.int64)

    def judge(self, position: Position) -> Scores:
        [trial] = self._engine.trials(*as_batch(position), position.round)
        for _ in range(_STAGES_TO_ADVISE):
            self._play([trial], self._guesses * _PLAYOUTS_TO_ADVISE // _STAGES_TO_ADVISE // max(trial.live.sum(), 2))
            verdicts.prune(trial, _LEAST_HOPE_TO_ADVISE)
        return verdicts.scores(trial)
