"""Masked PPO against itself, in one file to copy and change. It needs chinchon-env's [train] extra.

    python selfplay_ppo.py --steps 2000000 --out selfplay.onnx

One network plays both seats of many games at once. An episode is one round, paid in points.
"""

import argparse
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct

LAYOUT = ce.layout()
GAMES, HORIZON, MINIBATCH = 256, 64, 512
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 2e-3, 0.7, 0.2, 0.01
REWARD_SCALE = 4  # a round pays its margin over the score limit, which is seldom more than a quarter


class Network(nn.Module):
    """An MLP from observations to `(logits, value)`, which corrects a first guess: to play as greedy does."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(LAYOUT.observation_size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.actor, self.critic = nn.Linear(width, LAYOUT.action_count), nn.Linear(width, 1)
        nn.init.zeros_(self.actor.weight)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.body(observation)
        gain = observation[:, LAYOUT.deadwood] - observation[:, LAYOUT.deadwood_if_taken]
        left = observation[:, LAYOUT.deadwood_without]
        guess = 16 * torch.cat([-gain, gain, -left, 0.25 - left], 1)  # stock, up-card, discards, closes
        return guess + self.actor(hidden), self.critic(hidden)[:, 0]


class Rollout(NamedTuple):
    """Each has the shape (step, game, ...)."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor  # for the seat that moved
    seats: Tensor
    rewards: Tensor  # for both seats
    over: Tensor


def masked(logits: Tensor, masks: Tensor) -> torch.distributions.Categorical:
    return torch.distributions.Categorical(logits=logits.masked_fill(masks == 0, -1e9), validate_args=False)


@torch.no_grad()
def play(network: Network, games: ce.Games) -> Rollout:
    steps = []
    for _ in range(HORIZON):
        observations, masks = map(torch.from_numpy, games.observe())  # each row is what that game's mover sees
        seats = torch.tensor(games.to_move, dtype=torch.int64)
        logits, values = network(observations)
        choice = masked(logits, masks)
        actions = choice.sample()
        outcome = games.step(actions.numpy())
        over = outcome.terminated | outcome.truncated
        games.reset(over)
        rewards = REWARD_SCALE * torch.from_numpy(outcome.rewards)
        steps.append(
            (observations, masks, actions, choice.log_prob(actions), values, seats, rewards, torch.tensor(over))
        )
    return Rollout(*map(torch.stack, zip(*steps, strict=True)))


@torch.no_grad()
def advantages_of(rollout: Rollout, last_values: Tensor) -> Tensor:
    """Generalised advantage estimation along each seat's own decisions.

    Seats do not simply alternate: each draws and then discards, and the one that closes ends the round for both. So
    going back through time we keep, for each game and seat, the return that awaits that seat's latest decision.
    `last_values` (game, seat) is what each seat expects where the rollout stops.
    """
    awaiting, rows = last_values.clone(), torch.arange(len(last_values))
    advantages = torch.empty_like(rollout.values)
    for step in reversed(range(len(advantages))):
        # A round's end pays both seats, though only one moved. The other's last decision collects its share later.
        awaiting = torch.where(rollout.over[step, :, None], 0, awaiting) + rollout.rewards[step]
        seats, values = rollout.seats[step], rollout.values[step]
        advantages[step] = awaiting[rows, seats] - values
        awaiting[rows, seats] = values + GAE_LAMBDA * advantages[step]
    return advantages


def learn(network: Network, optimiser: torch.optim.Optimizer, rollout: Rollout, advantages: Tensor) -> None:
    observations, masks, actions, log_chances, values = (part.flatten(0, 1) for part in rollout[:5])
    advantages = advantages.flatten()
    returns, advantages = values + advantages, (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for rows in torch.randperm(len(actions)).split(MINIBATCH):
        logits, predicted = network(observations[rows])
        choice = masked(logits, masks[rows])
        ratio = (choice.log_prob(actions[rows]) - log_chances[rows]).exp()
        gain = torch.min(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
        loss = (predicted - returns[rows]).square().mean() - gain.mean() - ENTROPY * choice.entropy().mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()


def train(steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network, games = Network(), ce.Games(GAMES, seed=seed, episode="round", reward="points")
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for progress in np.arange(0, steps, GAMES * HORIZON) / steps:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        rollout = play(network, games)
        with torch.no_grad():  # the critic only ever sees a mover, and the other seat gains what the mover loses
            movers = network(torch.from_numpy(games.observe()[0]))[1][:, None]
        last_values = torch.where(torch.tensor(games.to_move)[:, None] == torch.arange(2), movers, -movers)
        learn(network, optimiser, rollout, advantages_of(rollout, last_values))
        print(f"{progress:.0%}: {GAMES * HORIZON / rollout.over.sum():.1f} decisions a round", end="\r")
    return network


class LogitsOnly(nn.Module):
    """A policy's value is a match's expected result. This critic counts a round's points, so it stays behind."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor) -> Tensor:
        return self.network(observation)[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=2_000_000, help="decisions to learn from")
    parser.add_argument("--matches", type=int, default=4_000, help="matches against greedy at the end")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="selfplay.onnx", help="the policy file to write")
    options = parser.parse_args()
    ct.export(LogitsOnly(train(options.steps, options.seed)), options.out)
    print(ca.duel(options.out, "greedy", matches=options.matches, seed=options.seed + 1))
