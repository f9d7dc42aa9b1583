"""Exploitability and equilibria of small games. `test_openspiel.py` holds them to OpenSpiel's as well."""

import collections
import csv
import functools
import json
import pickle
import random
import secrets
import zipfile

import numpy as np
import pytest
from PIL import Image

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
import every_history
from chinchon_agents._exact.game import SmallGame, small_game
from chinchon_agents._exact.size import size_of
from helpers import GREEDY, SAMPLES

TINY = ce.Rules.parse("tiny")
THREE_TURNS = "mini,suits=2,jokers=2,joker_points=2,max_turns=3"


class Mixer:
    """Mixes two legal moves, in a way that depends on all of the observation."""

    def __init__(self):
        self.weights, self.asked = np.random.default_rng(0).integers(1, 99, (499, 100)), collections.Counter()

    def probabilities(self, observation, action_mask):
        self.asked.update(row.tobytes() for row in observation)
        n, actions = observation.shape[1], action_mask.shape[1]
        scores = (
            (observation * 32).astype(int) @ self.weights[:n, :actions] % 7 * 100 + 1 + np.arange(actions)
        ) * action_mask
        scores *= scores >= np.sort(scores)[:, -2:-1]
        return scores / scores.sum(axis=1, keepdims=True)

    def act(self, observation, action_mask):
        raise AssertionError


@pytest.mark.parametrize(
    "rules",
    [
        pytest.param("tiny,suits=2,jokers=2,joker_points=1,max_turns=1", marks=pytest.mark.kernels),
        "mini,suits=2,max_turns=1,wild_ace=true,max_loose=2,chinchon_points=0",
        "mini,suits=2,max_turns=1,rounds=none,max_rounds=1,score_limit=6,first_turn_close=false",
        pytest.param("tiny", marks=pytest.mark.slow),
        pytest.param("tiny,hand_size=4,jokers=1,joker_points=1,max_turns=1", marks=pytest.mark.slow),
    ],
)
def test_a_best_response_wins_what_a_search_of_every_history_finds(rules):
    rules, agent, known = ce.Rules.parse(rules), Mixer(), {}
    found = ca.exploitability(agent, rules=rules)
    asked = agent.asked.copy()

    def policy(match, recalled):
        if recalled not in known:
            seen, mask = map(np.atleast_2d, match.observe(match.mover))
            chances = agent.probabilities(seen.astype(np.float32), mask)[0]
            known[recalled] = {action: chances[action] for action in match.legal()}
        return known[recalled]

    expected = [every_history.best_response(rules, seat, policy) for seat in (0, 1)]
    assert [found.first, found.second, found.value] == pytest.approx([*expected, np.mean(expected)], abs=1e-6)
    assert max(asked.values()) == 1
    assert asked.keys() == agent.asked.keys()  # so it was asked about every observation that can occur, and no other


