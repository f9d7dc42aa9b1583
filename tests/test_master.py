"""The search behind master and `search`: guesses, playouts and certain results."""

import pickle
import threading

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._search import verdicts
from chinchon_agents._search.guessing import counts_of
from chinchon_agents._search.kernels.guesses import show_them
from chinchon_agents._search.search import Search
from chinchon_env.kernels import terms_of
from helpers import AT, TAKE, VARIED_RULES, advance, close, discard, linear_policy

pytestmark = pytest.mark.kernels

CHAMPION, SEARCH = ca.load("champion"), ca.load("master")._search
SEARCHERS = ["search:guesses=256", "master:guesses=64", "master:guesses=64:policy=champion-1"]


def trial_of(**position):
    return SEARCH.trials(*ce.Games.from_position(**position, seed=0).observe())[0]


def mid_round(n):
    """Games that the champion has played for four turns each, with their observations and the hidden hands."""
    games = advance(ce.Games(n, seed=0), 12, CHAMPION)
    games = games[games.last_round.turns == 0]
    return games, SEARCH.trials(*games.observe()), games.hands[np.arange(len(games)), 1 - games.to_move]


def test_a_guess_shows_the_observer_what_it_saw_and_deals_every_card_once():
    games, trials, _ = mid_round(12)
    for row, trial in zip(games.observe()[0], trials, strict=True):
        deals = SEARCH.deal(trial, 40, np.random.default_rng(0))
        ce.Games.from_observations(np.tile(row, (40, 1)), their_hands=deals["hands"][:, 1])
        for deal in deals:
            rest = [*deal["stock"][: deal["stock_size"]], *deal["pile"][: deal["pile_size"]]]
            assert (counts_of(deal["hands"], ce.Rules()).sum(0) + np.bincount(rest, minlength=41)).tolist() == [
                1
            ] * 40 + [2]


def test_guesses_beat_an_even_guess_and_hold_as_many_melds_as_real_hands():
    games, trials, truth = mid_round(400)
    SEARCH.believe(trials)
    generator = np.random.default_rng(0)
    guessed = np.array([trial.guesser.guess(32, generator) for trial in trials])
    unweighed = np.array([trial.guesser.draw(32, generator) for trial in trials])
    even = ce.Games.from_observations(games.observe()[0].repeat(32, axis=0), seed=0).hands[:, 1].reshape(-1, 32)
    in_common = [np.bitwise_count(hands & truth[:, None]).mean() for hands in (guessed, even)]
    assert in_common[0] > in_common[1] + 0.2
    assert abs(ce.deadwood(guessed).mean() - ce.deadwood(truth).mean()) < 1.5
    assert ce.deadwood(unweighed).mean() > ce.deadwood(truth).mean() + 2


@pytest.mark.parametrize("rules", ["standard", "argentina", "spain,score_limit=70"])
@pytest.mark.filterwarnings("ignore:.*trained under other rules")
def test_a_guess_is_weighed_by_the_last_discard_as_the_opponent_saw_it(rules):
    rules, generator = ce.Rules.parse(rules), np.random.default_rng(0)
    search, at = ca.load("master", rules=rules)._search, ce.layout(rules)
    games = advance(ce.Games(1000, seed=0, rules=rules), 7, search.policy)
    their_rows = games.observe()[0]
    for _ in ("I am to draw", "I have drawn, or taken that card"):
        going = np.flatnonzero(advance(games, 1, search.policy).last_round.turns == 0)
        search.believe(trials := search.trials(*games.observe(rows=going)))
        alike, true, guessed, drawn = [], [], [], []
        for game, trial in zip(going, trials, strict=True):
            guesser, truth = trial.guesser, games.hands[[game], 1 - games.to_move[game]]
            if guesser._last_discard >= 0:
                shown = np.empty((1, at.observation_size), np.float32), np.empty((1, at.action_count), np.int8)
                show_them(guesser._before.copy(), guesser._last_discard, truth, terms_of(rules), *shown)
                alike.append(not np.delete(shown[0][0] - their_rows[game], at.up_card).any())
                assert alike[-1] or their_rows[game, at.my_known].any()  # a card that they took can hide the order
                true.append(guesser.likelihoods(truth)[0])
                guessed.append(guesser.likelihoods(guesser.guess(16, generator)).mean())
                drawn.append(guesser.likelihoods(guesser.draw(16, generator)).mean())
        assert len(alike) > 0.9 * len(going)
        assert np.mean(alike) > 0.95
        assert np.mean(guessed) == pytest.approx(np.mean(true), abs=0.1)
        assert np.mean(drawn) < np.mean(true) - 0.25


