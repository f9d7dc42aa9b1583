import copy
import pickle

import numpy as np
import pytest

import chinchon_env as ce
from chinchon_env.kernels import chance
from helpers import AT, GREEDY, TAKE, Drawer, Returner, act, advance, close, discard, plane, play

pytestmark = pytest.mark.kernels


def seen(games):
    return np.hstack([games.observe(0)[0], games.observe(1)[0]])


def test_the_generator_is_splitmix64():
    values = [chance.branch(np.uint64(1234567), number) for number in range(2)]  # a kernel, called from Python
    assert values == [6457827717110365317, 3203168211198807973]


def test_the_deals_of_a_seed_are_pinned():
    games = ce.Games(2, seed=0)
    assert [plane(row, "hand") for row in games.observe(0)[0]] == ["1o 5c 6c Qc 3e 6e 7b", "7o 1c 7c 2e 1b 6b Kb"]


def test_every_card_is_dealt_as_often():
    counts = ce.Games(42_000, seed=0).observe(0)[0][:, AT.hand].sum(axis=0)
    assert np.abs(counts[:40] - 7000).max() < 300


def test_deals_do_not_depend_on_batch_size_threads_or_earlier_play():
    small, large = ce.Games(3, seed=5), ce.Games(1500, seed=5, threads=3)
    assert (seen(advance(small, 90, GREEDY)) == seen(advance(large, 90, GREEDY))[:3]).all()
    assert (seen(large) == seen(advance(ce.Games(1500, seed=5), 90, GREEDY))).all()
    advance(small, 11).reset()
    large.reset()
    assert (seen(small) == seen(large)[:3]).all()
    assert small.match.tolist() == [2**32, 2**32 + 1, 2**32 + 2]


def test_a_later_round_is_dealt_the_same_however_the_first_was_played():
    second_rounds = []
    for agent in (GREEDY, Drawer()):
        games = ce.Games(seed=4, rules=ce.Rules(score_limit=1000))
        while not games.step(act(agent, games)).round_over[0]:
            pass
        second_rounds.append(seen(games)[0, :82].tolist())
    assert second_rounds[0] == second_rounds[1]


def test_slots_given_one_id_get_the_same_deals():
    games = ce.Games(4, seed=0)
    games.reset(match=[7, 7, 8, 9])
    games.reset(np.array([False, False, True, False]), match=[7])
    hands = seen(advance(games, 50, GREEDY))
    assert games.match.tolist() == [7, 7, 7, 9]
    assert [(hands[0] == other).all() for other in hands] == [True, True, True, False]


def test_slots_rounds_resets_and_neighbouring_seeds_share_no_deals():
    deals = []
    for seed in (0, 1, 2**32, 2**64):
        games = ce.Games(200, seed=seed, rules=ce.Rules(max_turns=1, score_limit=1000))
        for _ in range(2):
            deals += [row.tobytes() for row in seen(games)[:, np.r_[0:82, 419:460]]]
            deals += [row.tobytes() for row in seen(advance(games, 2))[:, np.r_[0:82, 419:460]]]
            games.reset()
    assert len(set(deals)) == len(deals)


def test_no_seed_draws_a_fresh_one():
    assert (seen(ce.Games(4)) != seen(ce.Games(4))).any()


