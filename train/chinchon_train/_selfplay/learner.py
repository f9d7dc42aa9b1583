"""Masked PPO, straight on `Games`: play a rollout, work out the advantages, learn from it once.

It plays whole matches and learns to win them. A round's return is cut at the learned odds of winning from the new
scores, which keeps the luck of later deals out of it. With no opponent, the network plays both seats.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_agents import Agent
from chinchon_env import Games, Outcome
from chinchon_env.kernels import layout as at
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.plumbing import derive_seed, reseed

from .._runs import processes as _processes
from .._runs.loop import Diverged
from .._runs.metrics import Metrics
from .._runs.settings import SelfPlaySettings
from .features import Features
from .muon import Muon
from .network import Network, choices_of, secrets_of

CLIP = 0.2
VALUE_WEIGHT = 2.0
MAX_GRADIENT = 1.0
WEIGHT_DECAY = 0.03
LAST_ENTROPY = 0.1  # of the first
_BARRED = -1e9


class Decisions(NamedTuple):
    """The learner's decisions in a rollout, a row each."""

    cards: Tensor
    table: Tensor
    slots: Tensor
    scores: Tensor
    secrets: Tensor
    offered: Tensor
    choice: Tensor
    log_chance: Tensor
    odds: Tensor
    value: Tensor


class Step(NamedTuple):
    """Where one step's decisions were made, and how the rounds that it ended came out for each seat."""

    games: Tensor
    seats: Tensor
    ended: Tensor
    odds_before: Tensor  # the input of `Odds`: (ended, seat, 3)
    worth: Tensor  # (ended, seat)


