"""The Gymnasium environment: one seat against an opponent."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .._core.games import Games
from .._core.layout import Observations, action_space, observation_space
from ..plumbing import check_seed
from .referee import one_action
from .rendering import RENDER_METADATA, check_render_options, render
from .versus import Versus

Info = dict[str, Any]


class Seated:
    """What the single and the vector environment have in common."""

    def _sit(self, n: int, opponent: Any, render_mode: str | None, reveal: bool, options: dict[str, Any]) -> None:
        check_render_options(render_mode, reveal)
        self.render_mode, self._reveal = render_mode, reveal
        self._versus = Versus(n, opponent, **options)

    @property
    def games(self) -> Games:
        """A copy of the games in play, hidden cards and all."""
        self._versus.require_reset()
        return self._versus.games.copy()

    @property
    def seats(self) -> NDArray[np.int64]:
        """(n,). The learner's seat in each of `games`."""
        self._versus.require_reset()
        return self._versus.seats.copy()

    def _render(self, game: int) -> Any:
        self._versus.require_reset()
        return render(self._versus.games, game, int(self._versus.seats[game]), self.render_mode, self._reveal)


class GymEnv(Seated, gymnasium.Env[Observations, Any]):
    """One seat, drawn by lot, against `opponent`. The mask is in `info["action_mask"]` and from `action_masks()`.

    `gymnasium.make("Chinchon-v0")` makes one, and also takes the opponent by name.
    """

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(self, *, opponent: Any, render_mode: str | None = None, reveal: bool = False, **options: Any) -> None:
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
        versus = self._versus
        rewards, terminated, truncated = versus.step(versus.everywhere, one_action(action))
        observation, info = self._observe()
        if terminated[0] or truncated[0]:
            info["is_success"] = bool(versus.games.winner[0] == versus.seats[0])
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def _observe(self) -> tuple[Observations, Info]:
        observations, masks = self._versus.observe()
        if self.render_mode == "human":
            self.render()
        return observations[0], {"action_mask": masks[0]}

    def action_masks(self) -> NDArray[np.bool_]:
        return np.asarray(self._versus.observe()[1][0], bool)

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing unless the environment is made with a render_mode")
        return self._render(0)
