import copy
import json
import pickle
import shutil
import threading

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecFrameStack, VecMonitor, VecNormalize
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_train._runs import export
from chinchon_train._runs.export import Exporter, _rules_of
from chinchon_train._selfplay.network import Network
from helpers import GREEDY, SAMPLES, advance, python


class WithValue(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(419, 85)

    def forward(self, observation):
        outputs = self.layer(observation)
        return outputs[:, :84], outputs[:, 84:].tanh()


def maskable_ppo():
    return MaskablePPO("MlpPolicy", ct.make_vec_env(2), seed=0)


def trained(env, **options):
    return MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0, **options).learn(1)


@pytest.mark.parametrize(("make", "outputs"), [(WithValue, ["logits", "value"]), (maskable_ppo, ["logits"])])
def test_an_export_is_one_file_that_plays_as_the_model_does_in_a_new_process(tmp_path, make, outputs):
    torch.manual_seed(0)
    ct.export(model := make(), path := tmp_path / "policy.onnx", rules=ce.Rules())
    assert [file.name for file in tmp_path.iterdir()] == ["policy.onnx"]
    stored = onnx.load(path)
    metadata = {entry.key: entry.value for entry in stored.metadata_props}
    assert (metadata["chinchon.env"], ce.Rules(**json.loads(metadata["chinchon.rules"]))) == ("chinchon-v0", ce.Rules())
    assert [output.name for output in stored.graph.output] == outputs
    assert b"site-packages" not in path.read_bytes()
    code = "import sys, chinchon_agents as ca; print(ca.duel(sys.argv[1], 'random', matches=10, seed=0).points.value)"
    assert float(python(code, path).stdout) == ca.duel(ct.as_agent(model), "random", matches=10, seed=0).points.value


def test_as_agent_plays_what_maskable_ppo_predicts():
    model, (observation, mask) = maskable_ppo(), advance(ce.Games(50, seed=0), 3).observe()
    predicted, _ = model.predict(observation, action_masks=mask.astype(bool), deterministic=True)
    assert (ct.as_agent(model).act(observation, mask) == predicted).all()


def plays_as_predicted(agent, model, normalise=lambda rows: rows):
    observation, mask = advance(ce.Games(400, seed=1), 5).observe()
    predicted, _ = model.predict(normalise(observation), action_masks=mask.astype(bool), deterministic=True)
    return (agent.act(observation, mask) == predicted).all()


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_vec_normalize_comes_with_a_model_and_is_missed_when_it_is_lost(tmp_path):
    env = VecMonitor(VecNormalize(ct.make_vec_env(8, rules=(rules := ce.Rules(jokers=1)))))
    model = trained(env, policy_kwargs={"share_features_extractor": False})
    ct.export(model, path := tmp_path / "p.onnx")
    assert ca.load(path, rules=rules).rules == rules
    assert plays_as_predicted(ca.load(path, rules=rules), model, env.normalize_obs)
    assert not plays_as_predicted(ct.as_agent(model), model)
    model.save(saved := tmp_path / "model.zip")
    env.save(statistics := tmp_path / "statistics.pkl")
    plain = ct.make_vec_env(1, rules=rules)
    loaded = MaskablePPO.load(saved, env=VecNormalize.load(statistics, plain))
    assert plays_as_predicted(ct.as_agent(loaded), model, env.normalize_obs)
    for other in (None, plain, VecNormalize(plain)):
        with pytest.raises(ValueError, match=r"VecNormalize\.load"):
            ct.as_agent(MaskablePPO.load(saved, env=other))


def test_an_export_names_the_rules_that_the_model_learned_or_none(tmp_path):
    rules = ce.Rules(jokers=1)
    model = trained(DummyVecEnv([lambda: ce.GymEnv(opponent=GREEDY, rules=rules)]))
    model.save(saved := tmp_path / "model.zip")
    assert _rules_of(model) == rules
    elsewhere = MaskablePPO.load(saved, env=ct.make_vec_env(1, rules="jokers=1,layoffs=false"))
    elsewhere.env.reset()
    assert _rules_of(elsewhere) is _rules_of(WithValue()) is None
    ct.export(MaskablePPO.load(saved), path := tmp_path / "p.onnx")
    assert ca.load(path).rules is None


