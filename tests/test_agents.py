import json
import os
import pickle
import types
from pathlib import Path

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from helpers import AT, GREEDY, STOCK, TAKE, VARIED_RULES, advance, close, discard, linear_policy, python

pytestmark = pytest.mark.kernels

NAMES = ["random", "greedy", "lookahead", "search:guesses=8", "champion", "master:guesses=2"]


def choice(agent, **position):
    return int(ca.load(agent, seed=0).act(*ce.Games.from_position(seed=0, **position).observe())[0])


def test_random_is_uniform_over_the_legal_actions():
    observation, mask = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", n=9000).observe()
    counts = np.bincount(ca.load("random", seed=0).act(observation, mask), minlength=84)
    assert counts == pytest.approx(1000 * mask[0].astype(int), abs=110)


@pytest.mark.parametrize(
    ("position", "action"),
    [
        ({"hand": "1o 3o 5c 7c 2e 4b Kb", "up_card": "Qe"}, TAKE),
        ({"hand": "1o 3o 5c 7c 2e 4b Kb", "up_card": "Ke"}, STOCK),
        ({"hand": "1o 3o 5c 7c 2e 4b Ke Kb"}, discard("Ke")),
        ({"hand": "1o 2o 3o 4c 5c 6c 3b Kb", "scores": (100, 0)}, close("Kb")),
        ({"hand": "1c 2c 3c 4c 5c 6c 7c *"}, close("*")),
        ({"hand": "1o 1c 2c 3c 4c 5c 6c *"}, close("1o")),
        ({"hand": "1c 2c 3c 4c 5c 6c 1b *"}, close("1b")),
    ],
)
def test_greedy_plays_as_stated(position, action):
    assert choice("greedy", **position) == action


def test_lookahead_counts_cards():
    position = {"hand": "1o 2c 3e Qo Qe Jb 2b 5o", "up_card": "Kc"}
    assert choice("lookahead", **position) == discard("Jb")
    assert choice("lookahead", **position, pile="Qc Qb * *") in (discard("Qo"), discard("Qe"))


@pytest.mark.parametrize("agent", ["lookahead", "search"])
def test_the_stronger_agents_do_not_close_themselves_out(agent):
    assert choice(agent, hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(99, 0)) < 43


@pytest.mark.parametrize(
    ("first", "second", "matches", "floor"),
    [
        ("greedy", "random", 200, 0.95),
        ("lookahead", "greedy", 1000, 0.62),
        ("champion", "lookahead", 600, 0.5),
    ],
)
def test_the_ladder_holds(first, second, matches, floor):
    assert ca.duel(first, second, matches=matches, seed=0).interval[0] > floor


@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.parametrize("name", NAMES[:-1])  # master has a shorter test of its own
def test_every_agent_plays_legally_under_any_rules_even_if_made_for_others(name):
    for rules in VARIED_RULES:
        made_for_others = types.SimpleNamespace(act=ca.load(name).act)
        assert ca.duel(name, made_for_others, matches=8, seed=0, rules=rules).matches == 8


@pytest.mark.parametrize("name", ["lookahead", "search:guesses=16"])
def test_an_agent_already_loaded_takes_up_the_rules_of_the_game(name):
    by_name, loaded = (ca.duel(a, "greedy", matches=8, seed=0, rules=ce.Rules(jokers=0)) for a in (name, ca.load(name)))
    assert loaded.styles == by_name.styles
    with pytest.warns(UserWarning, match="other rules"):
        ca.load(ca.load("champion"), rules=ce.Rules(jokers=0))


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_offers_no_unchecked_way_into_a_kernel(name):
    assert {member for member in dir(ca.load(name)) if member[0] != "_"} <= {"act", "name", "reseed", *dir(ca.Policy)}


@pytest.mark.parametrize("folder", ["champion", "run:lr=0.1"])
def test_a_path_is_never_read_as_a_name_or_an_option(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    Path(folder).mkdir()
    linear_policy(Path(folder) / "policy.onnx")
    observation, mask = advance(ce.Games(64, seed=0), 1).observe()
    for agent in (Path(folder), f"./{folder}"):
        assert (ca.load(agent).act(observation, mask) == mask.argmax(axis=1)).all()


@pytest.mark.parametrize("name", ["mine.py", "./bots/mine.py:MyAgent"])
def test_a_script_given_as_an_agent_gets_the_right_form(name):
    with pytest.raises(ValueError, match="as mine:MyAgent"):
        ca.load(name)


@pytest.mark.parametrize("name", NAMES)
def test_agents_take_any_subset_of_rows_and_refuse_wrong_ones(name):
    agent, (observation, mask) = ca.load(name), advance(ce.Games(6, seed=0), 5).observe()
    actions = agent.act(observation[::-2].astype(float), mask[::-2].astype(bool))
    assert mask[::-2][np.arange(3), actions].all()
    assert agent.act(observation[:0], mask[:0]).shape == (0,)
    with pytest.raises(ValueError, match="shape"):
        agent.act(observation[:, :100], mask)
    with pytest.raises(ValueError, match="shape"):
        agent.act(observation, mask[:2])
    with pytest.raises(ValueError, match="row 0 is empty"):
        agent.act(observation, 0 * mask)


def test_choose_takes_a_pettingzoo_observation():
    env = ce.env()
    env.reset(seed=0)
    assert type(ca.choose(GREEDY, env.last()[0])) is int
    with pytest.raises(ValueError, match="not to move"):
        ca.choose(GREEDY, env.observe(next(a for a in env.agents if a != env.agent_selection)))


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        ("gredy", {}, "did you mean greedy"),
        ("nobody", {}, "unknown agent 'nobody'"),
        ("missing.onnx", {}, "no policy file"),
        ("greedy", {"temperature": 1}, "no option 'temperature'"),
        ("search:guesses=many", {}, "must be a whole number"),
        ("search", {"guesses": 0}, "guesses must be from"),
        ("champion", {"temperature": -1}, "temperature"),
        ("no_such_module:Agent", {}, "No module named"),
        ("helpers:Nobody", {}, "Nobody"),
        ("collections:Counter", {}, "no method act"),
        (dict, {}, "is a class"),
    ],
)
def test_an_unknown_agent_or_option_is_named(agent, options, cause):
    with pytest.raises(ValueError, match=cause):
        ca.load(agent, **options)


