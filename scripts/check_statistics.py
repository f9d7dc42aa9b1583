"""Simulate how often a duel's 95% interval covers the truth or a verdict is false, and measure what pairing saves."""

import numpy as np

import chinchon_agents as ca
from chinchon_agents._arena.played import ROW
from chinchon_agents._arena.sequential import Judge
from chinchon_agents._arena.statistics import rate

RESULTS = np.array([0, 0.5, 1])  # of a pair: both lost, split, both won
CASES = {
    "50%, as paired deals fall": [0.17, 0.66, 0.17],
    "50%, unrelated matches": [0.25, 0.5, 0.25],
    "50%, pairs won or lost whole": [0.5, 0, 0.5],
    "51%, nearly the same agent": [0.005, 0.97, 0.025],
    "67%": [0.06, 0.54, 0.4],
    "97%": [0.001, 0.058, 0.941],
    "99%, pairs lost whole": [0.01, 0, 0.99],
    "99.9%": [0, 0.002, 0.998],
}


def coverage(shares, matches, trials):
    truth = RESULTS @ shares
    counts, times = np.unique(
        np.random.default_rng(0).multinomial(matches // 2, shares, trials), axis=0, return_counts=True
    )
    intervals = (rate(np.repeat(RESULTS, count)) for count in counts)
    return times @ [low <= truth <= high for _, low, high in intervals] / trials


def stopped(shares, matches, trials):
    """For each simulated duel with `until`, the matches after which it was decided, or 0."""
    generator, rows, found = np.random.default_rng(0), np.zeros(matches, ROW), []
    for _ in range(trials):
        rows["result"] = generator.choice(RESULTS, matches // 2, p=shares).repeat(2)
        found.append((judge := Judge(paired=True, luck=False)).accept(rows) * judge.decided)
    return np.array(found)


def median_matches(first, second, luck, seeds):
    duels = (
        ca.duel(first, second, until="decided", matches=100_000, seed=seed, luck=luck, progress=False)
        for seed in range(seeds)
    )
    return np.median([duel.matches for duel in duels])


def unpaired_matches(first, second):
    """How many matches on unrelated deals give the precision of 100 paired ones: the ratio of the variances."""
    results = ca.duel(first, second, matches=20_000, seed=0, progress=False).rows["result"].reshape(-1, 2)
    return 100 * results.var() / (2 * results.mean(axis=1).var())


if __name__ == "__main__":
    print("| True win rate | 40 matches | 4,000 matches |\n|---|---|---|")
    for case, shares in CASES.items():
        print(f"| {case} | {coverage(shares, 40, 100_000):.1%} | {coverage(shares, 4000, 100_000):.1%} |")
    print("\n| Duel | Unpaired matches |\n|---|---|")
    for first, second in (("lookahead", "greedy"), ("champion-1", "greedy"), ("champion-1", "lookahead")):
        print(f"| `{first}` against `{second}` | {unpaired_matches(first, second):.0f} |")
    print("\n| Equal agents | Within 200 matches | Within 2,000 | Within 20,000 |\n|---|---|---|---|")
    for case in (case for case in CASES if case.startswith("50%")):
        at = stopped(CASES[case], 20_000, 5_000)
        print(f"| {case} |", *(f"{np.mean((at > 0) & (at <= most)):.1%} |" for most in (200, 2_000, 20_000)))
    print("\n| Duel | Median matches | With luck |\n|---|---|---|")
    for first, second, seeds in (("lookahead", "greedy", 201), ("champion-2", "lookahead", 41)):
        print(
            f"| `{first}` against `{second}` |",
            *(f"{median_matches(first, second, luck, seeds):,.0f} |" for luck in (False, True)),
        )
