"""Masked PPO: play a rollout, work out the advantages, learn from it once.

It plays whole matches and learns to win them. A round's return is cut at the learned odds of winning from the new
scores, which keeps the luck of later deals out of it, and the critic takes out the luck of the draws.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.plumbing import derive_seed

from .._runs.metrics import Metrics
from .belief import Belief
from .descent import Optimisers
from .engines import engine_for, is_compiled
from .kernels.passes import Loss
from .network import Network
from .old_formats import accept_old_checkpoints
from .opponents import Opponents
from .rollout import Rollout, Rows
from .settings import SelfPlaySettings
from .threads import Threads
from .user_network import UserNetwork

CLIP = 0.2
CRITIC_WEIGHT, LEAD_WEIGHT = 4.0, 2.0
LAST_ENTROPY = 0.1  # of the first
TELLING, LEAST_CHANCE = 0.15, 0.2  # see `_worth_learning`
ODDS_BATCHES = 2
BELIEF_GAMES, BELIEF_RATE = 512, 5e-3
LEAST_SHARE = 64  # decisions of a batch for each thread, below which waking it costs more than it gives


class Learner:
    """A `Trainee`. `mix` has the opponents' shares, and `agents` those that are not the learner, by name."""

    def __init__(
        self,
        network: Network | UserNetwork,
        settings: SelfPlaySettings,
        mix: Mapping[str, float],
        agents: Mapping[str, Any],
    ) -> None:
        self.network, self.settings, self.rules = network, settings, Rules.parse(settings.rules)
        self.model = network.module if isinstance(network, UserNetwork) else network
        threads = 1
        if is_compiled(network):  # the kernels' threads take the place of torch's, which spin while they wait
            batch = settings.games * settings.horizon // settings.batches
            threads = min(torch.get_num_threads(), -(-batch // LEAST_SHARE))
            torch.set_num_threads(1)
        self.rollout = Rollout(settings.games, settings.horizon, self.rules, Threads(threads))
        self.engine = engine_for(network, self.rollout)
        self.opponents = Opponents(mix, agents, self.rollout, network, lambda past: engine_for(past, self.rollout))
        believing = [] if network.belief is None else network.belief.hidden_layers()
        self.descent = Optimisers(network, network.hidden_layers() + believing)
        self.optimisers: list[torch.optim.Optimizer] = [self.descent.adam, self.descent.muon]
        if isinstance(network, Network):
            accept_old_checkpoints(network, self.optimisers)

    def deal(self, *purpose: object) -> None:
        """Start new matches, whose deals and sampled actions depend on the seed and on `purpose`."""
        seed = derive_seed(self.settings.seed, "training", *purpose)
        self.generator = np.random.default_rng(seed)
        self.rollout.deal(seed)
        self.opponents.deal(seed)
        self.engine.take_over(self.descent)

    def improve(self, progress: float) -> tuple[int, Metrics]:
        """One rollout and one pass over it. `progress` runs from 0 to 1, and anneals the step size and the entropy."""
        settings, rollout, decisions = self.settings, self.rollout, self.rollout.decisions
        self.engine.refresh()
        self.opponents.play(self.engine, self.generator)
        ended, scores, worth = rollout.value_rounds(self.network.odds)
        rollout.credit(settings.gae_lambda, settings.value_lambda)

        mine = self.opponents.is_learner(np.arange(len(decisions)) % rollout.size, decisions["seat"])
        rows, spread = self._worth_learning(np.flatnonzero(mine & decisions["learned"]))
        rate, entropy = settings.learning_rate * (1 - progress), settings.entropy * (1 - (1 - LAST_ENTROPY) * progress)
        loss = Loss(1 / spread, entropy, CRITIC_WEIGHT, LEAD_WEIGHT, CLIP)
        batches = np.array_split(self.generator.permutation(rows), settings.batches)
        means = np.mean([self.engine.learn(batch, loss, rate) for batch in batches], 0).tolist()
        figures = dict(zip(("entropy", "critic_loss", "kl"), means, strict=False))

        played = torch.from_numpy(self.opponents.is_learner(ended[:, None] % rollout.size, np.arange(PLAYERS)))
        self._learn_odds(scores[played], worth[played], rate)
        if self.network.belief is not None:
            figures["belief_loss"] = self._learn_belief(self.network.belief, BELIEF_RATE * (1 - progress))
        return int(mine.sum()), figures

    def _worth_learning(self, rows: Rows) -> tuple[Rows, float]:
        """A sample of these rows, weighted so that it stands for all of them, and the spread of their advantages.

        A decision moves the policy by its advantage times the chance of having chosen otherwise. For most that is
        next to nothing, so only those that reach TELLING are all kept.
        """
        decisions = self.rollout.decisions
        if not len(rows):
            return rows, 1.0
        advantages = np.abs(decisions["advantage"][rows])
        spread = float(np.sqrt(np.square(advantages).mean())) + 1e-8
        telling = advantages / spread * (1 - np.exp(decisions["log_chance"][rows]))
        chances = np.nan_to_num(telling / TELLING, nan=1).clip(LEAST_CHANCE, 1)
        kept = self.generator.random(len(rows)) < chances
        decisions["weight"][rows] = kept.mean() / chances
        return rows[kept], spread

    def _learn_odds(self, scores: Tensor, worth: Tensor, rate: float) -> None:
        odds = self.network.odds
        for some, their_worth in zip(scores.tensor_split(ODDS_BATCHES), worth.tensor_split(ODDS_BATCHES), strict=True):
            self.descent.descend((odds(some) - their_worth).square().sum() / max(len(some), 1), odds, rate)

    def _learn_belief(self, belief: Belief, rate: float) -> float:
        """One step on the games as they stand. They all draw at the same step, so half are moved on, in a copy."""
        games = self.rollout.games[self.generator.permutation(self.rollout.size)[:BELIEF_GAMES]]
        moved = (games.observe()[1][:, layout.DRAW_STOCK] != 0) & (self.generator.random(len(games)) < 1 / 2)
        games.step(self.generator.integers(layout.DISCARD, size=moved.sum()), rows=moved)
        mine, theirs = (
            torch.from_numpy(games.observe(seats)[0]).to(belief.head.weight.device)
            for seats in (games.to_move, 1 - games.to_move)
        )
        loss = belief.loss(mine, layout.plane_of(theirs, layout.HAND))
        self.descent.descend(loss, belief, rate)
        return float(loss.detach())
