"""The benchmark: one frozen protocol, so that results from different people and releases can be compared."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, write_atomically

from .._loading import AgentLike, RulesLike, champion_for
from .._luck import LUCK_VERSION, has_luck
from .._report import Grid, Report, house_rules, percent
from .._tables import latex, markdown, write_csv
from ..stored import check_outputs
from .duel_result import DuelResult, estimate_dict, forfeits_in, provenance
from .duels import MAX_AGENTS, conduct, entrants_of
from .groups import difference, group_mean
from .recording import Recording, claimed, recorded_seed
from .running import even_matches, run
from .schedule import Contest
from .statistics import Estimate, Floats, adjusted_rate, rate

# Protocol 1. A change to any of this, to the opponents' moves or to the measure of luck makes another protocol.
PROTOCOL = 1
SEED = 1_000_000_001
MATCHES = 2_000  # against each opponent
OPPONENTS = ("greedy", "lookahead", "champion-1")

TABLES = ".csv", ".md", ".tex"


def _opponents(rules: ce.Rules) -> tuple[str, ...]:
    """A deck with a champion of its own has that in the place of champion-1."""
    return OPPONENTS if champion_for(rules) == champion_for(ce.Rules()) else (*OPPONENTS[:-1], champion_for(rules))


def _by_deal(results: Sequence[Floats]) -> Floats:
    return np.array([one[: min(map(len, results))] for one in results])


def _results(duels: Sequence[DuelResult]) -> Floats:
    """The duels share their deals, so a deal's mean over the opponents is the unit of chance."""
    return np.asarray(_by_deal([duel._units() for duel in duels]).mean(axis=0))


def _wins(duel: DuelResult) -> Estimate:
    return duel.adjusted or Estimate(duel.win_rate, *duel.interval)


def _members(agents: Any) -> tuple[Any, dict[str, int]]:
    """The agents, and the size of each group if they come in groups."""
    if not isinstance(agents, Mapping) or not any(isinstance(own, list | tuple) for own in agents.values()):
        return agents if isinstance(agents, list | tuple | Mapping) else [agents], {}
    groups = {str(name): own if isinstance(own, list | tuple) else [own] for name, own in agents.items()}
    for name, own in groups.items():
        if not own:
            raise Refusal(f"the group {brief(name)} has no agents")
    return [agent for own in groups.values() for agent in own], {name: len(own) for name, own in groups.items()}


