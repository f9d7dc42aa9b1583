"""The render modes that every environment offers."""

from typing import Any

import numpy as np

from .._core.games import Games
from ..plumbing import one_of

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


def check_render_options(render_mode: str | None, reveal: bool) -> None:
    one_of("render_mode", render_mode, (None, "ansi", "rgb_array", "human"))
    one_of("reveal", reveal, (False, True))


def render(games: Games, game: int, seat: int, render_mode: str | None, reveal: bool) -> Any:
    if render_mode is None:
        return None
    view = games.view(game, seat=seat, reveal=reveal)
    if render_mode == "human":
        view.show()
        return None
    return str(view) if render_mode == "ansi" else np.array(view.image())
