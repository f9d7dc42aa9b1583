"""Ranking the legal moves of one position."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Games, Position, Rules, format_hand, layout
from chinchon_env.kernels.deck import JOKER
from chinchon_env.plumbing import Refusal, awaited, brief

from .._loading import AgentLike, RulesLike, load_quietly, name_of, policy_of
from .._players.agent import SCORE, AgentError, Scores, as_batch, as_bot, raised
from .._players.policy import Policy
from .._report import MARGINS, Grid, Report, house_rules, margin, other_rules_note, percent
from .._search.search import Search
from .reasons import Evidence, Reasons
from .typed import read_position

_MOST_OUTS, _LIKELY_CARDS = 9, 6  # that a table lists
_PLAYOUTS = 4096


class Move(NamedTuple):
    """One legal move, as an adviser ranks it."""

    action: int
    """Its number."""
    name: str
    """As `Position.legal` has it."""
    value: float
    """In the advice's `measure`: the higher, the better."""
    error: float | None
    """The standard error of `value`, if it is an estimate."""


def _shown(move: Move, measure: str) -> str:
    if move.error is None:
        return "ruled out" if move.value == -np.inf else format(move.value, "+.2f" if measure == SCORE else ".1%")
    return f"{percent(move.value)} ± {max(margin(move.error), 0.001):.1%}" if move.error else percent(move.value)


def _costs(reasons: Reasons) -> str:
    if not reasons.error:
        return f"{reasons.cost:.2%}" if reasons.cost else ""
    tie = "a tie: " * ((reasons.cost or 0) < margin(reasons.error))
    return f"{tie}{reasons.cost:.2%} ± {margin(reasons.error):.2%}"


def _outs(reasons: Reasons) -> str:
    return format_hand(reasons.outs) if len(reasons.outs) <= _MOST_OUTS else f"{len(reasons.outs)} cards"


def _likely_cards(evidence: Evidence) -> list[str]:
    known, expected = evidence.position.their_known, evidence.opponent.their_cards
    hidden = expected - np.bincount(np.array(known, np.int64), minlength=len(expected))
    jokers, hidden[JOKER] = hidden[JOKER], 0
    likely = [card for card in np.argsort(hidden)[::-1][:_LIKELY_CARDS].tolist() if hidden[card] > 0]
    guesses = [f"{format_hand([card])} {hidden[card]:.0%}" for card in likely]
    guesses += [f"and {jokers:.1f} jokers on average"] * bool(jokers)
    facts = [f"They hold {format_hand(known)}."] * bool(known)
    return facts + [f"Their likeliest cards: {', '.join(guesses)}."] * bool(guesses)


def _remarks(evidence: Evidence) -> list[str]:
    best, remarks = evidence.ranked[0], []
    if 0 < len(closers := evidence.quick_reasons[best].closers) <= _MOST_OUTS:
        move = layout(evidence.position.rules).action_names[best]
        remarks.append(f"With {move}, these would let you close: {format_hand(closers)}.")
    return [*_likely_cards(evidence), *remarks, *evidence.supposed, *house_rules(evidence.position.rules)]


@dataclasses.dataclass(frozen=True)
class Advice(Report):
    """The legal moves, best first. Print it for a table. The reasons are worked out when they are first asked for."""

    agent: str
    """The adviser's name."""
    moves: tuple[Move, ...]
    """Every legal move, best first."""
    measure: str
    """What a move's value is: "probability", "chance of winning" or "score"."""
    win_chance: float | None
    """The agent's estimate that the mover wins the match, if it has one."""
    _evidence: Evidence = dataclasses.field(compare=False, repr=False)

    @classmethod
    def _of(cls, agent: str, evidence: Evidence) -> Self:
        scores, names = evidence.scores, layout(evidence.position.rules).action_names
        errors = [None] * len(scores.values) if scores.errors is None else scores.errors.tolist()
        moves = (Move(one, names[one], float(scores.values[one]), errors[one]) for one in evidence.ranked)
        return cls(agent, tuple(moves), scores.measure, scores.win_chance, evidence)

    @property
    def other_rules(self) -> bool:
        """Whether the agent's network learned other rules than the position's."""
        evidence = self._evidence
        return bool(evidence.policy and evidence.policy.learned_other(evidence.position.rules))

    @property
    def their_cards(self) -> NDArray[np.float64]:
        """By card number: how many of each the opponent is expected to hold, those that are known included."""
        return self._evidence.opponent.their_cards.copy()

    @property
    def reasons(self) -> dict[str, Reasons]:
        """By a move's name: `cost` and its `error`, `deadwood`, `outs`, `closers`, and the chance of being `taken`."""
        return dict(self._evidence.reasons)

    def _sections(self) -> list[str | Grid]:
        reasons = self.reasons.values()
        columns = {
            "move": [move.name for move in self.moves],
            self.measure: [_shown(move, self.measure) for move in self.moves],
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
            *[MARGINS] * any(move.error for move in self.moves),
            *_remarks(self._evidence),
            *other_rules_note(self.other_rules),
        ]


def _played_out(policy: Policy, position: Position) -> float:
    """The chance of winning after a policy's move. Its own value holds only under the rules that it learned."""
    search = Search(policy, position.rules)
    trial = search.trials(*as_batch(position), position.round)[0].afresh(0)
    search.play([trial], _PLAYOUTS, np.random.default_rng(0))
    return float(trial.chances[0].mean())


def _judge(agent: Any, name: str, position: Position) -> Scores:
    row, mask = as_batch(position)
    if scores := as_bot(agent).judge(position):
        if isinstance(agent, Policy) and scores.win_chance is not None and agent.learned_other(position.rules):
            return scores._replace(win_chance=_played_out(agent, position))
        return scores
    if not callable(getattr(agent, "score", None)):
        raise Refusal(
            f"{name} cannot score moves: use master, champion, search, lookahead, a policy, "
            "or an agent with a method score(observation, action_mask)"
        )
    try:
        values = np.asarray(awaited(agent.score(row, mask.copy())), float)
    except (Exception, SystemExit) as error:
        raise AgentError(f"{name} {raised(error)}") from error
    if values.shape != mask.shape or np.isnan(values[mask != 0]).any():
        raise AgentError(
            f"{name}'s scores must be numbers of shape {mask.shape}, not {brief(values)} of {values.shape}"
        )
    return Scores(SCORE, values[0])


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

    `agent` is master, search, lookahead, a policy, or anything with a method `score(observation, action_mask)`. `seed`
    fixes its guesses, and `rules` and `round`, from 1, go with the keywords.

    >>> advise("master", hand="4c 5c 6c Qo Qe * 3b", up_card="7c", scores=(80, 95))
    """
    supposed: list[str] = []
    if games is None:
        games, supposed = read_position(position, rules)
    elif not (isinstance(games, Position) or (isinstance(games, Games) and len(games) == 1)) or position:
        raise Refusal(f"give either the position's keywords, a Position or a Games of one game, not {brief(games)}")
    elif rules is not None and Rules.parse(rules) != games.rules:
        raise Refusal("give either the position's keywords and rules, or a position that has its own rules")
    seen = games if isinstance(games, Position) else games.position()
    if not seen.legal:
        raise Refusal("the game is over or that seat is not to move, so there is no move to make")
    name, adviser = name_of(agent), load_quietly(agent, seed, games.rules)
    return Advice._of(name, Evidence(seen, _judge(adviser, name, seen), policy_of(adviser), supposed))
