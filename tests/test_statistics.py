import numpy as np
import pytest
from check_statistics import CASES, coverage
from scipy.stats import binomtest

from chinchon_agents._arena import statistics


@pytest.mark.parametrize("matches", [40, 4000])
@pytest.mark.parametrize("case", CASES)
def test_the_interval_covers_the_truth_at_least_94_percent_of_the_time(case, matches):
    assert coverage(CASES[case], matches, trials=4000) >= 0.94


@pytest.mark.parametrize(("wins", "trials"), [(0, 20), (7, 20), (20, 20), (1, 1), (1990, 2000)])
def test_for_plain_wins_and_losses_it_is_clopper_pearson(wins, trials):
    _, *interval = statistics.rate(1.0 * (np.arange(trials) < wins))
    assert interval == pytest.approx(list(binomtest(wins, trials).proportion_ci()))


def test_the_matches_said_to_be_needed_usually_tell():
    generator, shares = np.random.default_rng(0), [0.15, 0.62, 0.23]
    pairs = statistics.results_to_tell(np.repeat([0, 0.5, 1], [15, 62, 23]))
    told = [statistics.rate(generator.choice([0, 0.5, 1], pairs, p=shares)).low > 0.5 for _ in range(400)]
    assert 0.7 < np.mean(told) < 0.9


def test_the_interval_of_points_a_round_covers_the_truth():
    generator, covered = np.random.default_rng(0), []
    for _ in range(2000):
        rounds = generator.integers(10, 30, 20).astype(float)
        _, low, high = statistics.ratio(generator.normal(2 * rounds, 15 * np.sqrt(rounds)), rounds)
        covered.append(low < 2 < high)
    assert np.mean(covered) > 0.935


def test_ratings_recover_known_strengths_within_their_intervals():
    generator, truth, covered = np.random.default_rng(0), np.array([0, 120, -300]), []
    for _ in range(400):
        luck = generator.random((2, 100))  # shared by every pairing, as the deals are
        results = {
            (i, j): (luck < 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400))).mean(axis=0)
            for i, j in ((0, 1), (0, 2), (1, 2))
        }
        covered.append(
            [low <= true <= high for true, (_, low, high) in zip(truth, statistics.ratings(3, results, 0), strict=True)]
        )
    assert 0.93 < np.mean(covered, axis=0)[1:].min() < 0.99
