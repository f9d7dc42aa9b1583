"""The named rule sets and their fields, in the core. `test_against_referee.py` plays whole matches under them."""

import itertools
import json
import pickle
import random

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
import referee
from chinchon_env._core.layout import observation_space
from helpers import NAMED_RULES, RULE_SETS, SAMPLES, act, advance, cards

each_rule_set = pytest.mark.parametrize("rules", RULE_SETS, ids=ce.Rules.describe)
each_named = pytest.mark.parametrize("rules", NAMED_RULES)
SPELLED = {
    "argentina": "ranks=12,face_points=10/11/12",
    "spain": "jokers=0,wild_ace=true,face_points=10/10/10,max_loose=1,close_threshold=4,first_turn_close=false",
    "mini": "suits=3,ranks=4,hand_size=3,jokers=0,max_turns=4,rounds=1",
    "tiny": "suits=3,ranks=3,hand_size=3,jokers=0,max_turns=2,rounds=1",
    "standard": "",
}


def moved(rules, hand, move, **position):
    games = ce.Games.from_position(hand=hand, rules=rules, seed=0, **{"turn": 2} | position)
    return games, games.step([games.position().action(move)])


@pytest.mark.parametrize("name", SPELLED)
def test_a_name_stands_for_its_fields_and_others_may_follow(name):
    rules = ce.Rules.parse(SPELLED[name])
    assert ce.Rules.parse(f" {name.upper()} ") == rules
    assert (rules.describe() or "standard") == name
    changed = ce.Rules.parse(f"{name}, score_limit=70; max_loose=2")
    assert vars(changed) == vars(rules) | {"score_limit": 70, "max_loose": 2}


@each_rule_set
def test_rules_read_back_from_their_text_and_their_pickle(rules):
    assert ce.Rules.parse(rules.describe()) == rules == pickle.loads(pickle.dumps(rules))


def test_none_switches_a_field_off_and_the_standard_deck_is_described_by_no_name():
    assert ce.Rules.parse("mini,rounds=None").rounds is None
    like_spain = "jokers=0,face_points=10/10/10,close_threshold=4,first_turn_close=false"
    assert ce.Rules.parse(like_spain).describe() == like_spain


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("wild_ace=true", "takes the place of jokers"),
        ("spain,jokers=1", "takes the place of jokers"),
        ("ranks=3", "has 14 cards, and two hands of 7, an up-card and a stock need 16"),
        ("tiny,hand_size=4", "has 9 cards"),
        *((f"ranks={ranks}", "ranks must be 3 to 7") for ranks in (2, 8, 9, 11, 13)),
        ("suits=1", "suits must be from 2 to 4"),
        ("hand_size=8", "hand_size must be from 3 to 7"),
        ("rounds=0", "rounds must be from 1"),
        ("max_loose=-1", "max_loose must be from 0"),
        ("chinchon_points=5", "chinchon_points must be from -1,000 to 0"),
        ("ranks=none", "ranks must be a whole number"),
        ("score_limit=70,spain", "name comes first"),
        ("uruguay", "one of standard, argentina, spain, mini, tiny"),
    ],
)
def test_rules_that_cannot_be_played_are_refused_with_the_reason(rules, cause):
    with pytest.raises(ValueError, match=cause):
        ce.Games(rules=rules)


def test_every_hand_of_mini_and_every_close_between_two_agrees_with_the_referee():
    rules = ce.Rules.parse("mini")
    hands = list(itertools.combinations(referee.deck(rules), 3))
    assert [ce.deadwood(hand, rules=rules) for hand in hands] == [referee.deadwood(hand, rules) for hand in hands]
    closes = [(a, b) for a in hands if referee.ways_to_close(a, rules) for b in hands if not {*a} & {*b}]
    for closer, defender in closes:
        found = ce.settle(closer, defender, rules=rules)
        assert (found.kind, found.closer_points, found.defender_points) == referee.settle(closer, defender, rules)
    assert (len(hands), len(closes)) == (220, (4 + 6 + 27) * 84)  # sets, runs, and hands of 1 1 2, 1 1 3 or 1 2 2


def crowded(generator, rules):
    """A shuffled part of the deck, so narrow that melds overlap and layoffs compete."""
    deck, ladder = referee.deck(rules), referee.ladder(rules.ranks)
    while True:
        suits = generator.sample(range(rules.suits), generator.randint(2, rules.suits))
        ranks = ladder[generator.randrange(len(ladder)) :][: generator.randint(3, 9)]
        part = [c for c in deck if c == referee.wild(rules) or referee.FACES[c] in itertools.product(suits, ranks)]
        if len(part) > 2 * rules.hand_size:
            return generator.sample(part, len(part))