def test_a_finished_game_ignores_its_action_pays_nothing_and_keeps_its_flags():
    games = advance(ce.Games(8, seed=0), 400, GREEDY)
    before = seen(games)
    outcome = games.step([-5, 999, 0, 1, 2, 3, 4, 5])
    assert outcome.terminated.all()
    assert not any(np.any(part) for part in (outcome.rewards, outcome.points, outcome.round_over, games.observe()[1]))
    assert (games.to_move == -1).all()
    assert (seen(games) == before).all()


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 1, 5], r"game 2: action 5 \(discard 4o\).*0 \(draw stock\), 1 \(take up-card\)"),
        ([0, 84, 0], "game 1: action 84"),
        ([-1, 0, 0], "game 0: action -1"),
        (np.array([0, 0, 2**64 - 1], np.uint64), "game 2"),
        ([0, 0, 2.5], "integers"),
        ([True, False, True], "integers"),
        ([0, 0], r"shape \(3,\)"),
        ([[0], [0], [0]], r"shape \(3,\)"),
        (None, "integers"),
    ],
)
def test_a_bad_step_names_its_cause_and_changes_nothing(actions, cause):
    games = ce.Games(3, seed=0)
    with pytest.raises(ValueError, match=cause):
        games.step(actions)
    assert games._state.tobytes() == ce.Games(3, seed=0)._state.tobytes()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda games: games.reset([0, 1]), "booleans"),
        (lambda games: games.reset(match=[-1, 2]), "match id"),
        (lambda games: games.reset(match=[1, 2, 3]), "shape"),
        (lambda games: games.observe(2), "seat must be 0 or 1"),
        (lambda games: games.observe([0, -1]), "seat must be 0 or 1"),
        (lambda games: games.view(2), "game must be"),
        (lambda games: ce.Games(0), "number of games"),
        (lambda games: ce.Games(seed=-1), "seed"),
        (lambda games: ce.Games(threads=0), "threads"),
        (lambda games: games.view(reveal="no"), "reveal"),
        (lambda games: ce.Games(episode="game"), "episode"),
        (lambda games: ce.Games(reward="score"), "reward"),
        (lambda games: ce.Games(rules=["jokers"]), "rules"),
    ],
)
def test_bad_arguments_name_their_cause_and_change_nothing(call, cause):
    games = ce.Games(2, seed=0)
    with pytest.raises(ValueError, match=cause):
        call(games)
    assert games._state.tobytes() == ce.Games(2, seed=0)._state.tobytes()


@pytest.mark.parametrize(
    "duplicate", [ce.Games.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_in_mid_turn_goes_on_identically_and_independently(duplicate):
    games = advance(ce.Games(8, seed=0, reward="points"), 3)
    twin, before = duplicate(games), seen(games)
    advance(twin, 300).reset()
    assert (seen(games) == before).all()
    advance(games, 300).reset()
    assert (seen(games) == seen(twin)).all()


def test_nothing_returned_changes_later_or_is_a_view_of_the_state():
    games = advance(ce.Games(8, seed=0), 20, GREEDY)
    shown = games.last_round
    returned = [*games.step(act(GREEDY, games)), *games.observe(), games.to_move, games.scores, games.match]
    returned += [games.winner, shown.hands, shown.points, shown.closer]
    kept = [array.copy() for array in returned]
    advance(games, 50).reset()
    assert all((array == before).all() for array, before in zip(returned, kept, strict=True))
    assert not any(np.shares_memory(array, games._state) for array in returned)


@pytest.mark.parametrize("agent", [Returner(), Drawer()])
def test_players_who_never_close_still_finish(agent):
    games = ce.Games(16, seed=0, rules=ce.Rules(max_turns=60, max_rounds=3, score_limit=1000))
    assert (advance(games, 2 * 60 * 3, agent).to_move == -1).all()


@pytest.mark.parametrize(
    ("their_hand", "win", "points"),
    [("Jo Qo Ko Je Qe Ke Kc", 1, 0.07), ("Jo Qo Ko Je Qe Ke 3e", 0, 0), ("Jo Qo Ko Je Qe Ke 1e", -1, -0.02)],
)
def test_a_one_round_episode_goes_to_the_seat_that_adds_less(their_hand, win, points):
    for reward, expected in (("win", win), ("points", points)):
        games = ce.Games.from_position(
            hand="1o 2o 3o 4c 5c 6c 3b Kb", their_hand=their_hand, episode="round", reward=reward
        )
        outcome = play(games, close("Kb"))
        assert outcome.terminated[0]
        assert outcome.rewards[0] == pytest.approx([expected, -expected])


def test_the_two_jokers_cannot_be_told_apart():
    games = ce.Games.from_position(hand="1o 3o 5c 7c 2e 4b *", up_card="*", seed=0)
    play(games, TAKE)
    assert plane(games.observe(1)[0][0], "their_known") == "*"
    play(games, discard("*"))
    assert plane(games.observe(1)[0][0], "their_known") == ""


def test_a_game_takes_at_most_256_bytes_and_the_tables_at_most_8_mb():
    games = ce.Games(10)
    assert games._state.itemsize <= 256
    assert games._rule_array.nbytes <= 8 << 20


def test_greedy_against_itself_plays_about_9_6_rounds_of_7_2_turns():
    games, rounds, steps = ce.Games(2000, seed=0), 0, 0
    while (live := games.to_move >= 0).any():
        rounds, steps = rounds + games.step(act(GREEDY, games)).round_over.sum(), steps + live.sum()
    assert (rounds / 2000, steps / 2 / rounds) == pytest.approx((9.6, 7.2), abs=0.15)
