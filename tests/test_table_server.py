"""`chinchon serve` as its page sees it: what is sent, what is refused, and what is kept."""

import concurrent.futures
import contextlib
import io
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from browsing import until
from chinchon_agents._table import store
from chinchon_agents._table.matches import key_of
from chinchon_agents.stored import lock_record
from helpers import SAMPLES, linear_policy
from serving import SHORT, Client, full, serving

CARD = re.compile(r'"([1-7JQK][oceb]|\*)"')

pytestmark = pytest.mark.usefixtures("quick_coach")


@pytest.fixture
def record(tmp_path):
    return tmp_path / "m.jsonl"


def results(record):
    return [match.result for match in ce.read_records(record)]


def test_a_whole_match_reaches_the_record_once_and_no_hidden_card_is_ever_sent(record):
    with serving(record, seed=123456789, rules=SHORT) as client:
        while (state := client.settled())["match"]["result"] == "unfinished":
            position, steps = client.table.session.position, state["match"]["steps"]
            seen = {*position.hand, *position.pile, *position.their_known, *(past.card for past in position.history)}
            this_round = json.dumps([step for step in steps if step["round"] == position.round])
            assert set(CARD.findall(this_round)) <= set(map(str, seen))
            key = key_of(client.table.session.record())
            assert (client.request("/matches")[1], client.request(f"/matches/{key}")[0]) == ("[]", 404)
            client.play(1)
        page = client.request("/")[1]
        assert json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["match"] == state["match"]
        assert "123456789" not in page + json.dumps(state)
        assert client.send("/move", move="draw")[1] == {"error": "the game is over"}
        assert client.send("/new", opponent=0)[1]["match"]["players"] == ["You", "random"]
    [match] = ce.read_records(record)
    assert (match.players, match.result, match.rules.score_limit) == (("You", "greedy"), "won", 15)
    assert match.position(0, 0).hand == ce.Games(seed=123456789).position(0, 0).hand


def test_a_hint_is_the_advice_on_what_the_person_sees(record):
    with serving(record) as client:
        client.play(1)
        hint = client.send("/hint")[1]["answer"]
        advice = ca.advise("master:guesses=4", client.table.session.position)
    assert [f"{move['verb']} {move['card']}" for move in hint["moves"]] == [move.name for move in advice.moves]
    costs = np.array([advice.reasons[move.name][:2] for move in advice.moves]) * (1, 1.96)
    assert np.array([(move["cost"], move["margin"]) for move in hint["moves"]]) == pytest.approx(costs, abs=1e-4)
    assert costs[:, 1].any()


def test_a_double_click_or_a_stale_tab_does_nothing_twice(record):
    with serving(record) as client, concurrent.futures.ThreadPoolExecutor(4) as pool:
        for path, fields in (("/move", {"move": "draw"}), ("/new", {"opponent": 1})):
            body = {"ticket": client.settled()["status"]["ticket"], **fields}
            statuses = [status for status, _ in pool.map(client.request, [path] * 4, [body] * 4)]
            assert sorted(statuses) == [200, 409, 409, 409]
        client.send("/new", opponent=1)  # a match that the person never moved in is not worth a record
    assert results(record) == ["unfinished"]


