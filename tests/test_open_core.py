"""Rows, buffers, packed observations, copies and given hands: each works, and none can corrupt a game."""

import copy
import pickle

import numpy as np
import pytest

import chinchon_env as ce
from chinchon_env._core import pickles
from chinchon_env.kernels import state_of
from helpers import GREEDY, SAMPLES, VARIED_RULES, Drawer, act, advance, plane

pytestmark = pytest.mark.kernels


def under_way(n=8, **options):
    return advance(ce.Games(n, seed=0, **options), 7, Drawer())


def same(games, others):
    told = [[str(both.position(game)) for game in range(min(len(both), 8))] for both in (games, others)]
    fields = (np.array_equal(state_of(games)[name], state_of(others)[name]) for name in pickles.GAME.names)
    return all(fields) and told[0] == told[1]


@pytest.mark.parametrize("rows", [[5, 1, 6], np.arange(8) % 3 == 0, np.array([2], np.uint8), []])
def test_rows_limit_a_call_to_those_games(rows):
    games, whole, before = under_way(), under_way(), under_way()
    chosen = np.arange(8)[rows]
    others = np.setdiff1d(np.arange(8), chosen)
    for part, of_all in zip(games.observe(rows=rows), games.observe(), strict=True):
        assert np.array_equal(part, of_all[chosen])
    actions = act(GREEDY, games)
    for part, of_all in zip(games.step(actions[chosen], rows=rows), whole.step(actions), strict=True):
        assert np.array_equal(part, of_all[chosen])
    assert same(games[chosen], whole[chosen])
    games.reset(rows=rows, match=chosen + 100)
    assert games.match[chosen].tolist() == (chosen + 100).tolist()
    assert same(games[others], before[others])


def test_seats_and_match_ids_follow_the_order_of_the_rows():
    games = under_way(2)
    assert np.array_equal(games.observe([1, 0], rows=[1, 1])[0], [games.observe(seat)[0][1] for seat in (1, 0)])
    games.reset(rows=[1, 0], match=[7, 9])
    assert games.match.tolist() == [9, 7]


@pytest.mark.parametrize("packed", [False, True])
def test_out_writes_a_slice_of_a_buffer_and_nothing_beside_it(packed):
    games = under_way()
    observation, mask = games.observe(packed=packed)
    observations, masks = np.full((3, *observation.shape), 7, observation.dtype), np.ones((3, 8, 84), bool)
    out = observations[1], masks[1]
    assert all(given is got for given, got in zip(out, games.observe(out=out, packed=packed), strict=True))
    assert np.array_equal(observations[1], observation)
    assert np.array_equal(masks[1], mask)
    assert (observations[::2] == 7).all()
    assert masks[::2].all()


def test_threads_write_every_row_and_nothing_else_at_any_alignment():
    games = advance(ce.Games(2_001, seed=0, threads=2), 3, Drawer())
    expected = np.concatenate([games.observe(rows=rows)[0] for rows in np.array_split(np.arange(2_001), 20)])
    for offset in (1, 8):
        room = np.full(expected.size + 16, 7, np.float32)
        out = room[offset : offset + expected.size].reshape(expected.shape)
        games.observe(out=(out, np.empty((2_001, 84), np.int8)))
        assert np.array_equal(out, expected)
        assert {*room[:offset], *room[offset + expected.size :]} == {7}


def buffers(floats=None, mask=None):
    return np.zeros((8, 419), np.float32) if floats is None else floats, np.zeros(
        (8, 84), np.int8
    ) if mask is None else mask


def read_only(array):
    array.flags.writeable = False
    return array


def overlapping():
    floats = np.zeros((8, 419), np.float32)
    return floats, floats.view(np.int8).ravel()[-8 * 84 :].reshape(8, 84)


