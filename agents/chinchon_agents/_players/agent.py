"""What an agent is, and asking one for a single move."""

from __future__ import annotations

import abc
import traceback
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, TypeAlias, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels.access import Insider
from chinchon_env.kernels.layout import NARROW, WIDE, sizes_by
from chinchon_env.kernels.state import NO_FAULT
from chinchon_env.plumbing import Refusal, as_array, awaited, brief, float_rows, integers, plain

from .kernels.baselines import first_unmarked

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Actions = NDArray[np.int64]
RulesLike: TypeAlias = ce.Rules | Mapping[str, Any] | str | None
_WIDTHS = {sizes.actions: sizes.observation for sizes in (NARROW, WIDE)}
_FLOATS, _BYTES = np.dtype(np.float32), np.dtype(np.int8)
CHANCE, SCORE = "chance of winning", "score"  # measures: of agents that search, and in units of an agent's own


class Agent(Protocol):
    """An agent that plays a batch. Any agent may also have `reseed(seed)`, which seeded resets and the arena call."""

    def act(self, observation: Observations, action_mask: Masks, /) -> Actions:
        """(n, 419), (n, 84) -> (n,), or with the sizes that `chinchon_env.layout` gives for its rules.

        Rows come in any subset and order, so `act` remembers nothing between calls.
        """
        ...


class Recurrent(Protocol):
    """An agent whose caller keeps a row of state for each match."""

    def initial_state(self, n: int, /) -> Any: ...

    def act(self, observation: Observations, action_mask: Masks, state: Any, /) -> tuple[Actions, Any]: ...


class Player(abc.ABC):
    """An agent that thinks in cards. Each match gets a deep copy of it, so it may remember whatever it likes."""

    @abc.abstractmethod
    def move(self, position: ce.Position) -> str | int:
        """One of `position.legal`, or an action's number."""


AnyAgent: TypeAlias = Agent | Recurrent | Player | Callable[[ce.Position], str | int]


class AgentError(Refusal):
    """An agent raised, or returned something that is not a legal action for each row.

    From a duel or a league, `result` is the result so far, or None if no pair of matches was finished.
    """

    result: Any = None
    """A `DuelResult` or a `LeagueResult`, or None."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or a closed terminal in the arena, `solve` or `mistakes`. `result` is the result so far."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result
        """What the call would have returned: of the whole pairs, the iterations or the matches that were finished."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,)


def raised(error: BaseException) -> str:
    """An agent's exception, and where it came from, in one line."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"raised {type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"


class Scores(NamedTuple):
    """What an agent makes of one position: a number for each action, the higher the better."""

    measure: str
    values: NDArray[np.float64]
    errors: NDArray[np.float64] | None = None
    win_chance: float | None = None
    cost_errors: NDArray[np.float64] | None = None  # of each value's distance from the best
    choice: int | None = None  # which comes first among equal values


class Bot(Insider):
    """What one of our own agents declares of itself, beyond `act`. The arena and the analysis ask only this.

    The defaults are all that is known of anybody else's agent: see `as_bot`.
    """

    name = ""
    #: Of the policy file that it plays by.
    sha256: str | None = None
    #: Whether it takes microseconds a decision and uses no chance, so that any batches give the same result.
    quick_and_sure = False
    #: Whether it takes milliseconds or more.
    slow = False
    #: Whether several threads may ask it at once, by `_weigh_moves` if it has that, and it then uses no chance.
    shares_threads = False
    #: If it mixes its moves: from observations and masks to float32 weights, in proportion to its probabilities.
    _weigh_moves: Any = None

    @property
    def lasting_name(self) -> str | None:
        """With its options, and never by an alias or a path. Bots of one such name and `sha256` are the same."""
        return self.name or None

    def learned_other(self, rules: ce.Rules) -> bool:
        """Whether it plays by a network that was trained under other rules than these."""
        return False

    def under(self, rules: ce.Rules) -> Self:
        """Itself, or if it was made for other rules, one like it for these. It refuses those that it can't play."""
        return self

    def judge(self, position: ce.Position) -> Scores | None:
        """A number for each legal move, if it has one."""
        return None


