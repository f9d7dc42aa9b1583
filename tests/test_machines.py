"""Other people's machines, by mocks: shared folders, containers, Windows and GPUs."""

import errno
import importlib
import os
import random
import tempfile
import tomllib
import types
from pathlib import Path

import numba
import numpy as np
import pytest
import torch
from packaging.requirements import Requirement
from rich.text import Text

import chinchon_agents as ca
import chinchon_train as ct
from chinchon_env import plumbing
from chinchon_env.kernels import cache, waiting
from chinchon_train._runs import loop, processes
from helpers import ROOT, linear_policy


def refuse(*_, **__):
    raise PermissionError(errno.EPERM, "Operation not permitted")


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """Where the core's kernels would be kept, asked afresh each time."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(waiting.WAIT, "later", waiting.WAIT.later)
    return lambda: cache.cache_folder.__wrapped__(Path(cache.__file__).parent, cache.__package__)


def test_each_kind_of_processor_has_a_cache_folder_of_its_own(cache_folder, monkeypatch):
    own, again = cache_folder(), cache_folder()
    monkeypatch.setattr(type(cache.cpu_target.target_context.codegen()), "magic_tuple", lambda _: ("another", "", ""))
    assert own == again != cache_folder()


def test_with_no_home_folder_nothing_is_cached(cache_folder, monkeypatch):
    def homeless(*_):
        raise RuntimeError("Could not determine home directory")

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr("platformdirs.user_cache_dir", homeless)
    assert cache_folder() is None


def test_a_denied_folder_is_tried_once_and_not_by_tempfile(cache_folder, tmp_path, monkeypatch):
    plumbing.try_writing_in(tmp_path)
    assert not list(tmp_path.iterdir())
    tries = []
    with monkeypatch.context() as patch:
        patch.setattr(tempfile, "TemporaryFile", pytest.fail)
        patch.setattr(os, "open", lambda *asked: tries.append(asked) or refuse())
        with pytest.raises(ValueError, match="not permitted"):
            plumbing.check_writable(tmp_path / "file")
        assert cache_folder() is None
    assert len(tries) == 2


def test_a_file_is_replaced_where_chmod_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(os, "chmod", refuse)
    plumbing.write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]


def test_threads_keep_within_a_containers_quota(monkeypatch, request):
    threads = []
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 64)
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    monkeypatch.delenv("OMP_NUM_THREADS")
    plumbing.cores.cache_clear()
    request.addfinalizer(plumbing.cores.cache_clear)
    with loop._torch_set_up(None, 256):
        assert (plumbing.cores(), plumbing.default_threads(), threads) == (3, 3, [3])


@pytest.mark.parametrize("classic", [False, True])
def test_the_classic_windows_console_gets_no_escape_codes(monkeypatch, capsys, classic):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: classic)
    plumbing.out(Text("7c", style="bold red"))
    assert (capsys.readouterr().out == "7c\n") == classic


@pytest.mark.parametrize(("others_failed", "kind"), [(0, "cuda"), (1, "cpu")])
@pytest.mark.filterwarnings("ignore:training on the CPU, as another process")
def test_under_torchrun_a_process_opens_only_its_own_gpu_and_all_choose_alike(monkeypatch, others_failed, kind):
    opened, one = [], torch.ones(1, 1)

    class OnGpu(torch.Tensor):
        device = torch.device("cuda:2")

    for name, value in {"LOCAL_RANK": "2", "LOCAL_WORLD_SIZE": "4"}.items():
        monkeypatch.setenv(name, value)
    cuda = types.SimpleNamespace(
        is_available=lambda: True, device_count=lambda: 4, set_device=lambda device: opened.append(f"set {device}")
    )
    monkeypatch.setattr(torch, "cuda", cuda)
    monkeypatch.setattr(torch, "ones", lambda *_, device: opened.append(device) or one.as_subclass(OnGpu))
    monkeypatch.setattr(processes, "add_up", lambda failed: [failed + others_failed])
    with processes.joined("auto") as device:
        assert (opened, device.type) == (["set cuda:2", "cuda:2"], kind)


SHORT = {"steps": 1, "games": 4, "horizon": 4, "batches": 1, "evaluation_matches": 2, "threads": 1, "width": 32}


@pytest.mark.parametrize(
    "call",
    [
        lambda _: ct.load_network("champion-1"),
        lambda out: ct.selfplay(ct.SelfPlaySettings(out=out, **SHORT)),
        lambda out: ct.ppo(ct.PPOSettings(out=out, **SHORT)),
    ],
    ids=["load_network", "selfplay", "ppo"],
)
def test_a_users_generators_are_left_as_they_were_on_every_device(tmp_path, monkeypatch, call):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    before, gpu_seeds = states(), []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", gpu_seeds.append)
    call(tmp_path)
    assert not gpu_seeds
    assert states() == before


def test_onnx_runtimes_own_switch_for_telemetry_is_off_too(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    switched = []
    monkeypatch.setattr(importlib.import_module("onnxruntime"), "disable_telemetry_events", lambda: switched.append(1))
    ca.load(linear_policy(tmp_path / "p.onnx"))
    assert switched


@pytest.mark.parametrize(("name", "version"), [("filelock", "3.20.3"), ("onnxruntime", "1.22")])
def test_a_version_that_is_known_to_fail_is_not_installed(name, version):
    needs = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    assert version not in next(need for need in needs if need.name == name).specifier
