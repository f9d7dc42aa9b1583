"""Experiments: several plans, each played from the same positions with the same cards to come."""

from __future__ import annotations

import dataclasses
import math
import numbers
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels import state_of
from chinchon_env.kernels.terms import out_above
from chinchon_env.plumbing import Refusal, brief, check_seed, one_of, reseed, show_progress, whole_number

from .._arena.statistics import Estimate, Floats, rate, ratio
from .._loading import AgentLike, RulesLike, load_quietly, name_of
from .._players.agent import Actions, AgentError, Masks, Observations, as_bot, raised
from .._players.policy import Policy
from .._report import Grid, Report, house_rules, margin, other_rules_note, percent
from .._search.odds import chances_by_score
from .._search.open_hands import guessed_games, with_likely_hands
from .._search.playouts import as_shown, default_policy
from .._search.search import Search
from .._search.trials import standard_error
from .typed import read_games

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_ROUNDS = 10_000
_GAMES, _MOST_GAMES = 1000, 1_000_000  # from one position

Plans = Mapping[str, AgentLike | int]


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
    _supposed: tuple[str, ...] = ()

    @property
    def rows(self) -> dict[str, NDArray[Any]]:
        """A row for each plan, as columns for `pandas.DataFrame`."""
        columns = {"plan": np.array(list(self.results), object)}
        for name, estimates in (("chance", self.chances), ("gain", self.gains)):
            columns |= zip((name, f"{name}_low", f"{name}_high"), np.array(list(estimates.values())).T, strict=True)
        return columns

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Draw each plan's chance and its gain on the first, with their intervals, and save it if given a path."""
        from .._figures import save
        from .comparison_plot import draw

        return save(draw(self.chances, self.gains, self.against), path)

    def __repr__(self) -> str:
        return f"<Comparison: {', '.join(f'{plan!r} {percent(own.value)}' for plan, own in self.chances.items())}>"

    def _sections(self) -> list[str | Grid]:
        first, lines = next(iter(self.results)), []
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        for plan, (value, low, high) in self.chances.items():
            gain = self.gains[plan]
            gains = ["", ""] if plan == first else [f"{gain.value:+.1%}", f"{gain.low:+.1%} to {gain.high:+.1%}"]
            lines.append([plan, percent(value), f"{percent(low)} to {percent(high)}", *gains])
        columns = ["plan", "chance of winning", "95% interval"]
        if len(lines) > 1:
            columns += [f"gain on {first}", "95% interval"]
        return [
            f"Each plan in the same {len(self.results[first]):,} games against {self.against}:",
            Grid(columns, [line[: len(columns)] for line in lines]),
            *[f"Play stopped after {rounds}. From there both count as equally good."] * bool(self.rounds),
            *self._supposed,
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


def _games_to_play(
    given: object, position: dict[str, Any], n: int | None, rules: RulesLike, seed: int
) -> tuple[ce.Games, list[str]]:
    """With every open hand guessed; and a sentence for each part of a typed position that was supposed."""
    size, supposed = _GAMES if n is None else whole_number("n", n, 2, _MOST_GAMES), list[str]()
    if given is None:
        given, supposed = read_games(position, rules, size, seed)
    elif not isinstance(given, ce.Position) and not (isinstance(given, ce.Games) and len(given)):
        raise Refusal(f"compare takes a position's keywords, a Position or a Games, not {brief(given)}")
    elif position or (rules is not None and ce.Rules.parse(rules) != given.rules):
        raise Refusal("give either a position's keywords and rules, or a Position or a Games, which has its own")
    elif n is not None and isinstance(given, ce.Games):
        raise Refusal("n goes with a position's keywords or a Position: a Games has its own size")
    search = Search(default_policy(given.rules), given.rules)
    if isinstance(given, ce.Games):
        return with_likely_hands(search, given, seed), supposed
    if not given.legal:
        raise Refusal("the game is over or that seat is not to move, so there is no move to make")
    return guessed_games(search, given, size, seed), supposed


def compare(
    games: ce.Games | ce.Position | Plans | None = None,
    plans: Plans | None = None,
    *,
    against: AgentLike = "champion",
    rounds: int | None = None,
    n: int | None = None,
    rules: RulesLike = None,
    seed: int | None = 0,
    progress: bool = True,
    **position: Any,
) -> Comparison:
    """Play each plan from the same position on the same cards, for the seat that is to move, and say how often it wins.

    >>> compare({"close": "close Kb", "wait": "discard Kb"}, hand="1o 2o 3o 4c 5c 6c 3b Kb", turn=4, rounds=1)

    Args:
        games: A `Position` or a `Games`. Leave it out to give the position as keywords.
        plans: By name, an agent, or a move after which `master`'s policy plays on.
        against: The agent in the other seat.
        rounds: Stop when so many have ended, and value the scores by `win_chance`. With 1, it asks what a plan is
            worth in this round alone, far faster.
        n: How many games to play from the keywords or the `Position`, by default 1,000.
        rules: Those of the keywords.
        seed: Fixes the deals that are left open, the guesses and the agents' chance.
        progress: Whether to show a bar in a terminal or a notebook.
        position: The keywords of `advise`, and `deal_rest=True` for part of a hand. With none, rounds are dealt afresh.
            After the first turn, a hand that is left open is guessed as `master` does.
    """
    if plans is None and not isinstance(games, ce.Games | ce.Position):
        games, plans = None, games
    games, supposed = _games_to_play(games, position, n, rules, seed := check_seed(seed))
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
    return Comparison(name_of(against), results, chances, gains, games.rules, rounds, other_rules, tuple(supposed))
