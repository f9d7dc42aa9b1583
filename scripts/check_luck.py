"""Measure what taking the luck out saves and costs, and simulate its bias and how often its interval covers."""

import time
from typing import NamedTuple

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._arena.statistics import adjusted_rate, luck_shares, rate
from chinchon_agents._luck import luck_of

TRIALS = 4000


class Sloppy:
    """`greedy`, but for a share of its moves, which are random. The value has no model of it."""

    def __init__(self, share):
        self.share, self.chance = share, np.random.default_rng(0)
        self.greedy, self.random = ca.load("greedy"), ca.load("random", seed=0)

    def act(self, *seen):
        slips = self.chance.random(len(seen[0])) < self.share
        return np.where(slips, self.random.act(*seen), self.greedy.act(*seen))


class Case(NamedTuple):
    first: str
    second: str
    matches: int
    rules: str = ""


CASES = [
    Case("lookahead", "greedy", 2000),
    Case("champion-1", "greedy", 2000),
    Case("champion-1", "lookahead", 2000),
    Case("greedy", "10% random", 500),
    Case("greedy", "40% random", 500),
    Case("greedy", "random", 500),
    Case("lookahead", "greedy", 500, "score_limit=30"),
    Case("lookahead", "greedy", 200, "score_limit=300"),
    Case("lookahead", "greedy", 500, "jokers=0,layoffs=false,close_threshold=2"),
    Case("champion-2", "champion-1", 1000),
    Case("champion-2", "random", 1000),
]


def agent_of(name, rules=None):
    return Sloppy(int(name.split("%")[0]) / 100) if "%" in name else ca.load(name, seed=0, rules=rules)


def paired_records(first, second, matches, *, seed, rules=None):
    """Matches 2k and 2k + 1 have the same deals, and the first agent has seat 0 in the even one."""
    games = ce.Games(matches, seed=seed, rules=rules, history=True)
    games.reset(match=np.arange(matches) // 2)
    while (games.to_move >= 0).any():
        for side, agent in enumerate((first, second)):
            if (rows := games.to_move == (np.arange(matches) + side) % 2).any():
                games.step(agent.act(*games.observe(rows=rows)), rows=rows)
    return [ce.MatchRecord.from_games(games, i) for i in range(matches)]


def results_and_luck(records):
    """The first agent's, as (pairs, 2)."""
    results = np.array([0.5 if record.winner is None else record.winner == i % 2 for i, record in enumerate(records)])
    return results.astype(float).reshape(-1, 2), luck_of(records).reshape(-1, 2) * (1, -1)


def less_luck(results, luck):
    return results - luck_shares(results, luck) * luck


def simulate(results, luck, matches):
    """Draw duels from the pairs played, whose mean is then the truth: the share covered, and both mean widths."""
    luck, duels = luck - luck.mean(), np.random.default_rng(0).integers(len(results), size=(TRIALS, matches // 2))
    _, low, high = np.array([adjusted_rate(less_luck(results[duel], luck[duel])) for duel in duels]).T
    plain = np.mean([one.high - one.low for one in map(rate, results[duels])])
    return np.mean((low <= results.mean()) & (results.mean() <= high)), np.mean(high - low), plain


def saving(results, luck):
    return f"{results.var() / less_luck(results, luck).var():.1f}" if results.var() else "1.0"


def measure(case, seed):
    """A row of each table."""
    rules = ce.Rules.parse(case.rules) if case.rules else None
    agents = agent_of(case.first, rules), agent_of(case.second, rules)
    records = paired_records(*agents, case.matches, seed=seed, rules=rules)
    luck_of(records[:1])  # it may have to compile
    started = time.process_time()
    results, luck = results_and_luck(records)
    milliseconds = 1000 * (time.process_time() - started) / case.matches
    plain, by_pair = results.mean(axis=1), luck.mean(axis=1)
    name = f"{case.first} against {case.second}" + f", `{case.rules}`" * bool(case.rules)
    reach = 1.96 * by_pair.std(ddof=1) / np.sqrt(len(by_pair))
    gains = [
        name,
        f"{case.matches:,}",
        f"{less_luck(plain, by_pair).mean():.1%}",
        f"{luck_shares(plain, by_pair).mean():.2f}",
        saving(plain, by_pair),
        saving(results.ravel(), luck.ravel()),
    ]
    gains += [f"{100 * by_pair.mean():+.1f} ± {100 * reach:.1f}", f"{milliseconds:.1f}"]
    coverage = [name]
    for matches in (40, 2000):
        covered, width, plain_width = simulate(plain, by_pair, matches)
        coverage += [f"{covered:.1%}", f"{100 * width:.1f} ({100 * plain_width:.1f})"]
    return gains, coverage


def print_table(columns, rows):
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    gains, coverages = zip(*(measure(case, seed) for seed, case in enumerate(CASES)), strict=True)
    columns = ["Duel", "Matches", "Win rate", "Share", "Saving, paired", "Saving, unpaired", "Mean luck", "ms a match"]
    print_table(columns, gains)
    print_table(["Duel", "Covered, 40 matches", "Width (plain)", "Covered, 2,000 matches", "Width (plain)"], coverages)
