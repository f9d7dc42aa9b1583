"""The Gymnasium vector environment: one native batch of seats against an opponent."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .._core.arguments import checked_actions, rows_where
from .._core.layout import Observations, Rows, action_space, observation_space
from ..kernels.layout import DRAW_STOCK
from ..plumbing import Refusal, check_seed, one_of, whole_number
from .gymnasium import Info, Seated
from .rendering import RENDER_METADATA

_NO_LIMIT = 1 << 62
Flags = NDArray[np.bool_]


class GymVectorEnv(Seated, VectorEnv[Any, Any, Any]):
    """`num_envs` seats against `opponent`, stepped as one batch. It autoresets as `SyncVectorEnv` does.

    Each row is as in `GymEnv`, whose options it takes, and `threads`. `max_episode_steps` acts as a `TimeLimit`.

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
        self.single_action_space = action_space(self._versus.games.rules)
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
            rows = rows_where("the games to reset", options["reset_mask"], self.num_envs)
            if len(rows) < self.num_envs:
                versus.require_reset()
        if isinstance(seed, list | tuple):
            if len(seed) != self.num_envs:
                raise Refusal(f"a list of seeds must have {self.num_envs} entries, not {len(seed)}")
            for row, own in [(row, check_seed(seed[row])) for row in rows if seed[row] is not None]:
                versus.seed(np.array([row]), own, slots=np.zeros(1, np.int64))
            self._dealt_from = self.np_random
        else:
            self._seed(rows, seed)  # type: ignore[arg-type]
        return self._start(rows)

    def _start(self, rows: Rows) -> tuple[Observations, Info]:
        observations, masks = self._versus.reset(rows)
        self._ended[rows] = False
        if self.render_mode == "human":
            self.render()
        return observations, self._info(masks, np.ones(self.num_envs, bool))

    def _info(self, masks: NDArray[np.int8], given: Flags) -> Info:
        won = self._versus.seats["won"] & given
        return {"action_mask": masks, "_action_mask": given, "is_success": won, "_is_success": given.copy()}

    def step(self, actions: Any) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        """Play an action in each game. That of a game which awaits its reset is ignored."""
        versus, live, waiting = self._versus, ~self._ended, self._ended.nonzero()[0]
        chosen, rows, seats = checked_actions(actions, self.num_envs), live.nonzero()[0], versus.seats
        if self.autoreset_mode == AutoresetMode.DISABLED and len(waiting):
            raise RuntimeError(
                f"game {waiting[0]} is over, and autoreset is disabled: reset it with options['reset_mask']"
            )
        versus.step(rows, chosen[rows], look=False)
        rewards, terminated = np.where(live, seats["reward"], 0.0), seats["terminated"] & live
        truncated = (seats["truncated"] | (seats["steps"] >= self._limit)) & live
        self._ended, endings = terminated | truncated, {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and len(waiting := self._ended.nonzero()[0]):
            endings = self._final_info(waiting)
        observations, info = self._start(waiting)
        return observations, rewards, terminated, truncated, info | endings

    def _final_info(self, rows: Rows) -> Info:
        versus, ended = self._versus, self._ended
        final, masks = np.full(self.num_envs, None, object), np.zeros((self.num_envs, versus.sizes.actions), np.int8)
        observations, masks[rows] = versus.games.observe(versus.seats["seat"][rows], rows=rows)
        masks[rows, DRAW_STOCK] |= ~masks[rows].any(axis=1)
        for row, observation in zip(rows, observations, strict=True):
            final[row] = observation
        info = self._info(masks, ended.copy())
        return {"final_obs": final, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}

    def action_masks(self) -> Flags:
        """The last `info["action_mask"]`, as booleans."""
        return self._versus.observe()[1].view(np.bool_)

    def render(self) -> tuple[Any, ...] | None:
        """Each game as its learner sees it."""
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
        """The same as `call(name)`."""
        return self.call(name)
