import hashlib
import inspect
import json
import re
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._arena.schedule import Contest, Entrant
from chinchon_agents._report import percent
from helpers import AT, GREEDY, Returner, plane

BENCHMARKED = [0.3481, 0.5589]  # greedy and lookahead, on the protocol's first ten matches


def test_an_agent_against_itself_wins_exactly_half_on_paired_deals():
    result = ca.duel("greedy", "greedy", matches=99, seed=0)
    assert (result.matches, result.win_rate, result.points.value) == (100, 0.5, 0)
    assert 0.45 < result.interval[0] < 0.5 < result.interval[1] < 0.55
    assert result.verdict == "not yet clear; no gap is seen"
    assert result.styles[0] == result.styles[1]


def test_the_verdict_is_plain():
    assert [ca.duel(*pair, matches=40, seed=0).verdict for pair in (("greedy", "random"), ("random", "greedy"))] == [
        "better",
        "worse",
    ]


def test_a_small_gap_comes_with_the_matches_that_would_tell():
    result = ca.duel("lookahead", "greedy", matches=10, seed=0)
    assert result.win_rate != 0.5
    assert re.fullmatch(r"not yet clear; about [\d,]+ matches would tell, if the gap seen is real", result.verdict)


def test_no_call_shows_an_agent_the_hand_that_its_opponent_was_dealt():
    class Spy:
        calls = []  # noqa: RUF012

        def act(self, observation, action_mask):
            self.calls.append({ce.parse_hand(plane(row, "hand")) for row in observation})
            return GREEDY.act(observation, action_mask)

    ca.duel(Spy(), "greedy", matches=100, seed=0, rules="max_rounds=1,max_turns=2,first_turn_close=no")
    dealt = [set(hands) for hands in ce.Games(50, seed=0).hands.tolist()]
    assert all(hands <= set().union(*Spy.calls) for hands in dealt)
    assert not any(hands <= call for hands in dealt for call in Spy.calls)


@pytest.mark.parametrize("agent", ["greedy", "random", lambda position: 0])
def test_the_default_duel_has_work_for_every_worker(agent):
    entrants = Entrant.of(agent, ce.Rules()), Entrant.of("greedy", ce.Rules())
    chunks = list(Contest(entrants=entrants, rules=ce.Rules(), seed=0, matches=2_000).chunks(workers=12))
    assert len(chunks) >= 24
    assert [number for chunk in chunks for number in chunk] == list(range(2_000))


def test_unpaired_matches_have_deals_of_their_own_and_a_mirrored_record_gets_a_warning(tmp_path):
    def deals(name, **options):
        result = ca.duel("greedy", "greedy", matches=20, seed=0, record=tmp_path / name, **options)
        return result, {record.positions().hands[0].tobytes() for record in ce.read_records(tmp_path / name)}

    with pytest.warns(UserWarning, match="train/test split"):
        paired, dealt = deals("paired")
    assert (len(dealt), "--unpaired" in str(paired)) == (10, True)
    with warnings.catch_warnings(action="error"):
        unpaired, dealt = deals("unpaired", paired=False)
    assert (len(dealt), "--unpaired" in str(unpaired), len(set(unpaired.rows["pair"]))) == (20, False, 20)
    assert unpaired.interval == pytest.approx(binomtest(int(20 * unpaired.win_rate), 20).proportion_ci())


def test_luck_is_reported_beside_the_win_rate_and_the_verdict_rests_on_it():
    plain, result = (ca.duel("lookahead", "greedy", matches=60, seed=0, luck=luck) for luck in (False, True))
    assert (plain.adjusted, result.win_rate, result.interval) == (None, plain.win_rate, plain.interval)
    assert result.adjusted.value == pytest.approx(result.rows["adjusted"].mean())
    assert result.rows["adjusted"].var() < result.rows["result"].var() / 2
    assert result.adjusted.high - result.adjusted.low < result.interval[1] - result.interval[0]
    assert "Verdict, on the win rate less luck: lookahead is better" in str(result)


