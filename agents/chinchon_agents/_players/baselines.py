"""The three simple agents: `random`, `greedy` and `lookahead`."""

import functools
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Position, Rules
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.layout import check_layout, sizes_by, sizes_of
from chinchon_env.kernels.state import NO_FAULT
from chinchon_env.kernels.versus import address_of
from chinchon_env.plumbing import Refusal, derive_seed

from .agent import SCORE, Actions, Bot, Masks, Observations, Scores, as_batch, checked_choices, checked_rows
from .kernels import baselines


class Random(Bot):
    """Plays uniformly among the legal actions."""

    name, shares_threads = "random", True

    def __init__(self, seed: int | None) -> None:
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, self.name))

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        _, masks = checked_rows(observation, action_mask)
        actions = np.empty(len(masks), np.int64)
        baselines.pick(masks, self._generator.random(len(masks)), actions)
        return checked_choices(masks, actions)

    def _weigh_moves(self, observation: Observations, action_mask: Masks) -> NDArray[np.float32]:
        return action_mask.astype(np.float32)


@functools.cache
def _greedy_address() -> int:
    return address_of(baselines.greedy_action)


class _ForRules(Bot):
    quick_and_sure = shares_threads = True

    def __init__(self, rules: Rules) -> None:
        self._rules, self._terms = rules, terms_of(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rules,)

    def under(self, rules: Rules) -> Self:
        return self if rules == self._rules else type(self)(rules)


class Greedy(_ForRules):
    """Takes the up-card only if that lowers its deadwood, discards for least deadwood, and closes as soon as it can."""

    name = "greedy"
    _compiled = _greedy_address  # with which an environment asks it without coming back to Python

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        actions = np.empty(len(rows), np.int64)
        sizes = sizes_by(masks.shape)  # it hardly needs its rules, so it reads the other layout too
        terms = self._terms if sizes is sizes_of(self._rules) else terms_of(Rules.parse(sizes.example))
        baselines.greedy(rows, masks, terms, actions)
        return checked_choices(masks, actions)


class Lookahead(_ForRules):
    """Counts cards, and keeps the hand with the best prospects over one more draw from those it has not seen."""

    name = "lookahead"

    def _scores(self, rows: Observations, masks: Masks) -> NDArray[np.float64]:
        scores = np.empty(masks.shape)
        check_layout(f"this {self.name}", sizes_of(self._rules), sizes_by(masks.shape))
        if (row := baselines.lookahead(rows, masks, self._terms, scores)) != NO_FAULT:
            raise Refusal(
                f"the hand in row {row} does not fit hand_size={self._rules.hand_size}: "
                f"load {self.name} with the rules that it is to play under"
            )
        return scores

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        return checked_choices(masks, self._scores(rows, masks).argmax(axis=1))

    def judge(self, position: Position) -> Scores:
        scores = self._scores(*as_batch(position))[0]
        return Scores(SCORE, np.where(scores > baselines.RULED_OUT, scores, -np.inf))
