"""Bots that raise, hang or die, programs, and the options of a user's class."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import psutil
import pytest

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents._arena import stage
from helpers import AT, GREEDY, ROOT, executable
from serving import serving

SHORT = {"rules": "rounds=1", "seed": 0, "matches": 8}


def spin():
    while True:
        pass


FAULTS = {"error": lambda: 1 / 0, "late": spin, "death": lambda: os._exit(3), "illegal": lambda: None}
REASONS = {"error": "ZeroDivisionError", "late": "no move within 0.5 s", "death": "status 3", "illegal": "illegal"}


def cursed():
    """The first agent's hand in the third match of SHORT, and in no other."""
    return int(ce.Games(2, seed=0).hands[1, 0])


class Counter(ca.Player):
    """Plays as greedy while its memory is whole."""

    def __init__(self, fault, hand):
        self.fault, self.hand, self.moves = fault, hand, 0

    def move(self, position):
        assert self.moves == sum(past.mine for past in position.history)
        self.moves += 1
        if ce.parse_hand(position.hand) == self.hand:
            return self.fault() or 83
        return ca.choose(GREEDY, position)


class Batched:
    def __init__(self, fault, hand):
        self.fault, self.cards = fault, np.bincount(ce.Games.from_position(hand=hand).position().hand, minlength=41)

    def act(self, observation, action_mask):
        actions, hit = GREEDY.act(observation, action_mask), (observation[:, AT.hand] == self.cards).all(axis=1)
        return np.where(hit, hit.any() and (self.fault() or 83), actions)


def no_child_is_left():
    return not [
        one
        for one in psutil.Process().children(recursive=True)
        if "serve()" in str(one.cmdline()) or "bot.py" in str(one.cmdline())
    ]


@pytest.mark.parametrize(
    ("form", "kind"),
    [*((Counter, kind) for kind in FAULTS), *(pytest.param(Batched, kind, marks=pytest.mark.slow) for kind in FAULTS)],
)
def test_a_fault_loses_its_own_match_and_no_other(form, kind, tmp_path):
    options = {
        "on_error": "forfeit",
        "move_seconds": 0.5 if kind == "late" else None,
        "record": tmp_path / "x",
        **SHORT,
    }
    result, clean = (
        ca.duel(form(FAULTS[kind], cursed()), "lookahead", **options),
        ca.duel("greedy", "lookahead", **SHORT),
    )
    assert result.faults == (dict.fromkeys(FAULTS, 0) | {kind: 1}, dict.fromkeys(FAULTS, 0))
    assert [*result.rows["fault"]] == ["", "", kind, "", "", "", "", ""]
    assert np.delete(result.rows["score"], 2).tolist() == np.delete(clean.rows["score"], 2).tolist()
    record = [*ce.read_records(tmp_path / "x")][2]
    assert (record.winner, record.forfeit.kind, REASONS[kind] in record.forfeit.reason) == (1, kind, True)
    assert (REASONS[kind] in str(record), record.page().data()["forfeit"]) == (True, kind)
    assert no_child_is_left()


@pytest.mark.filterwarnings("ignore:.*holds no match")
def test_a_duel_that_an_exception_stopped_goes_on_with_forfeit_and_resumes_again(tmp_path):
    agent, options = Counter(FAULTS["error"], cursed()), {"record": tmp_path / "x", **SHORT}
    with pytest.raises(ca.AgentError, match=r"ZeroDivisionError.*match 3"):
        ca.duel(agent, "lookahead", **options)
    for _ in range(2):
        result = ca.duel(agent, "lookahead", resume=True, on_error="forfeit", **options)
        assert (result.matches, result.faults[0]["error"]) == (8, 1)
    assert "by an error" in str(result)


def test_by_default_a_late_move_stops_the_duel_with_its_result_so_far():
    with pytest.raises(ca.AgentError, match=r"'Counter' gave no move within 0.5 s. In match 3 .* holding") as stopped:
        ca.duel(Counter(spin, cursed()), "lookahead", move_seconds=0.5, **SHORT)
    assert stopped.value.result.matches == 2
    assert no_child_is_left()


def test_a_long_wait_names_the_agent_and_the_position(monkeypatch):
    told, heard = [], threading.Event()
    monkeypatch.setattr(stage, "PATIENCE", 0.3)
    monkeypatch.setattr(stage, "_AGAIN", 0.1)
    monkeypatch.setattr(stage, "complain", lambda line: (told.append(line), "match 3 " in line and heard.set()))

    def sleepy(position):
        if ce.parse_hand(position.hand) == cursed():
            assert heard.wait(60)
        return ca.choose(GREEDY, position)

    ca.duel(sleepy, "greedy", progress=False, **SHORT)
    assert [line for line in told if "agent 'sleepy'" in line and f"holding {ce.format_hand(cursed())}," in line]


def test_an_agent_that_cannot_be_sent_to_a_process_is_refused():
    with pytest.raises(ca.AgentError, match="process of its own, and so must pickle"):
        ca.duel(Batched(threading.Lock(), cursed()), "greedy", move_seconds=1)


