"""The Gymnasium environments, single and vector: one seat against an opponent."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .._core.games import Masks, Observations
from .._core.layout import action_space, observation_space
from ..kernels.layout import ACTIONS, DRAW_STOCK
from ..plumbing import Refusal, check_seed, integers, one_of
from .rendering import RENDER_METADATA, check_render_options, render
from .versus import Agent, Versus, not_reset, one_action

Info = dict[str, Any]


class Seated:
    """What the adapters over `Versus` have in common."""

    def _sit(self, n: int, opponent: Agent, render_mode: str | None, reveal: bool, options: dict[str, Any]) -> None:
        check_render_options(render_mode, reveal)
        self.render_mode, self._reveal = render_mode, reveal
        self._versus = Versus(n, opponent, **options)

    def _render(self, game: int) -> Any:
        if not self._versus.started:
            raise not_reset()
        return render(self._versus.games, game, int(self._versus.seats[game]), self.render_mode, self._reveal)


class SingleEnv(Seated, gymnasium.Env[Observations, Any]):
    """One seat, drawn by lot, against `opponent`. The mask is in `info["action_mask"]` and from `action_masks()`."""

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(
        self, *, opponent: Agent, render_mode: str | None = None, reveal: bool = False, **options: Any
    ) -> None:
        self._sit(1, opponent, render_mode, reveal, options)
        self.observation_space = observation_space(self._versus.games.rules)
        self.action_space = action_space()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observations, Info]:
        if seed is not None:
            seed = check_seed(seed)
            self._versus.seed(self._versus.everywhere, seed)
        super().reset(seed=seed)
        self._versus.reset(self._versus.everywhere)
        return self._observe()

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        rewards, terminated, truncated = self._versus.step(self._versus.everywhere, one_action(action))
        observation, info = self._observe()
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _observe(self) -> tuple[Observations, Info]:
        observations, masks = self._versus.observe(self._versus.everywhere)
        if self.render_mode == "human":
            self.render()
        return observations[0], {"action_mask": masks[0]}

    def action_masks(self) -> NDArray[np.bool_]:
        return np.asarray(self._versus.observe(self._versus.everywhere)[1][0], bool)

    def render(self) -> Any:
        return self._render(0)


class NativeVectorEnv(Seated, VectorEnv[Any, Any, Any]):
    """`num_envs` seats against `opponent`, stepped as one batch. It autoresets as `SyncVectorEnv` does."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponent: Agent,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        reveal: bool = False,
        **options: Any,
    ) -> None:
        one_of(
            "autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), [mode.value for mode in AutoresetMode]
        )
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self.autoreset_mode}
        self._sit(num_envs, opponent, render_mode, reveal, options)
        self.num_envs = len(self._versus.games)
        self.single_observation_space = observation_space(self._versus.games.rules)
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """One seed fixes the whole batch. With a list, each row deals as a single environment given that seed."""
        versus = self._versus
        rows = versus.everywhere
        if options and "reset_mask" in options:
            rows = versus.games._rows_where(options["reset_mask"])
            if not versus.started and len(rows) < self.num_envs:
                raise not_reset()
        if isinstance(seed, list | tuple):
            if len(seed) != self.num_envs:
                raise Refusal(f"a list of seeds must have {self.num_envs} entries, not {len(seed)}")
            for row, own in [(row, check_seed(seed[row])) for row in rows if seed[row] is not None]:
                versus.seed(np.array([row]), own, slots=np.zeros(1, np.int64))
        elif seed is not None:
            versus.seed(rows, check_seed(seed))
            super().reset(seed=check_seed(seed))
        versus.reset(rows)
        self._ended[rows] = False
        return self._observe()

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float64], Any, Any, Info]:
        versus, n = self._versus, self.num_envs
        chosen = integers("actions", actions, n)
        if self.autoreset_mode == AutoresetMode.DISABLED and self._ended.any():
            game = self._ended.argmax()
            raise RuntimeError(f"game {game} is over, and autoreset is disabled: reset it with options['reset_mask']")
        rewards, terminated, truncated = versus.step(versus.everywhere, chosen)  # a finished game ignores its action
        final = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            terminated[self._ended] = truncated[self._ended] = False
            versus.reset(self._ended.nonzero()[0])
        self._ended = terminated | truncated
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final_info()
            versus.reset(self._ended.nonzero()[0])
            self._ended[:] = False
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info | final

    def _final_info(self) -> Info:
        rows = self._ended.nonzero()[0]
        final_observations = np.full(self.num_envs, None, object)
        for row, observation in zip(rows, self._versus.observe(rows)[0], strict=True):
            final_observations[row] = observation
        masks = np.zeros((self.num_envs, ACTIONS), np.int8)
        return {
            "final_obs": final_observations,
            "_final_obs": self._ended.copy(),
            "final_info": {"action_mask": masks, "_action_mask": self._ended.copy()},
            "_final_info": self._ended.copy(),
        }

    def _look(self) -> tuple[Observations, Masks]:
        observations, masks = self._versus.observe(self._versus.everywhere)
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            masks[self._ended, DRAW_STOCK] = 1  # a policy has to act on a row that awaits its reset
        return observations, masks

    def _observe(self) -> tuple[Observations, Info]:
        observations, masks = self._look()
        if self.render_mode == "human":
            self.render()
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def action_masks(self) -> NDArray[np.bool_]:
        return self._look()[1].astype(bool)

    def render(self) -> tuple[Any, ...] | None:
        return None if self.render_mode is None else tuple(self._render(game) for game in range(self.num_envs))
