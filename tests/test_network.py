"""Our network on the kernels: it answers as its graph does, and only a file with our very graph is played so."""

import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnx import numpy_helper

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents._players.champions import champion_file
from chinchon_agents.network.graphs import SEAL
from chinchon_agents.network.kernels.ahead import deadwood_ahead
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.line import line_up
from helpers import AT, RULE_SETS, VARIED_RULES, act

pytestmark = pytest.mark.kernels


def positions(rules=None, seat=None):
    """From all stages of a round and a match, reshuffles included."""
    games, agents, seen = ce.Games(16, seed=0, rules=rules), (ca.load("random", seed=0), ca.load("greedy")), []
    for _ in range(130):
        seen.append(games.observe(seat))
        games.step(np.where(np.arange(16) < 4, *(act(agent, games) for agent in agents)))
        games.reset(games.to_move < 0)
    return [np.concatenate(part)[::3] for part in zip(*seen, strict=True)]


def by_graph(file, rows):
    return onnxruntime.InferenceSession(file).run(["logits", "value"], {"observation": rows})


def assert_plays_its_graph(file, rows, masks):
    policy, (logits, values) = ca.Policy(file), by_graph(file, rows)
    np.testing.assert_allclose(policy._run(rows, np.ones_like(masks))["logits"], logits, rtol=1e-5, atol=2e-4)
    np.testing.assert_allclose(policy.evaluate(rows, masks).value, values, atol=1e-5)
    moving = masks.any(axis=1)
    chosen = logits[moving, policy.act(rows[moving], masks[moving])]
    np.testing.assert_allclose(chosen, np.where(masks, logits, -np.inf)[moving].max(axis=1), atol=2e-4)
    return policy


@pytest.mark.parametrize("name", ["champion-1", "champion-2", "champion-3"])
def test_a_champion_is_played_by_the_kernels_as_its_graph_says_under_any_rules(name, monkeypatch):
    rows, masks = map(np.concatenate, zip(*map(positions, VARIED_RULES), strict=True))
    assert_plays_its_graph(champion_file(name).read_bytes(), rows, masks)
    monkeypatch.setattr(onnxruntime, "InferenceSession", None)
    assert len(pickle.loads(pickle.dumps(ca.load(name))).act(rows, masks)) == len(rows)


@pytest.mark.parametrize("rules", [ce.Rules(), *RULE_SETS[:6]], ids=ce.Rules.describe)
def test_it_is_told_the_solvers_deadwood_after_each_discard_and_each_draw(rules):
    def bits(cards):
        return [1 << bit for bit in range(50) if cards >> bit & 1]

    def joined(hand, card):
        return hand | (1 << 41 if hand & card else card)

    games, greedy, [terms] = ce.Games(12, seed=0, rules=rules), ca.load("greedy", rules=rules), terms_of(rules)
    for _ in range(25):
        drawn = np.flatnonzero(games.observe()[0][:, ce.layout(rules).to_discard])
        for hand in games.hands[drawn, games.to_move[drawn]].tolist():
            spare_joker = (hand >> 40 & 3).bit_count() < rules.jokers
            unseen = int(terms["deck"]) & ~hand & ~(3 << 40) | spare_joker << 40
            deadwood_ahead(hand, line_up(unseen, terms), np.empty(8, int), after := np.empty(512, int), terms)
            for place, discard in enumerate(bits(hand)):
                kept = hand - discard
                kept -= (kept >> 40 & 3 == 2) << 40
                eights = [joined(kept, card) for card in bits(unseen)]
                solved = ce.deadwood(np.array([[own - card for card in bits(own)] for own in eights]), rules=rules)
                spots = [line_up(card, terms).bit_length() - 1 for card in bits(unseen)]
                assert after.reshape(-1, 8)[spots, place].tolist() == solved.min(axis=1).tolist()
        games.step(act(greedy, games))
        games.reset(games.to_move < 0)


def test_a_row_that_no_mover_sees_is_answered_by_the_graph():
    (rows, masks), generator = positions(seat=0), np.random.default_rng(0)
    spoilt = generator.choice(len(rows), 400, replace=False)
    rows[spoilt, generator.integers(419, size=400)] += generator.choice([0.3, 1], 400)
    masks[::5, AT.discard_actions] = 1  # as a mask that belongs to another row
    assert_plays_its_graph(champion_file("champion-2").read_bytes(), rows, masks)


