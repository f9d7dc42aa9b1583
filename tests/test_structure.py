"""The direction of imports, and how kernels compile."""

import ast
import importlib.util
import re

import numpy as np
import pytest

import chinchon_env as ce
from chinchon_env.kernels import batch
from helpers import GREEDY, ROOT, python

FOLDERS = {
    "chinchon_env": ROOT / "chinchon_env",
    "chinchon_agents": ROOT / "agents" / "chinchon_agents",
    "chinchon_train": ROOT / "train" / "chinchon_train",
}


def imports(package, pattern="**/*.py"):
    for path in FOLDERS[package].glob(pattern):
        home = ".".join(path.parent.relative_to(FOLDERS[package].parent).parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield importlib.util.resolve_name("." * node.level + (node.module or ""), home)


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("chinchon_env", {"chinchon_agents", "chinchon_train", "torch"}),
        ("chinchon_agents", {"chinchon_train", "torch"}),
    ],
)
def test_imports_point_from_train_to_agents_to_env(package, barred):
    imported = {name.split(".")[0] for name in imports(package)}
    assert "numpy" in imported
    assert not imported & barred


@pytest.mark.parametrize("package", ["chinchon_env", "chinchon_agents"])
def test_kernels_import_only_kernels_as_the_cache_is_keyed_on_those(package):
    ours = [name for name in imports(package, "**/kernels/*.py") if name.startswith("chinchon")]
    assert {"kernels" in name.split(".") for name in ours} == {True}


def test_the_referee_shares_no_code_with_the_package():
    assert not re.search(r"(import|from) (chinchon|helpers)", (ROOT / "tests" / "referee.py").read_text("utf-8"))


def test_heavy_libraries_load_only_when_used():
    code = "import sys, chinchon_train; print(*sorted({'torch', 'matplotlib', 'onnxruntime'} & sys.modules.keys()))"
    assert python(code).stdout == "\n"


def test_a_step_compiles_once_whatever_it_is_given():
    for n, threads, rules in ((1, 1, None), (2048, 2, ce.Rules(jokers=0))):
        games = ce.Games(n, threads=threads, rules=rules).copy()
        for dtype in (np.int64, np.int32, np.uint8):
            games.step(np.repeat(GREEDY.act(*games.observe()).astype(dtype), 2)[::2])
            games.reset(games.to_move < 0)
            games.observe(1)
    assert [len(kernel.signatures) for kernel in (batch.step, batch.observe, batch.reset)] == [1, 1, 1]
