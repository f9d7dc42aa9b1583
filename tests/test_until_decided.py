"""A duel that stops when its verdict is clear."""

import json

import numpy as np
import pytest
from check_statistics import CASES, RESULTS, stopped

import chinchon_agents as ca
from chinchon_agents._arena.sequential import anytime_rate


def figures(result):
    return {key: value for key, value in result.to_dict().items() if key != "seconds_per_decision"}


@pytest.mark.parametrize("case", [case for case in CASES if case.startswith("50%")])
def test_equal_agents_get_a_false_verdict_one_time_in_twenty_at_most_however_long_one_looks(case):
    assert 0 < np.mean(stopped(CASES[case], 4_000, 600) > 0) <= 0.05


@pytest.mark.parametrize("case", ["67%", "99%, pairs lost whole"])
def test_the_interval_holds_the_truth_at_every_look(case):
    truth, generator = RESULTS @ CASES[case], np.random.default_rng(0)
    duels = generator.choice(RESULTS, (100, 200), p=CASES[case])
    holds = [
        all(one.low <= truth <= one.high for one in (anytime_rate(own[:n]) for n in (1, 5, 20, 70, 200)))
        for own in duels
    ]
    assert np.mean(holds) >= 0.95
    assert anytime_rate(duels[0]).high - anytime_rate(duels[0]).low < 0.16


def test_lookahead_against_greedy_is_decided_in_a_median_of_under_100_matches():
    duels = [ca.duel("lookahead", "greedy", until="decided", seed=seed) for seed in range(41)]
    assert {duel.verdict for duel in duels} == {"better"}
    assert np.median([duel.matches for duel in duels]) < 100
    assert ca.duel("greedy", "lookahead", until="decided", seed=0).verdict == "worse"


@pytest.mark.parametrize("options", [{}, {"luck": True}, {"paired": False}])
def test_it_stops_at_the_first_pair_that_decides_and_counts_no_other(options):
    options |= {"seed": 3}
    found = ca.duel("lookahead", "greedy", until="decided", **options)
    sooner = ca.duel("lookahead", "greedy", until="decided", matches=found.matches - 2, **options)
    fixed = ca.duel("lookahead", "greedy", matches=found.matches, **options)
    assert (found.verdict, sooner.verdict[:13], sooner.matches) == ("better", "not yet clear", found.matches - 2)
    assert (found.win_rate, found.points.value, found.styles[0].closes) == (
        fixed.win_rate,
        fixed.points.value,
        fixed.styles[0].closes,
    )
    assert found.interval[0] < fixed.interval[0]
    assert found.points.low < fixed.points.low
    assert ("stopped once it was decided" in str(found), "stopped once" in str(sooner)) == (True, False)
    if found.adjusted:
        assert found.adjusted.value == pytest.approx(found.rows["adjusted"].mean())


@pytest.mark.slow
def test_taking_luck_out_decides_close_rivals_sooner():
    plain, less_luck = (
        sum(ca.duel("champion", "lookahead", until="decided", seed=seed, luck=luck).matches for seed in range(5))
        for luck in (False, True)
    )
    assert less_luck < plain


@pytest.mark.parametrize("agent", ["lookahead", "champion:temperature=2"])
@pytest.mark.slow
def test_a_seed_gives_one_result_in_workers_and_after_a_stop(agent, tmp_path):
    options = {"until": "decided", "seed": 1, "luck": True}
    whole = ca.duel(agent, "greedy", record=tmp_path / "whole.jsonl", **options)
    lines = (tmp_path / "whole.jsonl").read_text().splitlines(keepends=True)
    assert whole.matches <= len(lines) < 2_000
    for kept in (lines[:2] + lines[3:13], lines):
        (tmp_path / "part.jsonl").write_text("".join(kept))
        assert figures(ca.duel(agent, "greedy", record=tmp_path / "part.jsonl", resume=True, **options)) == figures(
            whole
        )
        assert (tmp_path / "part.jsonl").read_text() == "".join(lines)
    assert figures(ca.duel(agent, "greedy", workers=2, **options)) == figures(whole)


def test_the_command_takes_it(command):
    found = json.loads(command("chinchon", "duel", "greedy", "random", "--until", "decided", "--seed", 0, "--json").out)
    assert (found["verdict"], found["until"], found["matches"] < 40) == ("better", "decided", True)
    assert "until must be one of" in command("chinchon", "duel", "greedy", "random", "--until", "sure").err
