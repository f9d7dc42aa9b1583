import errno
import json
import shutil

import pandas as pd
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from helpers import AT, GREEDY, SAMPLES

RECORD = SAMPLES / "matches-1.jsonl"


def test_hand_shows_melds_or_a_showdown(command):
    assert command("chinchon", "hand", "4c 5c 6c Qo Qe * 3b").out == "[4c 5c 6c]   [Qo Qe *]   3b   deadwood 3\n"
    assert (
        "defender: +30" in command("chinchon", "hand", "5c 6c 7c 2o 2e 2b 1b", "--against", "Jc Qc 4o 6e 7b Ko 3b").out
    )


def test_advise_ranks_moves(command):
    lines = command("chinchon", "advise", "4c 5c 6c Qo Qe 1e 3b", "--up-card", "*", "--scores", 10, 20).out.splitlines()
    assert lines[4].split()[:2] == ["take", "up-card"]


def test_duel_prints_one_json_object_and_writes_rows_and_records(command, tmp_path):
    done = command(
        "chinchon",
        "duel",
        "Lookahead",
        "greedy",
        "--matches",
        9,
        "--seed",
        0,
        "--json",
        "--csv",
        "r.csv",
        "--record",
        "m",
    )
    printed, expected = json.loads(done.out), ca.duel("lookahead", "greedy", matches=10, seed=0)
    assert (printed["win_rate"], tuple(printed["interval"]), printed["matches"]) == (
        expected.win_rate,
        expected.interval,
        10,
    )
    assert pd.read_csv(tmp_path / "r.csv").result.mean() == pytest.approx(expected.win_rate)
    assert "Checked 10 matches" in command("chinchon", "replay", "m", "--quiet").out


