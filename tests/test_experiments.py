"""Comparing groups of seeds, their tables and their curves; and what the league and the benchmark share with a duel."""

import csv
import json
import shutil

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.plugins.hparams import metadata

import chinchon_agents as ca
import chinchon_train as ct
from chinchon_agents._arena import chunks
from chinchon_agents._arena.groups import contrast
from helpers import SAMPLES

QUICK = {"matches": 60, "rules": "spain,rounds=2"}
pytestmark = pytest.mark.filterwarnings("ignore:.*trained under other rules")


@pytest.mark.parametrize(("seeds", "shared"), [(0, 0), (0, 0.2), (0.002, 0.2), (0.05, 0.2)])
def test_a_groups_interval_covers_the_truth_whether_the_seeds_or_the_cards_vary_more(seeds, shared):
    generator = np.random.default_rng(0)

    def group(n):
        return (
            generator.normal(0, seeds, (n, 1)) + generator.normal(0, shared, 100) + generator.normal(0, 0.1, (n, 100))
        )

    for make in (lambda: contrast([group(3)], [1]), lambda: contrast([group(3), group(5)], [1, -1])):
        assert np.mean([(found := make()).low <= 0 <= found.high for _ in range(1000)]) > 0.93


def test_where_only_the_seeds_differ_it_is_welchs_interval_and_shared_deals_cancel():
    a, b, deals = np.array([0.5, 0.53, 0.58]), np.array([0.4, 0.41, 0.45, 0.47]), np.linspace(-0.3, 0.3, 50)
    found = contrast([a[:, None] + deals, b[:, None] + deals], [1, -1])
    assert found[1:] == pytest.approx(tuple(stats.ttest_ind(a, b, equal_var=False).confidence_interval()))


def test_groups_get_their_means_and_their_difference():
    result = ca.benchmark({"A": ["lookahead"] * 2, "B": ["random", "random"], "C": "greedy"}, **QUICK)
    assert result.members == {"A": ("lookahead", "lookahead (2)"), "B": ("random", "random (2)"), "C": ("greedy",)}
    for name, members in result.members.items():
        assert result.groups[name].value == pytest.approx(np.mean([result.scores[one].value for one in members]))
    assert result.differences["A", "B"].value == pytest.approx(result.groups["A"].value - result.groups["B"].value)
    assert (result.differences["A", "B"].low > 0, result.differences["B", "C"].high < 0) == (True, True)
    for name in "AB":  # whose results hardly vary, or whose agents are the same
        alone = result.scores[result.members[name][0]]
        assert result.groups[name].high - result.groups[name].low > 0.9 * (alone.high - alone.low)
    assert all(said in str(result) for said in ("A is better", "C is better", "C has one agent"))
    assert json.loads(json.dumps(result.to_dict()))["differences"][0]["groups"] == ["A", "B"]
    with pytest.raises(ValueError, match="'A' has no agents"):
        ca.benchmark({"A": []})


def test_the_tables_are_written_with_every_name_as_text(command, tmp_path):
    name = r"@a|b_<i>c</i> \input{x} 5% & *d*"
    tables = [word for suffix in ("csv", "md", "tex") for word in ("--table", f"t.{suffix}")]
    groups = "--group", f"{name}=greedy,lookahead", "--group", "B=random, random"
    found = json.loads(
        command("chinchon", "benchmark", *groups, *tables, "--matches", 20, "--rules", "mini", "--json").out
    )
    *_, last = csv.DictReader((tmp_path / "t.csv").read_text("utf-8").splitlines())
    assert (last["kind"], last["group"], float(last["low"])) == (
        "difference",
        f"'{name}",
        found["differences"][0]["interval"][0],
    )
    page = MarkdownIt().enable("table").render((tmp_path / "t.md").read_text("utf-8"))
    assert r"<td>@a|b_&lt;i&gt;c&lt;/i&gt; \input{x} 5% &amp; *d*</td>" in page
    tex = (tmp_path / "t.tex").read_text("utf-8")
    assert (
        r"@a\textbar{}b\_\textless{}i\textgreater{}c\textless{}/i\textgreater{} \textbackslash{}input\{x\} 5\% \& "
        in tex
    )
    for words, cause in (
        (["greedy", "--table", "t.txt"], "must end in .csv"),
        (["--group", "A=no-*"], "nothing matches"),
        ([], "either"),
    ):
        assert cause in command("chinchon", "benchmark", *words).err