@pytest.mark.parametrize("pair", [("lookahead", "random"), ("random", "greedy")])
def test_taking_luck_out_of_a_one_sided_duel_costs_no_precision_and_leaves_a_rate(pair):
    result = ca.duel(*pair, matches=120, seed=0, luck=True)
    value, low, high = result.adjusted
    assert 0 <= low <= value <= high <= 1
    assert high - low < 1.05 * (result.interval[1] - result.interval[0])


def test_the_benchmark_takes_all_luck_out_and_keeps_its_figures_within_0_and_1():
    result = ca.benchmark("random", matches=30)
    for duel in result.duels.values():
        assert duel.rows["adjusted"] == pytest.approx(duel.rows["result"] - duel.rows["luck"])
    figures = [*result.scores.values(), *(duel.adjusted for duel in result.duels.values())]
    assert np.min(figures) == 0 < np.max(figures) < 1
    assert "± is half the width of the 95% interval" in str(result)


class SoreLoser:
    """Plays as greedy does, and breaks the rules in a round that is going badly."""

    def act(self, observation, action_mask):
        bad = (observation[:, AT.deadwood.start] > 20 / 32) & (observation[:, AT.turn.start] > 3 / 32)
        return np.where(bad, 99, GREEDY.act(observation, action_mask))


def test_a_forfeit_never_flatters_a_figure():
    options = {"matches": 200, "seed": 0, "on_illegal": "forfeit"}
    honest, sore = (ca.duel(agent, "greedy", **options) for agent in ("greedy", SoreLoser()))
    assert sore.points.high < honest.points.value
    assert ca.duel("greedy", SoreLoser(), **options).points.value == -sore.points.value
    assert sore.styles[0].points_when_caught > honest.styles[0].points_when_caught
    assert sore.styles[0].jokers_caught > honest.styles[0].jokers_caught
    assert sore.styles[0].rounds_closed < honest.styles[0].rounds_closed < sore.styles[1].rounds_closed
    rows = ca.league([SoreLoser(), "greedy"], **options).rows
    assert (rows["opponent_score"] - rows["score"]).sum() / rows["rounds"].sum() == pytest.approx(sore.points.value)
    assert "counts as lost by 125 points" in str(sore)


def test_help_opens_with_a_signature_in_public_words():
    for function in (ca.duel, ca.league, ca.benchmark, ca.load):
        signature = inspect.signature(function)
        assert len(str(signature)) < 480
        assert all(re.search(rf"\b{name}[:`]", function.__doc__) for name in signature.parameters)


def test_every_json_result_has_the_version_the_rules_and_the_policies_hashes():
    digest = hashlib.sha256(ca.load("champion").path.read_bytes()).hexdigest()
    lasting = ca.load("champion").path.stem
    duel = ca.duel("champion", "greedy", matches=2).to_dict()
    assert (duel["sha256"], duel["lasting_names"]) == ([digest, None], [lasting, "greedy"])
    for result in (ca.league(["champion", "greedy"], matches=2), ca.benchmark("champion", matches=2)):
        told = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        assert (told["version"], told["rules"]["jokers"], told["sha256"]["champion"]) == (ce.__version__, 2, digest)
        assert told["lasting_names"]["champion"] == lasting


def test_the_benchmark_is_frozen_and_gives_the_mean_and_spread_of_several():
    result = ca.benchmark(["greedy", "lookahead"], matches=10)
    scores = [result.scores[name].value for name in ("greedy", "lookahead")]
    assert scores == pytest.approx(BENCHMARKED, abs=1e-4)
    assert scores[0] == pytest.approx(
        np.mean([duel.adjusted.value for (name, _), duel in result.duels.items() if name == "greedy"])
    )
    assert (result.score, result.spread) == pytest.approx((np.mean(scores), abs(scores[0] - scores[1]) / 2**0.5))
    assert (result.protocol, "not to be cited" in str(result)) == (None, True)


