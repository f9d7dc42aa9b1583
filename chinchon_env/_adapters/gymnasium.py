"""The Gymnasium environment: one seat against an opponent."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .._core.games import Games
from .._core.layout import Observations, Rows, action_space, observation_space
from ..plumbing import check_seed
from .referee import one_action
from .rendering import RENDER_METADATA, check_render_options, render
from .versus import Seen, Versus

Info = dict[str, Any]


class Seated:
    """What the single and the vector environment have in common."""

    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    def _sit(self, n: int, opponent: Any, render_mode: str | None, reveal: bool, options: dict[str, Any]) -> None:
        check_render_options(render_mode, reveal)
        self.render_mode, self._reveal = render_mode, reveal
        self._versus = Versus(n, opponent, **options)
        self._dealt_from: np.random.Generator | None = None

    def _seed(self: Any, rows: Rows, seed: int | None) -> None:
        """Deals come from `np_random`: from its seed, or if it was assigned, from a number that it draws."""
        if seed is not None:
            seed = check_seed(seed)
            self._np_random, self._np_random_seed = gymnasium.utils.seeding.np_random(seed)
        if self.np_random is not self._dealt_from:
            self._dealt_from, seed = self.np_random, self.np_random_seed
            self._versus.seed(rows, seed if seed >= 0 else int(self.np_random.integers(1 << 63)))

    @property
    def games(self) -> Games:
        """A copy of the games in play, hidden cards and all."""
        self._versus.require_reset()
        return self._versus.games.copy()

    @property
    def seats(self) -> NDArray[np.int64]:
        """(n,). The learner's seat in each of `games`."""
        self._versus.require_reset()
        return self._versus.seats["seat"].astype(np.int64)

    def _render(self, game: int) -> Any:
        self._versus.require_reset()
        return render(self._versus.games, game, int(self._versus.seats["seat"][game]), self.render_mode, self._reveal)


class GymEnv(Seated, gymnasium.Env[Observations, Any]):
    """One seat, drawn by lot, against `opponent`, an agent of any form. The options are those of `chinchon_env.env`.

    Observation: `float32[419]`. Action: `Discrete(84)`. Reward: the learner's own. Every `info` has "action_mask",
    `int8[84]`, and "is_success", which is true once the learner has won. No mask is empty: a finished game marks
    action 0, and ignores the action. An episode that the opponent ends before the learner has moved has one such step.
    With `ranks=12` the sizes are 499 and 100.

    `gymnasium.make("Chinchon-v0")` makes one, and also takes the opponent by name.
    """

    metadata = dict(RENDER_METADATA)  # noqa: RUF012

    def __init__(self, *, opponent: Any, render_mode: str | None = None, reveal: bool = False, **options: Any) -> None:
        self._sit(1, opponent, render_mode, reveal, options)
        self.observation_space: Any = observation_space(self._versus.games.rules)
        self.action_space = action_space(self._versus.games.rules)
        self._action = np.zeros(1, np.int64)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observations, Info]:
        """Deal the next episode, or with a seed, that seed's first. `options` is ignored."""
        self._seed(self._versus.everywhere, seed)
        return self._tell(self._versus.reset(self._versus.everywhere), False)

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, Info]:
        """Play an action, and the opponent's replies until the learner is to move again."""
        versus, self._action[0] = self._versus, one_action(action)
        seen = versus.step(versus.everywhere, self._action)
        result: Any = versus.seats.item()
        reward, terminated, truncated, won, _, _ = result
        observation, info = self._tell(seen, won)
        return observation, reward, terminated, truncated, info

    def _tell(self, seen: Seen, won: bool) -> tuple[Observations, Info]:
        if self.render_mode == "human":
            self.render()
        return seen[0][0], {"action_mask": seen[1][0], "is_success": won}

    def action_masks(self) -> NDArray[np.bool_]:
        """The last `info["action_mask"]`, as MaskablePPO asks for it."""
        return self._versus.observe()[1][0].view(np.bool_)  # type: ignore[no-any-return]

    def render(self) -> Any:
        """The table as the learner sees it: text, an RGB array or None, by `render_mode`."""
        if self.render_mode is None:
            gymnasium.logger.warn("render() shows nothing unless the environment is made with a render_mode")
        return self._render(0)