def test_other_hosts_other_origins_and_odd_requests_are_refused(record):
    with serving(record) as client:
        before = client.settled()
        move = {"ticket": before["status"]["ticket"], "move": "draw"}
        refused = [
            (400, "/", None, {"Host": "table.example"}),
            (400, "/state", None, {"Host": f"127.0.0.1.example:{client.port}"}),
            (403, "/move", move, {"Origin": "http://table.example"}),
            (403, "/move", move, {"Origin": f"http://127.0.0.1:{client.port + 1}"}),
            (403, "/move", move, {"Origin": "null"}),
            (403, "/state", None, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}),
            (400, "/move", move, {"Content-Type": "text/plain"}),
            (413, "/move", move | {"more": "x" * 2000}, {}),
            (413, "/move", iter([b" " * 2000]), {}),
            *((400, "/move", body, {}) for body in ("", "[]", "[" * 1000, b"\xff")),
            *((400, "/move", move | {"move": bad}, {}) for bad in (None, [0], 1.5, 99, "close", "\ud800")),
            *((400, "/new", move | {"opponent": bad}, {}) for bad in ("os:getcwd", "policy.onnx", -1, 6, True)),
            (400, "/state?since=-1", None, {}),
            (404, "/m.jsonl", None, {}),
        ]
        assert [client.request(*request)[0] for _, *request in refused] == [status for status, *_ in refused]
        assert client.state() == before
        local = {"Host": f"localhost:{client.port}", "Origin": f"http://localhost:{client.port}"}
        assert client.request("/move", move, local)[0] == 200


