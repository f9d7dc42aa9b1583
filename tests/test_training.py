import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

import chinchon_agents as ca
import chinchon_train as ct
from chinchon_env.plumbing import write_atomically
from chinchon_train._runs import folder as _files
from helpers import SAMPLES, executable, python

SMALL = {"games": 64, "horizon": 16, "batches": 2, "evaluations": 1, "evaluation_matches": 20, "threads": 1}
TINY_NETWORK = {"width": 8, "depth": 1}


def flags(**settings):
    return [str(word) for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]


@pytest.mark.slow
def test_ppo_learns_and_leaves_a_run_folder_that_is_never_overwritten(command, tmp_path):
    done = command(
        "chinchon-train", "ppo", *flags(out="run", steps=100_000, games=128, batches=8, evaluations=2, threads=1)
    )
    assert done.status == 0
    assert ca.duel("run", "random", matches=200, seed=0).interval[0] > 0.9
    files = {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir() if path.is_file()}
    assert files.keys() == {
        ".lock",
        "settings.json",
        "checkpoint.safetensors",
        "metrics.csv",
        "curve.png",
        "policy.onnx",
    }
    assert len(EventAccumulator("run/tensorboard").Reload().Scalars("evaluation/win_rate")) == 2
    assert "never overwritten" in command("chinchon-train", "ppo", "--out", "run").err
    assert "cannot change" in command("chinchon-train", "ppo", "--out", "run", "--resume", "--seed", 5).err
    assert "not of selfplay" in command("chinchon-train", "selfplay", "--out", "run", "--resume").err
    assert all((tmp_path / "run" / name).read_bytes() == content for name, content in files.items())


def test_ppo_trains_under_other_rules_on_a_rollout_that_its_batches_do_not_divide(command):
    settings = SMALL | {"batches": 3, "rules": "jokers=0"}
    done = command("chinchon-train", "ppo", *flags(out="run", steps=1, width=8, **settings))
    assert (done.status, done.out.splitlines()[-1]) == (0, "The rules were jokers=0.")


@pytest.mark.parametrize("trainer", ["ppo", "selfplay"])
def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_policy(command, trainer):
    done = command("chinchon-train", trainer, *flags(out="run", steps=99_999, learning_rate=1e30, width=32, **SMALL))
    assert (done.status, "not finite" in done.err) == (1, True)
    assert ca.duel("run", "random", matches=2).matches == 2


@pytest.mark.slow
def test_ctrl_c_leaves_a_policy_and_after_kill_9_the_run_goes_on_from_its_checkpoint(tmp_path):
    run = tmp_path / "run"

    def stop_after_progress(how, *arguments):
        before = _files.read_checkpoint(run)
        with subprocess.Popen(
            [executable("chinchon-train"), "selfplay", "--out", run, *arguments], stderr=subprocess.PIPE
        ) as process:
            try:
                while process.poll() is None and not (
                    (now := _files.read_checkpoint(run)) and now.steps > (before.steps if before else 0)
                ):
                    time.sleep(0.02)
                with pytest.raises(ValueError, match="another run"):
                    _files.claim(run)
                process.send_signal(how)
                assert b"Traceback" not in process.communicate(timeout=100)[1]
            finally:
                process.kill()  # or a failure would wait for the whole run
        assert ca.duel(run, "random", matches=2).matches == 2
        return process.returncode, _files.read_checkpoint(run)

    status, first = stop_after_progress(
        signal.SIGINT, *flags(steps=10**7, **SMALL | TINY_NETWORK | {"evaluations": 1000})
    )
    assert status == 130
    _, second = stop_after_progress(signal.SIGKILL, "--resume")
    assert second.steps == 1024 * second.updates > first.steps
    assert second.tensors["optimiser/0/0/step"] == 2 * second.updates
    assert second.metrics[: len(first.metrics)] == first.metrics


class Activated(nn.Module):
    def __init__(self, activation):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(419, 8), nn.BatchNorm1d(8), activation, nn.Linear(8, 85))

    def forward(self, observation):
        return self.layers(observation).split(84, 1)


