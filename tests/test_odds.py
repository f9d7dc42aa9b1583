"""The chance of winning from the scores alone."""

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._search import odds

pytestmark = pytest.mark.kernels


@pytest.fixture
def forget():
    """Call it to be as a new process is."""

    def clear():
        odds.tables_for.cache_clear()
        odds._tables.cache_clear()

    clear()
    yield clear
    clear()


def test_the_chance_by_score_is_fair_and_falls_with_my_score():
    mine, theirs = np.arange(-100, 101)[:, None], np.arange(-100, 101)
    chances = ca.win_chance(mine, theirs)
    assert chances + chances.T == pytest.approx(1)
    assert np.diff(chances, axis=0).max() < 1e-4
    assert ca.win_chance(0, 0, first=True) > 0.505 > 0.495 > ca.win_chance(0, 0, first=False)
    assert [ca.win_chance(*scores) for scores in ((101, 100), (101, 102), (105, 105))] == [0, 1, 0.5]
    assert ca.win_chance(65, 30, rules="score_limit=70") == ca.win_chance(95, 60)
    long = ca.win_chance(0, np.arange(0, 5001, 50), rules="score_limit=5000,max_rounds=10000")
    assert (np.diff(long) > 0).all()
    assert long[-1] > 0.99
    assert ca.win_chance(0, 1000, rules="score_limit=5000") == pytest.approx(0.5)  # 100 rounds put nobody out
    assert ca.win_chance([], []).shape == (0,)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "scores", "played"),
    [
        ("max_turns=99", (100, 95), 0.505),
        ("jokers=0", (95, 60), 0.137),
        ("max_rounds=3", (0, 50), 0.574),
    ],
)
def test_house_rules_have_the_chances_that_were_played_under_them(rules, scores, played, forget, monkeypatch):
    monkeypatch.setattr(odds, "ROUNDS", 4000)
    assert ca.win_chance(*scores, first=True, rules=rules) == pytest.approx(played, abs=0.02)


@pytest.mark.parametrize(
    ("rules", "scores", "n"),
    [
        (None, (95, 75), 1500),
        ("max_rounds=2", (70, 85), 1500),
        ("score_limit=300", (0, 60), 400),
        ("score_limit=1000,face_points=100/100/100,joker_points=200", (900, 700), 3000),
    ],
)
def test_the_chance_by_score_is_borne_out_by_matches(rules, scores, n):
    games = ce.Games.from_position(scores=scores, n=n, seed=1, rules=rules)
    played = ca.compare(games, {"on": "champion"}).chances["on"]
    assert played.low - 0.01 < ca.win_chance(*scores, first=True, rules=rules) < played.high + 0.01


def test_a_lead_is_worth_less_as_the_rounds_run_out():
    chances = ca.win_chance(0, 50, round=[1, 90, 97, 99, 100])
    assert (np.diff(chances) < 0).all()
    assert chances[-1] == ca.win_chance(0, 50, rules="max_rounds=1") < 0.51
    with pytest.raises(ValueError, match="round must be from 1 to max_rounds, which is 3"):
        ca.win_chance(0, 0, round=4, rules="max_rounds=3")


def test_a_table_is_kept_for_later_processes_and_made_again_if_it_is_damaged(forget, monkeypatch, tmp_path):
    made = []
    monkeypatch.setattr(odds, "cache_folder", lambda *_: tmp_path)
    monkeypatch.setattr(odds, "measure", lambda *given, measure=odds.measure: made.append(1) or measure(*given))

    def chance():
        forget()
        return ca.win_chance(90, 80, rules="jokers=1"), len(made)

    first = chance()
    assert chance() == first
    next(tmp_path.iterdir()).write_bytes(b"PK")
    assert chance() == (first[0], 2)


@pytest.mark.parametrize(
    ("scores", "first", "cause"),
    [
        (("95", 60), None, "whole number"),
        ((95.5, 60), None, "whole number"),
        ((np.nan, 60), None, "whole number"),
        ((95, 60), 0, "True if you start"),
        (([1, 2], [1, 2, 3]), None, "broadcast"),
    ],
)
def test_win_chance_refuses_what_is_no_score(scores, first, cause):
    with pytest.raises(ValueError, match=cause):
        ca.win_chance(*scores, first=first)
