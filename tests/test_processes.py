"""Threads, forks, and the compile cache."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import chinchon_env as ce
from helpers import GREEDY, ROOT, advance, executable, python


def test_separate_games_run_safely_on_separate_threads():
    def final(seed, threads=2):
        return advance(ce.Games(1024, seed=seed, threads=threads), 60, GREEDY).observe()[0].tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(final, range(4))) == [final(seed, threads=1) for seed in range(4)]


CHILDREN = """
import functools, multiprocessing, sys
import gymnasium, numpy as np
import chinchon_agents as ca, chinchon_env as ce

def make(opponent):
    ce.Games(2048, threads=2).observe()
    return gymnasium.make("chinchon_env:Chinchon-v0", opponent=opponent, episode="round", on_illegal="raise")

if __name__ == "__main__":
    import torch
    from stable_baselines3.common.vec_env import SubprocVecEnv

    torch.set_num_threads(2)
    torch.ones(500, 500) @ torch.ones(500, 500)
    champion = ca.load("champion")
    champion.act(*ce.Games(2048, threads=2).observe())
    makers = [functools.partial(make, champion)]
    for method in ("fork", "spawn"):
        env, ended = gymnasium.vector.AsyncVectorEnv(makers, context=method), 0
        _, info = env.reset(seed=0)
        for _ in range(60):
            _, _, done, _, info = env.step(info["action_mask"].argmax(1))
            ended += done.sum()
        env.close()
        env = SubprocVecEnv(makers, method)
        env.seed(0)
        env.reset()
        print(ended, sum(env.step(np.stack(env.env_method("action_masks")).argmax(1))[2].sum() for _ in range(60)))
        env.close()
"""


@pytest.mark.slow
def test_children_work_under_fork_and_spawn_after_threads_a_policy_and_torch(tmp_path):
    (tmp_path / "children.py").write_text(CHILDREN)
    done = subprocess.run([sys.executable, "children.py"], cwd=tmp_path, capture_output=True, text=True, timeout=250)
    assert done.returncode == 0, done.stderr
    forked, spawned = done.stdout.splitlines()
    assert forked == spawned
    assert min(map(int, forked.split())) >= 3


DEADWOOD = "import chinchon_env as ce; ce.kernels.waiting._QUIET = 0; print(ce.deadwood('1o 2o 3o Kb'))"


@pytest.mark.slow
def test_two_processes_may_compile_at_once_and_the_cache_is_never_stale_or_stuck(tmp_path):
    shutil.copytree(ROOT / "chinchon_env", tmp_path / "chinchon_env")

    def run(_=None):
        done = python(DEADWOOD, cwd=tmp_path, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
        return int(done.stdout), "compiling" in done.stderr

    with ThreadPoolExecutor(2) as pool:
        assert max(pool.map(run, range(2))) == (10, 1)
    assert run() == (10, 0)
    for suffix in ("nbc", "nbi"):  # a cut file is compiled again, and mended
        files = [*(tmp_path / "cache").rglob(f"*.{suffix}")]
        assert len(files) == 2  # the caller, and what it calls
        for cached in files:
            cached.write_bytes(cached.read_bytes()[: 30 * (suffix == "nbc")])
            assert run() == (10, 1)
    assert run() == (10, 0)
    solver = tmp_path / "chinchon_env" / "kernels" / "melds.py"
    solver.write_text(solver.read_text().replace("MIN_MELD = 3", "MIN_MELD = 4"))
    assert run() == (16, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it relies on the XDG folders")
def test_it_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    done = python(DEADWOOD, env={"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path / "file" / "cache")})
    assert (done.stdout, "set NUMBA_CACHE_DIR" in done.stderr) == ("10\n", True)


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_it_runs_when_the_caches_disk_is_full(tmp_path):
    code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); {DEADWOOD}"
    assert python(code, env={"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}).stdout == "10\n"


def test_with_the_compiler_switched_off_the_message_names_the_cause():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([executable("chinchon"), "hand", "1o"], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), "NUMBA_DISABLE_JIT" in done.stderr) == (2, 1, True)


AFTER_COMPILING = """
import importlib, pkgutil, chinchon_agents, chinchon_env, chinchon_train
from chinchon_env.kernels import cache, jit
for package in (chinchon_env, chinchon_agents, chinchon_train):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if ".kernels." in module.name and not module.name.endswith("examples"):  # those train luck's own networks
            importlib.import_module(module.name)
for entry in jit.ENTRIES:
    cache.keep_compiled(entry)
    if not entry._cache._cache_file._load_index():
        print(entry.__module__, entry.__name__)
"""


@pytest.mark.slow
def test_after_chinchon_compile_every_kernel_is_in_the_cache(tmp_path):
    empty = {"NUMBA_CACHE_DIR": str(tmp_path)}
    compile = "import sys; from chinchon_agents._commands.cli import main; sys.argv[1:] = ['compile']; main()"
    assert str(tmp_path) in python(compile, env=empty).stdout
    assert python(AFTER_COMPILING, env=empty).stdout == ""
