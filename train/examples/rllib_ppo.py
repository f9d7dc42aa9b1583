"""RLlib's PPO with action masking, in one file to copy.

Ray pins its own Gymnasium, so give it an environment of its own. From a clone of chinchon-env:

    python -m venv .venv-rllib && .venv-rllib/bin/pip install . 'ray[rllib]' torch

Ray reports its usage even when it is told not to. So this script starts it only where there is no network but loopback,
which on Linux is one command away:

    unshare -rn sh -c 'ip link set lo up && .venv-rllib/bin/python train/examples/rllib_ppo.py'
"""

import argparse
import os
import socket
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray

import chinchon_agents as ca
import chinchon_env as ce

LAYOUT = ce.layout()
GAMES, BATCH, LEARNING_RATE = 32, 2048, 2e-3
REWARD_SCALE = 4  # a round pays its margin over the score limit, which is seldom more than a quarter


def features(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """RLlib makes few decisions a second, so its network gets only what matters most, on a scale that it can learn."""
    hand, drawing, deadwood = rows[:, LAYOUT.hand], rows[:, LAYOUT.to_draw], rows[:, LAYOUT.deadwood]
    good_discards = (hand > 0) * (1 - drawing) * (2 - 8 * (rows[:, LAYOUT.deadwood_without] - deadwood)).clip(0)
    gain = 8 * drawing * (deadwood - rows[:, LAYOUT.deadwood_if_taken])
    scalars = rows[:, LAYOUT.to_draw.start : LAYOUT.my_score.start]
    return np.hstack(
        [hand, drawing * rows[:, LAYOUT.up_card], good_discards, gain, deadwood, scalars], dtype=np.float32
    )


class Masked(gymnasium.Wrapper):
    """Single rounds against greedy. RLlib's masking module wants the keys "observations" and "action_mask"."""

    def __init__(self, config: object = None) -> None:
        # The prefix makes any worker import the package, which registers the environment.
        super().__init__(gymnasium.make("chinchon_env:Chinchon-v0", episode="round", reward="points"))
        self.observation_space = gymnasium.spaces.Dict(
            observations=gymnasium.spaces.Box(-np.inf, np.inf, features(ce.Games().observe()[0])[0].shape),
            action_mask=gymnasium.spaces.Box(0, 1, (LAYOUT.action_count,)),
        )

    def _show(self, row: NDArray[np.float32], info: dict[str, Any]) -> dict[str, NDArray[np.float32]]:
        return {"observations": features(row[None])[0], "action_mask": info["action_mask"].astype(np.float32)}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        row, info = self.env.reset(seed=seed, options=options)
        self.deadwood = row[LAYOUT.deadwood].item()
        return self._show(row, info), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        row, reward, terminated, truncated, info = self.env.step(action)
        # Shedding deadwood is paid at once. Over a round that adds up to the deadwood dealt, so no best move changes.
        before, self.deadwood = self.deadwood, 0.0 if terminated else row[LAYOUT.deadwood].item()
        return self._show(row, info), REWARD_SCALE * reward + before - self.deadwood, terminated, truncated, {}


def train(steps: int, seed: int) -> ca.Policy:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

    network = {"fcnet_hiddens": [128, 128], "fcnet_activation": "relu", "vf_share_layers": False}
    algorithm = (
        PPOConfig()
        .environment(Masked, disable_env_checking=True)  # the check would step without the mask
        .env_runners(num_env_runners=0, num_envs_per_env_runner=GAMES)
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(
            train_batch_size_per_learner=BATCH,
            minibatch_size=256,
            num_epochs=3,
            lr=[[0, LEARNING_RATE], [steps, 0.0]],
            gamma=1.0,
            lambda_=0.5,
            entropy_coeff=0.005,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        .debugging(seed=seed)
        .build_algo()
    )
    for done in range(0, steps, BATCH):
        algorithm.train()
        print(f"{done / steps:.0%} of {steps:,} decisions", end="\r")
    module = algorithm.get_module()
    algorithm.stop()

    @torch.no_grad()
    def logits(rows: NDArray[np.float32]) -> NDArray[np.float32]:
        everything = torch.ones(len(rows), LAYOUT.action_count)  # Policy applies the real mask
        batch = {"obs": {"observations": torch.from_numpy(features(rows)), "action_mask": everything}}
        return module.forward_inference(batch)["action_dist_inputs"].numpy()

    return ca.Policy(logits, "rllib")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=200_000, help="decisions to learn from")
    parser.add_argument("--matches", type=int, default=4_000, help="matches against greedy at the end")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--allow-network", action="store_true", help="start Ray although it can report its usage")
    options = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"] and not options.allow_network:
        parser.error("Ray could reach the network from here: see --help")
    print(ca.duel(train(options.steps, options.seed), "greedy", matches=options.matches, seed=options.seed + 1))


if __name__ == "__main__":
    main()
