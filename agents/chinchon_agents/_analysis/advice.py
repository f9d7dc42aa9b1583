"""Ranking the legal moves of one position."""

import dataclasses
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Games, Position, Rules, format_hand
from chinchon_env.plumbing import Refusal, brief

from .._players.agent import ACTION_NAMES, AgentError, Masks, Observations, Scores, raised
from .._players.loading import AgentLike, RulesLike, load, name_of, shipped_policy
from .._players.master import Master
from .._players.playouts import Engine
from .._players.policy import Policy
from .._report import Grid, Report, house_rules, percent
from .reasons import Opponent, Reasons, guess_opponent, prospects_after

_MOST_OUTS, _LIKELY_CARDS = 9, 6  # that a table lists


class Move(NamedTuple):
    action: int
    name: str
    value: float
    error: float | None
    """The standard error of `value`, if it is an estimate."""


def _shown(move: Move, form: str) -> str:
    if move.error is None:
        return "ruled out" if move.value == -np.inf else format(move.value, form)
    return f"{percent(move.value)} ± {move.error:.1%}" if move.error else percent(move.value)


def _costs(reasons: Reasons) -> str:
    return f"{reasons.cost:.2%} ± {reasons.error:.2%}" if reasons.cost else ""


def _outs(reasons: Reasons) -> str:
    return format_hand(reasons.outs) if len(reasons.outs) <= _MOST_OUTS else f"{len(reasons.outs)} cards"


def other_rules_note(other_rules: bool) -> list[str]:
    return ["The network learned other rules than these, so its judgement is less sure."] * other_rules


@dataclasses.dataclass(frozen=True)
class Advice(Report):
    """The legal moves, best first. Print it for a table. The reasons are worked out when they are first asked for."""

    agent: str
    moves: tuple[Move, ...]
    measure: str
    """What a move's value is: "probability", "chance of winning" or "score"."""
    win_chance: float | None
    """The agent's estimate that the mover wins the match, if it has one."""
    other_rules: bool = False
    """Whether the agent's network learned other rules than the position's."""
    _scores: Scores | None = dataclasses.field(default=None, repr=False, compare=False)
    _position: Position | None = dataclasses.field(default=None, repr=False, compare=False)
    _policy: Policy | None = dataclasses.field(default=None, repr=False, compare=False)

    @classmethod
    def _of(cls, agent: str, scores: Scores, position: Position, policy: Policy | None) -> Self:
        errors = [None] * len(scores.values) if scores.errors is None else scores.errors.tolist()
        moves = [
            Move(action, ACTION_NAMES[action], float(scores.values[action]), errors[action])
            for action in np.flatnonzero(position.action_mask).tolist()
        ]
        ranked = tuple(sorted(moves, key=lambda move: (-move.value, move.action != scores.choice)))
        other_rules = policy is not None and policy.rules not in (None, position.rules)
        return cls(agent, ranked, scores.measure, scores.win_chance, other_rules, scores, position, policy)

    @cached_property
    def _opponent(self) -> Opponent | None:
        if self._position is None:
            return None
        shipped = shipped_policy()
        return guess_opponent(Engine(self._policy or shipped, shipped, self._position.rules), self._position)

    @property
    def their_cards(self) -> NDArray[np.float64] | None:
        """(41,): how many of each card the opponent is expected to hold, those that are known included."""
        return self._opponent and self._opponent.their_cards.copy()

    @cached_property
    def reasons(self) -> dict[str, Reasons]:
        """By a move's name: `cost` and its `error`, `deadwood`, `outs`, `closers`, and the chance of being `taken`."""
        return self._reasons(self._opponent.taken) if self._opponent else {}

    def _reasons(self, taken: dict[int, float]) -> dict[str, Reasons]:
        if self._position is None or self._scores is None:
            return {}
        errors, reasons = self._scores.cost_errors, {}
        for move in self.moves:
            cost = None if errors is None else self.moves[0].value - move.value
            error = None if errors is None else float(errors[move.action])
            kept = prospects_after(move.action, self._position)
            reasons[move.name] = Reasons(cost, error, *kept, taken.get(move.action))
        return reasons

    def _likely_cards(self) -> list[str]:
        if self._position is None or (expected := self.their_cards) is None:
            return []
        known = self._position.their_known
        *hidden, jokers = expected - np.bincount(np.array(known, np.int64), minlength=len(expected))
        likely = [card for card in np.argsort(hidden)[::-1][:_LIKELY_CARDS].tolist() if hidden[card] > 0]
        guesses = [f"{format_hand([card])} {hidden[card]:.0%}" for card in likely]
        guesses += [f"and {jokers:.1f} jokers on average"] * bool(jokers)
        facts = [f"They hold {format_hand(known)}."] * bool(known)
        return facts + [f"Their likeliest cards: {', '.join(guesses)}."] * bool(guesses)

    def _sections(self) -> list[str | Grid]:
        form, reasons = self._scores.form if self._scores else ".1%", self.reasons.values()
        columns = {
            "move": [move.name for move in self.moves],
            self.measure: [_shown(move, form) for move in self.moves],
            "cost": [_costs(own) for own in reasons],
            "deadwood": [f"{round(own.deadwood, 1):g}" for own in reasons],
            "taken": ["" if own.taken is None else f"{own.taken:.0%}" for own in reasons],
            "outs": [_outs(own) for own in reasons],
        }
        shown = {title: cells for title, cells in columns.items() if any(cells)}
        chance = "" if self.win_chance is None else f", and puts the chance of winning at {percent(self.win_chance)}"
        return [
            f"{self.agent} ranks the moves{chance}:",
            Grid(list(shown), list(zip(*shown.values(), strict=True))),
            *self._likely_cards(),
            *(house_rules(self._position.rules) if self._position else ()),
            *other_rules_note(self.other_rules),
        ]


def _judge(agent: Any, name: str, row: Observations, mask: Masks) -> Scores:
    if hasattr(agent, "_judge"):
        return Scores(*agent._judge(row, mask))
    if not callable(getattr(agent, "score", None)):
        raise Refusal(
            f"{name} cannot score moves: use master, champion, search, lookahead, a policy, "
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

    >>> advise("master", hand="4c 5c 6c Qo Qe * 3b", up_card="7c", scores=(80, 95))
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
    name, adviser = name_of(agent), load(agent, seed=seed, rules=games.rules)
    policy = adviser._engine.policy if isinstance(adviser, Master) else adviser if isinstance(adviser, Policy) else None
    return Advice._of(name, _judge(adviser, name, row, mask), seen, policy)
