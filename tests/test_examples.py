"""The scripts in train/examples run from a copy, learn, and use public names alone."""

import ast
import os
import runpy
import shutil
import socket
import subprocess
import sys
import types
from pathlib import Path

import platformdirs
import pytest
import torch

import chinchon_agents as ca
import chinchon_train as ct
from helpers import ROOT

EXAMPLES = ROOT / "train" / "examples"
RLLIB_PYTHON = Path(os.environ.get("RLLIB_VENV", ROOT / ".venv-rllib")) / "bin" / "python"


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Runs a copy of an example as a command, and returns its names."""

    def run(name, *arguments, run_name="__main__"):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return types.SimpleNamespace(**runpy.run_path(str(shutil.copy(EXAMPLES / name, tmp_path)), run_name=run_name))

    return run


def points(agent):
    return ca.duel(agent, "greedy", matches=1000, seed=0).points


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_uses_public_names_alone(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    imported = [getattr(node, "module", None) or node.names[0].name for node in nodes if hasattr(node, "names")]
    assert {name for name in imported if "chinchon" in name} <= {"chinchon_env", "chinchon_agents", "chinchon_train"}
    used = [node for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") != "self"]
    assert {node.attr for node in used if node.attr.startswith("_")} <= {"__init__"}


def test_self_play_learns_and_writes_a_policy(script):
    example = script("selfplay_ppo.py", "--steps", 100_000, "--matches", 2)
    assert points("selfplay.onnx").low > points(ct.as_agent(example.Network())).high


def test_self_play_pays_each_seat_along_its_own_decisions(script):
    example = script("selfplay_ppo.py", run_name="example")
    # Seat 1 discards, seat 0 draws and closes for +3, and seat 1 draws in a new round.
    seats, values, over = [1, 0, 0, 1], [0.5, 1.0, 2.0, 0.25], [False, False, True, False]
    rewards = [[0, 0], [0, 0], [3.0, -3.0], [0, 0]]
    rollout = example.Rollout(*[None] * 4, *(torch.tensor(part)[:, None] for part in (values, seats, rewards, over)))
    advantages = example.advantages_of(rollout, torch.tensor([[-1.0, 1.0]]))
    assert advantages[:, 0].tolist() == pytest.approx([-3 - 0.5, 2 - 1 + example.GAE_LAMBDA * (3 - 2), 3 - 2, 1 - 0.25])


def test_the_recurrent_policy_learns_and_reaches_the_arena(script, capsys):
    example = script("recurrent_ppo.py", "--steps", 60_000, "--matches", 2)
    assert "Network against greedy" in capsys.readouterr().out
    assert points(ct.as_agent(example.trained)).low > points(ct.as_agent(example.Network())).high


def test_ray_is_not_started_where_there_is_a_network(script, monkeypatch, capsys):
    monkeypatch.setattr(socket, "if_nameindex", lambda: [(1, "lo"), (2, "eth0")])
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SystemExit):
        script("rllib_ppo.py")
    assert "could reach the network" in capsys.readouterr().err


@pytest.mark.skipif(
    not RLLIB_PYTHON.exists(),
    reason="RLlib needs an environment of its own: the first lines of train/examples/rllib_ppo.py make one",
)
def test_rllib_learns_with_masks_where_there_is_only_loopback(tmp_path):
    alone = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*alone, "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    homes = {"HOME": str(tmp_path), "XDG_CACHE_HOME": platformdirs.user_cache_dir()}  # Ray writes to its home
    command = [*alone, RLLIB_PYTHON, EXAMPLES / "rllib_ppo.py", "--steps", "10000", "--matches", "200"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280, check=True, env=os.environ | homes)
    assert float(done.stdout.split("win rate")[1].split("%")[0]) > 10  # a network that has learned nothing wins none
