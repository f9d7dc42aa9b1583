"""Experiments: several plans, each played from the same positions with the same cards to come."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels import state_of
from chinchon_env.kernels.terms import out_above
from chinchon_env.plumbing import Refusal, brief, check_seed, one_of, reseed, show_progress, whole_number

from .._arena.statistics import Estimate, Floats, rate, ratio
from .._loading import AgentLike, load_quietly, name_of
from .._players.agent import Actions, AgentError, Masks, Observations, as_bot, raised
from .._players.policy import Policy
from .._report import Grid, Report, house_rules, margin, other_rules_note, percent
from .._search.odds import chances_by_score
from .._search.open_hands import guessed_games, with_likely_hands
from .._search.playouts import as_shown, default_policy
from .._search.search import Search
from .._search.trials import standard_error

_MAX_ROUNDS = 10_000
_GUESSES = 1000  # at a position


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison(Report):
    """How each plan did. Estimates have `value`, and `low` and `high` for a 95% interval. Print it for a table."""

    against: str
    """The opponent's name."""
    results: dict[str, Floats] = dataclasses.field(compare=False)
    """By plan, for each game: 1 for a win, 0 for a loss, or the chance of winning where play was stopped."""
    chances: dict[str, Estimate]
    """The chance of winning with each plan."""
    gains: dict[str, Estimate]
    """Each plan's chance less the first plan's. The deals are the same, so this is surer than either chance."""
    rules: ce.Rules
    """Those of the games."""
    rounds: int | None
    """The rounds after which play was stopped, if it was."""
    other_rules: bool
    """Whether a network that played learned other rules than the games'."""

    @property
    def rows(self) -> dict[str, NDArray[Any]]:
        """A row for each plan, as columns for `pandas.DataFrame`."""
        columns = {"plan": np.array(list(self.results), object)}
        for name, estimates in (("chance", self.chances), ("gain", self.gains)):
            columns |= zip((name, f"{name}_low", f"{name}_high"), np.array(list(estimates.values())).T, strict=True)
        return columns

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(f'{plan!r} {percent(own.value)}' for plan, own in self.chances.items())}>"

    def _sections(self) -> list[str | Grid]:
        first, lines = next(iter(self.results)), []
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        for plan, (value, low, high) in self.chances.items():
            gain = self.gains[plan]
            gains = ["", ""] if plan == first else [f"{gain.value:+.1%}", f"{gain.low:+.1%} to {gain.high:+.1%}"]
            lines.append([plan, percent(value), f"{percent(low)} to {percent(high)}", *gains])
        return [
            f"Each plan in the same {len(self.results[first]):,} games against {self.against}:",
            Grid(["plan", "chance of winning", "95% interval", f"gain on {first}", "95% interval"], lines),
            *[f"Play stopped after {rounds}. From there both count as equally good."] * bool(self.rounds),
            *house_rules(self.rules),
            *other_rules_note(self.other_rules),
        ]


class _Shifted:
    """A policy that is shown the scores as it is in a search."""

    def __init__(self, policy: Policy, rules: ce.Rules) -> None:
        self.policy, self.rules, self.reseed = policy, rules, policy.reseed

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        return self.policy.act(as_shown(self.policy, self.rules, observation), action_mask)


def _driver(agent: Any, games: ce.Games) -> ce.Driver:
    return ce.Driver(_Shifted(agent, games.rules) if isinstance(agent, Policy) else agent, len(games))


def _read_plan(name: str, plan: Any, games: ce.Games) -> tuple[int | None, Any]:
    """The move that a plan starts with, if it is one, and the agent that plays it."""
    if not isinstance(plan, str | numbers.Integral):
        return None, load_quietly(plan, None, games.rules)
    try:
        action = games.position(0).action(cast(str, plan))
    except ce.IllegalAction as as_move:
        if not isinstance(plan, str):
            raise Refusal(f"the plan {brief(name)} is no legal move: {as_move}") from None
        try:
            return None, load_quietly(plan, None, games.rules)
        except Refusal as as_agent:
            raise Refusal(f"the plan {brief(name)} is no legal move ({as_move}), and no agent ({as_agent})") from None
    if len(barred := np.flatnonzero(games.observe()[1][:, action] == 0)):
        move = ce.layout(games.rules).action_names[action]
        raise Refusal(f"the plan {brief(name)} is to {move}, which game {barred[0]} does not allow")
    return action, default_policy(games.rules)