def test_a_policy_plays_its_best_legal_action_or_samples(tmp_path):
    weights = np.zeros((419, 84), np.float32)
    weights[AT.to_draw, TAKE], weights[AT.to_draw, 50] = np.log(3), 99
    path, seen = linear_policy(tmp_path / "p.onnx", weights), ce.Games(4000, seed=0).observe()
    assert (ca.load(path).act(*seen) == TAKE).all()
    assert ca.load(path, temperature=1, seed=0).act(*seen).mean() == pytest.approx(0.75, abs=0.02)
    assert (
        ca.load(f"{path}:temperature=1", seed=0).act(*seen) == ca.load(path, temperature=1, seed=0).act(*seen)
    ).all()


def test_a_policy_pickles_without_its_file(tmp_path):
    packed = pickle.dumps(ca.load(path := linear_policy(tmp_path / "p.onnx")))
    path.unlink()
    assert pickle.loads(packed).act(*ce.Games(2).observe()).tolist() == [STOCK, STOCK]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"inputs": ("n", 400)}, r"shape \(n, 419\)"),
        ({"inputs": (1, 419)}, "for any n"),
        ({"outputs": 80}, r"logits \(n, 84\)"),
        ({"input_name": "x"}, "input 'observation'"),
        ({"metadata": {"chinchon.env": "chinchon-v1"}}, "chinchon-v1"),
        ({"metadata": {"chinchon.format": "2"}}, "chinchon.format"),
        ({"metadata": {"chinchon.rules": "{"}}, "chinchon.rules"),
    ],
)
def test_a_policy_of_another_shape_or_version_is_refused(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        ca.load(linear_policy(tmp_path / "p.onnx", **options))


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 a zip", pickle.dumps(os.getcwd)])
def test_a_file_that_is_no_policy_is_refused(tmp_path, content):
    (tmp_path / "p.onnx").write_bytes(content)
    with pytest.raises(ValueError, match="not an ONNX policy"):
        ca.load(tmp_path / "p.onnx")


def test_logits_that_are_not_numbers_are_refused(tmp_path):
    agent = ca.load(linear_policy(tmp_path / "p.onnx", np.full((419, 84), np.nan, np.float32)))
    with pytest.raises(ValueError, match="not numbers"):
        agent.act(*ce.Games().observe())


def test_a_policy_for_other_rules_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="other rules"):
        ca.load(linear_policy(tmp_path / "p.onnx", metadata={"chinchon.rules": json.dumps({"jokers": 0})}))


def test_the_champion_is_small_and_runs_without_torch_or_telemetry():
    code = """
import os, sys, chinchon_agents as ca
result = ca.duel("champion", "random", matches=4, seed=0)
ca.advise("champion", hand="1o 2o 3o 4c 5c 6c 3b Kb", turn=2).their_cards
print(result.win_rate, "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert python(code, env={"ORT_DISABLE_TELEMETRY": "0"}).stdout.split() == ["1.0", "False", "1"]
    assert ca.load("champion").path.stat().st_size <= 5_000_000


def test_advice_ranks_every_legal_move():
    position = {"hand": "1o 2o 3o 4c 5c 6c 7c Kb", "scores": (20, 95)}
    champion, search, lookahead = (ca.advise(name, **position) for name in ("champion", "search", "lookahead"))
    assert {advice.moves[0].name for advice in (champion, search, lookahead)} == {"close Kb"}
    assert len(champion.moves) == len(search.moves) == ce.Games.from_position(**position).observe()[1].sum()
    assert sum(move.value for move in champion.moves) == pytest.approx(1)
    assert min(champion.win_chance, search.win_chance) > 0.9
    assert 0 < search.moves[-1].error < 0.02
    assert "±" in str(search)


def test_any_agent_with_a_score_method_can_advise():
    class Scorer:
        act = GREEDY.act

        def score(self, observation, action_mask):
            return np.arange(84)[None]

    assert [move.action for move in ca.advise(Scorer(), ce.Games()).moves] == [TAKE, STOCK]
    with pytest.raises(ValueError, match="greedy cannot score"):
        ca.advise("greedy", ce.Games())
    with pytest.raises(ValueError, match="up-card"):
        ca.advise("champion", hand="1o 2o 3o 4c 5c 6c 7c")
    with pytest.raises(ValueError, match="one position"):
        ca.advise("search", hand="1o 2o 3o 4c 5c 6c 7c Kb", n=3)
    with pytest.raises(ValueError, match="rules"):
        ca.advise("search", ce.Games(), rules=ce.Rules(jokers=0))
    for score, cause in ((lambda *_: 1 / 0, "ZeroDivisionError"), (lambda *_: np.full((1, 84), np.nan), "numbers")):
        with pytest.raises(ca.AgentError, match=cause):
            ca.advise(types.SimpleNamespace(act=GREEDY.act, score=score), ce.Games())
