"""A test for each ruling in docs/rules.md, in its order."""

import numpy as np
import pytest

import chinchon_env as ce
from helpers import AT, GREEDY, STOCK, TAKE, Drawer, Returner, act, advance, close, discard, plane, play

pytestmark = pytest.mark.kernels

CLOSES_WITH_3 = "1o 2o 3o 4c 5c 6c 3b Kb"
WORTH_10 = "Jo Qo Ko Je Qe Ke Kc"


def position(hand, their_hand=WORTH_10, **options):
    return ce.Games.from_position(hand=hand, their_hand=their_hand, seed=0, **options)


def test_the_1_is_low_only():
    assert (ce.deadwood("Ko 1o 2o"), ce.deadwood("Qo Ko 1o"), ce.deadwood("Ko 1c 2c")) == (13, 20, 13)


def test_the_first_player_is_drawn_by_lot_and_then_alternates():
    games = ce.Games(2000, seed=0)
    first = games.to_move
    assert 0.46 < first.mean() < 0.54
    for _ in range(60):
        outcome = games.step(act(GREEDY, games))
        dealt = outcome.round_over & ~outcome.terminated
        first[dealt] = 1 - first[dealt]
        assert (games.to_move[dealt] == first[dealt]).all()


def test_a_joker_is_an_ordinary_first_up_card():
    observation, _ = ce.Games(8400, seed=0).observe()
    assert 340 < observation[:, AT.up_card][:, 40].sum() < 460


def test_any_card_may_be_discarded_even_a_joker_or_the_one_just_taken():
    games = position("1o 3o 5c 7c 2e 4b *", up_card="6b")
    play(games, TAKE)
    assert games.observe()[1][0, [discard("6b"), discard("*")]].all()


def test_closing_is_allowed_on_the_first_turn_and_is_a_choice():
    assert play(position(CLOSES_WITH_3), close("Kb")).round_over[0]
    assert not play(position(CLOSES_WITH_3), discard("Kb")).round_over[0]


@pytest.mark.parametrize(("turn", "allowed"), [(0, False), (1, False), (2, True)])
def test_first_turn_close_can_be_barred_for_each_player(turn, allowed):
    games = position(CLOSES_WITH_3, turn=turn, rules=ce.Rules(first_turn_close=False))
    assert games.observe()[1][0, close("Kb")] == allowed


def test_an_empty_stock_is_refilled_from_the_pile_less_its_top_card():
    games = advance(ce.Games(seed=1), 2 * 27, Drawer())
    before = games.observe()[0][0]
    assert (before[AT.stock], before[AT.pile].sum(), before[AT.their_known].sum()) == (0, 28, 7)
    play(games, STOCK)
    after = games.observe()[0][0]
    assert plane(after, "pile") == plane(before, "up_card")
    assert after[AT.stock] * 32 == 26
    assert (after[AT.hand] - before[AT.hand] <= before[AT.pile] - before[AT.up_card]).all()
    assert plane(after, "their_discards") == plane(before, "their_discards")


def test_a_round_is_a_stalemate_after_100_turns():
    games = advance(ce.Games(seed=1), 199, Returner())
    assert games.last_round[0] is None
    outcome = games.step(act(Returner(), games))
    shown = games.last_round
    assert (shown.kind[0], shown.closer[0], shown.turns[0], shown[0].layoffs) == ("stalemate", -1, 100, ())
    assert (outcome.points == ce.deadwood(shown.hands)).all()


def test_the_last_turn_may_still_close():
    games = position(CLOSES_WITH_3, turn=99)
    play(games, close("Kb"))
    assert games.last_round.kind[0] == "standard"


def test_minus_25_and_minus_10_never_add_up():
    assert ce.settle("1c 2c 3c * 5c 6c 7c", WORTH_10).closer_points == -25


@pytest.mark.parametrize("action", [discard("Kb"), close("Kb")])
def test_any_discard_that_leaves_a_chinchon_wins_whatever_the_scores(action):
    games = position("1c 2c 3c 4c 5c 6c 7c Kb", scores=(100, -50))
    outcome = play(games, action)
    assert (outcome.rewards.tolist(), outcome.points.tolist(), games.winner[0]) == ([[1, -1]], [[0, 0]], 0)


def test_a_dealt_chinchon_wins_when_kept_through_a_turn():
    games = position("1c 2c 3c 4c 5c 6c 7c", up_card="Kb", rules=ce.Rules(first_turn_close=False))
    assert not play(games, TAKE).terminated[0]
    assert play(games, discard("Kb")).terminated[0]


def test_a_joker_chinchon_has_to_be_closed():
    assert not play(position("1c 2c 3c * 5c 6c 7c Kb"), discard("Kb")).round_over[0]
    assert play(position("1c 2c 3c * 5c 6c 7c Kb"), close("Kb")).points.tolist() == [[-25, 10]]


def test_the_defender_may_break_an_own_meld_to_lay_off():
    settled = ce.settle("5e 6e 7e Ko Kc Kb 1b", "Je Jo Jc Jb Qe 1o 2c")
    assert (ce.format_hand(settled.layoffs), settled.defender_points) == ("Je Qe", 3)


@pytest.mark.parametrize(
    ("closer", "defender", "laid_off"),
    [
        ("5c 6c 7c 2o 2e 2b 1b", "Jc Qc 4o 6e 7b Ko 3b", "Jc Qc"),
        ("4c 5c 6c Qo Qe Qb 3b", "* 1o 3e 7b Jo Ke 2b", "*"),
        ("4c * 6c 3o 3e 3b 1b", "5c Jc 1o 2e 7b Ko Qe", "5c Jc"),
    ],
)
def test_cards_are_laid_off_whenever_the_grown_meld_is_legal(closer, defender, laid_off):
    assert ce.format_hand(ce.settle(closer, defender).layoffs) == laid_off


def test_the_closer_shows_the_arrangement_that_leaves_the_defender_most():
    assert ce.settle("3c 6b 7b Jb Qb Kb *", "3o 5o 5c 5e 1b 3b 5b").defender_points == 7


def test_exactly_100_plays_on():
    assert not play(position(CLOSES_WITH_3, scores=(97, 90)), close("Kb")).terminated[0]
    assert play(position(CLOSES_WITH_3, scores=(97, 91)), close("Kb")).rewards.tolist() == [[1, -1]]


def test_a_player_may_close_and_be_put_out_by_it():
    assert play(position(CLOSES_WITH_3, scores=(98, 0)), close("Kb")).rewards.tolist() == [[-1, 1]]


def test_when_both_are_out_the_lower_score_wins_and_equal_scores_play_on():
    assert play(position(CLOSES_WITH_3, scores=(100, 92)), close("Kb")).rewards.tolist() == [[-1, 1]]
    games = position(CLOSES_WITH_3, scores=(100, 93))
    assert not play(games, close("Kb")).terminated[0]
    assert games.scores.tolist() == [[103, 103]]


def test_a_match_undecided_after_100_rounds_is_truncated():
    games, rounds = ce.Games(seed=0, rules=ce.Rules(score_limit=100_000, max_turns=1)), 0
    while games.to_move[0] >= 0:
        outcome = games.step(act(Returner(), games))
        rounds += outcome.round_over[0]
    assert (rounds, outcome.truncated[0], outcome.terminated[0], games.winner[0]) == (100, True, False, -1)
    assert not np.any(outcome.rewards)