@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        ("random", THREE_TURNS),
        ("champion-2:temperature=3", THREE_TURNS),
        ("greedy", "mini"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.slow
def test_in_a_duel_a_best_response_wins_what_was_predicted(agent, rules):
    found = ca.exploitability(agent, rules=rules)
    result = ca.duel(found.best_response, agent, rules=rules, matches=6_000, seed=0)
    assert result.win_rate == pytest.approx((1 + found.value) / 2, abs=0.015)
    assert found.value > 0.03


@pytest.mark.slow
def test_no_observation_is_asked_about_twice_though_different_moves_lead_to_it():
    game, agent = small_game(rules := ce.Rules.parse(THREE_TURNS), False), Mixer()
    ca.exploitability(agent, rules=rules)
    assert len({*game.starts_by_sight()}) < len(game.starts)
    assert max(agent.asked.values()) == 1


def test_every_form_of_one_agent_is_as_exploitable():
    class Wrapped:
        async def act(self, observation, action_mask):
            return GREEDY.act(observation, action_mask)

    class Table(dict):
        def __missing__(self, key):
            row = np.frombuffer(key, np.float32)
            return np.eye(84)[GREEDY.act(*ce.Games.from_observations(row, rules=rules).observe(0))[0]]

    def function(position):
        return ca.choose(GREEDY, position)

    rules = "tiny,max_turns=1"
    values = [ca.exploitability(one, rules=rules).value for one in ("greedy", Wrapped(), Table(), function)]
    assert values == pytest.approx([values[0]] * 4)


def test_a_policy_is_measured_at_its_temperature():
    flat, rules = ca.Policy(lambda rows: np.zeros((len(rows), 84)), temperature=1), "tiny"
    assert ca.exploitability(flat, rules=rules).value == pytest.approx(ca.exploitability("random", rules=rules).value)
    cold, cool, warm = (ca.exploitability(f"champion:temperature={heat}", rules=rules).value for heat in (0, 1e-30, 30))
    assert cold == pytest.approx(cool, abs=0.01)
    assert warm > cold + 0.1


class Dice:
    def __init__(self, draw):
        self.draw = draw

    def act(self, observation, action_mask):
        self.draw()
        return action_mask.argmax(axis=1)


def test_chance_that_is_used_once_to_load_something_is_not_the_agents():
    loading, never = Dice(functools.cache(secrets.token_hex)), Dice(int)  # as the first call of a kernel does
    assert ca.exploitability(loading, rules="tiny").value == ca.exploitability(never, rules="tiny").value


def test_a_generator_that_is_made_at_the_first_call_and_kept_out_of_sight_is_still_chance(monkeypatch):
    monkeypatch.setattr(secrets, "kept", functools.cache(np.random.default_rng), raising=False)
    with pytest.raises(ca.AgentError, match="draws random numbers"):
        ca.exploitability(lambda position: secrets.kept().choice(position.legal), rules="tiny")


class Remembers(ca.Player):
    def move(self, position):
        return position.legal[0]


class Recurrent:
    def initial_state(self, n):
        return np.zeros(n)

    def act(self, observation, action_mask, state):
        return action_mask.argmax(axis=1), state


class Gives(Mixer):
    def __init__(self, probabilities):
        self.probabilities = probabilities


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (Dice(np.random.default_rng().random), "draws random numbers; give it a method probabilities"),
        (Dice(lambda: random.random()), "draws random numbers"),
        (Dice(lambda: np.random.rand()), "draws random numbers"),  # noqa: NPY002
        (lambda position: random.choice(position.legal), "draws random numbers"),
        (lambda position: np.random.default_rng().choice(position.legal), "draws random numbers"),
        (ca.TextPlayer(str), "language model"),
        (lambda position: position.legal[len(position.history) % 2], "history, which is a memory"),
        (Remembers(), "may remember its match.*player.move"),
        (Recurrent(), "recurrent"),
        ("master", "random guesses"),
        (Dice(lambda: 1 / 0), "raised ZeroDivisionError"),
        (lambda position: 83, "illegal"),
        ({}, "no entry .* holding 2o 3o 1c"),
        (Gives(lambda seen, mask: mask), "add up to 1"),
        (Gives(lambda seen, mask: np.full(mask.shape, 1 / 84)), "add up to 1"),
        (Gives(lambda seen, mask: mask * np.nan), "add up to 1"),
        (Gives(lambda seen, mask: seen), "shape"),
    ],
)
def test_an_agent_whose_probabilities_cannot_be_known_is_refused_with_the_reason(agent, cause):
    with pytest.raises(ca.AgentError, match=cause):
        ca.exploitability(agent, rules="tiny")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("standard", "one round"),
        ("mini,rounds=2", "one round"),
        ("mini,max_turns=6", "no reshuffle.*max_turns=5 or less"),
        ("mini,max_turns=5", r"has \d{3},\d{3},\d{3} states, and the limit is 30,000,000"),
        ("rounds=1,max_turns=27", r"has \d\.\de\+\d\d states"),
        ("tiny,suits=4,ranks=10,max_turns=1", "pairs of hands"),
    ],
)
def test_a_game_that_cannot_be_solved_is_refused_before_anything_is_built(rules, cause, monkeypatch):
    monkeypatch.setattr("chinchon_agents._exact.game.np", None)
    for ask in (lambda: ca.exploitability("greedy", rules=rules), lambda: ca.solve(rules)):
        with pytest.raises(ValueError, match=cause):
            ask()


@pytest.mark.parametrize("rules", ["tiny", "mini,max_turns=3", "mini,hand_size=4,jokers=1,max_turns=2"])
def test_the_count_is_that_of_the_tree(rules):
    game = SmallGame(rules := ce.Rules.parse(rules), False)
    assert size_of(rules)[:2] == (len(game.tree.nodes), game.shape[0])


@pytest.mark.kernels
def test_tiny_is_worth_0_6702_to_the_first_mover():
    solved = ca.solve("tiny", seed=0)
    assert (round(solved.value, 4), solved.exploitability < 1e-5) == (0.6702, True)
    assert ca.exploitability(solved).value == pytest.approx(solved.exploitability)
    assert ca.duel(solved, "random", rules="tiny", matches=200, seed=0).win_rate > 0.65


@pytest.mark.parametrize("rules", [THREE_TURNS, "mini,suits=2,ranks=5,wild_ace=true,max_turns=3"])
def test_a_solution_plays_every_suit_as_it_was_measured(rules):
    solved = ca.solve(rules, target=1e-3, seed=0)
    lookahead = ca.exploitability("lookahead", rules=rules)
    assert solved.exploitability <= 1e-3
    assert lookahead.first >= solved.value - 1e-3 <= -lookahead.second + 2 * lookahead.value
    rows = ca.duel(solved, solved, rules=rules, matches=3_000, seed=0, paired=False).rows
    first_movers = np.where(rows["moved_first"], rows["result"], 1 - rows["result"])
    assert 2 * first_movers.mean() - 1 == pytest.approx(solved.value, abs=0.05)
    assert ca.duel(solved, lookahead.best_response, rules=rules, matches=1_000, seed=0).win_rate > 0.48