CARD = ce.Games(seed=0).position().hand[0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda games: games.observe(out=buffers(np.zeros((7, 419), np.float32))), r"shape \(8, 419\)"),
        (lambda games: games.observe(out=buffers(), rows=[0]), r"shape \(1, 419\)"),
        (lambda games: games.observe(out=buffers(np.zeros((8, 419)))), "dtype float32"),
        (lambda games: games.observe(out=buffers(np.zeros((8, 419), ">f4"))), "dtype float32"),
        (lambda games: games.observe(out=buffers(), packed=True), "dtype uint8"),
        (lambda games: games.observe(out=buffers(mask=np.zeros((8, 84), int))), "mask must have dtype"),
        (lambda games: games.observe(out=buffers(np.zeros((8, 838), np.float32)[:, ::2])), "strides"),
        (lambda games: games.observe(out=buffers(np.zeros((8, 419), np.float32)[::-1])), "strides"),
        (lambda games: games.observe(out=buffers(mask=np.broadcast_to(np.int8(0), (8, 84)))), "strides"),
        (lambda games: games.observe(out=buffers(np.zeros(13409, np.uint8)[1:].view("f4").reshape(8, 419))), "align"),
        (lambda games: games.observe(out=buffers(mask=read_only(np.zeros((8, 84), np.int8)))), "read-only"),
        (lambda games: games.observe(out=overlapping()), "overlap"),
        (lambda games: games.observe(out=buffers(mask=state_of(games).view("i1")[:672].reshape(8, 84))), "overlap"),
        (lambda games: games.observe(out=buffers()[0]), "pair"),
        (lambda games: games.observe(out=([], [])), "NumPy array"),
        (lambda games: games.observe(packed="yes"), "packed"),
        (lambda games: games.observe(rows=[8]), "row 8 is out of range"),
        (lambda games: games.observe(rows=[-1]), "row -1 is out of range"),
        (lambda games: games.observe(rows=np.array([2**63], np.uint64)), "out of range"),
        (lambda games: games.observe(rows=[0.0]), "indices"),
        (lambda games: games.observe(rows=[[0]]), "indices"),
        (lambda games: games.observe(rows=[True]), r"booleans of shape \(8,\)"),
        (lambda games: games.observe([0, 1], rows=[0]), "seat"),
        (lambda games: games.step(act(GREEDY, games)[[3, 1, 3]], rows=[3, 1, 3]), "row 3 is given twice"),
        (lambda games: games.step(act(GREEDY, games), rows=[1, 2]), r"shape \(2,\)"),
        (lambda games: games.step([act(GREEDY, games)[6], 0], rows=[6, 2]), "game 2: action 0"),
        (lambda games: games.step([CARD], rows=[0]), "is a card, not a move"),
        (lambda games: games.step(act(GREEDY, games), on_illegal="ignore"), "on_illegal"),
        (lambda games: games.reset(rows=[1, 1]), "twice"),
        (lambda games: games.reset(np.ones(8, bool), rows=[1]), "not both"),
        (lambda games: games[8], "row 8 is out of range"),
        (lambda games: games[[0, -9]], "row -9 is out of range"),
        (lambda games: games["0"], "indices"),
    ],
)
def test_a_wrong_argument_names_its_cause_and_changes_nothing(call, cause):
    games = under_way()
    with pytest.raises(ValueError, match=cause):
        call(games)
    assert same(games, under_way())


def test_an_illegal_action_can_forfeit_its_game_alone():
    games = under_way(3)
    movers = games.to_move
    outcome = games.step([act(GREEDY, games)[0], 0, 10**9], on_illegal="forfeit")
    assert games.winner.tolist() == [-1, 1 - movers[1], 1 - movers[2]]
    assert (outcome.terminated.tolist(), outcome.round_over[1:].any()) == ([False, True, True], False)


def test_threads_find_the_first_illegal_action_and_change_no_game():
    games = under_way(2000, threads=4)
    actions = act(GREEDY, games)
    actions[[1500, 1999]] = 0
    with pytest.raises(ce.IllegalAction, match="game 1500"):
        games.step(actions)
    assert same(games, under_way(2000, threads=4))


@pytest.mark.parametrize("rules", VARIED_RULES)
def test_packed_observations_unpack_bit_for_bit(rules):
    games = ce.Games(64, seed=0, rules=rules)
    for step in range(120):
        seat = (None, 0, 1)[step % 3]
        (floats, mask), (packed, packed_mask) = games.observe(seat), games.observe(seat, packed=True)
        assert ce.unpack(packed).tobytes() == floats.tobytes()
        assert np.array_equal(mask, packed_mask)
        games.step(act(GREEDY if step > 70 else Drawer(), games))
    assert (packed.dtype, packed.shape) == (np.uint8, (64, 112))
    assert np.array_equal(ce.unpack(packed.reshape(8, 8, -1)[:, ::2]), floats.reshape(8, 8, -1)[:, ::2])


