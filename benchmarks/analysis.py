"""How far the analysis can be trusted: its belief, its errors, master's gain and the review's sums; its speed."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._search.guessing import counts_of

AT, SEED = ce.layout(), 130_000  # no network or setting was fitted on these deals
SEARCH, CHAMPION = ca.load("master")._search, ca.load("champion")


def mean(values, form=".2%"):
    return f"{np.mean(values):{form}} ± {1.96 * np.std(values, ddof=1) / np.sqrt(len(values)):{form}}"


def records_of(first, second, matches):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matches.jsonl"
        ca.duel(first, second, matches=matches, seed=SEED, record=path, paired=False, progress=False)
        return list(ce.read_records(path))


def positions(n, opponent="champion"):
    """One decision of the champion from each of n matches, with the opponent's true hand."""
    generator = np.random.default_rng(SEED)
    for record in records_of("champion", opponent, n):
        games, seat = record.positions(), 1 - record.duel.match % 2
        decision = generator.choice(np.flatnonzero(games.to_move == seat))
        yield games.position(decision), games.hands[decision, 1 - seat]


def belief(n=2000, opponent="champion", guesses=256):
    """The squared error of each way to guess, summed over the cards; and the deadwood of its hands, less the true."""
    generator, errors, deadwood = np.random.default_rng(SEED), {}, {}
    for position, truth in positions(n, opponent):
        [trial] = SEARCH.trials(position.observation[None], position.action_mask[None])
        SEARCH.believe([trial])
        rows = np.tile(position.observation, (guesses, 1))
        hands = {
            "even": ce.Games.from_observations(rows, seed=int(generator.integers(1 << 62))).hands[:, 1],
            "card by card": trial.guesser.draw(guesses, generator),
            "master": trial.guesser.guess(guesses, generator),
        }
        for name, own in hands.items():
            counts = counts_of(own, SEARCH.rules)
            error = (
                np.square(counts.mean(0) - counts_of(truth[None], SEARCH.rules)[0]) - counts.var(0, ddof=1) / guesses
            )
            errors.setdefault(name, []).append(error.sum())
            deadwood.setdefault(name, []).append(ce.deadwood(own).mean() - ce.deadwood(truth))
    for name, own in errors.items():
        saved = (np.array(errors["even"]) - own) / np.mean(errors["even"])
        behind = (np.array(own) - errors["master"]) / np.mean(errors["even"])
        print(
            f"{name:13} error {np.mean(own):.3f}, {mean(saved, '.1%')} below even, {mean(behind, '.1%')} above master;"
            f" deadwood {mean(deadwood[name], '.1f')}"
        )


def errors(n=60, agent="master"):
    """Advice under two seeds: the differences in units of their stated errors, which should spread by 1."""
    values, costs, started = [], [], time.perf_counter()
    for position, _ in positions(n):
        one, other = (ca.advise(agent, position, seed=seed) for seed in range(2))
        for move, twin in zip(sorted(one.moves), sorted(other.moves), strict=True):
            if error := np.hypot(move.error, twin.error):
                values.append(((move.value - twin.value) / error, move.error))
            mine, twins = one.reasons[move.name], other.reasons[move.name]
            if one.moves[0].name == other.moves[0].name and (error := np.hypot(mine.error, twins.error)):
                costs.append(((mine.cost - twins.cost) / error, mine.error))
    for name, found in {"values": values, "costs": costs}.items():
        gaps, stated = np.transpose(found)
        print(
            f"{len(gaps)} {name}: median error {np.median(stated):.2%}, spread {np.sqrt(np.mean(gaps**2)):.2f}, "
            f"{np.mean(abs(gaps) < 1.96):.0%} within 1.96"
        )
    print(f"{(time.perf_counter() - started) / n / 2:.2f} s for each piece of advice")


def _after(games, actions):
    """Seat 0's chance of winning after an action and the rest of the round, with public names alone."""
    going = ~games.step(actions).round_over
    while going.any():
        going[going] = ~games.step(CHAMPION.act(*games.observe(rows=going)), rows=going).round_over
    chances = ca.win_chance(*games.scores.T, first=games.to_move == 0)
    return np.where(games.winner < 0, chances, games.winner == 0)


def gain(record, deals=128):
    """In a duel's record, what its first agent gained by leaving the champion's moves, played out on the true hands.

    Summed over a match against the champion, that has the mean of its win rate less 50%.
    """
    sums, changes = [], []
    for number, match in enumerate(ce.read_records(record, on_cut="warn")):
        (rows, masks, played, seats), seat = match.decisions(), 1 - match.duel.match % 2
        usual = CHAMPION.act(rows, masks)
        changed = np.flatnonzero((seats == seat) & (played != usual)).repeat(deals)
        changes.append(len(changed) / deals)
        sums.append(0.0)
        if len(changed):
            hands = match.positions().hands[changed, 1 - seat]
            games = ce.Games.from_observations(rows[changed], their_hands=hands, seed=number)
            sums[-1] = (_after(games.copy(), played[changed]) - _after(games, usual[changed])).sum() / deals
    print(f"{len(sums):,} matches, {np.mean(changes):.1f} moves changed in each, for a gain of {mean(sums)}")


def sums(agent, n=1000, guesses=4):
    """The value of the champion's moves less that of an agent's, from what the agent saw, summed over a match."""
    generator, found = np.random.default_rng(SEED), []
    for record in records_of(agent, "champion", n):
        rows, masks, played, seats = record.decisions()
        own = seats == 1 - record.duel.match % 2
        trials = zip(SEARCH.trials(rows[own], masks[own]), played[own], strict=True)
        pairs = [(trial, move) for trial, action in trials if (move := trial.actions.tolist().index(action))]
        fresh = [trial.afresh(0, move) for trial, move in pairs]
        SEARCH.play(fresh, guesses, generator)
        found.append(sum(trial.gap(0, move).mean for trial, (_, move) in zip(fresh, pairs, strict=True)))
    duel = ca.duel(agent, "champion", matches=4 * n, seed=SEED + 1, luck=True, progress=False).adjusted
    shortfall = f"{0.5 - duel.value:.2%} ± {duel.high - duel.value:.2%}"
    print(f"{agent}: the sum is {mean(found)}, and 50% less its win rate is {shortfall}")


def mistakes(agent="greedy", n=100):
    """How long it takes to find an agent's mistakes in its matches against the champion."""
    records = records_of(agent, "champion", n)
    ca.mistakes(records, agent, matches=1, progress=False)
    started = time.perf_counter()
    print(ca.mistakes(records, agent, progress=False), f"{time.perf_counter() - started:.0f} s", sep="\n")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (belief, errors, gain, sums, mistakes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("arguments", nargs="*", type=lambda word: int(word) if word.isdecimal() else word)
    options = parser.parse_args()
    measures[options.measure](*options.arguments)