@pytest.mark.slow
def test_mini_is_solved_and_has_21_million_states():
    assert size_of(ce.Rules.parse("mini")).states == 21_075_120
    solved = ca.solve("mini")
    assert (solved.exploitability <= 1e-3, solved.value) == (True, pytest.approx(0.4135, abs=1e-3))


def test_a_solution_is_saved_and_is_then_an_agent_anywhere(command, tmp_path):
    solved = json.loads(command("chinchon", "solve", "--rules", "tiny", "--out", "tiny.npz", "--json").out)
    found = json.loads(command("chinchon", "exploitability", "tiny.npz", "--json").out)
    assert found["value"] == pytest.approx(solved["exploitability"])
    assert (found["first"] - found["second"]) / 2 == pytest.approx(solved["value"])
    loaded = pickle.loads(pickle.dumps(ca.load(tmp_path / "tiny.npz")))
    assert (loaded.value, loaded.iterations) == (solved["value"], solved["iterations"])
    assert command("chinchon", "duel", "tiny.npz", "greedy", "--rules", "tiny", "--matches", 20).status == 0
    assert "plays only tiny, not mini" in command("chinchon", "duel", "tiny.npz", "greedy", "--rules", "mini").err
    assert "must end in .npz" in command("chinchon", "solve", "--rules", "mini", "--out", "tiny.onnx").err
    assert "exploitable by 0.0545 under tiny" in command("chinchon", "exploitability", "greedy", "--rules", "tiny").out


def test_a_solution_of_format_1_is_as_exploitable_as_it_was():
    assert ca.exploitability(SAMPLES / "solution-1.npz").value < 1e-5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda facts, weights: ({**facts, "format": 2}, weights), "format is 2: upgrade"),
        (lambda facts, weights: (facts, weights[1:]), "do not fit its rules"),
        (lambda facts, weights: (facts, np.tile(weights, 2)), "too large"),
        (lambda facts, weights: (facts, np.array([print])), "Object arrays"),
        (lambda facts, weights: ({**facts, "rules": {}}, weights), "one round"),
        (lambda facts, weights: ({**facts, "first": "much"}, weights), "first must be a number"),
        (lambda facts, weights: ([], weights), "not a solution"),
    ],
)
def test_a_damaged_solution_is_refused(change, cause, tmp_path):
    with np.load(SAMPLES / "solution-1.npz") as kept:
        facts, weights = change(json.loads(str(kept["facts"])), kept["weights"])
    np.savez(tmp_path / "bad.npz", facts=json.dumps(facts), weights=weights)
    (tmp_path / "cut.npz").write_bytes((SAMPLES / "solution-1.npz").read_bytes()[:-100])
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    for name, said in (("bad", cause), ("cut", "not a solution"), ("empty", "not a solution")):
        with pytest.raises(ValueError, match=said):
            ca.load(tmp_path / f"{name}.npz")


def test_ctrl_c_keeps_the_solution_so_far(command, monkeypatch, tmp_path):
    import signal

    learn, calls = SmallGame.learn, iter(range(99))
    monkeypatch.setattr(
        SmallGame, "learn", lambda *a: (learn(*a), next(calls) == 2 and signal.raise_signal(signal.SIGINT))
    )
    assert command("chinchon", "solve", "--rules", "tiny", "--out", "tiny.npz").status == 130
    assert ca.load(tmp_path / "tiny.npz").iterations == 3


def test_a_strategy_needs_the_rounds_moves():
    with pytest.raises(ValueError, match="history=True"):
        ca.choose(ca.solve("tiny", iterations=1), ce.Games(rules="tiny").position())


@pytest.mark.parametrize("rules", ["tiny", "tiny,rounds=2"])
@pytest.mark.slow
def test_a_trainer_logs_and_draws_exploitability_under_rules_that_are_small_enough(rules, tmp_path):
    settings = ct.SelfPlaySettings(out=tmp_path, rules=rules, steps=60_000, games=128, width=16, evaluations=2)
    result = ct.selfplay(settings)
    logged = [row.get("exploitability") for row in csv.DictReader((tmp_path / "metrics.csv").read_text().splitlines())]
    with Image.open(tmp_path / "curve.png") as curve:
        assert (curve.height == curve.width) == (rules == "tiny")
    if rules == "tiny":
        assert float(logged[-1]) == pytest.approx(ca.exploitability(result.policy, rules=rules).value)
    else:
        assert logged == [None, None]