def test_playouts_agree_with_the_champion_playing_the_same_guesses_in_public():
    position = {
        "hand": "4c 5c Qo Qe 2o 3b Ke",
        "up_card": "7c",
        "scores": (80, 60),
        "their_hand": "1e 2e 5b 5o Jb Kb 6e",
    }
    trial = trial_of(**position)
    trial.their_hand = ce.parse_hand(position["their_hand"])
    SEARCH.play([trial], 800, np.random.default_rng(0))
    games = ce.Games.from_position(**position, n=800, seed=0)
    public = ca.compare(games, {str(action): int(action) for action in trial.actions}, rounds=1)
    for ours, theirs in zip(trial.chances, public.results.values(), strict=True):
        assert ours.mean() == pytest.approx(theirs.mean(), abs=0.025)
    assert trial.gap(1, 0).spread < np.subtract(*public.results.values()).std()


@pytest.mark.parametrize("agent", SEARCHERS)
def test_certain_results_are_exact(agent):
    assert min(move.error for move in ca.advise(agent, hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(0, 100)).moves) > 0
    best, other = ca.advise(agent, hand="1c 2c 3c 4c 5c 6c *", up_card="7c", scores=(90, 0)).moves
    assert (best.name, best.value, best.error) == ("take up-card", 1, 0)
    assert other.value < 0.5
    moves = ca.advise(agent, hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(99, -100)).moves
    assert moves[-1][1:] == ("close Kb", 0, 0)
    position = ce.Games.from_position(hand="3c 4c 5c 6c 7c Jc Qc *", seed=0).position()
    assert ca.choose(ca.load(agent), position) in (discard("*"), close("*"))


@pytest.mark.parametrize("agent", SEARCHERS[:2])
def test_a_joker_is_taken_and_kept(agent):
    games, player = ce.Games.from_position(hand="1c 2o 3b 4e 5c 6o Kb", up_card="*", seed=0), ca.load(agent, seed=0)
    assert player.act(*games.observe()) == TAKE
    games.step([TAKE])
    assert player.act(*games.observe()) != discard("*")


@pytest.mark.slow
def test_search_beats_lookahead():
    duel = ca.duel("search:guesses=256", "lookahead", matches=600, seed=0, rules="score_limit=10", luck=True)
    assert duel.adjusted.low > 0.5


def test_master_leaves_a_weak_policys_choice_for_a_better_move(tmp_path):
    weights = np.zeros((419, 84), np.float32)
    weights[AT.to_discard, AT.close_actions] = 0.1  # it closes when it may, and has no belief
    policy = ca.load(linear_policy(tmp_path / "policy.onnx", weights))
    position = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(99, 0), seed=0).position()
    assert ca.choose(policy, position) == close("Kb")
    assert ca.choose(ca.load("master", policy=policy, guesses=256, seed=0), position) < AT.close_actions.start


def test_a_network_that_is_asked_through_its_graph_plays_out_as_the_kernels_do():
    network = CHAMPION._network
    asked = ca.Policy(lambda rows: network(rows)[:2])
    for turns in (None, 4):
        trials = [trial_of(hand="4c 5c Qo Qe 2o 3b Ke 1o", up_card="7c", scores=(80, 60)) for _ in range(2)]
        trials[0].their_hand = trials[1].their_hand = ce.parse_hand("1e 2e 5b 5o Jb Kb 6e")
        for policy, trial in zip((CHAMPION, asked), trials, strict=True):
            Search(policy, ce.Rules()).play([trial], 100, np.random.default_rng(0), turns=turns)
        assert trials[0].chances == pytest.approx(trials[1].chances)
        assert len(np.unique(trials[0].chances)) > 50


