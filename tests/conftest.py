import io
import os
import signal
import sys
import types
import warnings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run one process a core

import pytest
from hypothesis import HealthCheck, settings

from chinchon_agents._search import odds

odds.ROUNDS = 200  # tests meet many house rules, and those that judge the chance by score set this back
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")
# Background jobs ignore Ctrl-C, and `nohup` a hang-up. Commands that tests stop would inherit that, but not a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_sessionfinish(session):
    """`make bounds` is only worth its name if its tests reach every kernel that Python calls."""
    from chinchon_env.kernels import jit

    if session.config.option.markexpr == "kernels" and not session.config.option.file_or_dir:
        unused = [f"{entry.__module__}.{entry.__name__}" for entry in jit.ENTRIES if not entry.signatures]
        if unused:
            pytest.exit(f"no test marked kernels runs {', '.join(sorted(unused))}", 1)


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `chinchon` or `chinchon-train` in this process, in an empty folder."""
    from chinchon_agents._commands.cli import main as chinchon
    from chinchon_train._cli import main as train

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chinchon_env.kernels.waiting._QUIET", 1e9)  # what compiles depends on the tests before

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", [str(argument) for argument in arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            {"chinchon": chinchon, "chinchon-train": train}[arguments[0]]()
        out, err = capsys.readouterr()
        return types.SimpleNamespace(status=ended.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def _chromium():
    import browsing

    if not (browsing.CHROMIUM and browsing.DRIVER):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the pages need a browser: install chromium and chromedriver, as by apt install chromium chromium-driver"
        )
    with browsing.chromium() as browser:
        yield browser


@pytest.fixture
def browser(_chromium):
    """An English desktop's browser. A script that raises fails the test."""
    _chromium.be()
    yield _chromium
    _chromium.execute_script("try { localStorage.clear(); sessionStorage.clear(); } catch {}")
    _chromium.get("about:blank")
    assert not [entry for entry in _chromium.get_log("browser") if entry["source"] != "network"]


@pytest.fixture
def quick_coach(monkeypatch):
    monkeypatch.setattr("chinchon_agents._table.coach.AGENT", "master:guesses=4")