def _play(games: ce.Games, action: int | None, drivers: dict[str, ce.Driver], rounds: int) -> Iterator[float]:
    """The first driver has the seat that is to move. Yields the share of the games that is done."""
    seats, played = games.to_move, np.zeros(len(games), np.int64)
    if action is not None:
        played += games.step(np.full(len(games), action)).round_over
    while (going := (games.to_move >= 0) & (played < rounds)).any():
        for side, (name, driver) in enumerate(drivers.items()):
            rows = np.flatnonzero((games.to_move == seats ^ side) & (played < rounds))
            try:
                played[rows] += games.step(driver.act(games, rows=rows), rows=rows).round_over
            except (Exception, SystemExit) as error:
                cause = f"failed: {error}" if isinstance(error, Refusal) else raised(error)
                raise AgentError(f"{name} {cause}") from error
        yield 1 - going.mean()


def _results(games: ce.Games, seats: NDArray[np.int64]) -> Floats:
    rules = games.rules
    in_play = (games.scores.max(axis=1) <= out_above(rules)) & (state_of(games)["round"] != (rules.rounds or -1))
    in_play &= (games.last_round.kind != "chinchon") | (rules.chinchon_points is not None)
    if (in_play & (games.winner >= 0)).any():
        raise Refusal('these games end with their round: make them with episode="match", and give rounds=1')
    results = np.where(games.winner < 0, 0.5, games.winner == seats)
    if len(rows := np.flatnonzero(games.to_move >= 0)):
        mine, theirs = games.scores[rows, seats[rows]], games.scores[rows, 1 - seats[rows]]
        first, played = games.to_move[rows] == seats[rows], state_of(games)["round"][rows]
        results[rows] = chances_by_score(mine, theirs, first, played, games.rules)
    return results


def _gain(differences: Floats) -> Estimate:
    """Its interval allows for differences that are too rare to have been seen."""
    value, _, high = ratio(differences, np.ones(len(differences)))
    half = math.hypot(high - value, margin(standard_error(0, len(differences))))
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0))


def compare(
    games: ce.Games | ce.Position,
    plans: Mapping[str, AgentLike | int],
    *,
    against: AgentLike = "champion",
    rounds: int | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> Comparison:
    """Play each plan in copies of `games`, for the seat that is to move, and say how often it wins.

    A plan is an agent, or a move after which `master`'s policy plays on. With `rounds`, play stops when that many have
    ended, and `win_chance` values the scores: `rounds=1` asks what a plan is worth in this round alone, far faster.
    A `Position` stands for 1,000 games. There, and where `from_position` or `from_observations` left a hand open, it is
    guessed as `master` does. `against` plays the other seat, and `seed` fixes the guesses and the agents' chance.

    >>> games = Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", n=2000, seed=0)
    >>> compare(games, {"close": "close Kb", "wait": "discard Kb"}, rounds=1)
    """
    seed = check_seed(seed)
    if isinstance(games, ce.Position):
        if not games.legal:
            raise Refusal("the game is over or that seat is not to move, so there is no move to make")
        games = guessed_games(Search(default_policy(games.rules), games.rules), games, _GUESSES, seed)
    elif isinstance(games, ce.Games) and len(games):
        games = with_likely_hands(Search(default_policy(games.rules), games.rules), games, seed)
    else:
        raise Refusal(
            f"compare takes a Position, or a Games as from Games.from_position(..., n=1000), not {brief(games)}"
        )
    if len(over := np.flatnonzero(games.to_move < 0)):
        raise Refusal(f"game {over[0]} is over, so there is no move to make")
    if not isinstance(plans, Mapping) or not plans or not all(isinstance(name, str) for name in plans):
        raise Refusal(f'plans must map names to agents or moves, as in {{"close": "close 7c"}}, not {brief(plans)}')
    one_of("progress", progress, (False, True))
    limit = _MAX_ROUNDS if rounds is None else whole_number("rounds", rounds, 1, _MAX_ROUNDS)
    opponent = load_quietly(against, None, games.rules)
    read, results = {name: _read_plan(name, plan, games) for name, plan in plans.items()}, dict[str, Floats]()
    with show_progress(progress) as update:
        for name, (action, agent) in read.items():
            sides = {f"the plan {brief(name)}": agent, "the opponent": opponent}
            drivers = {side: _driver(own, games) for side, own in sides.items()}
            for side, driver in enumerate(drivers.values()):
                reseed(driver, seed, "compare", side)
            copy, seats = games.copy(), games.to_move
            for share in _play(copy, action, drivers, limit):
                update((len(results) + share) / len(read), name)
            results[name] = _results(copy, seats)
    first = next(iter(results.values()))
    chances = {name: rate(own) for name, own in results.items()}
    gains = {name: Estimate(0.0, 0.0, 0.0) if own is first else _gain(own - first) for name, own in results.items()}
    agents = opponent, *(agent for _, agent in read.values())
    other_rules = any(as_bot(agent).learned_other(games.rules) for agent in agents)
    return Comparison(name_of(against), results, chances, gains, games.rules, rounds, other_rules)