def test_a_plane_with_a_wild_number_is_searched_as_the_game_that_it_stands_for():
    row, mask = ce.Games.from_position(hand="4c 5c Qo Qe 2o 3b Ke 1o", up_card="7c", turn=4).observe()
    wild = row.copy()
    wild[0, AT.their_discards.start] = -1e30
    assert (SEARCH.trials(wild, mask)[0].row == row).all()


def test_a_search_gives_the_same_on_any_number_of_threads(monkeypatch):
    found, used = [], set()
    monkeypatch.setattr(
        Search, "deal", lambda *given, deal=Search.deal: used.add(threading.get_ident()) or deal(*given)
    )
    for threads in (1, 2):
        monkeypatch.setattr("chinchon_agents._search.playouts.default_threads", lambda threads=threads: threads)
        found.append(ca.advise("master:guesses=1024", hand="4c 5c Qo Qe 2o 3b Ke 1o", up_card="7c"))
        assert (len(used) > 1) == (threads > 1)
    assert found[0] == found[1]


def test_an_error_covers_a_difference_that_is_too_rare_to_have_been_seen():
    """A move loses the match once in 50 times where another wins it, and otherwise differs by next to nothing."""
    trial, generator, covered = trial_of(hand="1o 3o 5c 7c 2e 4b Kb", up_card="Ke"), np.random.default_rng(0), []
    for guesses in (8, 32, 64, 128, 512):
        for _ in range(200):
            trial.chances = np.array([np.ones(guesses), generator.random(guesses) > 0.02]) - generator.random() / 1e3
            gap = trial.gap(0, 1)
            covered.append(abs(gap.mean - 0.02) < 1.96 * gap.error)
    assert np.reshape(covered, (5, -1)).mean(axis=1).min() > 0.92


@pytest.mark.filterwarnings("ignore:master was trained under other rules")
def test_master_knows_the_round_when_it_plays():
    games = ce.Games.from_position(hand="1c 1e 2e 3e 4e 5e 7e *", scores=(90, -8), rules="max_rounds=6", seed=0)
    master, told = ca.load("master:guesses=16", seed=0), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Search, "trials", lambda *given, own=Search.trials: told.append(given[3]) or own(*given))
        games._state["round"] = 5
        ce.Driver(master).act(games)
        ca.choose(master, games.position())
    assert np.hstack(told).tolist() == [6, 6]


def test_a_lead_within_the_noise_does_not_outweigh_the_policy_and_a_clear_one_does():
    trial = trial_of(hand="1o 3o 5c 7c 2e 4b Kb", up_card="Ke")
    trial.doubts, noise = np.array([0, 4.0]), np.resize([0.1, -0.1], 128)
    for lead, leader in ((0.001, 0), (0.04, 1)):
        trial.chances = 0.5 + np.array([0 * noise, noise + lead])
        assert verdicts.leader(trial) == leader
        assert verdicts.scores(trial).choice == trial.actions[leader]


def test_master_is_fixed_by_its_seed_survives_pickling_and_is_named_for_the_record():
    seen, master = advance(ce.Games(24, seed=0), 3, CHAMPION).observe(), ca.load("master:guesses=8", seed=1)
    assert (pickle.loads(pickle.dumps(master)).act(*seen) == master.act(*seen)).all()
    duel = ca.duel("master:guesses=2:policy=champion-1", "greedy", matches=2, seed=0)
    assert duel.lasting_names[0] == "master:guesses=2:policy=champion-1"
    assert duel.sha256[0] == ca.load("champion-1").sha256


@pytest.mark.filterwarnings("ignore:.*other rules")
def test_master_plays_legally_under_rules_that_it_was_not_made_for():
    master = ca.load("master:guesses=2")
    games = advance(ce.Games(4, seed=0, rules=VARIED_RULES[1]), 6, master)
    assert advance(games, 6, ca.load(master, rules=games.rules)).position().turn != 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("master:guesses=1", "guesses must be"), ("master:policy=greedy", "on a policy"), ("master:depth=2", "no option")],
)
def test_wrong_options_are_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        ca.load(name)
