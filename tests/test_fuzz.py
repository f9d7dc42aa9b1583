"""Whatever our parsers are given, the only outcome besides success is our own ValueError."""

import contextlib
import dis
import json

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import chinchon_agents as ca
import chinchon_env as ce
from helpers import AT, GREEDY, SAMPLES, advance

LINES = (SAMPLES / "matches-1.jsonl").read_text().splitlines()
card_texts = st.lists(st.sampled_from(AT.card_names), max_size=9, unique=True).map(" ".join)
texts = card_texts | st.text("0123456789jqkAoceb♦♥*,- \n", max_size=12) | st.text(max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | st.sampled_from(AT.action_names),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@contextlib.contextmanager
def success_or_our_own_error():
    try:
        yield
    except ValueError as error:
        trace = error.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        assert trace.tb_frame.f_globals["__name__"].startswith("chinchon_")
        assert (
            trace.tb_frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
        )  # and not by a built-in function


@settings(max_examples=400)
@given(texts | values)
def test_hands(text):
    with success_or_our_own_error():
        hand = ce.parse_hand(text)
        assert ce.parse_hand(ce.format_hand(hand)) == hand
    with success_or_our_own_error():
        assert ce.arrange(text).deadwood == ce.deadwood(text)


PARTS = ["hand", "their_hand", "up_card", "pile", "stock", "their_known", "my_known", "their_discards", "my_passes"]


@st.composite
def positions(draw):
    """Mostly cards from one deck, so that many positions are sound."""
    deck = draw(st.permutations([*AT.card_names, "*"]))
    sizes = {"hand": st.integers(7, 8), "up_card": st.just(1), "pile": st.integers(0, 27)}
    position = {}
    for part in draw(st.lists(st.sampled_from(PARTS), unique=True)):
        size = draw(sizes.get(part, st.integers(0, 3)))
        position[part], deck = " ".join(deck[:size]), deck[size:]
    return position | draw(st.dictionaries(st.sampled_from([*PARTS, "scores", "turn"]), values, max_size=1))


@settings(max_examples=500)
@given(positions())
def test_positions(position):
    games = None
    with success_or_our_own_error():
        games = ce.Games.from_position(**position, seed=0)
    if games is None:
        return
    observation = games.observe(0)[0]
    assert (ce.Games.from_observations(observation).observe(0)[0] == observation).all()
    assert advance(games, 400, GREEDY).to_move[0] == -1


@settings(max_examples=300)
@given(
    st.integers(0, 63),
    st.dictionaries(st.integers(0, 418), st.sampled_from([0, 1, 2, -1]) | st.floats(width=32), max_size=3),
)
def test_observations(row, changes):
    observation, mask = (part[[row]] for part in advance(ce.Games(64, seed=0), 4 + row % 2).observe())
    observation[0, list(changes)] = list(changes.values())
    with success_or_our_own_error():
        assert (ce.Games.from_observations(observation).observe(0)[0] == observation).all()
    for name in ("greedy", "lookahead", "search:guesses=2"):
        with success_or_our_own_error():
            assert mask[0, ca.load(name, seed=0).act(observation, mask)[0]]


@settings(max_examples=500)
@given(st.sampled_from(LINES), st.data())
def test_records(line, data):
    part = match = json.loads(line)
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not (isinstance(part[key], dict | list) and part[key] and data.draw(st.integers(0, 5))):
            break
        part = part[key]
    if data.draw(st.booleans()):
        del part[key]
    else:
        part[key] = data.draw(values)
    with success_or_our_own_error():
        record = ce.MatchRecord._from_json(json.dumps(match))
        assert ce.MatchRecord._from_json(record.to_json()) == record
        assert str(record)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(["greedy", "search", ":", "=", "guesses", ".onnx", "9", "~", "\0", " ", "é" * 300, "zz"]),
        max_size=5,
    ).map("".join)
    | st.text("qz/.:=²", max_size=6)
)
def test_agent_names(name):
    with success_or_our_own_error():
        assert np.shape(ca.load(name).act(*ce.Games().observe())) == (1,)