@each_rule_set
def test_hands_and_closes_agree_with_the_referee(rules):
    generator, size = random.Random(0), rules.hand_size
    for _ in range(1500 if rules.describe() in NAMED_RULES else 200):
        deck = crowded(generator, rules)
        closer, defender = deck[:size], deck[size : 2 * size]
        arranged = ce.arrange(closer, rules=rules)
        assert arranged.deadwood == referee.points(arranged.loose, rules) == referee.deadwood(closer, rules)
        if not referee.ways_to_close(closer, rules):
            with pytest.raises(ValueError, match="cannot close"):
                ce.settle(closer, defender, rules=rules)
            continue
        found = ce.settle(closer, defender, rules=rules)
        assert (found.kind, found.closer_points, found.defender_points) == referee.settle(closer, defender, rules)
        assert sorted(sum(found.melds, found.closer.loose)) == sorted(closer)
        assert len(found.closer.loose) <= (size if rules.max_loose is None else rules.max_loose)
        assert all(referee.is_meld(a + b, rules) for a, b in zip(found.melds, found.layoffs_by_meld, strict=True))


@each_rule_set
@pytest.mark.kernels
def test_outs_and_the_deadwood_after_a_draw_agree_with_the_referee(rules):
    generator = random.Random(1)
    for _ in range(8):
        *hand, top = crowded(generator, rules)[: rules.hand_size + 1]
        position = ce.Games.from_position(hand=hand, up_card=[top], rules=rules).position()
        unseen = sorted(set(referee.without(referee.deck(rules), [*hand, top])))
        assert [position.deadwood_after(c) for c in unseen] == [referee.deadwood([*hand, c], rules) for c in unseen]
        pairs = list(itertools.combinations(hand, 2))
        assert sorted(position.outs) == [c for c in unseen if any(referee.is_meld((c, *two), rules) for two in pairs)]


def test_the_8_and_the_9_stand_between_the_7_and_the_jack():
    assert ce.deadwood("7o 8o 9o 10o 11c 12c 8e", rules="argentina") == 11 + 12 + 8
    assert ce.deadwood("6o 7o Jo", rules="argentina") == 23
    assert str(ce.arrange("Jb 8b * 7b", rules="argentina")) == "[7b 8b * Jb]  (deadwood 0)"
    position = ce.Games.from_position(hand="ocho de oros, nine of cups, 10o 7o Ke * 1b", rules="argentina").position()
    assert [(str(card), card.rank) for card in position.hand] == [
        *(("7o", 7), ("8o", 8), ("Jo", 10), ("9c", 9), ("Ke", 12), ("1b", 1), ("*", None))
    ]
    assert ce.format_hand(ce.parse_hand("Ko 9o 7o", rules="argentina")) == "7o 9o Ko"
    assert ce.parse_hand("Ko *", rules="argentina") == ce.parse_hand("Ko *")


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: ce.parse_hand("7o 8o"), "8o .* no 8s, so J follows 7.* argentina"),
        (lambda: ce.deadwood("nueve de copas", rules="spain"), "9c .* no 9s.* argentina"),
        (lambda: ce.deadwood(np.array([1 << 42])), "hand 0 of the array: 8o .* argentina"),
        (lambda: ce.Games.from_position(up_card="8o"), "argentina"),
        (lambda: ce.Games.from_position(their_discards="8o"), "argentina"),
        (lambda: ce.Games(seed=0).position().action("take 8o"), "argentina"),
        (lambda: ce.Games(seed=0).position().deadwood_after("9b"), "argentina"),
        (lambda: ce.arrange("5o", rules="mini"), "no 5s.* standard"),
        (lambda: ce.arrange("1b", rules="mini"), "only 3 suits.* standard"),
        (lambda: ce.arrange("*", rules="spain"), "the 1 of oros is their wild card"),
        (lambda: ce.arrange("1o 2o 3o 4o", rules="mini"), "three cards at most"),
        (lambda: ce.Games.from_position(hand="1o 2o", rules="mini"), "three cards, or four"),
    ],
)
def test_a_card_or_a_hand_that_the_rules_lack_is_refused_with_the_rules_that_have_it(ask, cause):
    with pytest.raises(ValueError, match=cause):
        ask()


