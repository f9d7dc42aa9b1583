"""`from_observations`, `from_position`, and that hidden cards stay hidden."""

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from helpers import AT, GREEDY, STOCK, VARIED_RULES, Drawer, Returner, act, advance, discard, plane, play

pytestmark = pytest.mark.kernels

HAND = "1o 3o 5c 7c 2e 4b Kb"


@pytest.mark.parametrize("rules", VARIED_RULES)
@pytest.mark.parametrize("episode", ["match", "round"])
def test_a_guess_shows_the_observation_that_it_came_from(rules, episode):
    for agent in (GREEDY, ca.load("random", seed=0), Drawer(), Returner()):
        games = ce.Games(24, seed=0, rules=rules, episode=episode)
        for step in range(210):
            over = games.to_move < 0
            for seat in (0, 1):
                observation, mask = games.observe(seat)
                guess = ce.Games.from_observations(observation, seed=step, rules=rules)
                assert all((a == b).all() for a, b in zip(guess.observe(0), (observation, mask), strict=True))
                assert (guess.to_move[~over] == (games.to_move[~over] != seat)).all()
            games.reset(over)
            games.step(act(agent, games))


def test_a_guess_holds_the_whole_deck_and_plays_on():
    guess = ce.Games.from_observations(advance(ce.Games(300, seed=0), 9).observe()[0], seed=0)
    for game, mine, theirs in zip(guess._state, guess.observe(0)[0], guess.observe(1)[0], strict=True):
        stock = np.bincount(game["stock"][: game["stock_size"]], minlength=41)
        assert (mine[AT.hand] + theirs[AT.hand] + mine[AT.pile] + stock).tolist() == [1] * 40 + [2]
    assert (advance(guess, 400, GREEDY).to_move == -1).all()


def test_a_guess_deals_the_unseen_cards_evenly():
    observation = ce.Games.from_position(hand=HAND, up_card="6b", their_known="Qe").observe()[0]
    guess = ce.Games.from_observations(observation.repeat(20_000, axis=0), seed=0)
    unseen = np.array([1] * 40 + [2]) - (
        observation[0, AT.hand] + observation[0, AT.pile] + observation[0, AT.their_known]
    )
    held = guess.observe(1)[0][:, AT.hand].mean(axis=0) - observation[0, AT.their_known]
    assert held == pytest.approx(unseen * 6 / 33, abs=0.012)
    guess.step(np.full(20_000, STOCK))
    assert guess.observe(0)[0][:, AT.hand].mean(axis=0) - observation[0, AT.hand] == pytest.approx(
        unseen / 33, abs=0.006
    )


@pytest.mark.parametrize(
    ("part", "index", "value", "cause"),
    [
        ("pile", 0, 1, "two places"),
        ("hand", 1, 1, "seven cards"),
        ("hand", 0, 0.5, "a value"),
        ("hand", 0, np.nan, "seven cards"),
        ("up_card", 1, 1, "top of the pile"),
        ("my_known", 1, 1, "known card"),
        ("their_known", 1, 1, "that many turns"),
        ("their_discards", 1, 1, "that many turns"),
        ("moved_first", 0, 0, "turn does not fit"),
        ("turn", 0, np.inf, "turn does not fit"),
        ("stock", 0, 1e30, "seven cards"),
        ("their_score", 0, 2, "scores"),
        ("deadwood", 0, 0, "a value"),
        ("to_discard", 0, 1, "a value"),
    ],
)
def test_an_observation_that_no_game_could_show_is_refused(part, index, value, cause):
    observation = ce.Games.from_position(hand=HAND, up_card="6b", n=2).observe()[0]
    observation[1, AT.slices[part].start + index] = value
    with pytest.raises(ValueError, match=f"observation 1: .*{cause}"):
        ce.Games.from_observations(observation)


@pytest.mark.parametrize("wrong", [np.zeros((2, 418)), np.zeros((0, 419)), "text", None])
def test_observations_of_a_wrong_shape_are_refused(wrong):
    with pytest.raises(ValueError, match=r"shape|number of games"):
        ce.Games.from_observations(wrong)


def test_a_position_places_what_is_given_and_deals_the_rest():
    games = ce.Games.from_position(
        hand=HAND, up_card="6b", pile="Ko Qo", stock="* 1b", their_known="Qe", their_passes="Jo", scores=(80, 95), n=50
    )
    mine, theirs = games.observe(0)[0], games.observe(1)[0]
    assert (mine == mine[0]).all()
    assert [plane(mine[0], name) for name in ("hand", "up_card", "pile")] == [HAND, "6b", "Jo Qo Ko 6b"]
    assert (mine[0, 413:417] * [32, 32, 64, 64]).tolist() == [24, 3, 80, 95]
    assert len({plane(row, "hand") for row in theirs}) > 40
    assert all("Qe" in plane(row, "hand") for row in theirs)
    assert (ce.Games.from_observations(mine).observe(0)[0] == mine).all()
    games.step(np.full(50, STOCK))
    assert plane(games.observe()[0][0], "hand") == HAND + " *"


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        ({"hand": "1o 2o"}, "seven cards"),
        ({"hand": HAND, "up_card": "1o"}, "1o is repeated"),
        ({"up_card": "1o 2o"}, "one card"),
        ({"hand": HAND, "my_known": "Qe"}, "Qe, which is not in the hand"),
        ({"their_hand": HAND, "their_known": "Qe"}, "seven cards"),
        ({"scores": (101, 0)}, "decided the match"),
        ({"scores": 5}, "two numbers"),
        ({"scores": (1.5, 2)}, "whole number"),
        ({"turn": 100}, "past the last turn"),
        ({"pile": "Ko Qo", "turn": 0}, "that many turns"),
        ({"pile": " ".join(AT.card_names[:30])}, "too few cards"),
        ({"up_card": "*", "rules": ce.Rules(jokers=0)}, "too many jokers"),
    ],
)
def test_an_impossible_position_is_refused(position, cause):
    with pytest.raises(ValueError, match=cause):
        ce.Games.from_position(**position)


def test_changing_only_hidden_cards_changes_nothing_that_a_seat_sees():
    def all_that_is_seen(their_hand, stock):
        games = ce.Games.from_position(hand=HAND, up_card="6b", their_hand=their_hand, stock=stock, seed=0)
        sights = []
        for action in (STOCK, discard("Kb"), STOCK, discard("Ko")):
            play(games, action)
            observation, mask = games.observe(0)
            guess = ce.Games.from_observations(observation, seed=1)
            view = games.view(seat=0)
            sights += [observation.tobytes(), mask.tobytes(), str(view), view.image().tobytes(), guess._state.tobytes()]
        return sights

    assert all_that_is_seen("Ko 1c 2c 3c 1e 3e 4e", "Jb *") == all_that_is_seen("Ko Qo Jo 7e 6e 1b *", "Jb 2b")


@pytest.mark.parametrize(("my_known", "jokers_in_pile"), [("", 1), ("*", 0)])
def test_a_discarded_joker_is_in_the_pile_unless_it_was_taken(my_known, jokers_in_pile):
    games = ce.Games.from_position(hand="* 6e 5o Jc Kb 2o 5b", up_card="1c", their_discards="* 1c", my_known=my_known)
    assert games.observe()[0][0, AT.pile][40] == jokers_in_pile
