"""The direction of imports, and how kernels compile."""

import ast
import collections
import graphlib
import importlib.util
import re

import numpy as np
import pytest

import chinchon_env as ce
from chinchon_env.kernels import batch, cache
from helpers import GREEDY, ROOT, python

FOLDERS = {
    "chinchon_env": ROOT / "chinchon_env",
    "chinchon_agents": ROOT / "agents" / "chinchon_agents",
    "chinchon_train": ROOT / "train" / "chinchon_train",
}
FILES = {
    ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in FOLDERS.values()
    for path in folder.rglob("*.py")
}
TREES = {module: ast.parse(path.read_text("utf-8")) for module, path in FILES.items()}


def names_imported(module):
    """Every import, those inside functions and for type checkers too."""
    home = module if FILES[module].stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), home)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def imports(module):
    return {name if name in FILES else name.rpartition(".")[0] or name for name in names_imported(module)}


def package_of(name):
    return name.split(".")[0]


def test_there_is_no_circle_of_imports():
    graph = {module: imports(module) & FILES.keys() for module in FILES}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("chinchon_env.kernels.play") < order.index("chinchon_env._core.games")


@pytest.mark.parametrize(
    ("importer", "barred"),
    [
        ("chinchon_env", r"chinchon_agents|chinchon_train|torch"),
        ("chinchon_agents", r"chinchon_train|torch"),
        (r"chinchon_env\.(?!_pictures)", r"chinchon_env\._pictures"),
        (r"chinchon_env\.(kernels|plumbing)", r"chinchon_env\._"),
    ],
)
def test_imports_point_one_way(importer, barred):
    imported = {name for module in FILES if re.match(importer, module) for name in imports(module)}
    assert "numpy" in imported
    assert not [name for name in imported if re.match(barred, name)]


def test_a_folder_of_the_agents_imports_only_those_before_it():
    order = ["network", "_players", "_search", "_exact", "_loading", "_luck", "_arena", "_analysis"]
    order += ["_table", "_commands"]
    assert {path.parent.name for path in FOLDERS["chinchon_agents"].glob("*/__init__.py")} == set(order)
    for place, folder in enumerate(order):
        imported = {
            name for module in FILES if module.startswith(f"chinchon_agents.{folder}") for name in imports(module)
        }
        assert not [
            name for name in imported if re.match(rf"chinchon_agents\.({'|'.join([*order[place + 1 :], '$'])})\b", name)
        ]


def test_no_two_classes_share_a_name():
    classes = [node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)]
    assert [name for name, count in collections.Counter(classes).items() if count > 1] == []


def test_no_package_reaches_into_anothers_private_parts():
    allowed = r"chinchon_\w+(\.[a-zA-Z]\w*)?|chinchon_env\.plumbing\.[a-zA-Z]\w*"
    allowed += r"|chinchon_(env\.kernels|agents\.network|agents\.stored)(\.[a-zA-Z]\w*)+"
    foreign = {
        (module, name)
        for module in FILES
        for name in names_imported(module)
        if package_of(name) in FOLDERS.keys() - {package_of(module)}
    }
    assert ("chinchon_agents._loading.finding", "chinchon_env.Rules") in foreign
    assert not [(module, name) for module, name in foreign if not re.fullmatch(allowed, name)]


def test_only_the_core_uses_the_private_members_of_its_classes():
    games = ce.Games(history=True)
    things = games, games.position(), ce.MatchRecord.from_games(games), ce.Driver(GREEDY)
    private = {name for thing in things for name in dir(thing) if re.fullmatch(r"_[a-z]\w*[a-z]", name)}
    used = {
        (module, node.attr)
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in private and package_of(module) != "chinchon_env"
        if re.search(r"(games|record|position|driver)$", ast.unparse(node.value))
    }
    assert "_state" in private
    assert not used


def test_kernels_call_only_kernels_as_the_cache_is_keyed_on_those():
    core = FILES["chinchon_env.kernels"].parent
    for module in (module for module in FILES if ".kernels." in module):
        keyed_on = cache._sources(FILES[module].parent, module.rpartition(".")[0]).keys() | {*core.glob("*.py")}
        ours = {name for name in imports(module) & FILES.keys() if name != "chinchon_env.plumbing"}
        assert {FILES[name] for name in ours} <= keyed_on, module


def test_the_referee_shares_no_code_with_the_package():
    for name in ("referee.py", "every_history.py"):
        assert not re.search(r"(import|from) (chinchon|helpers)", (ROOT / "tests" / name).read_text("utf-8"))


def test_heavy_libraries_load_only_when_used():
    heavy = {"torch", "matplotlib", "onnxruntime", "pyspiel"}
    code = f"import sys, chinchon_train; print(*sorted({heavy} & sys.modules.keys()))"
    assert python(code).stdout == "\n"


def test_a_step_compiles_once_whatever_it_is_given():
    for n, threads, rules in ((1, 1, None), (2048, 2, ce.Rules(jokers=0))):
        games = ce.Games(n, threads=threads, rules=rules).copy()
        for dtype in (np.int64, np.int32, np.uint8):
            games.step(np.repeat(GREEDY.act(*games.observe()).astype(dtype), 2)[::2])
            games.reset(games.to_move < 0)
            games.observe(1)
    assert [len(kernel.signatures) for kernel in (batch.step, batch.observe, batch.reset)] == [1, 1, 1]
