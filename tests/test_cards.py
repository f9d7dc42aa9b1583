import dataclasses

import numpy as np
import pytest

import chinchon_env as ce
from helpers import AT


def test_a_card_is_suit_times_ten_plus_rank():
    assert [ce.parse_hand(card) for card in ("1o", "7c", "Je", "Kb", "*")] == [1 << n for n in (0, 16, 27, 39, 40)]
    assert ce.parse_hand("* *") == 3 << 40


@pytest.mark.parametrize(
    "text",
    [
        "Ao 10c 11e 12b joker",
        "as de oros, sota de copas, Caballo de Espadas, rey bastos y un comodín",
        "1 de oro; 10 de copa; once espadas; DOCE DE BASTO; un joker",
        "the ace of coins, jack of cups, knight of swords, king of clubs and the joker.",
        "1oros Sc Ce Rb *",
        "[1 o] (S c) C e / R b 🃏",
        "1o10c11e12b*",
        "1♦-J♥-Q♠-K♣-COMODÍN",
        "1O, jC,qE ,KB,Comodin\r\n",
        "\ufeff1♦\ufe0f – J♥\ufe0f\u00a0Q♠\ufe0f;K♣\ufe0f\tcomodi\u0301n",
    ],
)
def test_hands_are_read_as_people_type_them(text):
    assert ce.format_hand(ce.parse_hand(text)) == "1o Jc Qe Kb *"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("8o", "8o .*no 8s"),
        ("9♥", "no 9s"),
        ("5x", "'x' is an unknown suit"),
        ("5", "needs a suit"),
        ("3 4 de oros", "'3'.*needs a suit"),
        ("sota 5c", "'sota'.*needs a suit"),
        ("oros 3", "needs a rank"),
        ("3 de platas", "'platas' is an unknown suit"),
        ("7h Ks", "'h' is an unknown suit"),
        ("Ks", "'s' is an unknown suit"),
        ("ocho de oros", "no 8s"),
        ("jokers", "how many"),
        ("tres comodines", "third joker"),
        ("5c 5♥", "5c is repeated"),
        ("* * joker", "third joker"),
        ("\x1b[31m", r"\\x1b"),
        (None, "text"),
    ],
)
def test_a_wrong_card_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        ce.parse_hand(text)


def test_either_bit_is_a_joker():
    assert ce.format_hand(1 << 41) == "*"
    assert ce.deadwood(1 << 41 | 3) == ce.deadwood(np.array([1 << 41 | 3]))[0] == 0
    closer, defender = ce.parse_hand("1o 2o * 5c 5e 5b 1b"), ce.parse_hand("Ko Kc * 7b 4e 3c Je")
    assert ce.settle(closer, defender) == ce.settle(closer + (1 << 40), defender)


@pytest.mark.parametrize(
    "wrong",
    [
        {"jokers": 3},
        {"jokers": True},
        {"joker_points": -1},
        {"face_points": (8, 9)},
        {"face_points": (8, 9, 0)},
        {"close_threshold": 2.5},
        {"clean_points": 10},
        {"score_limit": 0},
        {"layoffs": "yes"},
        {"first_turn_close": 1},
        {"max_turns": 0},
        {"max_rounds": 10**100},
    ],
)
def test_nonsense_rules_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ce.Rules(**wrong)


def test_rules_are_frozen_and_keyword_only():
    with pytest.raises(dataclasses.FrozenInstanceError):
        ce.Rules().jokers = 1
    with pytest.raises(TypeError):
        ce.Rules(2)
    assert ce.Rules(face_points=[8, 9, np.int64(10)]) == ce.Rules()


def test_the_layout_names_every_index():
    assert (AT.observation_size, AT.action_count) == (419, 84)
    assert [index for part in AT.slices.values() for index in range(419)[part]] == list(range(419))
    assert (AT.their_passes, AT.deadwood_if_taken) == (slice(246, 287), slice(418, 419))
    assert [AT.action_names[action] for action in (1, 2, 42, 43)] == [
        "take up-card",
        "discard 1o",
        "discard *",
        "close 1o",
    ]


def test_rules_are_read_from_text_and_written_back():
    rules = ce.Rules(score_limit=70, jokers=0, face_points=(10, 10, 10), layoffs=False, clean_points=-5)
    typed = [
        rules.describe(),
        " Score-Limit = 70; JOKERS=0 face_points=10,10,10\r\nlayoffs=no, clean_points=−5,",
        dataclasses.asdict(rules),
    ]
    assert [ce.Rules.parse(text) for text in typed] == [rules] * 3
    assert rules.describe() == "jokers=0,face_points=10/10/10,clean_points=-5,score_limit=70,layoffs=false"
    assert (ce.Rules.parse(""), ce.Rules().describe()) == (ce.Rules(), "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("joker=0", "no rule called 'joker'; the rules are jokers"),
        ("jokers", "name=value"),
        ("jokers=0,layoffs", "jokers must be a whole number"),
        ("jokers=0,jokers=1", "twice"),
        ("score_limit=7.5", "whole number"),
        ("layoffs=maybe", "layoffs"),
        ("face_points=10", "three numbers"),
        ("jokers=0," * 500, "limit"),
    ],
)
def test_wrong_rules_as_text_get_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        ce.Rules.parse(text)


def test_a_before_a_joker_is_no_ace():
    assert ce.format_hand("a oros and a joker") == "1o *"