def test_any_changed_bit_of_a_packed_row_is_found():
    packed = under_way(3).observe(packed=True)[0]
    for bit in range(8 * 112):
        damaged = packed.copy()
        damaged[2, bit // 8] ^= 1 << bit % 8
        with pytest.raises(ValueError, match="row 2 is damaged"):
            ce.unpack(damaged)
    for wrong, cause in ((0 * packed, "all zeros"), (packed[:, 1:], "shape"), (packed.astype(np.float32), "uint8")):
        with pytest.raises(ValueError, match=cause):
            ce.unpack(wrong)


def test_indexing_gives_independent_games_and_repeats_share_their_cards_to_come():
    games = under_way(history=True)
    assert [len(games[chosen]) for chosen in (3, -1, slice(1, 7, 2), [2, 2], games.to_move < 0)] == [1, 1, 3, 2, 0]
    assert [one.match[0] for one in games] == list(range(8))
    copies = advance(games[[2, 2]], 200, GREEDY)
    assert same(games, under_way(history=True))
    advance(games, 200, GREEDY)
    assert ce.MatchRecord.from_games(copies, 0) == ce.MatchRecord.from_games(copies, 1)
    assert ce.MatchRecord.from_games(copies, 0) == ce.MatchRecord.from_games(games, 2)


def test_hands_are_what_each_seat_sees_of_itself():
    games = under_way()
    games.hands[:] = 0
    for seat in (0, 1):
        assert [ce.format_hand(hand) for hand in games.hands[:, seat]] == [
            plane(row, "hand") for row in games.observe(seat)[0]
        ]


@pytest.mark.parametrize("steps", [0, 1, 9, 54, 61])
def test_their_hands_take_the_place_of_the_even_guess(steps):
    games = advance(ce.Games(32, seed=0), steps, Drawer())
    for seat in (0, 1):
        observation = games.observe(seat)[0]
        guesses = ce.Games.from_observations(observation, their_hands=games.hands[:, 1 - seat], seed=0)
        assert np.array_equal(guesses.hands, games.hands[:, [seat, 1 - seat]])
        assert np.array_equal(guesses.observe(0)[0], observation)
        assert np.array_equal(guesses.observe(1)[0], games.observe(1 - seat)[0])
        stocks = [sorted(game["stock"][: game["stock_size"]]) for both in (games, guesses) for game in state_of(both)]
        assert stocks[:32] == stocks[32:]


@pytest.mark.parametrize(
    ("hands", "cause"),
    [
        ("1b 2b 3b 5b 6b Ke", "seven cards"),
        ("1b 2b 3b 5b 6b 7b Jb", "known to hold"),
        ("1b 2b 3b 5b 6b 4c Ke", "observer's hand or in the pile"),
        ("1b 2b 3b 5b 6b 7c Ke", "observer's hand or in the pile"),
        ("1b 2b 3b 5b * * Ke", "joker too many"),
        ("4e 5e 6e 7e Je Qe Ke", "already have ended the round"),
        (np.array([1 << 50]), "no cards"),
        (np.array([-1]), "no cards"),
        (np.array([127, 127]), r"shape \(1,\)"),
        (np.array([127.0]), "integers"),
    ],
)
def test_impossible_hands_for_them_are_refused(hands, cause):
    games = ce.Games.from_position(hand="4c 5c 6c Qo 1e * 3o", up_card="7c", their_known="Ke", seed=0)
    with pytest.raises(ValueError, match=cause):
        ce.Games.from_observations(games.observe()[0], their_hands=hands)


def test_a_pickle_keeps_the_options_and_the_history():
    games = under_way(history=True, episode="round", reward="points")
    for copied in (pickle.loads(pickle.dumps(games)), copy.deepcopy(games)):
        assert copied.position(3).history == games.position(3).history != ()
        assert same(advance(copied, 40, GREEDY), advance(games.copy(), 40, GREEDY))


def test_pickles_load_whole_after_the_record_gains_a_field(monkeypatch):
    old = (SAMPLES / "release-1.0.0" / "games-and-rules.pickle").read_bytes()
    games = pickle.loads(old)[0]
    new = pickle.dumps(games)
    fields = [(name, pickles.GAME[name]) for name in pickles.GAME.names]
    monkeypatch.setattr(pickles, "GAME", np.dtype([("added", "i8"), *fields], align=True))
    for loaded in (pickle.loads(old)[0], pickle.loads(new)):
        assert all(np.array_equal(state_of(loaded)[name], state_of(games)[name]) for name, _ in fields)


@pytest.mark.parametrize(
    ("thing", "change", "cause"),
    [
        (ce.Games(), lambda stored: stored.update(version=99), "newer release"),
        (ce.Games(), lambda stored: stored["fields"].pop("scores"), "scores"),
        (ce.Games(), lambda stored: stored["fields"].update(stock=np.zeros((1, 64), np.int8)), "stock"),
        (ce.Rules(), lambda stored: stored.update(version=99), "newer release"),
        (ce.Rules(), lambda stored: stored.update(players=3), "players"),
        (ce.Rules(), lambda stored: stored.update(jokers=9), "jokers"),
    ],
)
def test_a_pickle_that_does_not_fit_is_refused(thing, change, cause):
    change(stored := thing.__getstate__())
    with pytest.raises(ValueError, match=cause):
        object.__new__(type(thing)).__setstate__(stored)
