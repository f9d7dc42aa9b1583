"""What every environment does about a learner's mistakes."""

import warnings

import numpy as np

from .._core.arguments import IllegalAction, refuse_card
from .._core.games import Games
from .._core.layout import Rows
from ..kernels.layout import WIDE
from ..plumbing import as_array, brief, one_of

_MOST_ACTIONS = WIDE.actions


class Referee:
    """An illegal action raises, or forfeits and warns the first time. One outside the action space always raises."""

    def __init__(self, on_illegal: str) -> None:
        one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._forfeit = on_illegal == "forfeit"
        self._warned = False

    def judge(self, games: Games, rows: Rows, actions: Rows, stacklevel: int) -> None:
        """Call with actions that the rules have refused. If it returns, the illegal ones are to forfeit."""
        if not self._forfeit:
            raise games._refusal(rows, actions)
        if (outside := ((actions < 0) | (actions >= games._sizes.actions)) & (games.to_move[rows] >= 0)).any():
            raise games._refusal(rows[outside], actions[outside])
        if not self._warned:
            warning = f"{games._refusal(rows, actions)}. That forfeits the episode: choose from the action mask."
            warnings.warn(warning, stacklevel=stacklevel + 1)
            self._warned = True


def one_action(action: object) -> int:
    """An action as kernels take it."""
    if type(action) is int and 0 <= action < _MOST_ACTIONS:
        return action
    if type(action) is np.int64:
        return int(action)
    refuse_card(action)
    value = as_array("an action", action)
    if value.dtype.kind not in "iu" or value.ndim:
        raise IllegalAction(f"an action must be one integer from the action space, not {brief(action)}")
    return int(value.astype(np.int64))


def not_reset() -> RuntimeError:
    return RuntimeError("the environment has no game yet: call reset() first")
