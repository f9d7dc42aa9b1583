"""The rules in words, and what each close gives, wherever they are told."""

import dataclasses
import itertools

import pytest

import chinchon_env as ce
from chinchon_agents._commands.terminal_game import _prompt
from chinchon_env._core.explanation import house_rules, paragraphs
from chinchon_env.kernels.terms import RULE_SET_FIELDS
from helpers import VARIED_RULES


def other_than(value):
    return not value if isinstance(value, bool) else (11, 12, 13) if isinstance(value, tuple) else value - 1


@pytest.mark.parametrize("name", sorted(vars(ce.Rules()).keys() - {*RULE_SET_FIELDS}))
def test_each_rule_has_its_own_sentence_in_both_languages(name):
    standard = ce.Rules()
    rules = dataclasses.replace(standard, **{name: other_than(getattr(standard, name))})
    [sentence] = house_rules(rules)
    assert (sentence.en in rules.explain(), sentence.en in standard.explain()) == (True, False)
    assert [any(sentence.es in told.es for told in paragraphs(own)) for own in (rules, standard)] == [True, False]


@pytest.mark.parametrize(
    ("rules", "english", "spanish", "gone"),
    [
        ("ranks=12", "from 1 to 9, and then jack", "del 1 al 9, y siguen la sota", "1 to 7"),
        ("ranks=5", "runs from 1 to 5.", "va del 1 al 5.", "jack"),
        ("suits=3", "the three suits", "los tres palos", "bastos"),
        ("hand_size=4", "a run of four", "una escalera de cuatro", "seven"),
        ("hand_size=5,ranks=4", "there is no Chinchón", "No hay cartas para hacer chinchón", "on the spot"),
        ("wild_ace=true,jokers=0", "The 1 of oros (coins) is wild", "El as de oros es el comodín", "A joker"),
        ("max_loose=2", "at most two cards may be loose", "pueden quedar dos sueltas", "one card may"),
        ("max_loose=0", "no card may be loose", "no puede quedar ninguna suelta", "at most no"),
        ("chinchon_points=-50", "A Chinchón takes 50 off", "El chinchón te resta 50", "on the spot"),
        ("rounds=5", "The match is 5 rounds long", "La partida es a 5 rondas", "above 100"),
    ],
)
def test_the_fields_of_rule_sets_are_told_in_both_languages(rules, english, spanish, gone):
    rules = ce.Rules.parse(rules)
    told = [" ".join(language) for language in zip(*house_rules(rules), strict=True)]
    assert (english in told[0], spanish in told[1], english in rules.explain()) == (True, True, True)
    assert gone not in rules.explain()


def test_a_rule_that_is_switched_off_is_not_described(command):
    rules = ce.Rules(jokers=0, layoffs=False, clean_points=0)
    printed = command("chinchon", "play", "--against", "greedy", "--rules", rules.describe()).out
    assert " ".join(rules.explain().split()) in " ".join(printed.split())
    for gone in ("A joker", "a joker", "lays off", "off your score"):
        assert (gone in ce.Rules().explain(), gone in printed) == (True, False)


@pytest.mark.parametrize("rules", [ce.Rules(), VARIED_RULES[2], ce.Rules(clean_points=-40)])
def test_closes_are_what_the_game_scores_and_the_best_is_first(rules):
    runs = [["1o", "2o", "3o", "4o", "5o", "6o"], ["4c", "5c", "6c", "7c", "Jc", "Qc"]]
    for run, rest in itertools.product(runs, itertools.combinations(["7o", "Kc", "*", "6e", "6b", "1e"], 2)):
        games = ce.Games.from_position(hand=[*run, *rest], rules=rules, seed=0)
        position, scored = games.position(), []
        for move in position.legal:
            after = games.copy()
            if after.step([position.action(move)]).round_over[0] and move.replace("discard", "close") not in (
                {*position.legal} - {move}
            ):
                scored.append((move, after.last_round.kind[0], after.last_round.points[0, 0]))
        assert list(position.closes) == sorted(scored, key=lambda close: (close[1] != "chinchon", close[2]))


def test_the_terminal_puts_a_chinchon_first_and_calls_it_one(command):
    position = ce.Games.from_position(hand=(hand := "1o 2o 3o 4o 5o 6o 7o *")).position()
    assert "(or close * with a Chinchón, which wins; close 1o for -25;" in _prompt(position)
    assert list(map(str, position.loose)) == ["*"]
    with pytest.raises(ce.IllegalAction, match=r"such as close \*"):
        position.action("close")
    first = command("chinchon", "hand", hand).out.splitlines()[0]
    assert (first.startswith("discard *"), "Chinchón" in first) == (True, True)