def test_our_network_is_traced_once_for_each_shape_and_rules_and_again_if_the_cache_is_damaged(tmp_path, monkeypatch):
    def network(**rules):
        return Network(32, 2, ce.Rules(**rules))

    graph, traced = Exporter(network())._proto, []
    del graph.metadata_props[:]

    def trace(forward):
        export._renew_weights(fresh := copy.deepcopy(graph), forward)
        return traced.append(forward.module.rules) or fresh

    monkeypatch.setattr(export, "_trace", trace)
    monkeypatch.setattr(export, "cache_folder", lambda *_: tmp_path)
    first, second = network(), network()
    assert Exporter(first).first == Exporter(first).first != Exporter(second).first
    assert len(traced) == 1
    [kept] = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:1000])
    assert [ca.Policy(Exporter(model).first).rules for model in (first, second)] == traced == [ce.Rules()] * 2
    assert export._kept_trace(network(jokers=1)) != kept != export._kept_trace(Network(32, 1, ce.Rules()))


def test_a_model_whose_rewards_alone_were_normalised_needs_no_environment(tmp_path):
    model = trained(VecNormalize(ct.make_vec_env(8), norm_obs=False))
    model.save(tmp_path / "model.zip")
    assert plays_as_predicted(ct.as_agent(model), model)
    assert plays_as_predicted(ct.as_agent(MaskablePPO.load(tmp_path / "model.zip")), model)


class Changed(VecEnvWrapper):
    def __init__(self, env, change):
        super().__init__(env)
        self.change = change

    def reset(self):
        return self.change(self.venv.reset())

    def step_wait(self):
        observation, *rest = self.venv.step_wait()
        return self.change(observation), *rest


def each_game(wrapper, *arguments):
    return DummyVecEnv([lambda: wrapper(gymnasium.make("Chinchon-v0"), *arguments)])


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecFrameStack(ct.make_vec_env(2), 2),
        lambda: Changed(ct.make_vec_env(2), lambda rows: 2 * rows - 1),
        lambda: VecNormalize(Changed(ct.make_vec_env(2), lambda rows: rows / 3)),
        lambda: Changed(ct.make_vec_env(2), lambda rows: rows * (np.arange(419) < 417)),
        lambda: each_game(gymnasium.wrappers.NormalizeObservation),
        lambda: each_game(gymnasium.wrappers.TransformObservation, lambda row: row.clip(0, 1), None),
        lambda: each_game(gymnasium.wrappers.TransformAction, lambda action: action, None),
    ],
)
def test_a_wrapper_that_cannot_be_carried_over_is_refused(make):
    with pytest.raises(ValueError, match="can't be carried over"):
        ct.as_agent(trained(make()))


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_unknown_wrapper_is_tried_and_gets_a_warning_only_if_it_cannot_be():
    model = trained(Changed(each_game(gymnasium.wrappers.FlattenObservation), np.copy))
    assert plays_as_predicted(ct.as_agent(model), model)
    model.env.lock = threading.Lock()
    with pytest.warns(UserWarning, match="Changed is not carried over"):
        ct.as_agent(model)


def test_an_sb3_policy_that_does_more_than_its_layers_is_refused():
    class Shifted(MaskableActorCriticPolicy):
        def get_distribution(self, observation, action_masks=None):
            return super().get_distribution(observation - 1, action_masks)

    with pytest.raises(ValueError, match="Shifted does not choose as its layers do"):
        ct.as_agent(MaskablePPO(Shifted, ct.make_vec_env(2), seed=0))


class Giving(WithValue):
    def __init__(self, more):
        super().__init__()
        self.more = more

    def forward(self, observation):
        logits, _ = super().forward(observation)
        return logits, *self.more(logits)


@pytest.mark.parametrize(
    "more",
    [
        lambda logits: [logits[:, :16]],
        lambda logits: [logits[None, :, :1]],
        lambda logits: [logits[:1, :3]],
        lambda logits: [(logits[:, :1], logits[:, :1])],
        lambda logits: [logits[:, 0], logits[:, :16]],
    ],
)
def test_a_hidden_state_is_never_read_as_a_value_or_a_belief(more):
    with pytest.raises(ValueError, match="initial_state"):
        ct.as_agent(Giving(more))