def test_a_share_and_its_complement_are_shown_to_add_up():
    shares = [0.9995, 0.0005, 0.5725, 0.4275, 1, 0]
    assert list(map(percent, shares)) == [">99.9%", "<0.1%", "57.2%", "42.8%", "100.0%", "0.0%"]


def test_an_undecided_match_counts_half():
    result = ca.duel("greedy", "random", matches=20, rules=ce.Rules(max_rounds=1, score_limit=500), seed=0)
    assert result.rows["result"].tolist() == [0.5] * 20


@pytest.mark.kernels
def test_the_report_is_what_the_records_show(tmp_path):
    rules = ce.Rules(max_turns=9)
    result = ca.duel("lookahead", "greedy", matches=60, seed=0, rules=rules, record=tmp_path / "m.jsonl")
    records, rows = list(ce.read_records(tmp_path / "m.jsonl")), pd.DataFrame(result.rows)
    draws, closed, caught, turns, stalemates = [], [], [], [], 0
    for record, row in zip(records, rows.itertuples(), strict=True):
        me, made = record.players.index("lookahead"), record.decisions()
        assert (row.seat, row.result, row.score, row.opponent_score) == (
            me,
            record.winner == me,
            record.scores[me],
            record.scores[1 - me],
        )
        assert (row.moved_first, row.rounds) == (made.seat[0] == me, len(record.showdowns()))
        draws += made.action[(made.seat == me) & (made.action < 2)].tolist()
        closers = made.seat[made.action >= 43]
        turns += (made.observation[(made.action >= 43) & (made.seat == me), AT.turn.start] * 32 // 2 + 1).tolist()
        closes = [showdown for showdown in record.showdowns() if showdown.kind != "stalemate"]
        stalemates += row.rounds - len(closes)
        for seat, showdown in zip(closers, closes, strict=True):
            (closed if seat == me else caught).append(showdown)
    held = [(*sum(s.defender.melds, s.defender.loose), *s.layoffs) for s in caught]
    style = result.styles[0]
    assert style.stalemates == stalemates > 0
    assert style.closes == {kind: sum(s.kind == kind for s in closed) for kind in style.closes}
    assert [style.rounds_closed, style.closing_turn, style.up_cards_taken, style.jokers_caught] == pytest.approx(
        [len(closed) / rows.rounds.sum(), np.mean(turns), np.mean(draws), np.mean([cards.count(40) for cards in held])]
    )
    assert style.points_when_closing == pytest.approx(np.mean([s.closer_points for s in closed]))
    assert style.points_when_caught == pytest.approx(np.mean([s.defender_points for s in caught]))
    assert style.points_laid_off == pytest.approx(
        np.mean([ce.deadwood(ce.format_hand(cards)) for cards in held]) - style.points_when_caught
    )
    assert result.points.value == pytest.approx((rows.opponent_score - rows.score).sum() / rows.rounds.sum())
    assert result.moving_first.value == pytest.approx(rows[rows.moved_first].result.mean())


def test_one_seed_gives_one_result_whatever_the_workers():
    alone, shared = (ca.duel("random", "greedy", matches=200, seed=3, workers=workers) for workers in (1, 2))
    assert alone == shared
    assert pd.DataFrame(alone.rows).equals(pd.DataFrame(shared.rows))
    assert alone != ca.duel("random", "greedy", matches=200, seed=4)


class Faulty:
    def __init__(self, fault):
        self.fault = fault

    def act(self, observation, action_mask):
        return self.fault(observation, GREEDY.act(observation, action_mask))


class NeedsGradient:
    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")


def trips_on_two_jokers(observation, actions):
    if (observation[:, 40] == 2).any():
        raise KeyError("two jokers")
    return actions


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (trips_on_two_jokers, r"raised KeyError: 'two jokers' \(test_arena.py, line \d+\).*\* \*"),
        (lambda _, actions: actions + 2, r"action \d \(discard .o\) is illegal"),
        (lambda _, actions: actions - 500, "actions are 0 to 83"),
        (lambda _, actions: actions[:, None], "shape"),
        (lambda _, actions: actions / 1, "integers"),
        (lambda _, actions: None, "integers"),
        (lambda _, actions: sys.exit(), "raised SystemExit"),
        (lambda _, actions: NeedsGradient(), "cannot be read as an array: .*requires grad"),
    ],
)
def test_a_faulty_agent_stops_the_run_with_its_name_the_match_and_the_position(fault, cause):
    with pytest.raises(ca.AgentError, match=cause) as raised:
        ca.duel("greedy", Faulty(fault), matches=100, seed=0)
    raised.match(r"agent 'Faulty'.* In match \d+ of seed 0, round \d+, turn \d+, it was to d\w+ holding \w\w ")