class Learner:
    def __init__(self, network: Network, settings: SelfPlaySettings, opponent: Agent | None) -> None:
        self.model = self.network = network
        self.settings, self.opponent, self.device = settings, opponent, network.thrift.device
        # Muon, for the hidden layers, learned more from each decision than Adam did.
        hidden = dict.fromkeys(network.hidden_layers())
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Adam([w for w in network.parameters() if w not in hidden], betas=(0.9, 0.99), eps=1e-6),
            Muon(list(hidden), WEIGHT_DECAY),
        ]

    def deal(self, *purpose: object) -> None:
        """Start new matches, whose deals and sampled actions depend on the seed and on `purpose`."""
        seed = derive_seed(self.settings.seed, "training", *purpose)
        self.games = Games(self.settings.games, seed=seed)
        self.generator = torch.Generator(self.device).manual_seed(seed)
        if self.opponent is not None:
            reseed(self.opponent, seed)

    def improve(self, progress: float) -> tuple[int, Metrics]:
        """One rollout and one pass over it. `progress` runs from 0 to 1, and anneals the step size and the entropy."""
        with torch.no_grad():
            made, steps = zip(*(self._step() for _ in range(self.settings.horizon)), strict=True)
            decisions = Decisions(*map(torch.cat, zip(*made, strict=True)))
            advantages = self._advantages(made, steps)
        return len(advantages), self._learn(decisions, advantages, steps, progress)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _step(self) -> tuple[Decisions, Step]:
        games, movers = self.games, self.games.to_move
        observations, masks = games.observe()
        actions, rows = np.empty(len(games), np.int64), np.arange(len(games))
        if self.opponent is not None:
            theirs = movers != rows % PLAYERS
            if theirs.any():
                actions[theirs] = self.opponent.act(observations[theirs], masks[theirs])
            rows = rows[~theirs]
        mine = slice(None) if self.opponent is None else rows

        features = self.network.describe(self._tensor(observations[mine]))
        secrets = secrets_of(self._tensor(games.observe(1 - movers[rows], rows=rows)[0]))
        logits, _, summary = self.network.decide(features)
        options, offered = choices_of(features, self._tensor(masks[mine]))
        log_chances = logits.masked_fill(~offered, _BARRED).log_softmax(1)
        choice = self._sample(log_chances, offered)
        odds = self.network.odds(features.scores)
        value = odds + self.network.criticise(summary, secrets)
        actions[rows] = options.gather(1, choice)[:, 0].cpu().numpy()

        first = np.where(observations[:, at.MOVED_FIRST], movers, 1 - movers)
        ended, odds_before, worth = self._value_ended_rounds(games.step(actions), first)
        log_chance = log_chances.gather(1, choice)[:, 0]
        decisions = Decisions._make((*features, secrets, offered, choice, log_chance, odds, value))
        return decisions, Step(self._tensor(rows), self._tensor(movers[rows]), ended, odds_before, worth)

    def _sample(self, log_chances: Tensor, offered: Tensor) -> Tensor:
        """The largest after adding Gumbel noise is a draw from the policy. It is legal even if the logits are NaN."""
        uniform = torch.rand(log_chances.shape, generator=self.generator, device=self.device).clamp_(min=1e-20)
        noisy = (log_chances - (-uniform.log()).log()).nan_to_num(0)
        return noisy.masked_fill(~offered, -torch.inf).argmax(1, keepdim=True)

    def _value_ended_rounds(self, outcome: Outcome, first: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """A round is worth the match's result if it ended the match, and otherwise the odds from the new scores."""

        def by_seat(scores: np.ndarray, first: np.ndarray) -> Tensor:
            moves_first = first[:, None] == np.arange(PLAYERS)
            inputs = np.stack([scores / at.SCORE_SCALE, scores[:, ::-1] / at.SCORE_SCALE, moves_first], 2)
            return self._tensor(inputs.astype(np.float32))

        ended, over = outcome.round_over.nonzero()[0], outcome.terminated | outcome.truncated
        scores = self.games.scores[ended]
        odds = self.network.odds(by_seat(scores, 1 - first[ended]).flatten(0, 1)).reshape(-1, PLAYERS)
        worth = torch.where(self._tensor(over[ended, None]), self._tensor(outcome.rewards[ended]), odds)
        self.games.reset(over)
        return self._tensor(ended), by_seat(scores - outcome.points[ended], first[ended]), worth

    def _advantages(self, made: tuple[Decisions, ...], steps: tuple[Step, ...]) -> Tensor:
        """Undiscounted GAE along each seat's own decisions. A seat's last one, if its round goes on, gets zero."""
        target = torch.full((len(self.games), PLAYERS), torch.nan, device=self.device)  # the λ-return from here on
        advantages = []
        for decisions, step in zip(reversed(made), reversed(steps), strict=True):
            target[step.ended] = step.worth
            ahead = target[step.games, step.seats]
            advantage = torch.where(ahead.isnan(), 0, ahead - decisions.value)
            target[step.games, step.seats] = decisions.value + self.settings.gae_lambda * advantage
            advantages.append(advantage)
        return torch.cat(advantages[::-1])

    def _learn(self, decisions: Decisions, advantages: Tensor, steps: tuple[Step, ...], progress: float) -> Metrics:
        settings = self.settings
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
        entropy_weight = settings.entropy * (1 - (1 - LAST_ENTROPY) * progress)
        edges = decisions.value + advantages - decisions.odds
        advantages = advantages / (advantages.square().mean().sqrt() + 1e-8)
        # The odds learn from the seats that the learner plays.
        ended, scores, worth = (torch.cat([step[field] for step in steps]) for field in range(2, len(Step._fields)))
        played = (ended[:, None] % PLAYERS == torch.arange(PLAYERS, device=self.device)) | (self.opponent is None)
        scores, worth = scores[played], worth[played]

        def shuffled(size: int) -> tuple[Tensor, ...]:
            return torch.randperm(size, generator=self.generator, device=self.device).tensor_split(settings.batches)

        totals = torch.zeros(3, device=self.device)
        for rows, rounds in zip(shuffled(len(advantages)), shuffled(len(worth)), strict=True):
            batch = Decisions(*(column.index_select(0, rows) for column in decisions))
            logits, edge, summary = self.network.decide(Features(*batch[: len(Features._fields)]))
            log_chances = logits.masked_fill(~batch.offered, _BARRED).log_softmax(1)
            ratio = (log_chances.gather(1, batch.choice)[:, 0] - batch.log_chance).exp()
            gain = torch.min(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
            entropy = _mean(-(log_chances.exp() * log_chances).sum(1))
            critic_loss = _mean((self.network.criticise(summary, batch.secrets) - edges[rows]).square())
            value_loss = _mean((edge - edges[rows]).square())
            odds_loss = _mean((self.network.odds(scores[rounds]) - worth[rounds]).square())
            self._descend(
                -_mean(gain) - entropy_weight * entropy + VALUE_WEIGHT * (critic_loss + value_loss / 4) + odds_loss
            )
            totals += torch.stack([entropy, critic_loss, _mean((ratio - 1) - ratio.log())]).detach()
        return dict(zip(("entropy", "critic_loss", "kl"), (totals / settings.batches).tolist(), strict=True))

    def _descend(self, loss: Tensor) -> None:
        weights = list(self.network.parameters())
        gradient = torch.cat([part.flatten() for part in (*torch.autograd.grad(loss, weights), loss.detach())])
        _processes.average(gradient)  # with the loss at its end: every process takes the same step, or all stop
        length = gradient[:-1].norm()
        if not (length + gradient[-1]).isfinite():
            raise Diverged("the loss is not finite")
        gradient *= (MAX_GRADIENT / length).clamp(max=1)
        for weight, part in zip(weights, gradient[:-1].split([weight.numel() for weight in weights]), strict=True):
            weight.grad = part.view_as(weight)
        for optimiser in self.optimisers:
            optimiser.step()


def _mean(values: Tensor) -> Tensor:
    """The mean, or zero for a batch that happens to be empty."""
    return values.sum() / max(len(values), 1)
