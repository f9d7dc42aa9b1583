"""Agents, the arena, the analysis and the trainers under the named rule sets."""

import copy
import pickle

import numpy as np
import pytest
import torch
from torch import nn

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents._players.policy import shipped_policy
from chinchon_agents._search import odds
from helpers import NAMED_RULES, RULE_SETS, act, advance, linear_policy

each_named = pytest.mark.parametrize("rules", NAMED_RULES)


@pytest.mark.parametrize("rules", RULE_SETS, ids=ce.Rules.describe)
@pytest.mark.filterwarnings("ignore:.*trained under other rules")
@pytest.mark.kernels
def test_every_agent_plays_legally(rules):
    agents = [ca.load(name, seed=0, rules=rules) for name in ("random", "greedy", "lookahead", "champion")]
    agents += [ca.load(f"{name}:guesses=2", seed=0, rules=rules) for name in ("search", "master") if rules.rounds == 1]
    games = ce.Games(6, seed=0, rules=rules)
    for step in range(40):
        games.step(act(agents[step // 2 % len(agents)], games))
        games.reset(games.to_move < 0)


@pytest.mark.parametrize("rules", RULE_SETS, ids=ce.Rules.describe)
def test_greedy_closes_whenever_it_may(rules):
    games, greedy, at = ce.Games(200, seed=0, rules=rules), ca.load("greedy", rules=rules), ce.layout(rules)
    for _ in range(30):
        observation, mask = games.observe()
        actions = greedy.act(observation, mask)
        assert ((actions >= at.close_actions.start) == mask[:, at.close_actions].any(axis=1)).all()
        games.step(actions)
        games.reset(games.to_move < 0)


@each_named
def test_the_baselines_keep_their_order(rules):
    assert ca.duel("greedy", "random", matches=400, seed=0, rules=rules).verdict == "better"
    assert ca.duel("lookahead", "greedy", matches=2000, seed=0, rules=rules).win_rate > 0.5


@pytest.mark.parametrize("rules", ["argentina", "spain"])
def test_a_named_deck_has_its_own_champion_for_champion_and_master(rules):
    champion, name = ca.load("champion", rules=rules), f"champion-{rules}-1"
    assert (champion.lasting_name, champion.rules, champion.quick_and_sure) == (name, ce.Rules.parse(rules), True)
    assert ca.load("master", rules=rules).lasting_name.endswith(name)
    assert ca.load(ca.load("master"), rules=rules).sha256 == champion.sha256
    assert ct.load_network("champion", rules=rules).belief is not None
    assert ca.duel("champion", "lookahead", matches=2000, seed=0, rules=rules).interval[0] > 0.53


@pytest.mark.parametrize(
    ("rules", "hand", "move"),
    [("argentina", "6e 7e 8e 9e Je Qe Ke *", "*"), ("spain", "1o 2o 3o 4o 5o 6o 7o 1c", "1c")],
)
@pytest.mark.parametrize("agent", ["greedy", "lookahead", "champion", "master:guesses=2"])
def test_no_agent_misses_a_chinchon(rules, hand, move, agent):
    games = ce.Games.from_position(hand=hand, turn=2, rules=rules)
    assert ce.layout(rules).action_names[ca.choose(ca.load(agent, rules=rules), games.position())].endswith(move)


@pytest.mark.parametrize(
    ("name", "rules", "wild"),
    [
        ("champion", "argentina,jokers=0,wild_ace=true", "1o"),
        ("champion-3", "spain", "1o"),
        ("champion-spain-1", "standard", "*"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*trained under other rules")
@pytest.mark.kernels
def test_a_champion_knows_a_wild_card_that_it_never_learned(name, rules, wild):
    games, champion = ce.Games.from_position(up_card=wild, n=300, seed=0, rules=rules), ca.load(name, rules=rules)
    searched = ca.load("master", rules=rules)._search.policy
    for agent in (champion, pickle.loads(pickle.dumps(champion)), searched, shipped_policy(games.rules)):
        assert act(agent, games).mean() > 0.98
    assert ct.load_network(champion).rules == champion.rules


@pytest.mark.filterwarnings("ignore:.*trained under other rules")
def test_a_policy_that_is_loaded_with_no_rules_keeps_its_own_wild_card():
    games = ce.Games.from_position(up_card="1o", n=300, seed=0, rules="spain")
    assert act(ca.load("champion-spain-1"), games).mean() > 0.98


def test_our_network_is_not_exported_as_if_for_another_deck(tmp_path):
    for rules in ("spain", "argentina"):
        with pytest.raises(ValueError, match="give load_network the same rules"):
            ct.export(ct.load_network("champion-3"), tmp_path / "x.onnx", rules=rules)


def test_an_agent_for_one_layout_is_refused_by_the_other(tmp_path):
    wide, narrow = ce.Games(rules="argentina").observe(), ce.Games().observe()
    file = linear_policy(tmp_path / "wide.onnx", inputs=("n", 499), outputs=100)
    assert ca.load(file).act(*wide).shape == ca.load("champion-argentina-1").act(*wide).shape == (1,)
    for ask in (
        lambda: ca.load("champion-2", rules="argentina"),
        lambda: ca.load("master:policy=champion-argentina-1", rules="spain"),
        lambda: ca.duel(file, "greedy"),
        lambda: ca.duel(ca.load("champion"), "greedy", rules="argentina"),
        lambda: ca.load(file).act(*narrow),
        lambda: ca.load("champion").evaluate(*wide),
        lambda: ca.load("lookahead").act(*wide),
        lambda: ca.load("master").act(*wide),
        lambda: ct.as_agent(nn.Linear(419, 84)).act(*wide),
        lambda: ct.as_agent(nn.Linear(499, 100)).act(*narrow),
    ):
        with pytest.raises(ValueError, match="8s and 9s"):
            ask()
    with pytest.raises(ValueError, match="does not fit hand_size=7"):
        ca.load("lookahead").act(*ce.Games(rules="mini").observe())


@pytest.mark.parametrize("rules", [*NAMED_RULES, "rounds=3"])
def test_luck_is_refused_in_one_line_where_it_cannot_serve_and_the_benchmark_does_without(rules, command):
    done = command("chinchon", "duel", "greedy", "greedy", "--luck", "--rules", rules, "--record", "duel.jsonl")
    assert (done.status, len(done.err.splitlines())) == (2, 1)
    assert "luck is measured only with the standard deck" in done.err
    done = command("chinchon", "benchmark", "greedy", "--matches", 4, "--rules", rules)
    assert (done.status, "luck" in done.out, "Not protocol 1" in done.out) == (0, False, True)


def test_luck_serves_the_other_new_fields():
    result = ca.duel("lookahead", "greedy", matches=60, seed=0, luck=True, rules="max_loose=1,chinchon_points=-50")
    assert np.corrcoef(result.rows["luck"], result.rows["result"])[0, 1] > 0.6


@pytest.mark.parametrize("rules", ["mini", "mini,rounds=3", "mini,rounds=4,chinchon_points=-20"])
def test_the_chance_by_score_in_a_match_of_rounds_is_what_play_gives(rules, monkeypatch):
    monkeypatch.setattr(odds, "ROUNDS", 2000)
    agent, last = ca.load("lookahead", rules=rules), ce.Rules.parse(rules).rounds
    for scores in ((0, 0), (5, 0), (0, 3)):
        games = advance(ce.Games.from_position(scores=scores, n=10_000, seed=1, rules=rules), 8 * last, agent)
        played = np.where(games.winner < 0, 0.5, games.winner == 0).mean()
        assert ca.win_chance(*scores, first=True, rules=rules) == pytest.approx(played, abs=0.025)
    assert ca.win_chance(7, 7, round=last, rules=rules) == pytest.approx(0.5)
    with pytest.raises(ValueError, match=f"1 to rounds, which is {last}"):
        ca.win_chance(0, 0, round=last + 1, rules=rules)


@each_named
@pytest.mark.kernels
def test_a_match_is_advised_on_compared_and_reviewed_without_luck(rules, tmp_path):
    short = f"{rules},score_limit=20"
    ca.duel("greedy", "lookahead", matches=2, seed=0, rules=short, record=tmp_path / "duel.jsonl")
    record = next(ce.read_records(tmp_path / "duel.jsonl"))
    review = ca.review(record, agent="master:guesses=4", progress=False)
    assert (review.luck, review.to_dict()["luck"], "luck" in str(review).lower()) == (None, None, False)
    assert review.chances[-1] == (0.5 if record.winner is None else 1 - record.winner)
    assert '"luck":null' in review.html()
    position = record.position(1)
    advice = ca.advise("master:guesses=16", position)
    assert sorted(move.name for move in advice.moves) == sorted(position.legal)
    assert advice.their_cards.sum() == pytest.approx(record.rules.hand_size)
    assert not advice.their_cards[[card for card in position.hand if card != 40]].any()
    assert advice.moves[0].name in str(advice)
    compared = ca.compare(position, {"best": advice.moves[0].name, "greedy": "greedy"}, against="greedy", rounds=1)
    assert 0 <= compared.chances["best"].value <= 1


def test_advice_knows_which_draws_would_close_with_few_enough_loose_cards():
    hand = "1c 1e 5b 6b 7b Jb Ko"
    closers = [
        {
            str(card)
            for card in ca.advise("lookahead", hand=hand, up_card="Qc", rules=rules).reasons["draw stock"].closers
        }
        for rules in ("spain,max_loose=none", "spain")
    ]
    assert closers[0] >= {"2o", "Qb", "1b", "1o"}
    assert closers[1] == {"1b", "1o"}


def test_master_beats_its_own_policy_on_a_small_deck():
    assert ca.duel("master:guesses=64", "lookahead", matches=600, seed=0, rules="mini").verdict == "better"


@pytest.mark.parametrize(
    ("rules", "hand", "shown"),
    [
        ("argentina", "7o 8o 9o 10o", "[7o 8o 9o Jo]"),
        ("spain", "1o 5c 7c", "[5c 1o 7c]"),
        ("mini", "1o 2o 3o 4c", "which wins"),
    ],
)
def test_the_commands_take_a_named_set(rules, hand, shown, command):
    assert shown in command("chinchon", "hand", hand, "--rules", rules).out
    first = ce.Games(seed=1, rules=rules).position(0, 0).hand[0]
    played = command("chinchon", "play", "--against", "greedy", "--seed", 1, "--rules", rules, typed=f"s\n{first}\n")
    assert (played.status, f"You discarded {first}" in played.out) == (0, True)
    assert " ".join(ce.Rules.parse(rules).explain().split()) in " ".join(played.out.split())
    assert rules in command("chinchon", "replay", "chinchon-matches.jsonl").out


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["argentina", "spain", "mini", "ranks=12,suits=2,hand_size=5,jokers=0,wild_ace=true"])
def test_an_exported_network_is_played_by_the_kernels_as_torch_would(rules, tmp_path):
    network = ct.load_network("champion-2", rules=rules)
    ct.export(network, tmp_path / "policy.onnx")
    policy, games = ca.load(tmp_path / "policy.onnx", rules=rules), ce.Games(64, seed=0, rules=rules)
    for _ in range(24):
        rows, masks = games.observe()
        logits, value, belief = (part.detach().numpy() for part in network(torch.from_numpy(rows)))
        found, found_value, left = policy._network(rows)
        np.testing.assert_allclose(found, logits, rtol=1e-5, atol=2e-4)
        np.testing.assert_allclose(found_value, value, atol=1e-5)
        np.testing.assert_allclose(belief.sum(axis=1), games.rules.hand_size, atol=0.02)
        assert not left.any()
        games.step(policy.act(rows, masks))
        games.reset(games.to_move < 0)


class Flat(nn.Module):
    def __init__(self, at):
        super().__init__()
        self.logits, self.value = nn.Linear(at.observation_size, at.action_count), nn.Linear(at.observation_size, 1)

    def forward(self, observation):
        return self.logits(observation), self.value(observation)


@pytest.mark.slow
def test_self_play_learns_a_small_deck(tmp_path):
    result = ct.selfplay(ct.SelfPlaySettings(out=tmp_path, steps=600_000, rules="mini", evaluation_matches=8000))
    assert result.evaluation.verdict == "better"


@pytest.mark.slow
def test_every_trainer_takes_the_wide_layout_and_resumes(tmp_path):
    small = {"steps": 200, "games": 8, "horizon": 8, "batches": 2, "evaluation_matches": 2, "rules": "argentina"}
    runs = [
        ct.ppo(ct.PPOSettings(out=tmp_path / "ppo", **small)),
        ct.selfplay(ct.SelfPlaySettings(out=tmp_path / "flat", **small), network=Flat(ce.layout("argentina"))),
        ct.exploit(ct.ExploitSettings(out=tmp_path / "exploit", agent="champion", matches=2, **small)),
    ]
    assert [ca.load(run.policy).rules for run in runs] == [ce.Rules.parse("argentina")] * 3
    assert (tmp_path / "exploit" / "settings.json").read_text().count("champion-argentina-1") == 2
    assert (
        ct.exploit(ct.ExploitSettings(out=tmp_path / "exploit", agent="champion", resume=True)).steps == runs[2].steps
    )


def test_a_position_keeps_its_deck_through_a_copy_and_a_pickle():
    position = ce.Games.from_position(hand="7o 8o Jo Qo Kc 1e 2b", rules="argentina").position()
    for same in (copy.deepcopy(position), pickle.loads(pickle.dumps(position))):
        assert [card.rank for card in same.hand] == [7, 8, 10, 11, 12, 1, 2]


def test_with_no_turn_given_advice_is_for_one_on_which_a_close_is_allowed():
    asked = {"hand": "2o 3o 4o 5c 6c 7c Jc Kb", "rules": "spain"}
    advice = ca.advise("lookahead", **asked)
    assert (advice.moves[0].name, "taken as 2, the fewest after which you may close" in str(advice)) == (
        "close Kb",
        True,
    )
    assert "close Kb" not in [move.name for move in ca.advise("lookahead", turn=0, **asked).moves]
    assert "but not on this first turn" in str(ce.Games.from_position(**asked).position())


def test_advice_under_fixed_rounds_needs_the_round_of_its_scores():
    asked = {"hand": "1o 2o 3o 4c 5c 6c 3b Kb", "rules": "rounds=3"}
    assert "taken as the first of 3" in str(ca.advise("lookahead", **asked))
    assert "taken as the first" not in str(ca.advise("lookahead", scores=(5, 15), round=3, **asked))
    with pytest.raises(ValueError, match="give that too, from 2 to 3"):
        ca.advise("lookahead", scores=(5, 15), **asked)


def test_advice_lists_no_outs_where_no_draw_can_follow():
    def outs(hand, turn):
        return {
            move: bool(why.outs)
            for move, why in ca.advise("lookahead", hand=hand, rules="mini", turn=turn).reasons.items()
        }

    assert not any(outs("1o 3c 3e 2e", 2).values())
    assert [outs("1o 2o 3o 4c", 0)[move] for move in ("discard 4c", "discard 1o")] == [False, True]


def test_one_of_ours_that_is_given_a_position_plays_by_its_rules():
    games = advance(ce.Games(60, seed=0, rules="spain"), 5)
    own = ca.load("lookahead", rules="spain").act(*games.observe())
    assert [ca.choose(ca.load("lookahead"), games.position(row)) for row in range(60)] == own.tolist()
    assert (ca.load("lookahead").act(*games.observe()) != own).any()
    with pytest.warns(UserWarning, match="trained under other rules"):
        ca.choose(ca.load("champion"), games.position())
    with pytest.raises(ValueError, match="load master with the rules"):
        ca.load("master").act(*ce.Games(rules="mini").observe())


def test_hand_says_what_the_limit_on_loose_cards_does(command):
    assert (
        "for +3, as [5e 6e 7e] [1o 1c *] 3e"
        in command("chinchon", "hand", "1o 1c * 3e 5e 6e 7e Kb", "--rules", "max_loose=1").out
    )
    assert "allows 1 loose card" in command("chinchon", "hand", "2o 3o 4o 5o 6o 1c 1b Kb", "--rules", "spain").out
