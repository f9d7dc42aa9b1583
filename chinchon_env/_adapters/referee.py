"""What every environment does about a learner's mistakes."""

import warnings

import numpy as np

from .._core.arguments import IllegalAction, refuse_card
from .._core.games import Games, Outcome
from .._core.layout import Rows
from ..kernels.layout import ACTIONS
from ..plumbing import as_array, brief, one_of


class Referee:
    """An illegal action raises, or forfeits and warns the first time. One outside the action space always raises."""

    def __init__(self, on_illegal: str) -> None:
        one_of("on_illegal", on_illegal, ("forfeit", "raise"))
        self._forfeit = on_illegal == "forfeit"
        self._warned = False

    def step(self, games: Games, actions: Rows, rows: Rows | None = None) -> Outcome:
        try:
            return games.step(actions, rows=rows)
        except IllegalAction as error:
            if not self._forfeit:
                raise
            cause = str(error)
        outside = (actions < 0) | (actions >= ACTIONS)
        games._check((games._all if rows is None else rows)[outside], actions[outside])
        if not self._warned:
            warnings.warn(f"{cause}. That forfeits the episode: choose from the action mask.", stacklevel=4)
            self._warned = True
        return games.step(actions, rows=rows, on_illegal="forfeit")


def one_action(action: object) -> Rows:
    refuse_card(action)
    value = as_array("an action", action)
    if value.dtype.kind not in "iu" or value.ndim:
        raise IllegalAction(f"an action must be one integer from the action space, not {brief(action)}")
    return value.astype(np.int64).reshape(1)


def not_reset() -> RuntimeError:
    return RuntimeError("the environment has no game yet: call reset() first")
