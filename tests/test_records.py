import itertools
import json
import tracemalloc

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env._records.scripts import transcribed
from chinchon_env.kernels.layout import NARROW
from helpers import GREEDY, SAMPLES, VARIED_RULES, Drawer

pytestmark = pytest.mark.kernels

SAMPLE = SAMPLES / "matches-1.jsonl"


def read(tmp_path, content):
    (path := tmp_path / "m.jsonl").write_bytes(content)
    return list(ce.read_records(path))


def test_the_sample_of_format_1_opens_whole():
    records = list(ce.read_records(SAMPLE))
    assert [(record.players, record.result, record.winner, record.scores) for record in records] == [
        (("greedy", "lookahead"), "won", 1, (112, 35)),
        (("lookahead", "greedy"), "won", 1, (105, 88)),
        (("Drawer", "random"), "truncated", None, (11, 35)),
        (("You", "greedy"), "unfinished", None, (25, 14)),
    ]


def test_a_whole_match_plays_as_its_kept_playthrough(tmp_path):
    ca.duel("greedy", "lookahead", matches=2, seed=0, record=tmp_path / "m.jsonl")
    kept = (SAMPLES / "playthrough.txt").read_text("utf-8")
    assert f"{next(ce.read_records(tmp_path / 'm.jsonl'))}\n" == kept
    assert f"{next(ce.read_records(SAMPLE))}\n" == kept


class Diarist:
    def __init__(self, agent):
        self.agent, self.seen = agent, set()

    def act(self, observation, action_mask):
        actions = self.agent.act(observation, action_mask)
        self.seen |= {(o.tobytes(), m.tobytes(), a) for o, m, a in zip(observation, action_mask, actions, strict=True)}
        return actions


@pytest.mark.parametrize("rules", VARIED_RULES)
@pytest.mark.parametrize("agent", [GREEDY, Drawer()])
def test_a_record_gives_back_exactly_what_the_agents_saw_and_did(tmp_path, rules, agent):
    diarist = Diarist(agent)
    ca.duel(diarist, diarist, matches=4, seed=0, rules=rules, paired=False, record=tmp_path / "m.jsonl")
    again = set()
    for record in ce.read_records(tmp_path / "m.jsonl"):
        observation, mask, action, seat = record.decisions()
        assert (record.rules, record.positions().to_move.tolist()) == (rules, seat.tolist())
        again |= {(o.tobytes(), m.tobytes(), a) for o, m, a in zip(observation, mask, action, strict=True)}
    assert again == diarist.seen


@pytest.mark.parametrize(
    "resave",
    [
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: b"\n \n" + raw.replace(b"\n", b"\n\r\n"),
        lambda raw: raw.rstrip(),
        lambda raw: raw.replace(b"discard Ko", b"Discard  kO").replace(b"take up-card", b"TAKE UP-CARD"),
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(tmp_path, resave):
    assert read(tmp_path, resave(SAMPLE.read_bytes())) == list(ce.read_records(SAMPLE))


def first_round(**changes):
    return lambda match: match["rounds"][0].update(
        {key: change(match["rounds"][0].get(key)) for key, change in changes.items()}
    )


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda match: match.update(format=3), "format 3.*upgrade"),
        (lambda match: match.update(duel={"seed": 0}), '"match" is missing'),
        (lambda match: match.update(result="forfeit"), "won on a forfeit"),
        (lambda match: match.update(env="chinchon-v1"), "chinchon-v1"),
        (lambda match: match.pop("players"), '"players" is missing'),
        (lambda match: match.update(winner=1 - match["winner"]), "says that the match is won by seat"),
        (lambda match: match["rules"].update(jokers=1), "round 1: .*not the deck"),
        (lambda match: match["rules"].update(score_limit=10), "already over"),
        (lambda match: match["rules"].update(decks=2), "no rule called 'decks'"),
        (lambda match: match["rounds"].pop(), "by the rules it is unfinished"),
        (lambda match: match["rounds"].pop(1), "round 2: .*alternates"),
        (first_round(scores=lambda _: [0, 0]), r"round 1: .*scores \(0, 0\), but the moves give"),
        (first_round(moves=lambda moves: moves[1:]), "round 1: move 1: .*illegal"),
        (first_round(moves=lambda moves: moves[:-1]), "the moves give an unfinished round"),
        (first_round(moves=lambda moves: [*moves, "draw stock"]), "after the round's end"),
        (first_round(moves=lambda _: ["pass"]), "'pass' is not a move"),
        (first_round(up_card=lambda _: "8o"), "no 8s"),
        (first_round(stock=lambda stock: stock + " 1o"), "1o is repeated"),
        (first_round(reshuffles=lambda _: ["1o"]), "reshuffles"),
    ],
)
def test_an_edited_record_is_refused_with_its_line_and_the_cause(tmp_path, edit, cause):
    line = SAMPLE.read_bytes().splitlines()[0]
    edit(match := json.loads(line))
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        read(tmp_path, line + b"\n\n" + json.dumps(match).encode())