def as_bot(agent: object) -> Bot:
    return agent if isinstance(agent, Bot) else Bot()


def warn_of_other_rules(agent: object, name: str, rules: ce.Rules) -> None:
    if as_bot(agent).learned_other(rules):
        warnings.warn(f"{name} was trained under other rules: it plays legally, but maybe not well", stacklevel=3)


def as_batch(position: ce.Position) -> tuple[Observations, Masks]:
    return position.observation[None], position.action_mask[None]


def _is_plain(array: object, dtype: np.dtype[Any]) -> TypeGuard[NDArray[Any]]:
    return type(array) is np.ndarray and array.dtype is dtype and array.flags.carray


def checked_rows(observation: object, action_mask: object) -> tuple[Observations, Masks]:
    """An agent's two inputs as kernels take them."""
    if _is_plain(action_mask, _BYTES) and _is_plain(observation, _FLOATS) and action_mask.ndim == 2:
        n, width = action_mask.shape
        if observation.shape == (n, _WIDTHS.get(width)):
            return observation, action_mask
    given = as_array("observations", observation)
    sizes = sizes_by(given.shape)
    rows, masks = float_rows("observations", given, sizes.observation), as_array("action_mask", action_mask)
    if masks.dtype.kind not in "biu" or masks.shape != (len(rows), sizes.actions):
        raise Refusal(
            f"action_mask must be integers of shape ({len(rows)}, {sizes.actions}), not {masks.dtype} of {masks.shape}"
        )
    return rows, plain(masks, np.int8)


def checked_choices(masks: Masks, actions: Actions) -> Actions:
    """`actions`, unless a row had nothing to choose from."""
    if (row := first_unmarked(masks, actions)) != NO_FAULT:
        cause = "does not fit its observation" if masks[row].any() else "is empty: that seat is not to move"
        raise Refusal(f"the action mask of row {row} {cause}")
    return actions


def choose(agent: AnyAgent, observation: Mapping[str, Any] | ce.Position) -> int:
    """The agent's action for a `Position`, or for a PettingZoo observation: a dict of "observation" and "action_mask".

    A `Player` is asked itself, not a copy, so give each match its own.
    """
    if isinstance(agent, str):
        raise Refusal(f"choose takes an agent, such as load('greedy') returns, not {brief(agent)}")
    form, asked = ce.Driver(agent).form, cast(Any, agent)
    if form == "recurrent":
        raise Refusal("choose keeps no state: play a recurrent agent through chinchon_env.Driver, or call its act")
    if isinstance(observation, ce.Position):
        if not observation.legal:
            raise Refusal("the position has no legal move: that seat is not to move")
        if isinstance(agent, Bot):
            agent = asked = agent.under(observation.rules)
            warn_of_other_rules(asked, asked.name, observation.rules)
        if form == "player":
            return observation.action(awaited(getattr(asked, "move", asked)(observation)))
        if in_rounds := as_bot(agent)._act_in_rounds:
            return int(in_rounds(*as_batch(observation), observation.round)[0])
        observation = {"observation": observation.observation, "action_mask": observation.action_mask}
    if form == "player":
        raise Refusal("a Player needs a Position, such as env.position(agent) gives, not an observation")
    if not isinstance(observation, Mapping) or not {"observation", "action_mask"} <= observation.keys():
        raise Refusal(f"an observation is a dict of 'observation' and 'action_mask', not {brief(observation)}")
    seen = as_array("observations", observation["observation"])
    rows, masks = checked_rows(seen[None] if seen.ndim == 1 else seen, np.asarray(observation["action_mask"])[None])
    legal = masks[0].nonzero()[0].tolist()
    if not legal:
        raise Refusal("the action mask is empty: that seat is not to move")
    action = int(integers("an agent's actions", awaited(asked.act(rows, masks)), 1)[0])
    if action not in legal:
        names = ce.layout(sizes_by(rows.shape).example).action_names
        choices = ", ".join(f"{choice} ({names[choice]})" for choice in legal)
        raise ce.IllegalAction(f"the agent's action {action} is illegal; the legal actions are {choices}")
    return action