@dataclasses.dataclass(frozen=True, repr=False)
class BenchmarkResult(Report):
    """What `benchmark` found. Print it for the table."""

    scores: dict[str, Estimate]
    """Each agent's mean win rate against the three opponents, less the luck of the cards where that is measured."""
    score: float
    """The headline figure: the agent's score, or the mean of several."""
    spread: float | None
    """The standard deviation of the scores of several agents."""
    duels: dict[tuple[str, str], DuelResult]
    """By agent and opponent."""
    protocol: int | None
    """None unless it was played whole, with the protocol's number of matches and the standard rules."""
    members: dict[str, tuple[str, ...]]
    """If groups were given, the names of the agents in each."""
    groups: dict[str, Estimate]
    """Each group's mean score. Its interval counts the spread between its agents, as well as the cards."""
    differences: dict[tuple[str, str], Estimate]
    """For each two groups in their order, the first's mean less the second's, with an interval that does likewise."""

    @classmethod
    def _of(cls, duels: Sequence[DuelResult | None], agents: int, groups: Mapping[str, Sequence[str]]) -> Self | None:
        rows = [[duel for duel in duels[start::agents] if duel] for start in range(agents)]
        rows = [row for row in rows if len(row) == len(OPPONENTS)]
        if not rows:
            return None
        results = {row[0].agents[0]: _results(row) for row in rows}
        scores = {name: (adjusted_rate if rows[0][0].adjusted else rate)(own) for name, own in results.items()}
        members = {group: own for group, names in groups.items() if (own := tuple(filter(results.__contains__, names)))}
        tables = {group: _by_deal([results[name] for name in names]) for group, names in members.items()}
        means = {group: group_mean(table, rows[0][0].adjusted is not None) for group, table in tables.items()}
        values = [score.value for score in scores.values()]
        frozen = all(duel and duel.matches == MATCHES and not duel.rules.describe() for duel in duels)
        return cls(
            scores=scores,
            score=float(np.mean(values)),
            spread=float(np.std(values, ddof=1)) if len(values) > 1 else None,
            duels={duel.agents: duel for row in rows for duel in row},
            protocol=PROTOCOL if frozen else None,
            members=members,
            groups=means,
            differences={
                (a, b): difference(tables[a], tables[b], means[a], means[b])
                for a, b in itertools.combinations(tables, 2)
            },
        )

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it, less `interrupted`."""
        duels = [duel.to_dict() for duel in self.duels.values()]
        return {
            "protocol": self.protocol,
            "score": self.score,
            "spread": self.spread,
            "scores": {name: estimate_dict(score) for name, score in self.scores.items()},
            "groups": {
                name: estimate_dict(mean) | {"agents": [*self.members[name]]} for name, mean in self.groups.items()
            },
            "differences": [{"groups": [*pair], **estimate_dict(own)} for pair, own in self.differences.items()],
            "luck_version": LUCK_VERSION,
            **provenance(self.duels.values()),
            "duels": duels,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the tables as Markdown or LaTeX, or each estimate as a row of CSV: .md, .tex or .csv."""
        if (path := Path(path)).suffix.lower() not in TABLES:
            raise Refusal(f"{path} must end in {' or '.join(TABLES)}")
        check_outputs(path)
        if path.suffix.lower() != ".csv":
            write_atomically(path, (markdown if path.suffix.lower() == ".md" else latex)(self._sections()).encode())
            return
        group_of = {name: group for group, names in self.members.items() for name in names}
        rows: list[Any] = [
            ("duel", name, group_of.get(name), other, *_wins(duel)) for (name, other), duel in self.duels.items()
        ]
        rows += [("agent", name, group_of.get(name), None, *score) for name, score in self.scores.items()]
        rows += [("group", None, name, None, *mean) for name, mean in self.groups.items()]
        rows += [("difference", None, name, other, *own) for (name, other), own in self.differences.items()]
        write_csv(path, ("kind", "agent", "group", "against", "value", "low", "high"), rows)

    def _of_groups(self) -> list[str | Grid]:
        def points(share: float) -> str:
            return f"{100 * share:+.1f}"

        means = [
            [name, f"{len(self.members[name])}", percent(value), f"{percent(low)} to {percent(high)}"]
            for name, (value, low, high) in self.groups.items()
        ]
        gaps = [
            [
                f"{a} less {b}",
                points(value),
                f"{points(low)} to {points(high)}",
                f"{a if low > 0 else b} is better" if low > 0 or high < 0 else "not yet clear",
            ]
            for (a, b), (value, low, high) in self.differences.items()
        ]
        alone = [name for name, own in self.members.items() if len(own) == 1]
        return [
            Grid(["group", "agents", "mean score", "95% interval"], means),
            *[Grid(["difference", "points", "95% interval", "verdict"], gaps)] * bool(gaps),
            "These intervals count the spread between a group's agents, as well as the cards.",
            *(f"{name} has one agent, so they are about that agent and not about how it was made." for name in alone),
        ]

    def __repr__(self) -> str:
        return f"<BenchmarkResult {tuple(self.scores)}: {self.score:.1%}>"

    def _sections(self) -> list[str | Grid]:
        def cell(estimate: Estimate) -> str:
            return f"{percent(estimate.value)} ± {(estimate.high - estimate.low) * 50:.1f}"

        duels = list(self.duels.values())
        opponents, luck = _opponents(duels[0].rules), ", less the luck of the cards" * bool(duels[0].adjusted)
        rows = [
            [name, *(cell(_wins(self.duels[name, opponent])) for opponent in opponents), cell(score)]
            for name, score in self.scores.items()
        ]
        title = f"Benchmark, protocol {PROTOCOL}" if self.protocol else f"Not protocol {PROTOCOL}, so not to be cited"
        value, low, high = next(iter(self.scores.values()))
        score = (
            f"Score: {percent(value)} (95% interval {percent(low)} to {percent(high)})"
            if self.spread is None
            else f"Score: {percent(self.score)}, the mean of {len(rows)} agents, "
            f"with a standard deviation of {100 * self.spread:.1f} points"
        )
        return [
            f"{title}: {min(duel.matches for duel in duels):,} matches against each{luck}",
            *house_rules(duels[0].rules),
            Grid(["wins against", *opponents, "score"], rows),
            "± is half the width of the 95% interval.",
            *forfeits_in(duels),
            *(self._of_groups() if self.groups else [score]),
        ]


def benchmark(
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike | Sequence[AgentLike]],
    *,
    matches: int = MATCHES,
    rules: RulesLike = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
    on_illegal: str = "raise",
    record: str | os.PathLike[str] | None = None,
    resume: bool = False,
    on_error: str = "raise",
    move_seconds: float | None = None,
    concurrency: int = 1,
) -> BenchmarkResult:
    """Play an agent, or each of several, on fixed deals against greedy, lookahead and champion-1, and take luck out.

    Args:
        agents: Anything that `load` takes, or a list of those, such as the seeds of one trainer. A dict names them,
            and a dict of lists gives groups to compare.
        matches: How many against each opponent.

    `rules`, `workers`, `scheduler`, `progress`, `on_illegal`, `record`, `resume`, `on_error`, `move_seconds` and
    `concurrency` are as for `duel`, and so are the errors. One record holds all of its duels.

    Returns:
        A `BenchmarkResult`. The defaults are the protocol: with other `matches` or `rules`, it says that it is not.
    """
    several, sizes = _members(agents)
    if not 1 <= len(several) <= MAX_AGENTS:
        raise Refusal(f"a benchmark takes 1 to {MAX_AGENTS} agents, not {brief(agents)}")
    asking = conduct(on_illegal, on_error, move_seconds, concurrency, resume=resume)
    rules, matches = ce.Rules.parse(rules), even_matches(matches, len(several) * len(OPPONENTS))
    entrants, path = entrants_of(several, rules), None if record is None else Path(record)
    names = (entrant.name for entrant in entrants)
    groups = {group: [*itertools.islice(names, size)] for group, size in sizes.items()}
    contest = functools.partial(Contest, rules=rules, seed=SEED, matches=matches, luck=has_luck(rules), all_luck=True)
    contests = [
        contest(entrants=(one, opponent), recorded=path is not None, **asking)
        for opponent in entrants_of(_opponents(rules), rules)
        for one in entrants
    ]
    with claimed(path, resume):
        if path and resume:
            recorded_seed(path, SEED)
        return run(
            contests,
            lambda duels: BenchmarkResult._of(duels, len(entrants), groups),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            recording=Recording(path, contests, resume) if path else None,
        )
