"""The native Stable-Baselines3 environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from chinchon_agents import Agent, load
from chinchon_agents._players.loading import AgentLike
from chinchon_env import Rules
from chinchon_env._adapters.gymnasium import Seated
from chinchon_env._adapters.referee import not_reset
from chinchon_env._adapters.rendering import RENDER_METADATA
from chinchon_env._core.layout import Masks, Observations, action_space, observation_space
from chinchon_env.plumbing import check_seed, integers


class NativeVecEnv(Seated, VecEnv):
    """One batch of games behind SB3's interface. Make one with `make_vec_env`."""

    def __init__(self, n: int, opponent: Agent, render_mode: str | None, reveal: bool, **options: Any) -> None:
        self._sit(n, opponent, render_mode, reveal, options)
        super().__init__(len(self._versus.games), observation_space(self._versus.games.rules), action_space())
        self.metadata = dict(RENDER_METADATA)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._masks: Masks | None = None

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Keep a seed for the next `reset`. One seed fixes the whole batch."""
        self._seeds = [check_seed(seed)] * self.num_envs
        return self._seeds

    def reset(self) -> Observations:
        if (seed := self._seeds[0]) is not None:
            self._versus.seed(self._versus.everywhere, seed)
        self._reset_seeds()
        self._versus.reset(self._versus.everywhere)
        self._returns[:] = self._lengths[:] = 0
        return self._observe()

    def _observe(self) -> Observations:
        observations, self._masks = self._versus.observe()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = integers("actions", actions, self.num_envs)

    def step_wait(self) -> VecEnvStepReturn:
        versus = self._versus
        rewards, terminated, truncated = versus.step(versus.everywhere, self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        rows = done.nonzero()[0]
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        won = versus.games.winner == versus.seats
        for row, observation in zip(rows.tolist(), versus.games.observe(versus.seats[rows], rows=rows)[0], strict=True):
            infos[row] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": bool(truncated[row]),
                "episode": {"r": float(self._returns[row]), "l": int(self._lengths[row])},
                "is_success": bool(won[row]),
            }
        self._returns[rows] = self._lengths[rows] = 0
        versus.reset(rows)
        return self._observe(), rewards.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        if self._masks is None:
            raise not_reset()
        return self._masks.astype(bool)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> Any:
        if method_name == "action_masks":
            return self.action_masks() if indices is None else self.action_masks()[list(self._get_indices(indices))]
        if method_name == "render":
            return [self._render(game) for game in self._get_indices(indices)]
        raise AttributeError(f"the games share one batch, and have no method {method_name!r} of their own")

    def get_images(self) -> Sequence[NDArray[np.uint8] | None]:
        return [self._render(game) if self.render_mode == "rgb_array" else None for game in range(self.num_envs)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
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
    opponent: AgentLike = "greedy",
    seed: int | None = None,
    rules: Rules | None = None,
    episode: str = "match",
    reward: str = "win",
    on_illegal: str = "forfeit",
    threads: int = 1,
    render_mode: str | None = None,
    reveal: bool = False,
) -> VecEnv:
    """`n_envs` games against `opponent` as one SB3 `VecEnv`, whose masks MaskablePPO finds by itself."""
    options = {"rules": rules, "episode": episode, "reward": reward, "on_illegal": on_illegal, "threads": threads}
    env = NativeVecEnv(n_envs, load(opponent, rules=rules), render_mode, reveal, **options)
    env.seed(seed)
    return env
