"""The tasks, the environment that they make, and the pins, as far as they can be tested with no network."""

import ast
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import project_venv
import pytest
import tasks
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from project_venv import ROOT, Venv

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


@pytest.fixture
def task(tmp_path, monkeypatch):
    """Runs a task with a real environment but no pip, and returns the commands that it would run there."""
    create, commands = project_venv.venv.create, []
    monkeypatch.setattr(project_venv.venv, "create", lambda folder, symlinks, **_: create(folder, symlinks=symlinks))
    monkeypatch.setattr(
        Venv,
        "run",
        lambda _, *words, **variables: commands.append(" ".join(map(str, [*variables.items(), *words]))),
    )

    def run(*arguments, folder=tmp_path / "env"):
        commands.clear()
        tasks.main([*arguments, "--venv", str(folder)])
        return list(commands)

    return run


def installs(commands):
    return [command for command in commands if "pip install" in command]


def pretend_another_python_made(folder, monkeypatch):
    monkeypatch.setattr(project_venv, "identify", lambda python: folder in Path(python).parents)


def test_the_demo_installs_the_pinned_trainer_alone_and_shows_progress(task):
    [command] = installs(task("demo"))
    assert command.endswith("--editable .[train]")
    assert "--constraint constraints.txt" in command
    assert "--quiet" not in command


def test_torch_alone_comes_first_from_the_index_that_is_named(task):
    torch, project = installs(task("demo", "--torch-index", "file:///cpu"))
    assert torch.endswith("--index-url file:///cpu --no-deps torch")
    assert "--index-url" not in project


def test_a_task_installs_only_when_a_part_is_missing_or_the_pins_changed(task, monkeypatch):
    ran_pip = [bool(installs(task(name))) for name in ("demo", "demo", "check-pins", "demo", "test", "soak")]
    assert ran_pip == [True, False, True, False, True, False]
    read = project_venv.read
    monkeypatch.setattr(project_venv, "read", lambda path: read(path) + "#" * (path.name == "constraints.txt"))
    assert installs(task("soak"))
    assert installs(task("demo"))


def test_an_install_that_failed_is_tried_again(task, monkeypatch):
    with monkeypatch.context() as offline:
        offline.setattr(Venv, "pip", lambda *_: sys.exit("no network"))
        with pytest.raises(SystemExit, match="no network"):
            task("demo")
    assert installs(task("demo"))


def test_bounds_runs_the_kernels_tests_with_the_checks_on(task):
    assert task("bounds")[-1] == "('NUMBA_BOUNDSCHECK', '1') pytest -m kernels"


@pytest.mark.parametrize("version", [(3, 9, 18), (3, 10, 13), (3, 15, 0)])
def test_an_unsupported_python_is_refused_before_anything_is_made(version, task, tmp_path, monkeypatch):
    with monkeypatch.context() as other:
        other.setattr(sys, "version_info", version)
        with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.14.*PYTHON=python3\.12"):
            task("demo")
    assert not (tmp_path / "env").exists()


@pytest.mark.parametrize("script", [tasks, project_venv])
def test_an_old_python_can_read_the_scripts_that_refuse_it(script):
    tree = ast.parse(Path(script.__file__).read_text("utf-8"), feature_version=(3, 7))
    imported = {alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names}
    assert imported <= sys.stdlib_module_names - {"tomllib"}


@pytest.mark.parametrize("change", ["python", "place"])
def test_our_environment_is_replaced_when_its_python_or_its_place_changes(change, task, tmp_path, monkeypatch):
    folder = tmp_path / "env"
    task("demo")
    (folder / "stale").touch()
    if change == "python":
        pretend_another_python_made(folder, monkeypatch)
    else:
        folder = folder.rename(tmp_path / "moved")
    assert installs(task("demo", folder=folder))
    assert not (folder / "stale").exists()


def test_somebody_elses_environment_is_used_with_its_python_and_never_deleted(task, tmp_path, monkeypatch):
    folder = tmp_path / "env"
    project_venv.venv.create(folder, symlinks=os.name != "nt")
    (folder / "theirs").touch()
    assert installs(task("demo"))
    pretend_another_python_made(folder, monkeypatch)
    with pytest.raises(SystemExit, match="an environment of another Python"):
        task("demo")
    assert (folder / "theirs").exists()


@pytest.mark.parametrize("name", [".", "thesis.tex"])
def test_what_is_no_environment_is_refused_and_left_as_it_was(name, task, tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(SystemExit, match="not a virtual environment"):
        task("demo", folder=tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize(("send", "how"), [("killpg", signal.SIGINT), ("kill", signal.SIGTERM)])
def test_a_program_that_is_stopped_has_time_to_save_and_ends_the_task(send, how):
    trainer = f"""if True:
        import os, signal, sys, time
        signal.signal({how}, lambda *_: (time.sleep(0.4), print("saved"), sys.exit(3)))
        time.sleep(0.3)
        os.{send}(os.getppid(), {how})
        time.sleep(10)"""
    runner = "import sys, project_venv; project_venv.Venv(sys.prefix).run('python', '-c', sys.argv[1])"
    command = [sys.executable, "-c", runner, trainer]
    done = subprocess.run(command, cwd=ROOT / "scripts", capture_output=True, text=True, start_new_session=True)
    assert done.stdout.endswith("saved\n")
    assert (done.returncode, done.stderr) == (1, "Stopped: python ended with status 3.\n")


@pytest.mark.skipif(not shutil.which("make"), reason="it needs make")
def test_make_hands_every_task_and_its_options_to_the_script():
    settings = ["PYTHON=echo", "VENV=v", "MINUTES=1", "DECISIONS=2", "TORCH_INDEX=i"]
    lines = subprocess.check_output(["make", "--silent", *tasks.TASKS, *settings], cwd=ROOT, text=True).splitlines()
    assert lines == [
        f"scripts/tasks.py {name} --venv v --torch-index i --minutes 1 --decisions 2" for name in tasks.TASKS
    ]


def test_the_tasks_know_every_extra():
    assert set(project_venv.EXTRAS) == set(PROJECT["project"]["optional-dependencies"])


def test_every_requirement_has_a_pin_within_its_range():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = [line.split()[0].split("==") for line in lines if "==" in line]
    lists = [PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"].values()]
    for requirement in (
        Requirement(line) for lines in [*lists, *PROJECT["dependency-groups"].values()] for line in lines
    ):
        versions = [version for name, version in pins if name == canonicalize_name(requirement.name)]
        assert any(version in requirement.specifier for version in versions), f"run `make pins` for {requirement}"


def test_the_base_install_has_psutil_which_loky_needs_and_admits_the_gymnasium_of_rllib():
    ranges = {needs.name: needs.specifier for needs in map(Requirement, PROJECT["project"]["dependencies"])}
    assert "psutil" in ranges
    assert "1.2.2" in ranges["gymnasium"]