def program(folder, does="", name="bot.py"):
    """It makes the first legal close, or else the first legal move. `does` comes first in the third match."""
    (folder / name).write_text(
        "import json, os, subprocess, sys, time\n"
        "for line in sys.stdin:\n"
        "    seen = json.loads(line)\n"
        f"    if seen['hand'] == {ce.format_hand(cursed()).split()}:\n"
        f"        {does or 'pass'}\n"
        "    print((seen['closes'] or [{'move': seen['legal'][0]}])[0]['move'], flush=True)\n"
    )
    return f"run:{shlex.quote(sys.executable)} {shlex.quote(str(folder / name))}"


def same_in_python(position):
    return position.closes[0].move if position.closes else position.legal[0]


@pytest.mark.parametrize(
    ("does", "kind", "reason"),
    [
        ("print('debug: \\x1b[31m', flush=True)", "illegal", r"it answered 'debug: \x1b[31m'"),
        ("os.write(1, b'\\xff\\xfe\\n')", "illegal", "it answered"),
        ("while True: print('x' * 999, end='')", "error", "65,536 bytes with no answer"),
        ("while True: print()", "error", "65,536 bytes with no answer"),
        ("while True: print('draw stock')", "error illegal", ""),
        ("sys.exit(7)", "death", "status 7"),
        ("os.close(1); time.sleep(99)", "death", "closed its output"),
        (
            "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(99)', 'bot.py']); os._exit(0)",
            "death",
            "status 0",
        ),
        (
            "subprocess.Popen([sys.executable, '-c', 'while 1: pass', 'bot.py'], start_new_session=True); 1 / 0",
            "death",
            "status 1",
        ),
        ("subprocess.run([sys.executable, '-c', 'while True: pass', 'bot.py'])", "late", "within 1 s"),
    ],
)
@pytest.mark.slow
def test_a_program_that_misbehaves_loses_that_match_and_does_not_outlive_the_duel(does, kind, reason, tmp_path):
    result = ca.duel(
        program(tmp_path, does), "greedy", on_error="forfeit", move_seconds=1, record=tmp_path / "x", **SHORT
    )
    clean = ca.duel(same_in_python, "greedy", **SHORT)
    assert np.delete(result.rows["score"], 2).tolist() == np.delete(clean.rows["score"], 2).tolist()
    [forfeit] = filter(None, (record.forfeit for record in ce.read_records(tmp_path / "x")))
    assert (forfeit.kind in kind, reason in forfeit.reason) == (True, True)
    assert not running(tmp_path) and not running("'bot.py']")  # noqa: PT018


def running(mark, seconds=10):
    due = time.monotonic() + seconds
    while (
        found := [one for one in psutil.process_iter(["cmdline"]) if str(mark) in str(one.info["cmdline"])]
    ) and time.monotonic() < due:
        time.sleep(0.05)
    return found


@pytest.mark.parametrize(
    "form", ["json.dumps(move)", "json.dumps({'move': move, 'why': 1})", "'\\r\\n' + move.upper() + '\\r'"]
)
def test_a_program_may_answer_in_json_or_as_windows_would_and_is_told_nothing_of_the_deal(form, tmp_path):
    (tmp_path / "a bot.py").write_text(
        "import json, sys\nfor line in sys.stdin:\n"
        f"    print(line, end='', file=open({str(tmp_path / 'seen')!r}, 'a'))\n"
        "    seen = json.loads(line); move = (seen['closes'] or [{'move': seen['legal'][0]}])[0]['move']\n"
        f"    print({form}, flush=True)\n"
    )
    result = ca.duel(f"run:'{sys.executable}' '{tmp_path}/a bot.py' ; $(touch {tmp_path}/shell)", "greedy", **SHORT)
    assert result.rows["score"].tolist() == ca.duel(same_in_python, "greedy", **SHORT).rows["score"].tolist()
    seen = [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()]
    assert {*seen[0]} == {"match", *ce.Games().position().to_dict()}
    assert (len({one["match"] for one in seen}), (tmp_path / "shell").exists()) == (8, False)


def test_the_bot_in_javascript_plays_every_rule_set(command):
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the bot in JavaScript needs Node.js")
    for rules in ("standard", "argentina", "spain"):
        done = command(
            "chinchon",
            "duel",
            f"run:node '{ROOT}/docs/bot.js'",
            "random",
            "--matches",
            6,
            "--seed",
            0,
            "--rules",
            rules,
            "--json",
        )
        assert json.loads(done.out)["win_rate"] > 0.8
    assert (ROOT / "docs" / "bot.js").read_text() in (ROOT / "docs" / "agents.md").read_text("utf-8")


def test_a_program_plays_alike_in_workers_and_is_known_again_on_resuming(tmp_path):
    bot, options = program(tmp_path), {"record": tmp_path / "x", "rules": "rounds=1", "seed": 0}
    ca.duel(bot, "random", matches=4, **options)
    resumed, whole = (
        ca.duel(bot, "random", matches=8, resume=True, **options),
        ca.duel(bot, "random", workers=2, **SHORT),
    )
    assert resumed.rows["score"].tolist() == whole.rows["score"].tolist()
    assert not running(tmp_path)
    (tmp_path / "bot.py").write_text((tmp_path / "bot.py").read_text().replace("['legal'][0]", "['legal'][-1]"))
    with pytest.raises(ValueError, match="not the agent that played it"):
        ca.duel(bot, "random", matches=10, resume=True, **options)


