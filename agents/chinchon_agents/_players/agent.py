"""What an agent is, and asking one for a single move."""

import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchon_env._adapters.versus import Agent, ask
from chinchon_env._core.games import IllegalAction, Masks, Observations, illegal_action
from chinchon_env._core.set_up import observation_rows
from chinchon_env.kernels.layout import ACTIONS
from chinchon_env.plumbing import Refusal, brief, plain

Actions = NDArray[np.int64]


class AgentError(Refusal):
    """An agent raised, or returned something that is not a legal action for each row."""


def raised(error: Exception) -> str:
    """An agent's exception, and where it came from, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"raised {type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"


class Scores(NamedTuple):
    """What an agent makes of one position: a number for each action, the higher the better."""

    measure: str
    values: NDArray[np.float64]
    errors: NDArray[np.float64] | None = None
    win_chance: float | None = None


def checked_rows(observation: object, action_mask: object) -> tuple[Observations, Masks]:
    """An agent's two inputs as kernels take them."""
    rows, masks = observation_rows(np.asarray(observation)), np.asarray(action_mask)
    if masks.dtype.kind not in "biu" or masks.shape != (len(rows), ACTIONS):
        raise Refusal(
            f"action_mask must be integers of shape ({len(rows)}, {ACTIONS}), not {masks.dtype} of {masks.shape}"
        )
    return rows, plain(masks, np.int8)


def checked_choices(masks: Masks, actions: Actions) -> Actions:
    """`actions`, unless a row had nothing to choose from."""
    allowed = masks[np.arange(len(masks)), actions]
    if not allowed.all():
        row = int(np.flatnonzero(allowed == 0)[0])
        cause = "does not fit its observation" if masks[row].any() else "is empty: that seat is not to move"
        raise Refusal(f"the action mask of row {row} {cause}")
    return actions


def choose(agent: Agent, observation: Mapping[str, Any]) -> int:
    """The agent's action for one PettingZoo observation, a dict of "observation" and "action_mask"."""
    if not callable(getattr(agent, "act", None)):
        raise Refusal(f"choose takes an agent, such as load('greedy') returns, not {brief(agent)}")
    if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
        raise Refusal(f"an observation is a dict of 'observation' and 'action_mask', not {brief(observation)}")
    rows, masks = checked_rows(observation["observation"], np.asarray(observation["action_mask"])[None])
    if not masks.any():
        raise Refusal("the action mask is empty: that seat is not to move")
    action = int(ask(agent, rows, masks)[0])
    if not (0 <= action < ACTIONS and masks[0, action]):
        raise IllegalAction(f"the agent's {illegal_action(action, masks[0])}")
    return action