def test_a_line_with_one_byte_changed_reads_as_it_does_when_spaced_out():
    """Only a line as we write it has its rounds read by the kernel."""
    line, generator = SAMPLE.read_text("utf-8").splitlines()[0], np.random.default_rng(0)

    def outcome(text):
        try:
            return ce.MatchRecord._from_json(text)
        except ValueError as error:
            return str(error).partition("?")[0]

    assert transcribed(line, line.index('{"first"'), NARROW)[0] == outcome(line)._script
    for place, letter in zip(generator.integers(len(line), size=1500), itertools.cycle(['"', "", *" ,-019co*]}\\\0ñ"])):
        changed = line[:place] + letter + line[place + (place % 2) :]
        assert outcome(changed) == outcome(changed.replace('"rounds":', '"rounds": ')), (place, letter)
    nested = json.loads(line) | {"players": ["a", "b"]}
    nested = {"other": {"rounds": nested["rounds"]}} | nested | {"rounds": nested["rounds"][:1]}
    assert "unfinished" in outcome(json.dumps(nested, separators=(",", ":")))


def test_a_reshuffle_must_be_the_cards_of_the_pile(tmp_path):
    match = json.loads(SAMPLE.read_bytes().splitlines()[2])
    [stock] = match["rounds"][0]["reshuffles"]
    match["rounds"][0]["reshuffles"] = [" ".join(["1o"] * len(stock.split()))]
    with pytest.raises(ValueError, match="reshuffles are not the cards"):
        read(tmp_path, json.dumps(match).encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.read_bytes()[:900], "line 1: .*cut"),
        (b"\n", "no match"),
        (b"\xff\xfe{}", "utf-8"),
        (b"[" * 99_999, "JSON"),
    ],
    ids=["cut", "empty", "utf-16", "deep"],
)
def test_a_file_that_is_no_record_is_refused(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


def test_records_stream_in_constant_memory(tmp_path):
    peaks = []
    for copies in (1, 20, 200):
        (tmp_path / "m.jsonl").write_bytes(SAMPLE.read_bytes().splitlines(keepends=True)[0] * copies)
        tracemalloc.start()
        assert sum(1 for _ in ce.read_records(tmp_path / "m.jsonl")) == copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert np.diff(peaks)[-1] < 300_000  # keeping the 180 more matches would take 2 MB


def test_a_cut_line_hides_no_whole_match(tmp_path):
    first, second, *_ = SAMPLE.read_bytes().splitlines(keepends=True)
    (path := tmp_path / "m.jsonl").write_bytes(first + second[:700] + b"\n" + second + first[:4])
    records = ce.read_records(path)
    whole = [next(records), next(records)]
    with pytest.raises(ValueError, match=r"line 2: .*cut"):
        next(records)
    with pytest.warns(UserWarning, match="line [24] was cut short") as said:
        assert list(ce.read_records(path, on_cut="warn")) == whole == list(ce.read_records(SAMPLE))[:2]
    assert len(said) == 2
