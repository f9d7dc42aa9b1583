"""The run folder: what resuming accepts, and what survives a stop, a full disk or a file that is in use."""

import copy
import dataclasses
import errno
import json
import os
import pickle
import shutil
import signal
import threading
from pathlib import Path

import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_train._runs import export, keeper, processes
from chinchon_train._runs.folder import Checkpoint, read_checkpoint, resumed_settings, write_checkpoint
from chinchon_train._runs.loop import train
from helpers import SAMPLES, linear_policy

RULES = ce.Rules(score_limit=30, jokers=0)
TRACED = []


class Counter:
    """A trainee whose first bias counts its updates, so that any file shows which update it is from."""

    def __init__(self, settings, events):
        self.settings, self.events = settings, events
        self.model = self.network = nn.Linear(419, 84)
        nn.init.zeros_(self.network.weight), nn.init.zeros_(self.network.bias)
        self.network.bias.data[-1] = -1  # or the first update's logits would look like probabilities
        self.optimisers = []

    def deal(self, *purpose):
        pass

    def improve(self, progress):
        self.network.bias.data[0] += 1
        self.events.get(int(self.network.bias.data[0]), int)()
        return 1, {"kl": 0.0}


def run(folder, events=(), opponent="random", watch=None, **settings):
    """Four updates and two evaluations. `events` has what happens during an update, by its number."""
    budget = {} if settings.get("resume") else {"steps": 4, "evaluations": 2, "evaluation_matches": 2}
    settings = ct.PPOSettings(out=folder, opponent=opponent, **budget | settings)

    def build(settings, device):
        return Counter(settings, dict(events)), {str(settings.opponent): ca.load(settings.opponent)}

    return train("ppo", settings, build, watch=watch)[1]


def updates_in(policy):
    observation, mask = ce.Games().observe()
    stock, take = ca.load(policy).evaluate(observation, mask).probabilities[0, :2]
    return round(torch.tensor(stock / take).log().item())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"}


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    """Tracing a network and drawing a curve take a second each, and the runs here differ only in a bias."""
    trace = export._trace

    def remembered(forward):
        if not TRACED:
            TRACED.append(trace(forward))
        export._renew_weights(model := copy.deepcopy(TRACED[0]), forward)
        return model

    monkeypatch.setattr(export, "_trace", remembered)
    monkeypatch.setattr(keeper, "curve_of", lambda *_: b"a picture")


@pytest.fixture
def old_run(tmp_path):
    return shutil.copytree(SAMPLES / "run-1", tmp_path / "run")


def failing(monkeypatch, name, number):
    """Returns a function after which the file `name` can't be replaced."""
    replace = os.replace

    def refusing(source, target):
        if Path(target).name == name:
            raise OSError(number, os.strerror(number))
        replace(source, target)

    return lambda: (monkeypatch.setattr(os, "replace", refusing), monkeypatch.setattr(Path, "replace", refusing))


def test_a_run_keeps_its_rules_in_its_folder_its_policy_and_its_evaluations(tmp_path):
    assert run(tmp_path, rules="score_limit=30,jokers=0").evaluation.rules == RULES
    assert ca.load(tmp_path, rules=RULES).rules == RULES
    assert resumed_settings("ppo", ct.PPOSettings(out=tmp_path, resume=True))[0].rules == RULES
    with pytest.raises(ValueError, match="jokers=0,score_limit=30', which resuming cannot change to 'standard'"):
        run(tmp_path, resume=True, rules=ce.Rules())


@pytest.mark.parametrize("flags", [["--learning-rate", 0.003], ["--evaluations", 10], ["--rules", "jokers=0"]])
def test_the_command_refuses_to_resume_with_another_setting_even_the_default(command, old_run, flags):
    before = contents(old_run)
    assert "resuming cannot change" in command("chinchon-train", "selfplay", "--out", "run", "--resume", *flags).err
    assert contents(old_run) == before


