"""Ranking the legal moves of one position."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from chinchon_env import Games, Position, Rules
from chinchon_env.plumbing import Refusal, brief

from .._players.agent import ACTION_NAMES, AgentError, Masks, Observations, Scores, raised
from .._players.loading import AgentLike, RulesLike, load, name_of
from .._report import Grid, Report, house_rules


class Move(NamedTuple):
    action: int
    name: str
    value: float
    error: float | None
    """The standard error of `value`, if it is an estimate."""


def _shown(move: Move, form: str) -> str:
    value = "ruled out" if move.value == -np.inf else format(move.value, form)
    return value if move.error is None else f"{value} ± {move.error:{form}}"


@dataclasses.dataclass(frozen=True)
class Advice(Report):
    """The legal moves, best first. Print it for a table."""

    agent: str
    moves: tuple[Move, ...]
    measure: str
    """What a move's value is: "probability", "chance of winning" or "score"."""
    win_chance: float | None
    """The agent's estimate that the mover wins the match, if it has one."""
    _form: str = dataclasses.field(default=".1%", repr=False, compare=False)
    _rules: Rules = dataclasses.field(default=Rules.parse(None), repr=False, compare=False)

    def _sections(self) -> list[str | Grid]:
        rows = [[move.name, _shown(move, self._form)] for move in self.moves]
        chance = "" if self.win_chance is None else f", and puts the chance of winning at {self.win_chance:.0%}"
        return [f"{self.agent} ranks the moves{chance}:", Grid(["move", self.measure], rows), *house_rules(self._rules)]


def _judge(agent: Any, name: str, row: Observations, mask: Masks) -> Scores:
    if hasattr(agent, "_judge"):
        return Scores(*agent._judge(row, mask))
    if not callable(getattr(agent, "score", None)):
        raise Refusal(
            f"{name} cannot score moves: use champion, search, lookahead, a policy, "
            "or an agent with a method score(observation, action_mask)"
        )
    try:
        values = np.asarray(agent.score(row, mask.copy()), float)
    except (Exception, SystemExit) as error:
        raise AgentError(f"{name} {raised(error)}") from error
    if values.shape != mask.shape or np.isnan(values[mask != 0]).any():
        raise AgentError(
            f"{name}'s scores must be numbers of shape {mask.shape}, not {brief(values)} of {values.shape}"
        )
    return Scores("score", values[0], form="+.2f")


def advise(
    agent: AgentLike,
    games: Games | Position | None = None,
    /,
    *,
    seed: int | None = 0,
    rules: RulesLike = None,
    **position: Any,
) -> Advice:
    """Rank the legal moves of a position, given as the keywords of `Games.from_position`, a `Position` or one game.

    >>> advise("champion", hand="4c 5c 6c Qo Qe * 3b", up_card="7c", scores=(80, 95))
    """
    if games is None:
        if position.get("hand") is None or "n" in position:
            raise Refusal("give one position, at least as hand='...' and up_card='...'")
        games = Games.from_position(**position, seed=seed, rules=rules)
        if position.get("up_card") is None and games.observe()[1][0, 0]:
            raise Refusal("with seven cards the choice is what to draw: give the up-card too")
    elif not (isinstance(games, Position) or (isinstance(games, Games) and len(games) == 1)) or position:
        raise Refusal(f"give either the position's keywords, a Position or a Games of one game, not {brief(games)}")
    elif rules is not None and Rules.parse(rules) != games.rules:
        raise Refusal("give either the position's keywords and rules, or a position that has its own rules")
    seen = games if isinstance(games, Position) else games.position()
    row, mask = seen.observation[None], seen.action_mask[None]
    if not mask.any():
        raise Refusal("the game is over or that seat is not to move, so there is no move to make")
    name = name_of(agent)
    measure, values, errors, chance, form = _judge(load(agent, seed=seed, rules=games.rules), name, row, mask)
    moves = [
        Move(action, ACTION_NAMES[action], float(values[action]), None if errors is None else float(errors[action]))
        for action in np.flatnonzero(mask[0]).tolist()
    ]
    return Advice(name, tuple(sorted(moves, key=lambda move: -move.value)), measure, chance, form, games.rules)