@pytest.mark.parametrize(
    ("rules", "hand", "kind", "shown"),
    [
        ("spain", "1o 2o 3o 4o 5o 6o 7o", "chinchon", "1o 2o 3o 4o 5o 6o 7o"),
        ("spain", "1o 2o 3o 4o 5o 7o Jo", "joker_chinchon", "2o 3o 4o 5o 1o 7o Jo"),
        ("spain", "1o 2c 3c 4c 5c 6c 7c", "joker_chinchon", "2c 3c 4c 5c 6c 7c 1o"),
        ("spain", "1c 2c 3c 4c 5c 6c 7c", "chinchon", "1c 2c 3c 4c 5c 6c 7c"),
        ("mini", "1o 1c 1e", "clean", "1o 1c 1e"),
        ("mini", "2c 3c 4c", "chinchon", "2c 3c 4c"),
        ("mini,hand_size=4,jokers=1", "1o 1c 1e *", "clean", "1o 1c 1e *"),
        ("tiny,hand_size=4,jokers=1,joker_points=2", "1c 2c 3c *", "standard", None),
    ],
)
def test_a_chinchon_is_a_run_of_the_whole_hand_with_every_card_in_its_own_place(rules, hand, kind, shown):
    rules = ce.Rules.parse(rules)
    rest = referee.without(referee.deck(rules), cards(ce.parse_hand(hand)))
    found = ce.settle(hand, rest[-rules.hand_size :], rules=rules)
    assert found.kind == kind
    assert shown in (None, ce.format_hand(found.melds[0]))


def test_the_closer_scores_the_best_arrangement_that_has_few_enough_loose_cards():
    hand = "1o 1c * 5e 6e 7e 3e"  # with the joker in the run the two 1s are loose, and with it in the set only the 3
    found = ce.settle(hand, "Ko Kc Qb Jb 7o 6c 5o", rules="max_loose=1")
    assert (ce.deadwood(hand), found.closer_points, ce.format_hand(found.closer.loose)) == (2, 3, "3e")
    assert moved("max_loose=1", f"{hand} Kb", "close Kb")[1].points[0, 0] == 3
    with pytest.raises(ce.IllegalAction, match="with 1 loose card at most is 3, and closing needs 2"):
        moved("max_loose=1,close_threshold=2", f"{hand} Kb", "close Kb")
    with pytest.raises(ce.IllegalAction, match="closing allows 0 loose cards"):
        moved("max_loose=0", f"{hand} Kb", "close Kb")


def test_a_chinchon_with_points_ends_only_the_round():
    theirs = "Ko Kc Qe Jb 7c 6c 5e"
    games, outcome = moved("chinchon_points=-50", "1o 2o 3o 4o 5o 6o 7o Kb", "discard Kb", their_hand=theirs)
    assert (outcome.points.tolist(), outcome.terminated[0], games.last_round.kind[0]) == (
        [[-50, 55]],
        False,
        "chinchon",
    )


@each_named
def test_only_a_deck_with_8s_and_9s_has_another_layout(rules):
    at, games = ce.layout(rules), advance(ce.Games(64, seed=0, rules=rules), 1)
    observation, mask = games.observe()
    sizes = (499, 100, 120, 49) if rules == "argentina" else (419, 84, 112, 41)
    assert (
        at.observation_size,
        at.action_count,
        games.observe(packed=True)[0].shape[1],
        len({*at.card_names}),
    ) == sizes
    assert (observation.shape[1], mask.shape[1]) == sizes[:2]
    for row in range(8):
        position = games.position(row)
        assert {at.card_names[card] for card in np.flatnonzero(observation[row, at.hand])} == {*map(str, position.hand)}
        assert position.legal == tuple(itertools.compress(at.action_names, mask[row]))
        assert observation[row, at.deadwood] * 32 == position.deadwood
    assert (observation_space(games.rules) == observation_space(ce.Rules())) == (rules != "argentina")


@each_rule_set
@pytest.mark.kernels
def test_observations_pack_stay_in_their_space_and_give_games_back(rules):
    games, space = ce.Games(32, seed=0, rules=rules), observation_space(rules)
    agents = ca.load("random", seed=0), ca.load("greedy", rules=rules)
    for step in range(30):
        observation, packed = games.observe(step % 3 % 2)[0], games.observe(step % 3 % 2, packed=True)[0]
        assert (ce.unpack(packed, rules=rules) == observation).all()
        assert (ct.unpack(torch.from_numpy(packed), rules=rules).numpy() == observation).all()
        assert ((space.low <= observation) & (observation <= space.high)).all()
        assert (ce.Games.from_observations(observation, rules=rules).observe(0)[0] == observation).all()
        games.reset(games.to_move < 0)
        games.step(np.where(np.arange(32) % 2, *(act(agent, games) for agent in agents)))
    assert (pickle.loads(pickle.dumps(games)).observe()[0] == games.observe()[0]).all()


