"""A duel's finished matches survive whatever stops it, and it goes on from them."""

import json
import pickle
import shutil
import sys

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._arena import chunks
from helpers import GREEDY, SAMPLES, linear_policy


class Quitter:
    """Plays as greedy does, for so many decisions."""

    def __init__(self, decisions=10**9, stop=KeyboardInterrupt):
        self.left, self.stop = decisions, stop

    def act(self, observation, action_mask):
        self.left -= len(observation)
        if self.left < 0:
            raise self.stop
        return GREEDY.act(observation, action_mask)


def numbers(path):
    return [record.duel.match for record in ce.read_records(path)]


def duel(agent, path, **options):
    return ca.duel(agent, "lookahead", **{"matches": 24, "seed": 5, "record": path} | options)


@pytest.mark.parametrize(("stop", "error"), [(KeyboardInterrupt, ca.Interrupted), (OSError, ca.AgentError)])
def test_a_stopped_duel_keeps_every_finished_match_and_counts_unbroken_pairs(tmp_path, stop, error):
    whole = duel(Quitter(), tmp_path / "whole", luck=True)
    with pytest.raises(error) as stopped:
        duel(Quitter(1040, stop), path := tmp_path / "m", luck=True)
    so_far, kept = pickle.loads(pickle.dumps(stopped.value)).result, numbers(path)
    assert 0 < so_far.matches < len(kept) < 24
    assert kept[: so_far.matches] == list(range(1, so_far.matches + 1))
    assert so_far == ca.duel(Quitter(), "lookahead", matches=so_far.matches, seed=5, luck=True)

    resumed = duel(agent := Quitter(), path, resume=True, seed=None, luck=True)
    assert resumed == whole
    assert path.read_bytes() == (tmp_path / "whole").read_bytes()
    missing = [record for record in ce.read_records(path) if record.duel.match not in kept]
    assert 10**9 - agent.left == sum((one.decisions().seat == one.players.index("Quitter")).sum() for one in missing)


def test_matches_reach_the_record_as_they_finish_and_end_in_order(tmp_path, monkeypatch):
    class Watcher:
        sizes = set()  # noqa: RUF012

        def act(self, observation, action_mask):
            self.sizes.add(len(path.read_bytes().splitlines()) if path.exists() else 0)
            return GREEDY.act(observation, action_mask)

    monkeypatch.setattr(chunks, "_PROMPT", 0)
    duel(Watcher(), path := tmp_path / "m", matches=8)
    assert Watcher.sizes == set(range(8))
    assert numbers(path) == list(range(1, 9))


def test_resuming_reports_a_cut_line_and_plays_that_match_again(tmp_path):
    whole = duel("greedy", path := tmp_path / "m")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.warns(UserWarning, match="cut short"):
        assert duel("greedy", path, resume=True) == whole
    assert path.read_bytes() == content


def test_resuming_with_more_matches_extends_a_duel(tmp_path):
    duel("greedy", path := tmp_path / "m", matches=6)
    assert duel("greedy", path, resume=True) == duel("greedy", None)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"first": "random"}, "the agent 'policy'"),
        ({"first": "other.onnx"}, "hashes differ"),
        ({"first": "p.onnx:temperature=1"}, "temperature=1"),
        ({"first": "greedy", "second": "p.onnx"}, "the agent"),
        ({"rules": "jokers=0"}, "its rules are standard"),
        ({"seed": 6}, "its seed is 5"),
        ({"paired": False}, "are paired"),
        ({"record": "old.jsonl"}, "release 1.0.0"),
        ({"resume": False}, "never overwritten"),
        ({"record": None}, "name it"),
    ],
)
def test_resuming_refuses_another_duel_and_leaves_its_record(tmp_path, monkeypatch, change, cause):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "matches-1.jsonl", "old.jsonl")
    linear_policy(tmp_path / "p.onnx")
    linear_policy(tmp_path / "other.onnx", np.ones((419, 84), np.float32))
    same = {"first": "p.onnx", "second": "greedy", "matches": 2, "seed": 5, "record": "m"}
    ca.duel(**same)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=cause):
        ca.duel(**same | {"resume": True, "matches": 4} | change)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert ca.duel(**same | {"first": "./p.onnx", "resume": True, "matches": 4}).matches == 4


def test_forfeits_are_counted_recorded_and_resumed(tmp_path):
    def careless(position):
        return (
            "gibberish"
            if position.round == 2 and position.turn < 2 and position.hand[0] < 3
            else ca.choose(GREEDY, position)
        )

    result = duel(careless, path := tmp_path / "m", matches=8, on_illegal="forfeit")
    records, lost = list(ce.read_records(path)), result.rows["forfeited"]
    assert 0 < lost.sum() == result.forfeits[0] < 8
    assert [record.result == "forfeit" for record in records] == lost.tolist()
    assert not result.rows["result"][lost].any()
    assert "matches forfeited" in str(result)
    assert "careless forfeited" in str(records[lost.argmax()])
    assert duel(careless, path, matches=8, resume=True) == result


def test_a_duel_of_nothing_but_forfeits_has_a_result():
    class Absent:
        def act(self, observation, action_mask):
            return np.full(len(observation), 99)

    result = ca.duel(Absent(), Absent(), matches=2, seed=0, on_illegal="forfeit", paired=False)
    assert sum(json.loads(json.dumps(result.to_dict(), allow_nan=False))["forfeits"]) == 2
    assert "Verdict" in str(result)


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_leaves_whole_matches_and_names_the_file(tmp_path):
    import resource

    duel("greedy", tmp_path / "warm", matches=2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"m\.jsonl") as full:
            duel(Quitter(), path := tmp_path / "m.jsonl")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert 4 <= len(numbers(path)) < 24
    assert full.value.result.matches >= 4


def test_a_record_of_format_2_still_opens():
    records = list(ce.read_records(SAMPLES / "matches-2.jsonl"))
    assert [(record.result, record.duel.match, record.duel.agents) for record in records] == [
        ("forfeit", 1, ("quits", "champion-1")),
        ("won", 2, ("champion-1", "quits")),
    ]
    assert "".join(f"{record.to_json()}\n" for record in records) == (SAMPLES / "matches-2.jsonl").read_text()
