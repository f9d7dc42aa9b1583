"""A rollout: the games in play, the buffers that kernels write their decisions into, and the credit for each."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chinchon_agents.network.kernels.records import CARD_FEATURES, TABLE_FEATURES
from chinchon_agents.network.layers import aligned_zeros
from chinchon_env import Games, Rules
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.kernels.deck import CHOICES, PLAYERS

from .kernels import rollout as kernels
from .kernels.records import DECISION, HIDDEN_FEATURES, LUCK_FEATURES, PROSPECTS
from .network import Odds
from .threads import Threads

Rows = NDArray[np.int64]


def _for_the_other_seat(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.stack([scores[:, 1], scores[:, 0], 1 - scores[:, 2]], 1)


class Rollout:
    def __init__(self, games: int, horizon: int, rules: Rules, threads: Threads) -> None:
        self.size, self.horizon, self.rules, self.threads = games, horizon, rules, threads
        self.decisions = np.zeros(games * horizon, DECISION)
        sizes = CHOICES * CARD_FEATURES, TABLE_FEATURES, HIDDEN_FEATURES, LUCK_FEATURES
        self.rows = kernels.Rows(self.decisions, *(aligned_zeros(games * horizon * size) for size in sizes))
        self.deal(0)
        self.credit(0.0, 0.0)  # which compiles it, before a run's clock starts

    def deal(self, seed: int) -> None:
        self.adopt(Games(self.size, seed=seed, rules=self.rules))

    def adopt(self, games: Games) -> None:
        """Go on from these games, none of which has finished."""
        self.games = games
        self.tables = kernels.InPlay(state_of(games), np.zeros((self.size, PLAYERS), PROSPECTS), terms_of(self.rules))

    def describe(self, step: int) -> None:
        """Write the features and the options of every game's mover."""
        self.threads.share(
            0, self.size, lambda _, start, stop: kernels.describe(start, stop, step, self.tables, self.rows)
        )

    def choose(self, first: int, last: int, stream: np.uint64) -> None:
        """Sample actions from the logits of these rows."""
        kernels.choose(first, last, stream, self.decisions)

    def advance(self, step: int) -> None:
        kernels.advance(0, self.size, step, self.tables, self.rows)

    def value_rounds(self, odds: Odds) -> tuple[Rows, Tensor, Tensor]:
        """The rows that ended a round, its scores as it began, and what it was worth: both (rows, seat, ...).

        A round is worth the match's result if it ended the match, and otherwise the odds from the new scores.
        """
        ended = np.flatnonzero(self.decisions["ended_round"])
        last = self.decisions[ended]
        moved = last["seat"][:, None] == np.arange(PLAYERS)
        device = next(odds.parameters()).device

        def by_seat(scores: NDArray[np.float32]) -> Tensor:
            both = np.where(moved[:, :, None], scores[:, None], _for_the_other_seat(scores)[:, None])
            return torch.from_numpy(both).to(device)

        before, after = by_seat(last["scores"]), by_seat(last["next_scores"])
        with torch.no_grad():
            began, became = odds(torch.cat([before, after]).flatten(0, 1)).reshape(2, -1, PLAYERS).cpu().numpy()
        result = last["result"][:, None]
        worth = np.where(last["ended_match"][:, None], np.where(moved, result, -result), became)
        self.decisions["odds_gained"][ended] = worth - began
        return ended, before, torch.from_numpy(worth).to(device)

    def credit(self, gae_lambda: float, value_lambda: float) -> None:
        """Write the advantages and the targets, once the rounds have been valued."""
        lambdas = gae_lambda, value_lambda
        ahead = np.full((self.size, PLAYERS, len(lambdas)), np.nan, np.float32)
        self.threads.share(0, self.size, lambda _, start, stop: kernels.credit(start, stop, self.rows, lambdas, ahead))
