import csv
import itertools
import random

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
import referee
from helpers import ROOT, VARIED_RULES, cards


def cases(name):
    return list(csv.DictReader((ROOT / "tests" / "cases" / name).read_text().splitlines()))


def hands_of(bits, size):
    return np.array([sum(1 << bit for bit in some) for some in itertools.combinations(bits, size)], np.int64)


def test_every_hand_of_the_deck_has_the_known_deadwood():
    counts = np.zeros(91, int)
    for size in range(8):
        low, high = hands_of(range(21), size), hands_of(range(21, 42), 7 - size)
        counts += np.bincount(ce.deadwood(low[:, None] | high).ravel(), minlength=91)
    assert counts.sum() == 26_978_328
    assert counts.tolist() == [int(row["hands"]) for row in cases("deadwood_counts.csv")]


@pytest.mark.parametrize("row", cases("settlements.csv"), ids=lambda row: row["shows"])
def test_known_settlements(row):
    expected = row["kind"], int(row["closer_points"]), int(row["defender_points"])
    settled = ce.settle(row["closer"], row["defender"])
    assert (settled.kind, settled.closer_points, settled.defender_points) == expected
    assert referee.settle(cards(row["closer"]), cards(row["defender"]), ce.Rules()) == expected


def crowded_deck(generator, rules):
    """A shuffled part of the deck, so narrow that melds overlap and layoffs compete."""
    suits, ranks = generator.choice([(2, 8), (2, 10), (3, 5), (3, 7), (4, 4), (4, 5), (4, 10)])
    low = generator.randint(0, 10 - ranks)
    deck = [10 * suit + low + rank for suit in generator.sample(range(4), suits) for rank in range(ranks)]
    deck += [40] * rules.jokers
    generator.shuffle(deck)
    return deck


def assert_arranges(arrangement, held, rules):
    assert sorted(sum(arrangement.melds, arrangement.loose)) == sorted(held)
    assert all(referee.is_meld(meld, rules) for meld in arrangement.melds)
    assert arrangement.deadwood == referee.points(arrangement.loose, rules) == referee.deadwood(held, rules)


@pytest.mark.parametrize("rules", VARIED_RULES)
def test_arrangements_are_the_best_that_the_referee_finds(rules):
    generator = random.Random(1)
    for _ in range(300):
        held = crowded_deck(generator, rules)[: generator.choice([0, 3, 5, 6, 7, 7, 7])]
        assert_arranges(ce.arrange(ce.format_hand(held), rules=rules), held, rules)


@pytest.mark.parametrize("rules", VARIED_RULES[:5])
@pytest.mark.kernels
def test_settlements_agree_with_the_referee(rules):
    generator, settled = random.Random(2), 0
    while settled < 400:
        deck = crowded_deck(generator, rules)
        closer, defender = deck[:7], deck[7:14]
        if ce.deadwood(ce.format_hand(closer), rules=rules) > rules.close_threshold:
            continue
        settled += 1
        found = ce.settle(ce.format_hand(closer), ce.format_hand(defender), rules=rules)
        assert (found.kind, found.closer_points, found.defender_points) == referee.settle(closer, defender, rules)
        assert_arranges(found.closer, closer, rules)
        assert_arranges(found.defender, referee.without(defender, found.layoffs), rules)
        assert all(
            referee.is_meld(meld + added, rules) for meld, added in zip(found.melds, found.layoffs_by_meld, strict=True)
        )


def test_a_runs_joker_stands_where_it_is_needed():
    shown = [ce.format_hand(ce.arrange(hand).melds[0]) for hand in ("4c 6c *", "Qc Kc *", "1c 2c *")]
    assert shown == ["4c * 6c", "* Qc Kc", "1c 2c *"]


@pytest.mark.kernels
def test_arrays_of_any_integer_type_and_shape_are_valued():
    hands = np.array([[7, 3], [0, 1]], np.uint8)
    hands.flags.writeable = False
    assert ce.deadwood(hands.T).tolist() == [[0, 0], [3, 1]]


@pytest.mark.parametrize(
    ("hand", "cause"),
    [
        (255, "seven cards at most"),
        (-1, "not a hand"),
        (1 << 50, "not a hand"),
        (2.5, "text, a sequence of cards or an integer"),
        (np.array([1, 255]), "hand 1 of the array.*seven cards"),
        (np.array([1 << 63], np.uint64), "not a hand"),
        (np.array([1.0]), "integers"),
    ],
)
def test_an_impossible_hand_is_refused(hand, cause):
    with pytest.raises(ValueError, match=cause):
        ce.deadwood(hand)


def test_a_joker_is_refused_where_the_rules_have_none():
    for hand in ("*", np.array([1 << 41])):
        with pytest.raises(ValueError, match="too many jokers"):
            ce.deadwood(hand, rules=ce.Rules(jokers=0))


@pytest.mark.parametrize(
    ("closer", "defender", "cause"),
    [
        ("1o 2o 3o 4c 5c 6c Kb", "1b 2b 3b 4e 5e 6e Ke", "deadwood 10 cannot close"),
        ("1o 2o 3o 4c 5c 6c 1b", "1b 2b 3b 4e 5e 6e Ke", "1b is repeated"),
        ("1o 2o * 4c 5c * 1e", "1b 2b 3b 4e 5e 6e *", "third joker"),
        ("1o 2o 3o", "1b 2b 3b 4e 5e 6e Ke", "closer must hold seven"),
    ],
)
def test_an_impossible_showdown_is_refused(closer, defender, cause):
    with pytest.raises(ValueError, match=cause):
        ce.settle(closer, defender)


@pytest.mark.parametrize("rules", VARIED_RULES)
@pytest.mark.kernels
def test_the_deadwood_after_each_discard_is_that_of_the_seven_cards_left(rules):
    games, at, player = ce.Games(4000, seed=0, rules=rules), ce.layout(), ca.load("random", seed=0)
    for _ in range(5):
        games.step(player.act(*games.observe()))
        hands, rows = games.hands[np.arange(len(games)), games.to_move], games.observe()[0]
        for card in range(41):
            held = hands >> card & 1 == 1
            left = hands[held] ^ (1 << card if card < 40 else (hands[held] >> 40) + 1 >> 1 << 40)
            assert (rows[held][:, at.deadwood_without][:, card] * 32 == ce.deadwood(left, rules=rules)).all()
        games.step(player.act(*games.observe()))
        games.reset(games.to_move < 0)
