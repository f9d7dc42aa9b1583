"""The benchmark: one frozen protocol, so that results from different people and releases can be compared."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, one_of

from .._loading import AgentLike, RulesLike, champion_for
from .._luck import LUCK_VERSION, has_luck
from .._report import Grid, Report, house_rules, percent
from .duel_result import DuelResult, estimate_dict, provenance
from .duels import MAX_AGENTS, entrants_of
from .running import even_matches, run
from .schedule import Contest
from .statistics import Estimate, adjusted_rate, rate

# Protocol 1. A change to any of this, to the opponents' moves or to the measure of luck makes another protocol.
PROTOCOL = 1
SEED = 1_000_000_001
MATCHES = 2_000  # against each opponent
OPPONENTS = ("greedy", "lookahead", "champion-1")


def _opponents(rules: ce.Rules) -> tuple[str, ...]:
    """A deck with a champion of its own has that in the place of champion-1."""
    return OPPONENTS if champion_for(rules) == champion_for(ce.Rules()) else (*OPPONENTS[:-1], champion_for(rules))


def _score(duels: Sequence[DuelResult]) -> Estimate:
    """The duels share their deals, so a deal's mean over the opponents is the unit of chance."""
    results = [duel._units() for duel in duels]
    deals = min(map(len, results))
    return (adjusted_rate if duels[0].adjusted else rate)(np.mean([one[:deals] for one in results], axis=0))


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

    @classmethod
    def _of(cls, duels: Sequence[DuelResult | None], agents: int) -> Self | None:
        rows = [[duel for duel in duels[start::agents] if duel] for start in range(agents)]
        rows = [row for row in rows if len(row) == len(OPPONENTS)]
        if not rows:
            return None
        scores = {row[0].agents[0]: _score(row) for row in rows}
        values = [score.value for score in scores.values()]
        frozen = all(duel and duel.matches == MATCHES and not duel.rules.describe() for duel in duels)
        return cls(
            scores=scores,
            score=float(np.mean(values)),
            spread=float(np.std(values, ddof=1)) if len(values) > 1 else None,
            duels={duel.agents: duel for row in rows for duel in row},
            protocol=PROTOCOL if frozen else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it, less `interrupted`."""
        duels = [duel.to_dict() for duel in self.duels.values()]
        return {
            "protocol": self.protocol,
            "score": self.score,
            "spread": self.spread,
            "scores": {name: estimate_dict(score) for name, score in self.scores.items()},
            "luck_version": LUCK_VERSION,
            **provenance(self.duels.values()),
            "duels": duels,
        }

    def __repr__(self) -> str:
        return f"<BenchmarkResult {tuple(self.scores)}: {self.score:.1%}>"

    def _sections(self) -> list[str | Grid]:
        def cell(estimate: Estimate) -> str:
            return f"{percent(estimate.value)} ± {(estimate.high - estimate.low) * 50:.1f}"

        def wins(duel: DuelResult) -> Estimate:
            return duel.adjusted or Estimate(duel.win_rate, *duel.interval)

        duels = list(self.duels.values())
        opponents, luck = _opponents(duels[0].rules), ", less the luck of the cards" * bool(duels[0].adjusted)
        rows = [
            [name, *(cell(wins(self.duels[name, opponent])) for opponent in opponents), cell(score)]
            for name, score in self.scores.items()
        ]
        title = f"Benchmark, protocol {PROTOCOL}" if self.protocol else f"Not protocol {PROTOCOL}, so not to be cited"
        value, low, high = next(iter(self.scores.values()))
        forfeits = sum(duel.forfeits[0] for duel in duels)
        return [
            f"{title}: {min(duel.matches for duel in duels):,} matches against each{luck}",
            *house_rules(duels[0].rules),
            Grid(["wins against", *opponents, "score"], rows),
            "± is half the width of the 95% interval.",
            *[f"Matches forfeited by an illegal move: {forfeits:,}"] * bool(forfeits),
            f"Score: {percent(value)} (95% interval {percent(low)} to {percent(high)})"
            if self.spread is None
            else f"Score: {percent(self.score)}, the mean of {len(rows)} agents, "
            f"with a standard deviation of {100 * self.spread:.1f} points",
        ]


def benchmark(
    agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
    *,
    matches: int = MATCHES,
    rules: RulesLike = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
    on_illegal: str = "raise",
) -> BenchmarkResult:
    """Play an agent, or each of several, on fixed deals against greedy, lookahead and champion-1, and take luck out.

    Args:
        agents: Anything that `load` takes, or a list of those, such as the seeds of one trainer. A dict names them.
        matches: How many against each opponent.

    `rules`, `workers`, `scheduler`, `progress` and `on_illegal` are as for `duel`, and so are the errors.

    Returns:
        A `BenchmarkResult`. The defaults are the protocol: with other `matches` or `rules`, it says that it is not.
    """
    several: Any = agents if isinstance(agents, list | tuple | Mapping) else [agents]
    if not 1 <= len(several) <= MAX_AGENTS:
        raise Refusal(f"a benchmark takes 1 to {MAX_AGENTS} agents, not {brief(agents)}")
    one_of("on_illegal", on_illegal, ("raise", "forfeit"))
    rules, matches = ce.Rules.parse(rules), even_matches(matches, len(several) * len(OPPONENTS))
    entrants = entrants_of(several, rules)
    contest = functools.partial(
        Contest, rules=rules, seed=SEED, matches=matches, luck=has_luck(rules), all_luck=True, on_illegal=on_illegal
    )
    opponents = entrants_of(_opponents(rules), rules)
    contests = [contest(entrants=(one, opponent)) for opponent in opponents for one in entrants]
    return run(
        contests,
        lambda duels: BenchmarkResult._of(duels, len(entrants)),
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