def test_threads_and_batches_do_not_change_an_answer():
    champion, (rows, masks) = ca.load("champion"), positions()
    whole = champion._run(rows, masks)["logits"]
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda at: champion._run(rows[at : at + 7], masks[at : at + 7]), range(0, len(rows), 7))
    assert (np.concatenate([part["logits"] for part in parts]) == whole).all()


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("network") / "policy.onnx"
    ct.export(ct.load_network("champion-1", rules=VARIED_RULES[2]), path)
    return path.read_bytes()


def test_our_network_is_sealed_as_it_is_exported_and_keeps_its_rules(exported):
    assert assert_plays_its_graph(exported, *positions(VARIED_RULES[2]))._network


def edit_a_node(model):
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Abs"


def edit(name, change):
    def apply(model):
        [tensor] = [tensor for tensor in model.graph.initializer if re.fullmatch(f"module.{name}", tensor.name)]
        tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor)), tensor.name))

    return apply


def edit_the_rules(model):
    [entry] = [entry for entry in model.metadata_props if entry.key == "chinchon.rules"]
    entry.value = json.dumps(json.loads(entry.value) | {"close_threshold": 30})


def quantise(model):
    [tensor] = [tensor for tensor in model.graph.initializer if tensor.name == "module.card_in.weight"]
    rounded = (numpy_helper.to_array(tensor) * 8).astype(np.int8)
    model.graph.node.insert(0, onnx.helper.make_node("DequantizeLinear", ["rounded", "scale"], [tensor.name]))
    tensor.CopyFrom(numpy_helper.from_array(rounded, "rounded"))
    model.graph.initializer.append(numpy_helper.from_array(np.float32(1 / 8), "scale"))


@pytest.mark.parametrize(
    ("change", "compiled"),
    [
        (edit_a_node, False),
        (edit("describe.(line.)?points", np.negative), False),
        (edit_the_rules, False),
        (quantise, False),
        (edit("card_in.weight", np.negative), True),
    ],
)
@pytest.mark.parametrize("sealed_by", ["the release", "the exporter"])
def test_a_file_that_was_edited_plays_what_its_graph_says(exported, sealed_by, change, compiled):
    model = onnx.load_from_string(exported if sealed_by == "the exporter" else champion_file("champion-2").read_bytes())
    change(model)
    assert bool(assert_plays_its_graph(model.SerializeToString(), *positions())._network) == compiled


def cut_a_weight_short(model):
    [tensor] = [tensor for tensor in model.graph.initializer if tensor.name == "module.card_in.weight"]
    tensor.raw_data = tensor.raw_data[:-4]


@pytest.mark.parametrize("damage", [cut_a_weight_short, lambda model: setattr(model, "ir_version", 99)])
def test_our_file_is_refused_if_onnx_runtime_would_refuse_it(damage):
    damage(model := onnx.load(champion_file("champion-2")))
    with pytest.raises(ValueError, match="is not an ONNX policy"):
        ca.Policy(model.SerializeToString())


def test_a_file_that_was_edited_is_no_start_for_training(tmp_path):
    edit_a_node(model := onnx.load(champion_file("champion-2")))
    onnx.save(model, tmp_path / "edited.onnx")
    with pytest.raises(ValueError, match="its graph was changed"):
        ct.load_network(tmp_path / "edited.onnx")


@pytest.mark.parametrize(
    "change",
    [
        lambda network: network.table_in.register_forward_hook(lambda *given: -given[-1]),
        lambda network: setattr(network.odds.correction, "1", torch.nn.ReLU()),
        lambda network: setattr(network, "decide", network.decide),
        lambda network: network.describe.line.points.neg_(),
    ],
)
def test_a_network_that_was_changed_in_torch_is_not_taken_for_ours(change):
    network = ct.load_network("champion-1")
    assert network.is_plain()
    change(network)
    assert not network.is_plain()


def test_a_network_exported_for_other_rules_than_its_features_follow_is_not_sealed(tmp_path):
    ct.export(ct.load_network("champion-1", rules=VARIED_RULES[2]), tmp_path / "policy.onnx", rules=ce.Rules())
    assert SEAL not in ca.load(tmp_path / "policy.onnx").metadata