def test_a_benchmark_keeps_one_record_and_goes_on_from_it(tmp_path, monkeypatch):
    agents, path = {"one": "greedy", "same": "greedy", "other": "lookahead"}, tmp_path / "x.jsonl"
    whole = ca.benchmark(agents, record=path, **QUICK)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[::-3]))
    played, begin = [], chunks._Batch.play
    monkeypatch.setattr(chunks._Batch, "play", lambda batch: (played.extend(batch.numbers), begin(batch)))
    assert ca.benchmark(agents, record=path, resume=True, **QUICK).scores == whole.scores
    assert (len(lines), len(played), path.read_text()) == (540, 360, "".join(lines))
    with pytest.raises(ValueError, match=r"'other' against .* do not meet here"):
        ca.benchmark({"one": "greedy", "same": "greedy"}, record=path, resume=True, **QUICK)


def test_a_league_takes_the_luck_out():
    plain, less = (
        ca.league(["lookahead", "greedy", "champion"], matches=100, seed=0, luck=luck) for luck in (False, True)
    )
    duel = ca.duel("lookahead", "greedy", matches=100, seed=0, luck=True)
    assert less.win_rates[less.agents.index("lookahead"), less.agents.index("greedy")] == duel.adjusted.value
    widths = [one.ratings["lookahead"].high - one.ratings["lookahead"].low for one in (plain, less)]
    assert (widths[1] < 0.8 * widths[0], "less the luck" in str(less)) == (True, True)


def run_with(folder, rates, **settings):
    shutil.copytree(SAMPLES / "run-2", folder)
    rows = [f"{steps},{steps / 10},{rate}\r\n\r\n" for steps, rate in rates.items()]
    (folder / "metrics.csv").write_text("\ufeffsteps,seconds,win_rate\r\n" + "".join(rows), "utf-8")
    stored = json.loads((folder / "settings.json").read_text())
    (folder / "settings.json").write_text(json.dumps(stored | {"settings": stored["settings"] | settings}))
    return folder


def test_each_groups_curve_is_its_seeds_mean_in_a_band_of_their_range(tmp_path, command):
    runs = [run_with(tmp_path / "a-0", {100: 0.2, 300: 0.6}), run_with(tmp_path / "a-1", {50: 0.3, 100: 0.4, 400: 1.0})]
    [axes] = ca.plot_curves({"_A $x$": runs, "B": runs[0]}).axes
    assert axes.lines[0].get_xydata()[[0, -1]].ravel() == pytest.approx([100, 0.3, 300, 0.7])
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max(), len(axes.get_legend().texts)) == pytest.approx((0.2, 0.8, 2))
    done = command("chinchon", "benchmark", "--group", "A=a-*", "--curves", "curves.png", "--matches", 2)
    assert (done.status, (tmp_path / "curves.png").read_bytes()[1:4]) == (0, b"PNG")
    for groups, options, cause in (
        ({"A": runs, "B": run_with(tmp_path / "b", {1: 0}, evaluation_opponent="master")}, {}, "measured differently"),
        ({"A": ["greedy"]}, {}, "not a run"),
        ({"A": runs}, {"metric": "luck"}, "has no 'luck'"),
    ):
        with pytest.raises(ValueError, match=cause):
            ca.plot_curves(groups, **options)


@pytest.mark.parametrize(("train", "settings"), [(ct.selfplay, ct.SelfPlaySettings), (ct.ppo, ct.PPOSettings)])
@pytest.mark.slow
def test_a_run_is_measured_against_its_setting_and_tensorboard_has_its_settings(train, settings, tmp_path):
    small = {"steps": 1, "games": 4, "width": 16, "evaluation_matches": 2, "rules": "tiny,rounds=2"}
    assert (
        train(settings(out=tmp_path, evaluation_opponent="random", entropy=0.25, **small)).evaluation.agents[1]
        == "random"
    )
    [events] = (tmp_path / "tensorboard").iterdir()
    values = [value for event in LegacyEventFileLoader(str(events)).Load() for value in event.summary.value]
    [start] = [value for value in values if value.tag == metadata.SESSION_START_INFO_TAG]
    logged = metadata.parse_session_start_info_plugin_data(start.metadata.plugin_data.content).hparams
    assert (logged["entropy"].number_value, logged["evaluation_opponent"].string_value) == (0.25, "random")
    assert train(settings(out=tmp_path, resume=True)).evaluation.agents[1] == "random"