class Counting:
    """Plays the legal action that its count of its own decisions points to."""

    def initial_state(self, n):
        return np.zeros(n, int)

    def act(self, observation, action_mask, state):
        legal = np.flatnonzero(action_mask[0])
        return legal[(state // 2) % len(legal)], state + 1


class Gambler(ca.Player):
    def reseed(self, seed):
        self.generator = np.random.default_rng(seed)

    def move(self, position):
        return str(self.generator.choice(position.legal))


@pytest.mark.parametrize("against", ["test_table_server:Counting", "test_table_server:Gambler"])
def test_after_a_restart_a_bot_has_its_memory_and_its_dice(tmp_path, against):
    with serving(tmp_path / "straight.jsonl", against) as client:
        straight = client.play(12)["match"]
    for moves in (5, 7):
        with serving(tmp_path / "m.jsonl", against) as client:
            stopped = client.play(moves)["match"]
    assert stopped == straight


def test_a_match_goes_on_under_its_own_rules_and_new_options_wait_for_the_next(record):
    with serving(record, "test_table_server:Counting", rules=SHORT) as client:
        left = client.play(2)["match"]
    with serving(record, "lookahead", seed=2) as client:
        state = client.state()
        assert (state["match"], state["status"]["botFault"], state["status"]["unasked"]) == (left, "absent", True)
        assert client.send("/new", opponent=2)[1]["match"]["rules"]["changes"] == []
        seeds = [client.table.session.seed]
    with serving(record, "lookahead", seed=2) as client:
        assert client.table.session.seed == 2
        client.send("/new", opponent=2)
        seeds.append(client.table.session.seed)
    with serving(record, "random", seed=2) as client:  # nobody had moved in the last
        assert client.state()["match"]["players"] == ["You", "random"]
    assert seeds[0] == 2 != seeds[1]
    assert results(record) == ["unfinished"]


def test_a_chosen_rule_set_lasts_through_a_restart_and_to_the_next_match(record, tmp_path):
    own = str(linear_policy(tmp_path / "own.onnx"))
    with serving(record, own) as client:
        assert [client.send("/new", opponent=6, rules=bad)[0] for bad in (1, 5, "argentina")] == [400] * 3
        assert client.send("/new", opponent=4, rules=1)[1]["match"]["players"] == ["You", "champion-argentina-1"]
        client.settled()
        left = client.send("/move", move="draw")[1]["match"]
    with serving(record, own) as client:
        assert client.state()["match"] == left
        assert client.send("/new", opponent=1)[1]["match"]["rules"]["ranks"] == 12
    assert [match.rules.describe() for match in ce.read_records(record)] == ["argentina"]


def test_a_match_that_an_earlier_release_left_goes_on(record):
    shutil.copy(SAMPLES / "table-1.json", record.with_name(".m.jsonl.table"))
    with serving(record) as client:
        assert (
            client.table.session.actions[:40] == json.loads((SAMPLES / "table-1.json").read_text())["match"]["actions"]
        )


@pytest.fixture
def warm(tmp_path, monkeypatch):
    """The policy file of a run called warm, in the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "warm").mkdir()
    return linear_policy(tmp_path / "warm" / "policy.onnx")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("warm", "warm/", True),
        ("./warm/policy.onnx", "warm", True),
        ("warm:temperature=1", "./warm:temperature=1", True),
        ("warm", "copy.onnx", True),
        ("Greedy", "greedy", True),
        ("champion-3", "champion", True),
        ("warm", "warm:temperature=1", False),
        ("warm", "other.onnx", False),
        ("champion-1", "champion", False),
    ],
)
def test_a_match_goes_on_however_its_bot_is_spelled_and_the_terminal_agrees(record, warm, first, second, same):
    shutil.copy(warm, "copy.onnx")
    linear_policy(record.with_name("other.onnx"), np.ones((419, 84), np.float32))
    with serving(record, first) as client:
        client.play(1)
    with serving(record, second) as client:
        status, said = client.state()["status"], " ".join(client.table.notices())
    assert (status["botFault"], status["unasked"], status["replaced"]) == (None if same else "absent", not same, False)
    assert ("goes on where you left it" in said, f"--against {first}" in said) == (same, not same)


def test_the_record_has_the_hash_of_each_policy_that_played(record, warm):
    hashes = []
    for weight in (0, 0, 1):
        hashes.append(ca.load(linear_policy(warm, np.full((419, 84), weight, np.float32))).sha256)
        with serving(record, "warm") as client:
            assert client.play(2)["status"]["replaced"] == bool(weight)
            assert ("was replaced" in " ".join(client.table.notices())) == bool(weight)
    with serving(record, "warm") as client:
        for _ in range(2):
            client.send("/new", opponent=6)
            client.play(2)
    assert [match.sha256 for match in ce.read_records(record)] == [(None, ",".join(hashes[1:])), (None, hashes[2])]


@pytest.mark.parametrize("running", [False, True])
@pytest.mark.parametrize("arguments", ["play", "serve --port 0"])
def test_a_duels_record_is_left_to_the_duel(command, record, arguments, running):
    with serving(record):  # which leaves a match in progress beside the record
        pass
    with lock_record(record) if running else contextlib.nullcontext():
        record.touch() if running else ca.duel("greedy", "random", matches=2, record=record)
        before = record.read_bytes()
        done = command("chinchon", *arguments.split(), "--against", "greedy", "--record", record, typed="s\n")
    assert (done.status, "duel" in done.err, record.read_bytes()) == (2, True, before)


def test_a_match_whose_record_a_duel_took_meanwhile_is_saved_beside_it(command, record):
    class Interrupted(io.StringIO):
        def readline(self):
            if not record.exists():
                ca.duel("greedy", "random", matches=2, record=record)
            return super().readline()

    done = command("chinchon", "play", "--against", "greedy", "--record", record, typed=Interrupted("s\n"))
    assert (results(record), results(record.with_stem("m-played"))) == (["won"] * 2, ["unfinished"])
    assert "m-played.jsonl --match 1" in done.out


def test_the_terminal_game_shares_a_record_with_a_table(command, record):
    with serving(record) as client:
        assert command("chinchon", "play", "--against", "random", "--record", record, typed="s\n").status == 0
        assert [match["players"] for match in json.loads(client.request("/matches")[1])] == [["You", "random"]]


class Moody(ca.Player):
    fails, may_move = False, threading.Event()

    def move(self, position):
        assert Moody.may_move.wait(100)
        if Moody.fails:
            raise ValueError(f"I hold {ce.format_hand(position.hand)}")
        return position.legal[0]


def test_a_slow_bot_holds_nothing_up_and_one_that_fails_tells_only_the_terminal(record, capsys):
    Moody.may_move.set()
    with serving(record, "test_table_server:Moody") as client:
        client.play(1)
        Moody.may_move.clear()
        client.send("/move", move=client.table.session.position.legal[0])
        waiting = client.state()
        assert (waiting["match"]["steps"][-1]["mover"], client.send("/hint")[0]) == (1, 400)
        Moody.fails = True
        Moody.may_move.set()
        failed = client.settled()
        assert failed == waiting | {"status": waiting["status"] | {"botFault": "failed"}}
        assert "raised ValueError: I hold" in capsys.readouterr().err
        Moody.fails = False
        client.send("/retry")
        assert client.settled()["match"]["steps"][-1]["mover"] == 0


def test_on_a_full_disk_play_goes_on_and_nothing_is_lost(record, monkeypatch, capsys):
    with serving(record, rules=SHORT) as client:
        with monkeypatch.context() as patch:
            patch.setattr(store, "write_atomically", full)
            patch.setattr(store, "append_lines", full)
            assert client.play()["status"]["diskFault"] == "ENOSPC"
            assert client.request(f"/matches/{client.state()['status']['key']}")[0] == 200
            client.send("/new", opponent=1)
        assert (client.play(1)["status"]["diskFault"], results(record)) == (None, ["won"])
        monkeypatch.setattr(store, "write_atomically", full)
        client.play(1)
    assert [json.loads(line)["result"] for line in client.unsaved] == ["unfinished"]
    assert capsys.readouterr().err.count("cannot be saved") == 2


@pytest.mark.filterwarnings("ignore:.*was cut short")
@pytest.mark.parametrize("arrives", [False, True])
def test_a_stop_while_a_match_is_being_recorded_neither_loses_it_nor_repeats_it(record, monkeypatch, arrives):
    def cut_off(path, lines):
        record.write_text(lines if arrives else lines[:50])
        full(path, lines)

    with monkeypatch.context() as patch, serving(record, rules=SHORT) as client:
        patch.setattr(store, "append_lines", cut_off)
        client.play()
    with serving(record):
        assert [len(line) > 50 for line in record.read_text().splitlines()] == [False] * (not arrives) + [True]


def test_what_stands_in_a_tables_way_gets_one_line_and_harms_nothing(command, record):
    def refusal(*options):
        done = command("chinchon", "serve", "--against", "greedy", "--record", record, "--port", 0, *options)
        assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
        return done.err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "it is in use" in refusal("--port", taken.getsockname()[1])
    with serving(record) as client:
        client.play(1)
        assert "another table is using" in refusal()
    kept = (beside := record.with_name(".m.jsonl.table")).read_text()
    assert "did you mean greedy" in refusal("--against", "gredy")
    assert beside.read_text() == kept
    match = json.loads(kept)["match"]
    changes = [{"format": 2}, {"owed": 7}, *({"match": match | bad} for bad in ({"actions": [50]}, {"seed": None}))]
    for damaged in (kept[:-9], "[]", *(json.dumps(json.loads(kept) | change) for change in changes)):
        beside.write_text(damaged)
        assert "move that file away" in refusal()
    record.write_text("my notes\n")
    assert "line 1" in refusal()


@contextlib.contextmanager
def served_by_command(folder):
    command = [sys.executable, "-m", "chinchon_agents", "serve", "--against", "greedy", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process, Client(int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())[1]))
        finally:
            process.kill()


def test_the_command_goes_on_with_its_match_after_being_killed_and_stops_cleanly(tmp_path):
    with served_by_command(tmp_path) as (_, client):
        client.settled()
        before = client.send("/move", move="draw")[1]["match"]
    with served_by_command(tmp_path) as (process, client):
        assert client.state()["match"] == before
        process.send_signal(getattr(signal, "SIGHUP", signal.SIGTERM))
        until(lambda: process.poll() is not None)
        assert ("goes on where you left it" in process.stdout.read(), process.stderr.read()) == (True, "")
        assert process.returncode == 130 or sys.platform == "win32"
