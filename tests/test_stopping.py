"""The commands under real signals, closed pipes and other people's terminals."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from helpers import GREEDY, executable, python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these are POSIX signals and terminals")
CHATTY = """
import os
class Bot:
    def reseed(self, seed):
        print("thinking")
        os.write(1, b"aloud")
    def act(self, observation, mask):
        return mask.argmax(1)
"""


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def endless_duel(folder, *options):
    (folder / "mine.py").write_text(CHATTY)
    arguments = ["duel", "greedy", "mine:Bot", "--matches", "99999999", "--json", "--record", "m.jsonl", *options]
    with (
        (folder / "err").open("wb") as err,
        subprocess.Popen([executable("chinchon"), *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=err) as duel,
    ):
        try:
            record = folder / "m.jsonl"
            wait_until(lambda: duel.poll() is not None or (record.exists() and record.read_bytes().count(b"\n") > 60))
            yield duel
        finally:
            duel.kill()


@pytest.mark.parametrize(("stop", "workers"), [pytest.param("SIGINT", "2", marks=pytest.mark.slow), ("SIGTERM", "1")])
def test_a_stopped_duel_writes_its_files_and_prints_only_its_result(tmp_path, stop, workers):
    with endless_duel(tmp_path, "--workers", workers, "--csv", "r.csv") as duel:
        assert psutil.Process(duel.pid).memory_info().rss < 600 << 20
        duel.send_signal(getattr(signal, stop))
        result, err = json.loads(duel.communicate(timeout=100)[0]), (tmp_path / "err").read_text()
    assert (duel.returncode, result["interrupted"], "Traceback" in err, "thinking" in err) == (130, True, False, True)
    assert 0 < result["matches"] == len((tmp_path / "r.csv").read_text().splitlines()) - 1
    assert sum(1 for _ in ce.read_records(tmp_path / "m.jsonl")) >= result["matches"]


@pytest.mark.slow
def test_workers_end_with_a_parent_that_is_killed(tmp_path):
    def gone(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    with endless_duel(tmp_path, "--workers", "2") as duel:
        children = psutil.Process(duel.pid).children(recursive=True)
        duel.kill()
        assert len(children) >= 2
        wait_until(lambda: all(map(gone, children)))


def test_closing_the_terminal_saves_the_match(tmp_path):
    import pty

    ours, theirs = pty.openpty()
    in_terminal = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY); import chinchon_agents.__main__"
    arguments = [sys.executable, "-c", in_terminal, "play", "--against", "greedy", "--seed", "1"]
    with subprocess.Popen(
        arguments, cwd=tmp_path, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True
    ) as play:
        os.close(theirs)
        os.write(ours, b"robar\n")
        shown = b""
        while b"Discard which" not in shown:
            shown += os.read(ours, 4096)
        os.close(ours)
        play.wait(timeout=100)
    assert [record.result for record in ce.read_records(tmp_path / "chinchon-matches.jsonl")] == ["unfinished"]


def test_files_are_written_though_nobody_reads_the_output(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [executable("chinchon"), "league", "greedy", "random", "--matches", "4", "--json", "--csv", "c.csv"]
    done = subprocess.run(arguments, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, timeout=200)
    os.close(writer)
    assert (done.returncode, b"Error" in done.stderr) == (0, False)
    assert len((tmp_path / "c.csv").read_text().splitlines()) == 5


def test_reports_and_help_print_in_any_encoding():
    code = """
import contextlib, sys, chinchon_agents as ca
from chinchon_agents._commands.cli import main
print(ca.duel("greedy", "random", matches=2))
sys.stdout.reconfigure(encoding="cp932")
for sys.argv[1:] in (["--help"], ["advise", "1o 2o 3o 4c 5c 6c 7c Kb", "--agent", "lookahead"]):
    with contextlib.suppress(SystemExit):
        main()
"""
    done = python(code, env={"PYTHONIOENCODING": "cp1252"})
    assert all(words in done.stdout for words in ("Verdict", "score hands", "close Kb"))


def test_sigterm_interrupts_a_duel_in_python_unless_the_program_handles_it():
    class Terminator:
        act, chunks = GREEDY.act, 0

        def reseed(self, seed):
            self.chunks += 1
            if self.chunks == 3:
                signal.raise_signal(signal.SIGTERM)

    with pytest.raises(ca.Interrupted) as stopped:
        ca.duel(Terminator(), "greedy", matches=8)
    handled = []
    before = signal.signal(signal.SIGTERM, lambda *_: handled.append(True))
    try:
        finished = ca.duel(Terminator(), "greedy", matches=8)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert (stopped.value.result.matches, finished.matches, handled) == (4, 8, [True])
