"""A policy with a memory, from masked PPO to the arena, in one file to copy. It needs chinchon-env's [train] extra.

    python recurrent_ppo.py --steps 1500000 --out recurrent.pt

A GRU learns against greedy, on single rounds paid in points. An observation says which cards were thrown and passed
over, but not in what order: that is what a memory can add. A policy file has none, so the weights are saved by torch.
"""

import argparse
from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from torch import Tensor, nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct

LAYOUT = ce.layout()
GAMES, HORIZON, GAMES_A_MINIBATCH = 1024, 8, 64
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 2e-3, 0.7, 0.2, 0.01
REWARD_SCALE = 4  # a round pays its margin over the score limit, which is seldom more than a quarter
SECOND_TURN = 1 / 32  # as an observation counts turns


class Network(nn.Module):
    """`initial_state` and this `forward` are all that `ct.as_agent` asks of a recurrent module."""

    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.encode, self.memory = nn.Linear(LAYOUT.observation_size, width), nn.GRUCell(width, width)
        self.actor, self.critic = nn.Linear(width, LAYOUT.action_count), nn.Linear(width, 1)
        nn.init.zeros_(self.actor.weight)

    def initial_state(self, n: int) -> Tensor:
        return torch.zeros(n, self.memory.hidden_size)

    def forward(self, observation: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # The arena keeps a state for a whole match, and this network learns from single rounds. By forgetting at its
        # first draw of each round it plays as it trained, and the training loop has no state to reset.
        new_round = (observation[:, LAYOUT.turn] <= SECOND_TURN) & (observation[:, LAYOUT.to_draw] > 0)
        seen = self.encode(observation).relu()
        state = self.memory(seen, state * ~new_round)
        # It corrects a first guess: to play as greedy does.
        gain = observation[:, LAYOUT.deadwood] - observation[:, LAYOUT.deadwood_if_taken]
        left = observation[:, LAYOUT.deadwood_without]
        guess = 16 * torch.cat([-gain, gain, -left, 0.25 - left], 1)  # stock, up-card, discards, closes
        return guess + self.actor(seen + state), self.critic(seen + state)[:, 0], state


class Rollout(NamedTuple):
    """Each has the shape (step, game, ...)."""

    observations: Tensor
    masks: Tensor
    states: Tensor  # before the decision
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    rewards: Tensor
    over: Tensor


def masked(logits: Tensor, masks: Tensor) -> torch.distributions.Categorical:
    return torch.distributions.Categorical(logits=logits.masked_fill(masks == 0, -1e9), validate_args=False)


def advantages_of(rollout: Rollout, last_values: Tensor) -> Tensor:
    advantages, awaiting = torch.empty_like(rollout.values), last_values
    for step in reversed(range(HORIZON)):
        advantages[step] = rollout.rewards[step] + awaiting * ~rollout.over[step] - rollout.values[step]
        awaiting = rollout.values[step] + GAE_LAMBDA * advantages[step]
    return advantages


def learn(network: Network, optimiser: torch.optim.Optimizer, rollout: Rollout, advantages: Tensor) -> None:
    """A minibatch is some games' whole sequences, played again from their first state so that gradients go back."""
    returns, advantages = rollout.values + advantages, (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for games in torch.randperm(GAMES).split(GAMES_A_MINIBATCH):
        state, outputs = rollout.states[0, games], []
        for observation in rollout.observations[:, games]:
            logits, value, state = network(observation, state)
            outputs.append((logits, value))
        logits, predicted = map(torch.stack, zip(*outputs, strict=True))
        choice = masked(logits, rollout.masks[:, games])
        ratio = (choice.log_prob(rollout.actions[:, games]) - rollout.log_chances[:, games]).exp()
        gain = torch.min(ratio * advantages[:, games], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[:, games])
        loss = (predicted - returns[:, games]).square().mean() - gain.mean() - ENTROPY * choice.entropy().mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()


def train(steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network = Network()
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    envs = gymnasium.make_vec(
        "Chinchon-v0", GAMES, opponent="greedy", episode="round", reward="points", autoreset_mode="SameStep"
    )
    (rows, info), state = envs.reset(seed=seed), network.initial_state(GAMES)
    for progress in np.arange(0, steps, GAMES * HORIZON) / steps:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        made = []
        with torch.no_grad():
            for _ in range(HORIZON):
                observation, mask, before = torch.from_numpy(rows), torch.from_numpy(info["action_mask"]), state
                logits, value, state = network(observation, before)
                choice = masked(logits, mask)
                action = choice.sample()
                rows, paid, terminated, truncated, info = envs.step(action.numpy())
                reward, over = REWARD_SCALE * torch.tensor(paid).float(), torch.tensor(terminated | truncated)
                made.append((observation, mask, before, action, choice.log_prob(action), value, reward, over))
            rollout = Rollout(*map(torch.stack, zip(*made, strict=True)))
            advantages = advantages_of(rollout, network(torch.from_numpy(rows), state)[1])
        learn(network, optimiser, rollout, advantages)
        print(f"{progress:.0%} of {steps:,} decisions", end="\r")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1_500_000, help="decisions to learn from")
    parser.add_argument("--matches", type=int, default=4_000, help="matches against greedy at the end")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="recurrent.pt", help="where to save the weights")
    options = parser.parse_args()
    trained = train(options.steps, options.seed)
    torch.save(trained.state_dict(), options.out)
    print(ca.duel(ct.as_agent(trained), "greedy", matches=options.matches, seed=options.seed + 1))
