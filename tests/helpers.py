"""What several test files share."""

import contextlib
import os
import random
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
NAMED_RULES = ["argentina", "spain", "mini", "tiny"]


def random_rules(seed):
    """A valid mix of every rule, with short matches."""
    choose = random.Random(seed).choice
    while True:
        wild_ace = choose([False, True])
        with contextlib.suppress(ValueError):  # too few cards
            return ce.Rules(
                ranks=choose([3, 4, 5, 6, 7, 10, 12, 12]),
                suits=choose([2, 3, 4]),
                hand_size=choose([3, 4, 5, 6, 7, 7]),
                wild_ace=wild_ace,
                jokers=0 if wild_ace else choose([0, 1, 2, 2]),
                joker_points=choose([0, 2, 25]),
                face_points=choose([(8, 9, 10), (10, 10, 10), (1, 12, 3)]),
                close_threshold=choose([0, 4, 5, 12, 40]),
                max_loose=choose([None, None, 0, 1, 2, 3]),
                chinchon_points=choose([None, 0, -50]),
                rounds=choose([None, None, 1, 3]),
                layoffs=choose([False, True, True]),
                first_turn_close=choose([False, True]),
                score_limit=choose([15, 60]),
                max_turns=choose([3, 12, 40]),
                max_rounds=4,
            )


RULE_SETS = [*map(ce.Rules.parse, NAMED_RULES), *map(random_rules, range(24))]


def discard(card):
    return AT.action_names.index(f"discard {card}")


def close(card):
    return AT.action_names.index(f"close {card}")


def cards(hand):
    hand = ce.parse_hand(hand) if isinstance(hand, str) else int(hand)
    return [bit - (bit > 40) for bit in range(50) if hand >> bit & 1]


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
        last = action_mask.shape[1] // 2
        return np.where(action_mask[:, STOCK], STOCK, last - action_mask[:, last:1:-1].argmax(axis=1))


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
