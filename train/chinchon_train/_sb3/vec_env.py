"""The native Stable-Baselines3 environment: the Gymnasium vector environment, behind SB3's interface."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from chinchon_env.plumbing import check_seed, integers, one_of

from .._runs.settings import RulesLike


class NativeVecEnv(VecEnv):
    """Make one with `make_vec_env`. It draws games itself, since SB3 asks for them one at a time."""

    def __init__(self, n: int, render_mode: str | None, reveal: bool, **options: Any) -> None:
        self._envs: Any = gymnasium.make_vec("Chinchon-v0", n, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        metadata = {name: value for name, value in self._envs.metadata.items() if name.startswith("render_")}
        one_of("render_mode", render_mode, (None, *metadata["render_modes"]))
        one_of("reveal", reveal, (False, True))
        self.render_mode, self._reveal, self.spec = render_mode, reveal, self._envs.spec
        super().__init__(self._envs.num_envs, self._envs.single_observation_space, self._envs.single_action_space)
        self.metadata = metadata
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._masks: NDArray[np.int8] | None = None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Keep a seed for the next `reset`. One seed fixes the whole batch."""
        self._seeds = [check_seed(seed)] * self.num_envs
        return self._seeds

    def reset(self) -> Any:
        observations, info = self._envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._masks = info["action_mask"]
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = integers("actions", actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        self._masks, done = info["action_mask"], terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [
            {"TimeLimit.truncated": False, "is_success": False} for _ in range(self.num_envs)
        ]
        for row in done.nonzero()[0].tolist():
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
                "is_success": bool(info["final_info"]["is_success"][row]),
            }
        self._returns[done] = self._lengths[done] = 0
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        # Before the first reset, the vector environment says what is wrong.
        return np.asarray(self._envs.action_masks() if self._masks is None else self._masks).astype(bool)

    def _render(self, indices: VecEnvIndices) -> list[Any]:
        games, seats, chosen = self._envs.games, self._envs.seats, self._get_indices(indices)
        if self.render_mode is None:
            return [None for _ in chosen]
        views = (games.view(game, seat=int(seats[game]), reveal=self._reveal) for game in chosen)
        if self.render_mode == "human":
            return [view.show() for view in views]
        return [str(view) if self.render_mode == "ansi" else np.array(view.image()) for view in views]

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return self.action_masks() if indices is None else self.action_masks()[list(self._get_indices(indices))]
        if method_name == "render":
            return self._render(indices)
        raise AttributeError(f"the games share one batch, and have no method {method_name!r} of their own")

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return self._render(None) if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("games", "seats"):  # as from a DummyVecEnv: a batch of one for each game
            each = self._envs.get_attr(attr_name)
            return [each[game] for game in self._get_indices(indices)]
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games share one batch, so {attr_name!r} cannot be set on some of them")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # SB3 asks about Monitor to learn whether infos carry "episode", and these do.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""


def make_vec_env(
    n_envs: int,
    *,
    opponent: Any = "greedy",
    seed: int | None = None,
    rules: RulesLike = None,
    episode: str = "match",
    reward: str = "win",
    on_illegal: str = "forfeit",
    threads: int = 1,
    render_mode: str | None = None,
    reveal: bool = False,
) -> VecEnv:
    """`n_envs` games against `opponent` as one SB3 `VecEnv`, whose masks MaskablePPO finds by itself.

    `opponent` is anything that `chinchon_agents.load` takes.
    """
    options = {"rules": rules, "episode": episode, "reward": reward, "on_illegal": on_illegal, "threads": threads}
    env = NativeVecEnv(n_envs, render_mode, reveal, opponent=opponent, **options)
    env.seed(seed)
    return env
