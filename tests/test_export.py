import json

import numpy as np
import onnx
import pytest
import torch
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_train._selfplay.network import Network
from helpers import advance, python


class WithValue(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(419, 85)

    def forward(self, observation):
        outputs = self.layer(observation)
        return outputs[:, :84], outputs[:, 84:].tanh()


def maskable_ppo():
    from sb3_contrib import MaskablePPO

    return MaskablePPO("MlpPolicy", ct.make_vec_env(2), seed=0)


@pytest.mark.parametrize(("make", "outputs"), [(WithValue, ["logits", "value"]), (maskable_ppo, ["logits"])])
def test_an_export_is_one_file_that_plays_as_the_model_does_in_a_new_process(tmp_path, make, outputs):
    torch.manual_seed(0)
    ct.export(model := make(), path := tmp_path / "policy.onnx")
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
    network, observation = Network(16, 2), torch.from_numpy(advance(ce.Games(64, seed=0), 7).observe()[0])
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
