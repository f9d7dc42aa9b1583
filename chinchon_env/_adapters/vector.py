"""The Gymnasium vector environment: one native batch of seats against an opponent."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .._core.arguments import checked_actions, rows_where
from .._core.layout import Masks, Observations, action_space, observation_space
from ..kernels.layout import ACTIONS, DRAW_STOCK
from ..plumbing import Refusal, check_seed, one_of, whole_number
from .gymnasium import Info, Seated
from .rendering import RENDER_METADATA

_NO_LIMIT = 1 << 62
Flags = NDArray[np.bool_]


class GymVectorEnv(Seated, VectorEnv[Any, Any, Any]):
    """`num_envs` seats against `opponent`, stepped as one batch. It autoresets as `SyncVectorEnv` does.

    `gymnasium.make_vec("Chinchon-v0", n)` makes one, and also takes the opponent by name.
    """

    metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        opponent: Any,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        reveal: bool = False,
        **options: Any,
    ) -> None:
        one_of(
            "autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), [mode.value for mode in AutoresetMode]
        )
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self.autoreset_mode}
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps  # -1 is `make`'s word for none
        self._limit = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self._sit(num_envs, opponent, render_mode, reveal, options)
        self.num_envs = len(self._versus.games)
        self.single_observation_space = observation_space(self._versus.games.rules)
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended, self._steps = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """One seed fixes the whole batch. With a list, each row deals as a single environment given that seed."""
        versus = self._versus
        rows = versus.everywhere
        if options and "reset_mask" in options:
            rows = rows_where("the games to reset", options["reset_mask"], self.num_envs)
            if len(rows) < self.num_envs:
                versus.require_reset()
        if isinstance(seed, list | tuple):
            if len(seed) != self.num_envs:
                raise Refusal(f"a list of seeds must have {self.num_envs} entries, not {len(seed)}")
            for row, own in [(row, check_seed(seed[row])) for row in rows if seed[row] is not None]:
                versus.seed(np.array([row]), own, slots=np.zeros(1, np.int64))
        elif seed is not None:
            versus.seed(rows, check_seed(seed))
            super().reset(seed=check_seed(seed))
        self._start(rows)
        return self._observe()

    def _start(self, rows: NDArray[np.int64]) -> None:
        self._versus.reset(rows)
        self._ended[rows], self._steps[rows] = False, 0

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        versus, n, waiting = self._versus, self.num_envs, self._ended.nonzero()[0]
        chosen, live = checked_actions(actions, n), (~self._ended).nonzero()[0]
        if self.autoreset_mode == AutoresetMode.DISABLED and len(waiting):
            raise RuntimeError(
                f"game {waiting[0]} is over, and autoreset is disabled: reset it with options['reset_mask']"
            )
        rewards, terminated, truncated = np.zeros(n), np.zeros(n, bool), np.zeros(n, bool)
        rewards[live], terminated[live], truncated[live] = versus.step(live, chosen[live])
        over = terminated | truncated
        endings = (
            {"is_success": over & (versus.games.winner == versus.seats), "_is_success": over} if over.any() else {}
        )
        self._steps += 1
        self._start(waiting)
        truncated |= self._steps >= self._limit
        self._ended = terminated | truncated
        if self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            endings = self._final_info(endings)
            self._start(self._ended.nonzero()[0])
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info | endings

    def _final_info(self, endings: Info) -> Info:
        versus, rows = self._versus, self._ended.nonzero()[0]
        final, masks = np.full(self.num_envs, None, object), np.zeros((self.num_envs, ACTIONS), np.int8)
        observations, masks[rows] = versus.games.observe(versus.seats[rows], rows=rows)
        for row, observation in zip(rows, observations, strict=True):
            final[row] = observation
        return {
            "final_obs": final,
            "_final_obs": self._ended.copy(),
            "final_info": {"action_mask": masks, "_action_mask": self._ended.copy(), **endings},
            "_final_info": self._ended.copy(),
        }

    def _look(self) -> tuple[Observations, Masks]:
        observations, masks = self._versus.observe()
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:  # a policy has to act on a row that awaits its reset
            waiting = self._ended.nonzero()[0]
            masks[waiting, DRAW_STOCK] |= ~masks[waiting].any(axis=1)
        return observations, masks

    def _observe(self) -> tuple[Observations, Info]:
        observations, masks = self._look()
        if self.render_mode == "human":
            self.render()
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, bool)}

    def action_masks(self) -> Flags:
        return self._look()[1].astype(bool)

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing unless the environment is made with a render_mode")
            return None
        return tuple(self._render(game) for game in range(self.num_envs))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As `SyncVectorEnv.call`: each single environment's answer, for `action_masks`, `render` or a field."""
        if name == "render":
            return self.render(*args, **kwargs) or (None,) * self.num_envs
        if name == "action_masks":
            return tuple(self.action_masks(*args, **kwargs))
        if name in ("games", "seats"):
            every = getattr(self, name)
            return tuple(every[game : game + 1] for game in range(self.num_envs))
        value = getattr(self, f"single_{name}" if name.endswith("_space") else name)
        if callable(value):
            raise AttributeError(f"the games share one batch, so {name}() is called on the vector environment itself")
        return (value,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)
