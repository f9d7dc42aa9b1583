"""What several test files share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import chinchon_agents as ca
import chinchon_env as ce

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
AT = ce.layout()
STOCK, TAKE = 0, 1
GREEDY = ca.load("greedy")

VARIED_RULES = [
    ce.Rules(),
    ce.Rules(jokers=0, close_threshold=12, layoffs=False, score_limit=40),
    ce.Rules(jokers=1, joker_points=0, face_points=(10, 10, 10), first_turn_close=False, close_threshold=20),
    ce.Rules(close_threshold=10_000, clean_points=0, joker_chinchon_points=-50, score_limit=300, max_rounds=4),
    ce.Rules(close_threshold=0, joker_points=200, face_points=(1, 200, 3), max_turns=7, score_limit=500),
    ce.Rules(max_turns=1, max_rounds=1, score_limit=1),
]


def discard(card):
    return AT.action_names.index(f"discard {card}")


def close(card):
    return AT.action_names.index(f"close {card}")


def cards(hand):
    hand = ce.parse_hand(hand) if isinstance(hand, str) else int(hand)
    return [min(bit, 40) for bit in range(42) if hand >> bit & 1]


def plane(observation, name):
    """A plane of one observation, as text."""
    counts = observation[AT.slices[name]].astype(int)
    return ce.format_hand(np.repeat(np.arange(41), counts))


def play(games, *actions):
    """Step a batch of one, and return the last outcome."""
    return [games.step([action]) for action in actions][-1]


def act(agent, games):
    """The agent's actions, and 0 for finished games."""
    observation, mask = games.observe()
    live, actions = mask.any(axis=1), np.zeros(len(games), int)
    actions[live] = agent.act(observation[live], mask[live])
    return actions


def advance(games, steps, agent=None):
    agent = agent or ca.load("random", seed=0)
    for _ in range(steps):
        games.step(act(agent, games))
    return games


class Drawer:
    """Draws from the stock, throws its highest card, and never closes."""

    def act(self, observation, action_mask):
        return np.where(action_mask[:, STOCK], STOCK, 42 - action_mask[:, 42:1:-1].argmax(axis=1))


class Returner:
    """Takes the up-card and puts it straight back."""

    def act(self, observation, action_mask):
        return np.where(action_mask[:, TAKE], TAKE, 2 + observation[:, AT.my_known].argmax(axis=1))


def first_legal(observation, mask):
    return np.asarray(mask).argmax(axis=-1)


def executable(name):
    return str(Path(sys.executable).with_name(name))


def python(code, *arguments, env=None, **options):
    """Run code in a new process, and return how it went if it succeeded."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, env=os.environ | (env or {}), **options)
    assert done.returncode == 0, done.stderr
    return done


def linear_policy(path, weights=None, *, inputs=("n", 419), outputs=84, metadata=None, input_name="observation"):
    """Write a policy file by hand, as another framework might."""
    from onnx import TensorProto, helper, numpy_helper

    weights = np.zeros((inputs[1], outputs), np.float32) if weights is None else weights
    graph = helper.make_graph(
        [helper.make_node("MatMul", [input_name, "weights"], ["logits"])],
        "linear",
        [helper.make_tensor_value_info(input_name, TensorProto.FLOAT, inputs)],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [inputs[0], outputs])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    helper.set_model_props(model, metadata or {})
    path.write_bytes(model.SerializeToString())
    return path