def test_an_export_carries_a_belief_and_an_architecture_and_follows_every_change():
    model, seen = Giving(lambda logits: [None, logits[:, :41].sigmoid()]), ce.Games(5, seed=0).observe()
    model.architecture = {"width": 3}
    exporter = Exporter(model)
    model.layer.bias.data += 1
    for more in (model.more, lambda logits: [None, logits[:, 1:42].sigmoid()]):
        model.more = more
        policy = ca.Policy(exporter())
        assert policy.evaluate(*seen).value is None
        assert policy.evaluate(*seen).their_cards == pytest.approx(model(torch.tensor(seen[0]))[2].detach(), abs=1e-5)
        assert json.loads(policy.metadata["chinchon.architecture"]) == {"width": 3}


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.LSTMCell(419, 8), nn.Linear(8, 84)

    def initial_state(self, n):
        return torch.zeros(n, 8), torch.ones(n, 8)

    def forward(self, observation, state):
        state = self.cell(observation, state)
        return 99 * self.head(state[0]), state[0][:, 0], state


def test_a_recurrent_module_plays_with_its_memory_and_is_not_exported(tmp_path):
    agent, games = pickle.loads(pickle.dumps(ct.as_agent(model := Remembering()))), ce.Games(50, seed=0)
    state, own_state = agent.initial_state(50), model.initial_state(50)
    for _ in range(4):
        observation, mask = games.observe()
        actions, state = agent.act(observation, mask, state)
        logits, _, own_state = model(torch.tensor(observation), own_state)
        assert actions.tolist() == logits.masked_fill(torch.tensor(mask == 0), -torch.inf).argmax(1).tolist()
        games.step(GREEDY.act(observation, mask * (np.arange(84) < 43)))
    assert agent.act(observation[:0], mask[:0], state[:0])[1].shape == (0, 16)
    with pytest.raises(ValueError, match="recurrent model cannot be exported"):
        ct.export(model, tmp_path / "p.onnx")
    model.initial_state = lambda n: (torch.zeros(1, n, 8), torch.zeros(1, n, 8))
    with pytest.raises(ValueError, match="n rows"):
        ct.as_agent(model)


def test_recurrent_ppo_plays_with_its_memory():
    model = RecurrentPPO("MlpLstmPolicy", ct.make_vec_env(2), policy_kwargs={"lstm_hidden_size": 8}, seed=0)
    agent, own_state = ct.as_agent(model), None
    state = agent.initial_state(50)
    for seed in range(3):
        observation, mask = ce.Games(50, seed=seed).observe()
        actions, state = agent.act(observation, np.ones_like(mask), state)
        predicted, own_state = model.predict(observation, own_state, deterministic=True)
        assert (actions == predicted).all()


def test_an_export_replaces_a_users_own_policy_but_never_a_runs(tmp_path):
    shutil.copytree(SAMPLES / "run-1", run := tmp_path / "run")
    with pytest.raises(ValueError, match="part of a training run"):
        ct.export(WithValue(), run / "policy.onnx")
    (run / "settings.json").write_text('{"mine": 1}')
    ct.export(WithValue(), run / "policy.onnx")
    assert ca.load(run).sha256 != ca.load(SAMPLES / "run-1").sha256


def test_a_model_that_freezes_its_batch_size_is_not_exported(tmp_path):
    class Frozen(WithValue):
        def forward(self, observation):
            return super().forward(observation.reshape(len(observation), 419))

    with pytest.raises(ValueError, match=r"batch size|any n"):
        ct.export(Frozen(), tmp_path / "policy.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", [nn.Linear(419, 80), nn.Linear(400, 84), "model"])
def test_what_is_no_policy_network_is_refused(model):
    with pytest.raises(ValueError, match="model must"):
        ct.as_agent(model)


def test_the_self_play_network_treats_the_suits_alike():
    torch.manual_seed(0)
    network, observation = Network(16, 2, ce.Rules()), torch.from_numpy(advance(ce.Games(64, seed=0), 7).observe()[0])
    swap = np.r_[20:30, 0:20, 30:41]
    swapped = observation[:, np.r_[(41 * np.arange(10)[:, None] + swap).ravel(), 410:419]]
    (logits, value), (other_logits, other_value) = network(observation), network(swapped)
    assert torch.allclose(logits[:, np.r_[0, 1, 2 + swap, 43 + swap]], other_logits, atol=1e-5)
    assert torch.allclose(value, other_value, atol=1e-5)


@pytest.mark.parametrize(("name", "cause"), [(".", "it is a folder"), ("no/p.onnx", "folder does not exist")])
def test_an_export_that_cannot_be_written_leaves_nothing(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        ct.export(torch.nn.Linear(419, 84), tmp_path / name)
    assert not list(tmp_path.iterdir())
