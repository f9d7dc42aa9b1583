"""The `search` agent."""

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Position, Rules
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.deck import DECK_SIZE
from chinchon_env.kernels.layout import ACTIONS
from chinchon_env.kernels.state import GAME
from chinchon_env.plumbing import derive_seed, whole_number

from .._players.agent import CHANCE, Actions, Bot, Masks, Observations, Scores, as_batch, checked_choices, checked_rows
from .kernels import search
from .odds import table_for

GUESSES = 1024
MAX_GUESSES = 1_000_000
_ROWS_AT_ONCE = 64  # Ctrl-C is only noticed between kernel calls


class Search(Bot):
    """Guesses the hidden cards up to `guesses` times, and plays each candidate action out to the end of the round."""

    name = "search"
    slow = True

    def __init__(self, rules: Rules, seed: int | None, guesses: int = GUESSES) -> None:
        self._rules, self._guesses = rules, whole_number("guesses", guesses, 2, MAX_GUESSES)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, self.name))

    @property
    def lasting_name(self) -> str:
        return self.name if self._guesses == GUESSES else f"{self.name}:guesses={self._guesses}"

    def under(self, rules: Rules) -> "Search":
        return self if rules == self._rules else Search(rules, int(self._generator.integers(1 << 62)), self._guesses)

    def _search(
        self, rows: Observations, masks: Masks, everything: bool, round: int = 1
    ) -> tuple[Actions, Actions, NDArray[np.float64]]:
        """The actions; and for the last row, the candidates and the chance of winning after each, on each guess."""
        streams = self._generator.integers(1 << 64, size=len(rows), dtype=np.uint64)
        candidates, chances = (
            np.zeros(search.MAX_CANDIDATES, np.int64),
            np.zeros((search.MAX_CANDIDATES, self._guesses)),
        )
        actions = np.empty(len(rows), np.int64)
        room = np.zeros(2, GAME), np.zeros((search.CHAINS, DECK_SIZE), np.int64), np.empty(ACTIONS), candidates, chances
        game = table_for(self._rules), terms_of(self._rules)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            search.search(rows[part], masks[part], streams[part], everything, round, *game, *room, actions[part])
        return actions, candidates, chances

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        return checked_choices(masks, self._search(rows, masks, everything=False)[0])

    def judge(self, position: Position) -> Scores:
        _, candidates, chances = self._search(*as_batch(position), everything=True, round=position.round)
        legal, chains = candidates[: len(position.legal)], min(search.CHAINS, self._guesses)
        means = np.array([chances[: len(legal), chain :: search.CHAINS].mean(axis=1) for chain in range(chains)])
        best = means.mean(axis=0).argmax()
        values, errors, cost_errors = np.zeros((3, ACTIONS))
        values[legal] = means.mean(axis=0)
        errors[legal], cost_errors[legal] = np.std([means, means - means[:, [best]]], axis=1, ddof=1) / np.sqrt(chains)
        return Scores(CHANCE, values, errors, float(values.max()), cost_errors=cost_errors)