def test_an_agent_that_scribbles_on_its_inputs_cannot_cheat():
    class Scribbler:
        def act(self, observation, action_mask):
            action_mask[:] = 1
            return np.full(len(observation), 83)

    with pytest.raises(ca.AgentError, match="illegal"):
        ca.duel(Scribbler(), "greedy", matches=2)


class Impatient:
    """Presses Ctrl-C as the second chunk starts."""

    act, chunks = GREEDY.act, 0

    def reseed(self, seed):
        self.chunks += 1
        if self.chunks == 3:
            raise KeyboardInterrupt


def test_ctrl_c_keeps_the_result_so_far(tmp_path):
    with pytest.raises(ca.Interrupted) as stop:
        ca.duel(Impatient(), "greedy", matches=5000, seed=0, record=tmp_path / "m.jsonl")
    assert stop.value.result.matches == len((tmp_path / "m.jsonl").read_text().splitlines()) == 4
    with pytest.raises(ca.Interrupted) as stop:
        ca.league([Impatient(), "greedy", "random"], matches=5000, seed=0)
    assert set(stop.value.result.agents) == {"Impatient", "greedy"}


def test_a_league_rates_finitely_an_agent_that_never_wins(tmp_path):
    table = ca.league({"$x_{": Returner(), "greedy": "greedy", "lookahead": "lookahead"}, matches=200, seed=0)
    assert table.agents == ("lookahead", "greedy", "$x_{")
    assert table.ratings["greedy"] == (0, 0, 0)
    assert np.isfinite(list(table.ratings.values())).all()
    assert table.duels["greedy", "lookahead"] == ca.duel("greedy", "lookahead", matches=200, seed=0)
    assert table.win_rates[1, 0] == table.duels["greedy", "lookahead"].win_rate
    assert len(pd.DataFrame(table.rows)) == 600
    assert json.loads(json.dumps(table.to_dict(), allow_nan=False))["anchor"] == "greedy"
    ratings = table.plot(tmp_path / "league.png").axes[1]
    assert table.ratings["$x_{"].high < ratings.get_xlim()[0] < 0  # which would squeeze the others into a corner
    assert (tmp_path / "league.png").read_bytes().startswith(b"\x89PNG")


def test_agents_of_one_name_are_told_apart():
    assert ca.league(["greedy", "greedy"], matches=2).agents == ("greedy", "greedy (2)")


def test_names_stay_text_in_tables():
    table = ca.league({"<script>": "greedy", "[red]\x1b[2J": "random"}, matches=2, seed=0)
    for result in (table, *table.duels.values()):
        assert r"[red]\x1b[2J" in str(result)
        assert "&lt;script&gt;" in result._repr_html_()
        assert "<script>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ca.duel("greedy", "greedy", matches=0), "matches"),
        (lambda: ca.duel("greedy", "greedy", workers=0), "workers"),
        (lambda: ca.duel("greedy", "greedy", workers=2, scheduler="tcp://127.0.0.1:1"), "not both"),
        (lambda: ca.duel("greedy", "greedy", record=__file__), "never overwritten"),
        (lambda: ca.league(["greedy"]), "2 to 100 agents"),
        (lambda: ca.league("greedy"), "list"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