def test_settings_know_a_default_that_was_asked_for_from_one_that_was_left_out(old_run):
    default = ct.SelfPlaySettings(out=old_run).learning_rate
    asked, left_out = (
        ct.SelfPlaySettings(out=old_run, resume=True, **more) for more in ({"learning_rate": default}, {})
    )
    stored, _ = resumed_settings("selfplay", pickle.loads(pickle.dumps(left_out)))
    assert stored.learning_rate == 0.01 != default
    assert resumed_settings("selfplay", ct.SelfPlaySettings(**vars(stored)))[0] == stored
    for settings in (asked, copy.deepcopy(asked), dataclasses.replace(stored, learning_rate=default)):
        with pytest.raises(ValueError, match=r"learning_rate = 0\.01"):
            resumed_settings("selfplay", settings)


def test_a_run_stores_the_lasting_name_of_the_champion_which_in_format_1_is_the_first(tmp_path, old_run):
    run(tmp_path / "new", opponent="Champion:temperature=1")
    stored = json.loads((tmp_path / "new" / "settings.json").read_text())["settings"]["opponent"]
    assert stored == f"{ca.load('champion').path.stem}:temperature=1"
    (path := old_run / "settings.json").write_text(path.read_text().replace('"start": null', '"start": "champion"'))
    settings, _ = resumed_settings("selfplay", ct.SelfPlaySettings(out=old_run, resume=True, start="champion"))
    assert settings.start == "champion-1"


def test_a_run_does_not_resume_against_another_policy_in_the_same_file(tmp_path):
    run(tmp_path / "run", opponent=(opponent := linear_policy(tmp_path / "p.onnx")))
    linear_policy(opponent, metadata={"is": "another"})
    with pytest.raises(ValueError, match="no longer the policy"):
        run(tmp_path / "run", opponent=opponent, resume=True)


class Editable:
    pick = 0

    def act(self, observation, action_mask):
        return action_mask.argmax(axis=1) + self.pick * action_mask[:, 0]


def test_a_run_does_not_resume_against_a_users_agent_that_has_been_edited(tmp_path, monkeypatch):
    run(tmp_path, opponent="test_runs:Editable", rules="max_turns=4,max_rounds=1")
    assert run(tmp_path, opponent="test_runs:Editable", resume=True).steps == 4
    before = contents(tmp_path)
    monkeypatch.setattr(Editable, "pick", 1)
    with pytest.raises(ValueError, match="test_runs:Editable is no longer the agent"):
        run(tmp_path, opponent="test_runs:Editable", resume=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("steps", "evaluated"), [(7, [3, 6, 7]), (40, [*range(4, 41, 4)])])
def test_by_default_a_short_run_is_evaluated_less_often(tmp_path, monkeypatch, steps, evaluated):
    monkeypatch.setattr(keeper, "STEPS_TO_EVALUATE", 3)
    assert [row["steps"] for row in run(tmp_path, steps=steps, evaluations=None).metrics] == evaluated


@pytest.mark.parametrize("settings", [ct.PPOSettings, ct.SelfPlaySettings, ct.ExploitSettings])
def test_a_settings_docstring_has_every_field_with_the_commands_help(settings):
    told = " ".join(settings.__doc__.split())
    assert all(f"{field.name}: {field.metadata['help']}" in told for field in dataclasses.fields(settings))


def rewritten(tensors=None, **figures):
    def damage(path):
        was = read_checkpoint(path.parent)
        rest = {"format": 1, **was._asdict(), **figures}
        del rest["tensors"]
        safetensors.torch.save_file((tensors or dict)(was.tensors), path, {"chinchon": json.dumps(rest)})

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (Path.unlink, "would write over its policy.onnx"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (lambda path: safetensors.torch.save_file({"other": torch.ones(1)}, path), "damaged"),
        (rewritten(lambda _: {}), "damaged"),
        (rewritten(lambda was: {name: tensor * torch.nan for name, tensor in was.items()}), "damaged"),
        (rewritten(lambda was: {name: tensor for name, tensor in was.items() if "bias" not in name}), "does not fit"),
        (rewritten(steps="many"), "damaged"),
        (rewritten(metrics=[{}]), "damaged"),
        (rewritten(format=99), "upgrade"),
        (lambda path: path.with_name("settings.json").write_text("[]"), "settings.json is damaged"),
    ],
)
def test_a_folder_without_a_sound_checkpoint_is_refused_and_left_alone(old_run, damage, cause):
    damage(old_run / "checkpoint.safetensors")
    before = contents(old_run)
    with pytest.raises(ValueError, match=cause):
        ct.selfplay(ct.SelfPlaySettings(out=old_run, resume=True))
    assert contents(old_run) == before


