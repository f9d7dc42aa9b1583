import copy
import hashlib
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from scipy.special import softmax

import chinchon_agents as ca
import chinchon_env as ce
from helpers import SAMPLES, advance, linear_policy

SEEN = advance(ce.Games(300, seed=0), 3).observe()


def weights(seed, columns=84):
    return np.random.default_rng(seed).normal(size=(419, columns)).astype(np.float32)


def graph_of(*, in_a_node=False, **outputs):
    """A policy in which each output is the observation times a matrix."""
    stored = [numpy_helper.from_array(matrix, f"to_{name}") for name, matrix in outputs.items()]
    nodes = [helper.make_node("Constant", [], [tensor.name], value=tensor) for tensor in stored if in_a_node]
    nodes += [helper.make_node("MatMul", ["observation", f"to_{name}"], [name]) for name in outputs]
    ports = [helper.make_tensor_value_info(name, 1, None) for name in ("observation", *outputs)]
    graph = helper.make_graph(nodes, "policy", ports[:1], ports[1:], [] if in_a_node else stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def test_evaluate_gives_the_masked_softmax_the_value_and_the_belief():
    (observation, mask), matrices = SEEN, {"logits": weights(0), "value": weights(1, 1), "belief": weights(2, 41)}
    policy = ca.Policy(graph_of(**matrices).SerializeToString())
    judged, odds = policy.evaluate(observation, mask), mask * np.exp(observation @ weights(0), dtype=float)
    assert judged.probabilities == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-4)
    assert judged.value == pytest.approx(observation @ weights(1, 1)[:, 0], abs=1e-4)
    assert judged.their_cards == pytest.approx(observation @ weights(2, 41), abs=1e-4)
    assert (policy.act(observation, mask) == judged.probabilities.argmax(axis=1)).all()
    assert not policy.evaluate(observation, 0 * mask).probabilities.any()
    assert policy.evaluate(observation[:0], mask[:0]).their_cards.shape == (0, 41)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_a_network_that_ends_in_a_softmax_keeps_its_own_probabilities(in_a_file):
    model = graph_of(raw=weights(0))
    model.graph.node.append(helper.make_node("Softmax", ["raw"], ["logits"]))
    model.graph.output[0].name = "logits"
    forward = model.SerializeToString() if in_a_file else lambda rows: softmax(rows @ weights(0), axis=1)
    softened, plain = (ca.Policy(own, seed=0, temperature=1) for own in (forward, lambda rows: rows @ weights(0)))
    assert softened.evaluate(*SEEN).probabilities == pytest.approx(plain.evaluate(*SEEN).probabilities, abs=1e-4)
    assert (softened.act(*SEEN) == plain.act(*SEEN)).all()


def test_playing_never_computes_the_belief():
    model = graph_of(logits=weights(0), raw=weights(2, 41))
    # This belief fails on any real observation: it looks up a row by a huge multiple of the observation's sum.
    model.graph.initializer.append(numpy_helper.from_array(np.full(419, 1e6, np.float32), "huge"))
    model.graph.node.extend(
        [
            helper.make_node("MatMul", ["observation", "huge"], ["sum"]),
            helper.make_node("Cast", ["sum"], ["row"], to=onnx.TensorProto.INT64),
            helper.make_node("Gather", ["raw", "row"], ["belief"]),
        ]
    )
    model.graph.output[1].name = "belief"
    policy = ca.Policy(model.SerializeToString())
    assert policy.act(*SEEN).shape == (300,)
    with pytest.raises(ValueError, match="Gather"):
        policy.evaluate(*SEEN)


def test_a_policy_knows_its_file_even_on_a_worker_after_the_file_has_gone(tmp_path):
    path = linear_policy(tmp_path / "p.onnx", metadata={"note": "mine"})
    packed, digest = pickle.dumps(ca.load(path)), hashlib.sha256(path.read_bytes()).hexdigest()
    path.unlink()
    policy = pickle.loads(packed)
    assert (policy.path, policy.sha256, policy.metadata["note"]) == (path, digest, "mine")
    judged = policy.evaluate(*SEEN)
    assert judged.value is judged.their_cards is None


def test_a_copy_of_a_policy_shares_its_network_and_samples_by_itself(monkeypatch):
    policy = ca.load("champion", temperature=5, seed=0)
    monkeypatch.setattr("onnxruntime.InferenceSession", None)
    twin = copy.deepcopy(policy)
    assert (policy.act(*SEEN) == twin.act(*SEEN)).all()


def test_any_function_is_a_policy_and_cannot_change_the_callers_rows():
    def forward(observation):
        observation *= 2
        return (observation @ weights(0)).squeeze(), observation[:, -1:].squeeze()

    policy, (observation, mask) = ca.Policy(forward), (SEEN[0].copy(), SEEN[1])
    assert (policy.act(observation, mask) == np.where(mask, SEEN[0] @ weights(0), -np.inf).argmax(axis=1)).all()
    assert policy.evaluate(observation[:1], mask[:1]).value == [2 * SEEN[0][0, -1]]
    assert (observation == SEEN[0]).all()
    assert policy.path is policy.sha256 is policy.rules is None


@pytest.mark.parametrize(
    "more", [{"value": weights(1, 3)}, {"belief": weights(1, 42)}, {"logits": weights(1, 1)}], ids=list
)
def test_an_output_of_another_shape_is_refused(more):
    with pytest.raises(ValueError, match=r"a value \(n,\) or \(n, 1\)"):
        ca.Policy(graph_of(**{"logits": weights(0)} | more).SerializeToString())


@pytest.mark.parametrize("in_a_node", [False, True])
@pytest.mark.parametrize("here", ["a", "b"])
def test_weights_outside_the_file_are_never_read(tmp_path, monkeypatch, in_a_node, here):
    for seed, folder in enumerate("ab"):
        (tmp_path / folder).mkdir()
        model, path = graph_of(logits=weights(seed), in_a_node=in_a_node), tmp_path / folder / "policy.onnx"
        onnx.save(model, path, save_as_external_data=True, location="policy.onnx.data", convert_attribute=True)
    monkeypatch.chdir(tmp_path / here)
    with pytest.raises(ValueError, match="external_data=False"):
        ca.load("../a/policy.onnx")


def test_another_kind_of_file_is_named_with_the_way_out(tmp_path):
    with zipfile.ZipFile(tmp_path / "best_model.zip", "w") as saved:
        saved.writestr("data", "{}")
    (tmp_path / "model.pkl").write_bytes(pickle.dumps({}))
    (tmp_path / "cut.onnx").write_bytes((SAMPLES / "run-1" / "policy.onnx").read_bytes()[:5000])
    causes = {
        tmp_path / "best_model.zip": "chinchon_train.export",
        tmp_path / "model.pkl": "chinchon_train.export",
        tmp_path: "best_model.zip.*chinchon_train.export",
        tmp_path / "cut.onnx": "cut short",
        SAMPLES / "run-1" / "checkpoint.safetensors": "name the run's folder",
        SAMPLES / "matches-1.jsonl": "match record",
    }
    for path, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            ca.load(path)