@pytest.mark.parametrize(("own", "other"), [("standard", "argentina"), ("argentina", "standard")])
def test_what_has_one_layout_is_refused_by_the_other(own, other):
    games = ce.Games(2, seed=0, rules=own, history=True)
    packed, stored = games.observe(packed=True)[0], games.__getstate__()
    for ask in (
        lambda: ce.unpack(packed, rules=other),
        lambda: ct.unpack(torch.from_numpy(packed), rules=other),
        lambda: ce.Games.from_observations(games.observe()[0], rules=other),
    ):
        with pytest.raises(ValueError, match="8s and 9s"):
            ask()
    resized = np.pad(packed, [(0, 0), (0, 8)])[:, : 232 - packed.shape[1]]
    for unpack in (ce.unpack, lambda rows: ct.unpack(torch.from_numpy(rows))):
        with pytest.raises(ValueError, match="damaged"):
            unpack(resized)
    with pytest.raises(ValueError, match="do not have the deck of their rules"):
        ce.Games().__setstate__(stored | {"rules": ce.Rules.parse(other)})
    line = json.loads(ce.MatchRecord.from_games(advance(games, 30)).to_json()) | {"rules": vars(ce.Rules.parse(other))}
    for separators in ((",", ":"), None):
        with pytest.raises(ValueError, match=r"round 1: .*(not the deck of 50|no [89]s)"):
            ce.MatchRecord._from_json(json.dumps(line, separators=separators))


@each_rule_set
@pytest.mark.kernels
def test_a_record_reads_back_and_can_be_shown(rules, tmp_path):
    result = ca.duel("lookahead", "random", matches=4, seed=0, rules=rules, record=tmp_path / "duel.jsonl")
    records, moves = list(ce.read_records(tmp_path / "duel.jsonl")), ce.read_table(tmp_path / "duel.jsonl")
    assert [record.to_json() for record in records] == (tmp_path / "duel.jsonl").read_text().splitlines()
    assert [0.5 if one.winner is None else one.winner == i % 2 for i, one in enumerate(records)] == [
        *result.rows["result"]
    ]
    record, at = records[0], ce.layout(rules)
    _, masks, actions, _ = record.decisions()
    assert [at.action_names[action] for action in actions] == [*moves["move"][moves["match"] == 1]]
    assert [*masks[:, at.close_actions].any(axis=1)] == [*moves["may_close"][moves["match"] == 1]]
    assert ce.MatchRecord._from_json(json.dumps(json.loads(record.to_json()))) == record
    assert rules.describe() in str(record)
    assert len(record.page().data()["steps"]) == len(actions) + len(record.showdowns())
    assert record.positions(last=True).view(len(actions), showdown=True).image().width >= 720


def test_a_match_of_rounds_can_be_drawn(tmp_path):
    result = ca.duel("greedy", "lookahead", matches=200, seed=0, rules="mini", record=tmp_path / "duel.jsonl")
    drawn = [record for record in ce.read_records(tmp_path / "duel.jsonl") if record.result == "drawn"]
    assert drawn
    assert all(record.winner is None and record.scores[0] == record.scores[1] for record in drawn)
    assert f"Matches drawn, which count half: {len(drawn)}" in str(result)
    assert result.win_rate == pytest.approx(result.rows["result"].mean())
    assert "It is a draw." in str(drawn[0])
    with pytest.raises(ValueError, match="says that the match is truncated, but by the rules it is drawn"):
        ce.MatchRecord._from_json(drawn[0].to_json().replace('"drawn"', '"truncated"'))


def test_a_file_of_the_standard_game_has_none_of_the_later_fields():
    line = (SAMPLES / "release-1.1.0" / "matches.jsonl").read_text().splitlines()[0]
    assert ce.MatchRecord._from_json(line).to_json() == line


@each_named
@pytest.mark.filterwarnings("ignore")
def test_every_adapter_passes_its_librarys_checks(rules):
    from pettingzoo.test import api_test

    api_test(ce.env(rules=rules), num_cycles=50)
    check_env(gymnasium.make("Chinchon-v0", rules=rules).unwrapped, skip_render_check=True)
    envs, agent = gymnasium.make_vec("Chinchon-v0", 16, rules=rules, opponent="lookahead"), ca.load("greedy")
    (observations, info), ended = envs.reset(seed=0), 0
    for _ in range(300):
        observations, _, terminated, truncated, info = envs.step(agent.act(observations, info["action_mask"]))
        assert envs.observation_space.contains(observations)
        ended += terminated.sum() - 1000 * truncated.sum()
    assert ended >= 16
    native = ct.make_vec_env(2, rules=rules)
    assert (native.reset().shape[1], native.action_masks().shape[1]) == (
        observations.shape[1],
        envs.single_action_space.n,
    )