def test_one_changed_bit_in_a_checkpoint_is_found(tmp_path):
    run(tmp_path)
    stored = bytearray((path := tmp_path / "checkpoint.safetensors").read_bytes())
    stored[-9] ^= 1
    path.write_bytes(stored)
    with pytest.raises(ValueError, match="checksum"):
        run(tmp_path, resume=True)


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process that signals itself")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_request_to_stop_saves_the_update_in_hand_and_resuming_finishes(tmp_path, name):
    before = signal.signal(stop := getattr(signal, name), signal.SIG_DFL)

    def ask():
        assert signal.getsignal(stop) != signal.SIG_DFL, "the trainer does not handle it"
        signal.raise_signal(stop)

    try:
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path, {1: ask})
    finally:
        signal.signal(stop, before)
    assert read_checkpoint(tmp_path).steps == updates_in(tmp_path) == 1
    assert run(tmp_path, resume=True).steps == updates_in(tmp_path) == 4
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/kl")
    assert [event.step for event in logged] == [1, 2, 3, 4]


def test_a_full_disk_names_the_file_and_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*checkpoint\.safetensors'"):
        run(tmp_path, {3: failing(patch, "checkpoint.safetensors", errno.ENOSPC)})
    assert read_checkpoint(tmp_path).steps == updates_in(tmp_path) == 2
    assert not list(tmp_path.glob("*.partial"))
    assert run(tmp_path, resume=True).steps == updates_in(tmp_path) == 4


@pytest.mark.parametrize("name", ["metrics.csv", "curve.png", "policy.onnx"])
def test_training_goes_on_while_another_program_holds_a_file(tmp_path, monkeypatch, name):
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match=name):
        result = run(tmp_path, {3: failing(patch, name, errno.EACCES)})
    assert result.steps == read_checkpoint(tmp_path).steps == updates_in(result.policy) == 4
    run(tmp_path, resume=True)
    assert updates_in(tmp_path) == 4
    assert len((tmp_path / "metrics.csv").read_text().splitlines()) == 3


def test_a_checkpoint_that_was_held_up_is_written_when_it_is_free(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.warns(UserWarning, match="checkpoint"):
        run(tmp_path, {1: failing(patch, "checkpoint.safetensors", errno.EACCES), 3: patch.undo})
    assert read_checkpoint(tmp_path).steps == 4


def test_a_watcher_can_end_a_run_and_its_error_loses_nothing(tmp_path):
    assert run(tmp_path / "a", watch=lambda _, reached: reached.steps == 3).metrics[-1]["steps"] == 3
    with pytest.raises(ZeroDivisionError):
        run(tmp_path / "b", watch=lambda *_: 1 / 0)
    assert updates_in(tmp_path / "b") == 1


def test_a_folder_that_is_taken_is_refused_before_anything_is_built(old_run):
    with pytest.raises(ValueError, match="never overwritten"):
        train("ppo", ct.PPOSettings(out=old_run), pytest.fail)


def test_a_network_too_large_to_load_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_POLICY_BYTES", 100_000)
    with pytest.raises(ValueError, match="limit for a policy"):
        run(tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a GPU that fails")
@pytest.mark.parametrize(("ranks", "cause"), [("1", "'cuda:0' cannot be used"), ("2", "2 processes need a GPU each")])
def test_the_automatic_device_falls_back_to_the_cpu_and_says_so(monkeypatch, ranks, cause):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", ranks)
    with pytest.warns(UserWarning, match=f"on the CPU, as.*{cause}"), processes.joined("auto") as device:
        assert device.type == "cpu"
    with pytest.raises(ValueError, match="cannot be used"), processes.joined("cuda"):
        pass


def test_a_checkpoint_that_is_replaced_while_it_is_read_is_read_whole(tmp_path):
    def save(step):
        write_checkpoint(tmp_path, Checkpoint({"weight": torch.full([4], step)}, step, step, 0.0, []))

    save(0)
    (run := threading.Thread(target=lambda: [save(step) for step in range(300)])).start()
    try:
        while run.is_alive():
            found = read_checkpoint(tmp_path)
            assert found.tensors["weight"].tolist() == [found.steps] * 4
    finally:
        run.join()