def test_resuming_refuses_a_module_of_the_same_shapes_that_computes_otherwise_and_changes_nothing(tmp_path):
    ct.selfplay(ct.SelfPlaySettings(out=tmp_path, steps=1, **SMALL), network=Activated(nn.ReLU()))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    weights = (other := Activated(nn.LeakyReLU())).layers[0].weight.clone()
    with pytest.raises(ValueError, match="network is not the one"):
        ct.selfplay(ct.SelfPlaySettings(out=tmp_path, resume=True), network=other)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert torch.equal(other.layers[0].weight, weights)
    assert ct.selfplay(ct.SelfPlaySettings(out=tmp_path, resume=True), network=Activated(nn.ReLU())).steps == 1024


def test_a_file_is_whole_even_if_its_writer_dies(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", b"old")
    monkeypatch.setattr(os, "fsync", sys.exit)
    with pytest.raises(SystemExit):
        write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"old"


def test_the_sample_run_of_format_1_opens_plays_and_resumes(tmp_path):
    shutil.copytree(SAMPLES / "run-1", tmp_path / "run")
    before = _files.read_checkpoint(tmp_path / "run")
    assert ca.duel(tmp_path / "run", "random", matches=40, seed=0).win_rate > 0.9
    result = ct.selfplay(ct.SelfPlaySettings(out=tmp_path / "run", resume=True, threads=1))
    assert result.steps == 8192 > before.steps > 0
    assert result.metrics[: len(before.metrics)] == before.metrics


@pytest.mark.filterwarnings("ignore:.*other rules")
def test_the_sample_run_of_format_2_opens_plays_and_resumes(tmp_path):
    shutil.copytree(SAMPLES / "run-2", tmp_path / "run")
    before, rules = _files.read_checkpoint(tmp_path / "run"), ca.load(SAMPLES / "run-2", rules="score_limit=50").rules
    result = ct.ppo(ct.PPOSettings(out=tmp_path / "run", resume=True, threads=1))
    assert (result.steps, result.evaluation.agents[1], result.evaluation.rules) == (2048, "champion-1", rules)
    assert (before.steps, rules.describe(), result.metrics[:1]) == (1024, "score_limit=50", before.metrics)


@pytest.mark.parametrize("kept", ["run-2-selfplay", "run-2-looking-ahead"])
def test_a_sample_self_play_run_of_format_2_resumes_with_its_opponents(kept, tmp_path):
    shutil.copytree(SAMPLES / kept, tmp_path / "run")
    before = _files.read_checkpoint(tmp_path / "run")
    result = ct.selfplay(ct.SelfPlaySettings(out=tmp_path / "run", resume=True, threads=1))
    assert result.steps >= 8192 > before.steps > 0
    assert result.metrics[: len(before.metrics)] == before.metrics


UNDER_TORCHRUN = """
import os, torch
from chinchon_train import _cli
from chinchon_train._selfplay import learner as _learner

improve = _learner.Learner.improve

def spy(self, progress):
    result = improve(self, progress)
    torch.save((self.network.state_dict(), self.rollout.games.observe()[0].tolist()), f"process{os.environ['RANK']}.pt")
    return result

_learner.Learner.improve = spy
_cli.main()
"""


@pytest.mark.slow
def test_two_processes_under_torchrun_have_their_own_deals_and_equal_weights(tmp_path):
    (command := tmp_path / "command.py").write_text(UNDER_TORCHRUN)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [executable("torchrun"), *flags(nproc_per_node=2, master_addr="127.0.0.1", master_port=port), command]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    arguments = flags(out="run", steps=8192, device="cpu", **SMALL)
    subprocess.run([*launch, "selfplay", *arguments], cwd=tmp_path, check=True, timeout=250, env=os.environ | loopback)
    (weights, deals), (other_weights, other_deals) = (torch.load(tmp_path / f"process{rank}.pt") for rank in (0, 1))
    assert all(torch.equal(weights[name], other_weights[name]) for name in weights)
    assert not any(row in other_deals for row in deals)
    assert _files.read_checkpoint(tmp_path / "run")[1:3] == (4, 8192)


def test_without_the_extra_the_command_says_how_to_install_it():
    code = """
import sys
sys.modules["torch"] = None
sys.argv = ["chinchon-train", "ppo", "--out", "unused"]
from chinchon_train._cli import main
try:
    main()
except SystemExit as stop:
    print(stop.code)
"""
    done = python(code)
    assert done.stdout == "2\n"
    assert "pip install '.[train]'" in done.stderr