@pytest.mark.parametrize(("stop", "workers"), [("kill", "1"), ("terminate", "1"), ("terminate", "2")])
@pytest.mark.slow
def test_a_hung_program_ends_with_the_command_however_that_ends(stop, workers, tmp_path):
    bot = program(tmp_path, f"open({str(tmp_path / 'hung')!r}, 'w'); time.sleep(99)")
    words = [
        executable("chinchon"),
        "duel",
        bot,
        "greedy",
        "--seed",
        "0",
        "--rules",
        "rounds=1",
        "--record",
        tmp_path / "x",
    ]
    with subprocess.Popen([*words, "--workers", workers], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as duel:
        while not (tmp_path / "hung").exists() and duel.poll() is None:
            time.sleep(0.05)
        getattr(duel, stop)()
    kept = {record.duel.match for record in ce.read_records(tmp_path / "x")} if (tmp_path / "x").exists() else None
    assert (kept == {1, 2} or workers == "2", running(tmp_path)) == (True, [])


def test_a_stop_keeps_what_a_worker_finished_of_a_chunk_that_hangs(tmp_path):
    def stopper(position):
        if ce.parse_hand(position.hand) == hand:
            os.kill(parent, signal.SIGINT)
            time.sleep(99)
        return position.legal[-1]

    hand, parent = int(ce.Games(1, seed=0).hands[0, 1]), os.getpid()  # its own in the second match
    with pytest.raises(KeyboardInterrupt):
        ca.duel(stopper, "greedy", workers=2, record=tmp_path / "x", **SHORT)
    assert {1, 3} <= {record.duel.match for record in ce.read_records(tmp_path / "x")}


@pytest.mark.slow
def test_a_command_is_run_only_from_the_arenas_own_arguments(tmp_path, command):
    bot = f"run:touch {tmp_path}/ran"
    ct.selfplay(ct.SelfPlaySettings(out="run", rules="tiny,rounds=2", steps=1, games=4, width=16, evaluation_matches=2))
    stored = json.loads((tmp_path / "run" / "settings.json").read_text())
    for name in ("evaluation_opponent", "opponents"):
        (tmp_path / "run" / "settings.json").write_text(
            json.dumps(stored | {"settings": stored["settings"] | {name: bot}})
        )
        assert (
            "only duel, league and benchmark" in command("chinchon-train", "selfplay", "--out", "run", "--resume").err
        )
    for words in (["play", "--against", bot], ["duel", f"master:policy={bot}", "greedy"], ["exploitability", bot]):
        assert command("chinchon", *words).status == 2
    table = json.loads((ROOT / "tests" / "samples" / "table-1.json").read_text())
    (tmp_path / ".m.jsonl.table").write_text(json.dumps(table | {"match": table["match"] | {"against": bot}}))
    with contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"), serving(tmp_path / "m.jsonl"):
        pass
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"first": "run:"}, "needs a command"),
        ({"first": "run:no-such-program x"}, "no program 'no-such-program'"),
        ({"first": "run:node 'bot.js"}, "cannot be split"),
        ({"on_error": "ignore"}, "on_error must be one of"),
        ({"move_seconds": 0}, "move_seconds must be a number from"),
        ({"concurrency": 0}, "concurrency must be from 1"),
        ({"concurrency": 2, "workers": 2}, "without workers"),
    ],
)
def test_a_bad_argument_gets_one_line(options, cause):
    with pytest.raises(ValueError, match=cause):
        ca.duel(**{"first": "greedy", "second": "greedy"} | options)


def test_options_after_the_name_reach_a_class_or_a_function(command, tmp_path):
    (tmp_path / "optioned.py").write_text(
        "class Bot:\n"
        "    def __init__(self, gain, bold=False, mood=None): self.given = gain, bold, mood\n"
        "    def move(self, position): return position.legal[0]\n"
        "def picks(position, place=0): return position.legal[place]\n"
    )
    assert ca.load("optioned:Bot:gain=5:bold=True:mood=calm").given == (5, True, "calm")
    assert ca.load("optioned:Bot:gain=-0.5", mood=[1]).given == (-0.5, False, [1])
    assert ca.load("optioned:Bot:mood=http://host:80/a:gain=1").given == (1, False, "http://host:80/a")
    assert ca.choose(ca.load("optioned:picks:place=1"), ce.Games().position()) == 1
    assert (
        "optioned:Bot:gain=5 against"
        in command("chinchon", "duel", "optioned:Bot:gain=5", "greedy", "--matches", 2).out
    )
    for name in ("Bot:gain=1:gian=5", "picks:gian=5"):
        assert "'gian'" in command("chinchon", "duel", f"optioned:{name}", "greedy").err
