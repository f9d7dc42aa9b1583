"""`ppo`: sb3-contrib's MaskablePPO, with a flat MLP, against a fixed opponent."""

from __future__ import annotations

import contextlib
import itertools
import os
from typing import Any

import numpy as np
import torch
from gymnasium import Space
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import Tensor

from chinchon_agents import load
from chinchon_env import Rules
from chinchon_env.kernels import layout
from chinchon_env.kernels.deck import CARDS, JOKER, RANKS, SUITS
from chinchon_env.plumbing import Refusal, derive_seed

from .._runs.generators import seed_generators, seeded
from .._runs.loop import Diverged, RunResult, train
from .._runs.metrics import Metrics
from .._runs.settings import PPOSettings
from .vec_env import make_vec_env

POINTS_A_REWARD = 25  # a round's margin is seldom more


class _ScaledRewards(VecEnvWrapper):
    """The environment pays in parts of the score limit, which are too small for the critic."""

    def __init__(self, env: VecEnv, rules: Rules) -> None:
        super().__init__(env)
        self.scale = rules.score_limit / POINTS_A_REWARD

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, done, infos = self.venv.step_wait()
        return observations, self.scale * rewards, done, infos


class _Essentials(BaseFeaturesExtractor):
    """The parts of an observation that matter most, rescaled: a point of deadwood is only 1/32 in the raw one."""

    def __init__(self, observation_space: Space[Any]) -> None:
        super().__init__(observation_space, self.forward(torch.zeros(1, *observation_space.shape or ())).shape[1])

    def forward(self, observation: Tensor) -> Tensor:
        hand, up_card, without = (
            layout.plane_of(observation, plane) for plane in (layout.HAND, layout.UP_CARD, layout.DEADWOOD_WITHOUT)
        )
        drawing, deadwood, if_taken = (
            observation[:, i, None] for i in (layout.TO_DRAW, layout.DEADWOOD, layout.DEADWOOD_IF_TAKEN)
        )
        good_discards = hand * (1 - drawing) * (2 - 8 * (without - deadwood)).relu()
        by_rank = torch.stack(hand[:, :JOKER].split(RANKS, 1)).sum(0)
        if hand.shape[1] > CARDS:
            by_rank = torch.cat([by_rank, hand[:, CARDS:].unflatten(1, (SUITS, -1)).sum(1)], 1)
        gain, nearly_out = 8 * drawing * (deadwood - if_taken), drawing * (2 - 6 * if_taken).relu()
        return torch.cat(
            [hand, up_card * drawing, good_discards, by_rank, gain, nearly_out, observation[:, layout.TO_DRAW :]], 1
        )


def _batch_size(rollout: int, batches: int) -> int:
    """sb3-contrib divides by the deviation within a minibatch, so the last one must not have a single row."""
    return next(size for size in itertools.count(-(-rollout // batches)) if rollout % size != 1)


class _MaskedLearner:
    def __init__(self, settings: PPOSettings, opponent: Any, device: torch.device) -> None:
        self.settings, rules = settings, Rules.parse(settings.rules)
        self.env = make_vec_env(settings.games, opponent=opponent, rules=rules, episode="round", reward="points")
        self.algorithm = MaskablePPO(
            "MlpPolicy",
            _ScaledRewards(self.env, rules),
            n_steps=settings.horizon,
            batch_size=_batch_size(settings.games * settings.horizon, settings.batches),
            n_epochs=settings.epochs,
            gamma=1.0,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy,
            stats_window_size=settings.games,
            policy_kwargs={
                "features_extractor_class": _Essentials,
                "net_arch": [settings.width] * 2,
                "activation_fn": torch.nn.ReLU,
                "optimizer_kwargs": {"fused": True, "eps": 1e-5},
            },
            device=device,
        )
        self.algorithm.set_logger(Logger(None, []))
        self.network: torch.nn.Module = self.algorithm.policy
        self.model = self.network
        self.optimisers = [self.algorithm.policy.optimizer]

    def deal(self, *purpose: object) -> None:
        seed_generators(seed := derive_seed(self.settings.seed, "training", *purpose) >> 32, self.algorithm.device)
        self.env.seed(seed)

    def improve(self, progress: float) -> tuple[int, Metrics]:
        steps = self.settings.games * self.settings.horizon
        self.algorithm.lr_schedule = lambda _: self.settings.learning_rate * (1 - progress)
        try:
            self.algorithm.learn(steps, reset_num_timesteps=False, log_interval=1 << 62)
        except ValueError:  # torch's distributions refuse logits that are not finite
            if all(weight.isfinite().all() and weight.abs().max() < 1e6 for weight in self.network.parameters()):
                raise
            raise Diverged("the logits are not finite") from None
        logged = self.algorithm.logger.name_to_value
        if not np.isfinite(logged["train/loss"]):
            raise Diverged("the loss is not finite")
        figures = {
            "entropy": -logged["train/entropy_loss"],
            "critic_loss": logged["train/value_loss"],
            "kl": logged["train/approx_kl"],
        }
        return steps, {name: float(value) for name, value in figures.items()}


def ppo(settings: PPOSettings) -> RunResult:
    """Train a flat MLP with sb3-contrib's MaskablePPO against `settings.opponent`, on single rounds paid in points.

    Args:
        settings: The run's folder, its budget and the rest.

    Returns:
        A `RunResult`, with the path of the policy. The errors are those of `selfplay`.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise Refusal("ppo runs in one process; selfplay and exploit run under torchrun")
    with contextlib.ExitStack() as stack:

        def build(settings: PPOSettings, device: torch.device) -> tuple[_MaskedLearner, dict[str, object]]:
            opponent = load(settings.opponent, rules=settings.rules)
            stack.enter_context(seeded(settings.seed, device))  # SB3 draws from the global generators
            return _MaskedLearner(settings, opponent, device), {str(settings.opponent): opponent}

        return train("ppo", settings, build)[1]