def test_league_prints_tables_and_draws(command, tmp_path):
    done = command("chinchon", "league", "random", "greedy", "lookahead", "--matches", 20, "--plot", "l.png")
    assert "Elo" in done.out
    assert (tmp_path / "l.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("chinchon hand 8o", "no 8s"),
        ("chinchon hand ,", "no cards"),
        ("chinchon duel greedy", "Missing argument"),
        ("chinchon duel greedy gredy", "did you mean greedy"),
        ("chinchon duel greedy greedy --matches many", "--matches"),
        ("chinchon duel greedy greedy --fast", "--fast"),
        ("chinchon duel greedy greedy --record no/m.jsonl", "folder does not exist"),
        ("chinchon duel greedy greedy --record r.csv --csv ./r.csv", "also writes"),
        ("chinchon duel greedy greedy --resume", "name it"),
        ("chinchon duel greedy greedy --on-illegal skip", "on_illegal"),
        ("chinchon duel greedy greedy --rules jokers=5", "jokers must be"),
        ("chinchon play --record no/m.jsonl", "folder does not exist"),
        ("chinchon hand 1o,2o,3o,4o,5o,6o,7o,1c,2c", "or eight"),
        ("chinchon league greedy random --plot no/l.png", "folder does not exist"),
        ("chinchon replay missing.jsonl", "missing.jsonl: No such file"),
        (f"chinchon replay {RECORD} --match 9", "no match 9"),
        ("chinchon replay m.jsonl --html m.jsonl", "must end in .html"),
        (f"chinchon play --record {__file__}", "line 1"),
        ("chinchon shuffle", "shuffle"),
        ("chinchon-train ppo", "--out"),
        ("chinchon-train ppo --out run --minutes 1 --steps 5", "not both"),
        ("chinchon-train ppo --out run --minutes nan", "minutes"),
        ("chinchon-train selfplay --out run --resume", "no run to resume"),
        ("chinchon-train selfplay --out run --device tpu", "'tpu' cannot be used"),
        ("chinchon-train selfplay --out run --start greedy", "start must be champion"),
        ("chinchon-train exploit nobody --out run", "unknown agent"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2_and_leaves_nothing(command, tmp_path, arguments, cause):
    done = command(*arguments.split())
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert cause in done.err
    assert not list(tmp_path.iterdir())


def test_replay_prints_the_match_or_writes_a_page(command, tmp_path):
    assert (SAMPLES / "playthrough.txt").read_text("utf-8") in command("chinchon", "replay", RECORD, "--match", 1).out
    command("chinchon", "replay", RECORD, "--html", "m.html", "--match", 4)
    assert (tmp_path / "m.html").read_text("utf-8") == list(ce.read_records(RECORD))[3].html()


def test_review_writes_a_page_and_never_over_its_record(command, tmp_path):
    games = ce.Games(seed=0, history=True)
    games.step([0])
    (tmp_path / "m.html").write_text(line := ce.MatchRecord.from_games(games).to_json())
    assert "also reads" in command("chinchon", "review", "m.html", "--html", "m.html").err
    assert command("chinchon", "review", "m.html", "--html", "r.html", "--agent", "master:guesses=4").status == 0
    assert ('import "review"' in (tmp_path / "r.html").read_text("utf-8"), (tmp_path / "m.html").read_text()) == (
        True,
        line,
    )


def test_a_name_stays_text_in_the_terminal(command, tmp_path):
    match = json.loads(RECORD.read_bytes().splitlines()[0]) | {"players": ["[red]:smile:", "\x1b[2J\n\ud800"]}
    (tmp_path / "m.jsonl").write_text(json.dumps(match))
    assert r"[red]:smile: against \x1b[2J\n\ud800" in command("chinchon", "replay", "m.jsonl").out


def greedy_lines(seed):
    """What someone who plays as greedy does would type against greedy."""
    games, lines = ce.Games(seed=seed), []
    while games.to_move[0] >= 0:
        action = GREEDY.act(*games.observe())[0]
        if games.to_move[0] == 0:
            lines.append(["s", "T"][action] if action < 2 else AT.action_names[action].removeprefix("discard").upper())
        games.step([action])
    return lines, games


@pytest.mark.usefixtures("quick_coach")
def test_a_whole_match_can_be_played_with_a_typo_before_every_move_and_then_reviewed(command):
    lines, games = greedy_lines(seed=1)
    typos = ["8o", "", "Q", "close", "1o 2o", "\x1b[A", "help", "hint"]
    typed = "".join(
        f"{typos[i % 8] if typos[i % 8] != 'close' or len(line) == 1 else ''}\n{line}\n" for i, line in enumerate(lines)
    )
    done = command("chinchon", "play", "--against", "greedy", "--seed", 1, typed=f"{typed}Sí\n")
    [record] = ce.read_records("chinchon-matches.jsonl")
    assert (done.status, record.players, list(record.scores)) == (0, ("You", "greedy"), games.scores[0].tolist())
    assert done.out.count("Showdown") == len(record.showdowns())
    assert all(
        said in done.out
        for said in ("Try again", "ranks the moves", "luck of the cards", f"{record.players[record.winner]} won.")
    )


class CtrlC:
    def __init__(self, *lines):
        self.lines = list(lines)

    def isatty(self):
        return False

    def readline(self):
        if not self.lines:
            raise KeyboardInterrupt
        return self.lines.pop(0)


def test_leaving_is_clean_and_keeps_the_match_so_far(command):
    for typed in ("s\n", "s\nclose\nquit\n", CtrlC("s\n")):
        done = command("chinchon", "play", "--seed", 1, typed=typed)
        assert (done.status, done.err) == (0, "")
    assert [record.result for record in ce.read_records("chinchon-matches.jsonl")] == ["unfinished"] * 3


def test_a_match_that_cannot_be_saved_is_printed(command, monkeypatch):
    def full(path, lines):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("chinchon_agents._commands.match_commands.append_lines", full)
    done = command("chinchon", "play", "--against", "greedy", typed="s\n")
    assert json.loads(done.out.splitlines()[-1])["result"] == "unfinished"


def test_a_cut_line_is_reported_and_locks_nothing(command, tmp_path):
    (tmp_path / "m.jsonl").write_bytes(cut := RECORD.read_bytes()[:-20])
    done = command("chinchon", "play", "--against", "greedy", "--record", "m.jsonl", typed="s\n")
    assert (done.status, "line 4 was cut" in done.err, "--match 4" in done.out) == (0, True, True)
    assert (tmp_path / "m.jsonl").read_bytes().startswith(cut + b"\n{")
    done = command("chinchon", "replay", "m.jsonl", "--match", 4, "--html", "m.html")
    assert (done.status, "line 4 was cut" in done.err, (tmp_path / "m.html").exists()) == (0, True, True)
    done = command("chinchon", "replay", "m.jsonl")
    assert (done.status, "line 4" in done.err, "You against greedy" in done.out) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("duel greedy random --csv kept.csv", "match record"),
        ("duel greedy random --csv run/metrics.csv", "training run"),
        ("league greedy random --plot run/curve.png", "training run"),
        ("league greedy random --plot link.png", "training run"),
        ("duel policy.csv random --csv policy.csv", "also reads"),
        ("replay kept.csv --html twin.html", "also reads"),
        ("play --record run/policy.onnx", "training run"),
    ],
)
def test_no_command_writes_over_an_input_a_record_or_a_run(command, tmp_path, arguments, cause):
    shutil.copytree(SAMPLES / "run-1", "run")
    shutil.copy(RECORD, "kept.csv")
    shutil.copy("run/policy.onnx", "policy.csv")
    (tmp_path / "link.png").symlink_to("run/curve.png")
    (tmp_path / "twin.html").hardlink_to("kept.csv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    done = command("chinchon", *arguments.split())
    assert (done.status, cause in done.err) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_folder_that_cannot_be_written_is_found_before_the_duel(command, monkeypatch):
    def refuse(dir):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # permissions do not hold for root
    done = command("chinchon", "duel", "nobody", "greedy", "--csv", "r.csv")
    assert "cannot write r.csv: Permission denied" in done.err


def test_a_bug_of_ours_keeps_its_traceback(command, monkeypatch):
    monkeypatch.setattr(ce, "arrange", lambda *_, **__: int("bug"))
    with pytest.raises(ValueError, match="invalid literal"):
        command("chinchon", "hand", "1o")


def test_an_agents_failure_comes_with_the_result_so_far(command):
    done = command("chinchon", "duel", "test_commands:Tiring", "greedy", "--matches", 100, "--json", "--csv", "r.csv")
    assert (done.status, "RuntimeError: tired" in done.err, json.loads(done.out)["interrupted"]) == (2, True, True)
    assert len(pd.read_csv("r.csv")) == json.loads(done.out)["matches"] > 0


class Tiring:
    calls = 0

    def act(self, observation, action_mask):
        self.calls += 1
        if self.calls > 1000:
            raise RuntimeError("tired")
        return GREEDY.act(observation, action_mask)


@pytest.mark.parametrize(
    "arguments",
    [
        "hand Jo",
        "advise 1o,2o,3o,4c,5c,6c,7c,Kb --agent lookahead",
        "duel greedy random --matches 2",
        "league greedy random --matches 2",
        "benchmark greedy --matches 2",
        "play --against greedy",
    ],
)
def test_every_command_takes_rules_and_names_them(command, arguments):
    done = command("chinchon", *arguments.split(), "--rules", "score_limit=30, face_points=20/20/20", typed="s\n")
    assert "Rules that are not standard: face_points=20/20/20,score_limit=30" in done.out
    if arguments.startswith("hand"):
        assert "deadwood 20" in done.out
    if arguments.startswith("play"):
        assert next(ce.read_records("chinchon-matches.jsonl")).rules.score_limit == 30


def test_hand_with_eight_cards_shows_the_deadwood_after_each_discard(command):
    lines = command(
        "chinchon", "hand", *["4c", "5c", "6c", "Qo", "Qe", "*", "3b", "rey", "de", "bastos"]
    ).out.splitlines()
    assert len(lines) == 8
    assert lines[0] == "discard Kb   [4c 5c 6c] [Qo Qe *] 3b  (deadwood 3), and you may close for +3"


def test_an_opponent_that_raises_ends_the_match_with_one_line(command, tmp_path):
    (tmp_path / "faulty.py").write_text("class Bot:\n    def act(self, observation, mask):\n        return 1 / 0\n")
    done = command("chinchon", "play", "--against", "faulty:Bot", "--seed", 4)
    assert (done.status, "ZeroDivisionError" in done.err, len(done.err.splitlines())) == (2, True, 1)
