"""`selfplay` and `exploit` as users call them."""

import csv
import dataclasses
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents.stored import check_outputs
from chinchon_train._runs.keeper import restore
from chinchon_train._selfplay.opponents import allot
from helpers import AT, GREEDY, SAMPLES, advance, first_legal
from test_selfplay_kernels import _keep_torch_threads, learner_for  # noqa: F401

SMALL = {"games": 64, "horizon": 16, "batches": 2, "evaluations": 1, "evaluation_matches": 20, "threads": 1}


def stored(folder):
    return json.loads((folder / "settings.json").read_text())["settings"]


def positions(n=200):
    games = advance(ce.Games(n, seed=3), 8, GREEDY)
    rows = np.arange(n) % 2 == 0
    games.step(GREEDY.act(*games.observe(rows=rows)), rows=rows)
    return games


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A run, and what its callback was told."""
    updates = []

    def callback(update):
        updates.append(update)
        return len(updates)  # no reason to stop

    settings = {"steps": 400_000, "games": 128, "keep_every": 150_000, "evaluations": 1, "evaluation_matches": 600}
    result = ct.selfplay(ct.SelfPlaySettings(out=tmp_path_factory.mktemp("run"), **settings), callback=callback)
    return result, updates


def test_self_play_learns_to_beat_greedy(trained):
    result, _ = trained
    # Each CPU model makes its own run. They win about 68%, give or take one point in 2,000 matches and two in 600.
    assert ca.duel(result.policy, "greedy", matches=2000, seed=0).interval[0] > 0.62
    assert result.evaluation.interval[0] > 0.5
    assert result.metrics[-1]["steps"] == result.steps == 49 * 8192


def test_a_callback_hears_of_every_update(trained):
    result, updates = trained
    assert [update.steps for update in updates] == [*range(8192, result.steps + 1, 8192)]
    assert updates[-1].figures["entropy"] < updates[0].figures["entropy"] / 2
    assert (updates[0].metrics, updates[-1].metrics) == ([], result.metrics)
    seen = positions().observe()
    assert (ct.as_agent(updates[-1].network).act(*seen) == ca.load(result.policy).act(*seen)).all()


def test_snapshots_are_kept_and_rated_along_the_run(trained):
    folder, steps = trained[0].policy.parent, [155_648, 303_104, 401_408]
    snapshots = sorted((folder / "snapshots").iterdir())
    assert [int(path.stem) for path in snapshots] == steps
    assert snapshots[0].read_bytes() != snapshots[-1].read_bytes() == trained[0].policy.read_bytes()
    rows = list(csv.DictReader((folder / "ratings.csv").read_text().splitlines()))
    assert [int(row["steps"]) for row in rows] == steps
    assert all(0 < float(row["low"]) < float(row["rating"]) < float(row["high"]) < 250 for row in rows)
    assert len({row["rating"] for row in rows}) == 3
    assert (folder / "ratings.png").read_bytes().startswith(b"\x89PNG")
    for file in filter(Path.is_file, folder.glob("[a-z]*")):
        with pytest.raises(ValueError, match="part of a training run"):
            check_outputs(file)


def test_a_loaded_network_is_the_policy(trained):
    observations, masks = positions().observe()
    for source in (trained[0].policy.parent, "champion-1", ca.load("champion"), SAMPLES / "run-1"):
        ours, theirs = (
            agent.evaluate(observations, masks) for agent in (ct.as_agent(ct.load_network(source)), ca.load(source))
        )
        np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=1e-3)
        np.testing.assert_allclose(ours.value, theirs.value, atol=1e-4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("blocks.0.scatter.weight", "does not fit our network.*Missing.*blocks.0.scatter.weight"),
        ("card_in.weight", "start must be champion"),
        ({"name": "cards", "version": 99}, "upgrade chinchon-env"),
        ({"name": "mine", "version": 1}, "architecture.*mine"),
    ],
)
def test_a_start_that_is_not_wholly_our_network_is_refused(tmp_path, damage, message):
    model = onnx.load(SAMPLES / "run-1" / "policy.onnx")
    if isinstance(damage, str):
        for part in (*model.graph.initializer, *model.graph.value_info):
            part.name = part.name.replace(damage, "renamed")
        for node in model.graph.node:
            node.input[:] = [name.replace(damage, "renamed") for name in node.input]
    else:
        model.metadata_props.add(key="chinchon.architecture", value=json.dumps(damage))
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(ValueError, match=message):
        ct.selfplay(ct.SelfPlaySettings(out=tmp_path / "run", start=tmp_path / "other.onnx"))
    assert not (tmp_path / "run").exists()


def test_a_checkpoint_of_1_0_0_loads_with_every_weight_and_moment():
    learner = learner_for(ct.load_network(SAMPLES / "run-1"))
    old = load_file(SAMPLES / "run-1" / "checkpoint.safetensors")
    restore(learner, old)
    network = learner.network
    assert network.deadwood_cost == old["network/thrift"]
    assert torch.equal(network.critic[1].weight[:1], old["network/critic.1.weight"])
    assert not network.critic[1].weight[1:].any()
    for number, optimiser in enumerate(learner.optimisers):
        for place, weight in enumerate(optimiser.param_groups[0]["params"]):
            name = ("exp_avg", "momentum")[number]
            moment, then = optimiser.state[weight][name], old[f"optimiser/{number}/{place}/{name}"]
            assert moment.shape == weight.shape
            assert torch.equal(moment[tuple(map(slice, then.shape))], then)


class Target:
    decisions = 0

    def act(self, observation, action_mask):
        Target.decisions += len(observation)
        return GREEDY.act(observation, action_mask)


@pytest.mark.slow
def test_exploit_learns_its_agent_under_the_rules_given_and_reports_a_duel_on_fresh_deals(command, tmp_path):
    options = "--rules score_limit=50 --width 16 --depth 1 --steps 100000 --games 128 --evaluations 1 --matches 1000"
    done = command("chinchon-train", "exploit", "test_selfplay:Target", "--out", "run", *options.split())
    report = json.loads((tmp_path / "run" / "exploit.json").read_text())
    assert f"{report['win_rate']:.1%}" in done.out
    assert (report["matches"], report["rules"]["score_limit"]) == (1000, 50)
    assert report["interval"][0] > 0.53  # an untrained network loses most matches
    assert Target.decisions > 100_000  # the duels alone would be under half of that


class Flat(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.head = nn.Sequential(nn.Linear(419, 32), nn.Dropout(0.01), nn.ReLU()), nn.Linear(32, 85)
        self.cost = nn.Parameter(torch.zeros(()))

    def forward(self, observation):
        out = self.head(self.body(observation))
        without = observation[:, AT.deadwood_without]
        hint = torch.cat([torch.zeros_like(out[:, :2]), without, without - 1], 1)
        return out[:, :84] / 8 - 1000 * self.cost * hint, out[:, 84:]


@pytest.mark.slow
def test_a_users_network_learns_in_place_stops_when_told_and_resumes_and_exports_as_ours_does(tmp_path):
    torch.manual_seed(0)
    settings = ct.SelfPlaySettings(out=tmp_path, steps=30_000, **SMALL | {"evaluation_matches": 100})
    first, second = Flat(), Flat()
    assert ca.duel(ct.as_agent(first), "random", matches=100, seed=0).win_rate < 0.9
    assert ct.selfplay(settings, network=first, callback=lambda update: update.steps > 20_000).steps == 20_480
    assert stored(tmp_path)["width"] is None
    with pytest.raises(ValueError, match="network of your own"):
        ct.selfplay(ct.SelfPlaySettings(out=tmp_path, resume=True))
    with pytest.raises(ValueError, match="must be champion"):
        ct.load_network(tmp_path)

    seen = []
    result = ct.selfplay(
        dataclasses.replace(settings, resume=True), network=second, callback=lambda _: seen.append(second.cost.item())
    )
    assert (result.steps, len(seen)) == (30_720, 10)
    assert seen[0] == pytest.approx(first.cost.item(), abs=0.003)
    assert ca.duel(result.policy, "random", matches=100, seed=0).win_rate > 0.95
    observed = positions().observe()
    assert (ct.as_agent(second).act(*observed) == ca.load(result.policy).act(*observed)).all()


class Diarist(ca.Player):
    longest = 0

    def move(self, position):
        Diarist.longest = max(Diarist.longest, len(position.history))
        return position.legal[0]


class Counter:
    """Recurrent: it counts its own moves in a match."""

    counts = []  # noqa: RUF012

    def initial_state(self, n):
        return np.zeros(n, int)

    def act(self, observation, action_mask, state):
        fresh = (observation[:, AT.turn] < 2 / 32) & (observation[:, AT.to_draw] == 1)
        fresh &= (observation[:, AT.my_score] == 0) & (observation[:, AT.their_score] == 0)
        self.counts.append((state[fresh[:, 0]].sum(), state.max()))
        return first_legal(observation, action_mask), state + 1


class Cheat:
    def act(self, observation, action_mask):
        return np.full(len(observation), 83)


class Quitter:
    def act(self, observation, action_mask):
        raise SystemExit


def test_an_opponent_that_fails_is_named():
    with pytest.raises(ca.AgentError, match="opponent test_selfplay:Quitter raised SystemExit"):
        learner_for(mix={"test_selfplay:Quitter": 1}).improve(0.0)


def test_each_opponent_plays_the_other_seat_of_its_share_of_the_games():
    mix = {"self": 2, "past": 1, "test_selfplay:Diarist": 1, "test_selfplay:Counter": 1}
    learner = learner_for(ct.load_network("champion-1"), mix=mix, games=20, horizon=200, learning_rate=0)
    learner.opponents.past.learning = learner_for(ct.load_network("champion-1")).network
    learner.opponents.past.learning.table_head.bias.data[0] = 100  # a past self that takes every up-card
    steps, _ = learner.improve(0.0)
    decisions = learner.rollout.decisions.reshape(200, 20)
    theirs, drew = decisions["seat"] != np.arange(20) % 2, decisions["action"] < 2
    assert steps == 200 * 20 - theirs[:, 8:].sum()

    def taken(games, by):
        return decisions["action"][:, games][(by & drew)[:, games]].mean()

    assert [taken(slice(8, 12), theirs), taken(slice(12, 20), theirs)] == [1, 0]
    assert all(0.05 < taken(*where) < 0.6 for where in [(slice(8), theirs), (slice(8, 20), ~theirs)])
    assert not decisions["weight"][:, 8:][theirs[:, 8:]].any()
    assert Diarist.longest > 5
    assert decisions["ended_match"][:, 16:].any()
    assert np.max(Counter.counts, 0).tolist() > [0, 5] and not np.max(Counter.counts, 0)[0]  # noqa: PT018
    with pytest.raises(ce.IllegalAction, match="opponent test_selfplay:Cheat"):
        learner_for(mix={"test_selfplay:Cheat": 1}).improve(0.0)


def test_past_selves_are_a_bounded_sample_of_the_whole_run():
    learner = learner_for(mix={"past": 1}, games=2, horizon=4)
    past = learner.opponents.past
    for update in range(200):
        learner.network.deadwood_cost.data.fill_(update)
        past.draw(learner.generator)
    assert [weights["deadwood_cost"].item() for weights in past.kept] == [*range(0, 200, 8)]


def test_games_are_allotted_by_share_and_both_seats_to_each():
    assert allot({"a": 6, "b": 3, "c": 1}, 100) == {"a": range(60), "b": range(60, 90), "c": range(90, 100)}
    for shares, games in itertools.product(([1, 1, 1], [1e9, 1, 1], [1e-9, 5, 3]), (6, 7, 50)):
        sizes = [len(part) for part in allot(dict(enumerate(shares)), games).values()]
        assert (sum(sizes), min(sizes) >= 2) == (games, True)


@pytest.mark.parametrize(
    "given", [" Self = 6, past=3.0,search:guesses=8=1, random=0,", {"self": 6, "past": 3, "search:guesses=8": 1}]
)
def test_a_mix_is_text_or_a_mapping(given):
    assert ct.SelfPlaySettings(out="run", opponents=given).opponents == "self=6,past=3,search:guesses=8=1"


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"opponents": "self=much"}, {}, "share of 'self' must be a number"),
        ({"opponents": "self=-1"}, {}, "share of 'self'"),
        ({"opponents": "self=nan"}, {}, "share of 'self'"),
        ({"opponents": "self=0"}, {}, "opponents with a share"),
        ({"opponents": "greedy,greedy"}, {}, "twice"),
        ({"opponents": "champion,champion-3=3"}, {}, "twice"),
        ({"opponents": "self,search:guesses=8"}, {}, "needs a share"),
        ({"opponents": "self,greddy"}, {}, "did you mean greedy"),
        ({"opponents": ["self"]}, {}, "text such as"),
        ({"opponents": {GREEDY: 1}}, {}, "my_module:MyAgent"),
        ({"opponents": "self,past,greedy", "games": 4}, {}, "need 6 games"),
        ({"keep_every": 0}, {}, "keep_every"),
        ({"width": 1024, "depth": 7}, {}, "limit for a policy"),
        ({"width": None}, {}, "only with start or network"),
        ({}, {"callback": 3}, "callback must be a function"),
        ({}, {"network": Flat}, "must be a torch module"),
        ({}, {"network": nn.Linear(419, 84)}, "must give a value"),
        ({}, {"network": nn.Sequential(nn.Linear(419, 84), nn.Softmax(1))}, "ends in a softmax"),
        ({}, {"network": nn.Linear(400, 84)}, "must map observations"),
        ({}, {"network": Flat().requires_grad_(False)}, "no weight that can learn"),
        ({"start": "champion"}, {"network": Flat()}, "not both"),
        ({"belief": True}, {"network": Flat()}, "belief"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, settings, options, message):
    with pytest.raises(ValueError, match=message):
        ct.selfplay(ct.SelfPlaySettings(out=tmp_path / "run", **settings), **options)
    assert not (tmp_path / "run").exists()


def test_a_belief_is_learned_beside_the_policy():
    torch.manual_seed(0)  # for the new head's weights
    network = ct.load_network("champion-1")
    network.adapt(ce.Rules(), belief=True)
    learner = learner_for(network, games=256, horizon=10, batches=1, learning_rate=0)
    losses = [learner.improve(0.0)[1]["belief_loss"] for _ in range(25)]
    assert np.mean(losses[-3:]) < 0.54 < 0.62 < losses[0]  # test_champion.py shows that it goes on past an even guess


def test_a_run_resumes_by_the_same_call_after_the_path_that_it_started_from_has_gone(tmp_path):
    start = shutil.copytree(SAMPLES / "run-1", tmp_path / "start")
    rival = shutil.copy(start / "policy.onnx", tmp_path / "rival.onnx")
    mix = f"self,champion,{rival}"
    settings = ct.SelfPlaySettings(out=tmp_path / "run", start=start, opponents=mix, steps=100, **SMALL)
    first = ct.selfplay(settings)
    assert stored(tmp_path / "run")["opponents"] == f"self=1,{ca.load('champion').path.stem}=1,{rival}=1"
    assert (stored(tmp_path / "run")["width"], stored(tmp_path / "run")["depth"]) == (8, 1)  # the start's own
    shutil.rmtree(start)
    assert ct.selfplay(dataclasses.replace(settings, resume=True)).metrics == first.metrics
    shutil.copy(ca.load("champion-1").path, rival)
    with pytest.raises(ValueError, match=r"rival\.onnx is no longer the policy"):
        ct.selfplay(dataclasses.replace(settings, resume=True))
