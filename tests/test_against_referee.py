"""Whole matches, in which every observation, mask, score and reward must be the referee's."""

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
import referee
from helpers import GREEDY, RULE_SETS, VARIED_RULES, Drawer, act, cards


class Dealer:
    """Hands the referee the chance events that the core drew."""

    def __init__(self, games):
        self.game = games._state[0]

    def first(self):
        return int(self.game["first"])

    def deal(self):
        game = self.game
        return (
            [cards(hand) for hand in game["hands"]],
            int(game["pile"][0]),
            game["stock"][: game["stock_size"]].tolist(),
        )

    def reshuffle(self, pile):
        stock = self.game["stock"][: self.game["stock_size"] + 1].tolist()
        assert sorted(stock) == sorted(pile)
        return stock


def assert_same(games, match):
    for seat in (0, 1):
        observation, mask = games.observe(seat)
        assert (observation[0].tolist(), mask[0].tolist()) == match.observe(seat)
    game = games._state[0]
    assert [cards(hand) for hand in game["hands"]] == [sorted(hand) for hand in match.hands]
    assert game["stock"][: game["stock_size"]].tolist() == match.stock
    assert game["pile"][: game["pile_size"]].tolist() == match.pile
    assert (games.to_move[0], games.scores[0].tolist()) == (-1 if match.over else match.mover, match.scores)


def expected_reward(match, ended, reward):
    if reward == "points" and ended and (ended[0] != "chinchon" or match.rules.chinchon_points is not None):
        return (ended[1][1] - ended[1][0]) / match.rules.score_limit
    return {None: 0, 0: 1, 1: -1}[match.winner]


@pytest.mark.parametrize("rules", VARIED_RULES + RULE_SETS, ids=ce.Rules.describe)
@pytest.mark.parametrize("style", ["greedy", "random", "mixed", "drawer"])
def test_whole_matches_agree_with_the_referee(rules, style):
    greedy = ca.load("greedy", rules=rules)
    chance, generator = ca.load("random", seed=1), np.random.default_rng(1)
    players = {"greedy": [greedy], "random": [chance], "mixed": [greedy, greedy, chance], "drawer": [Drawer()]}[style]
    for seed, reward in enumerate(["win", "points"]):
        games = ce.Games(seed=seed, rules=rules, reward=reward)
        match = referee.Match(rules, Dealer(games))
        assert_same(games, match)
        while not match.over:
            actions = act(players[generator.integers(len(players))], games)
            outcome = games.step(actions)
            ended = match.step(int(actions[0]))
            assert_same(games, match)
            assert ((games.last_round.kind[0], outcome.points[0].tolist()) if outcome.round_over[0] else None) == ended
            assert outcome.rewards[0] == pytest.approx(np.array([1, -1]) * expected_reward(match, ended, reward))
            assert outcome.terminated[0] == (match.over and not match.truncated)
            assert outcome.truncated[0] == match.truncated


@pytest.mark.parametrize("rules", VARIED_RULES[:3] + RULE_SETS[:8], ids=ce.Rules.describe)
def test_step_accepts_exactly_what_the_mask_allows(rules):
    games = ce.Games(seed=3, rules=rules)
    for _ in range(40):
        accepted = []
        for action in range(-1, 102):
            try:
                games.copy().step([action])
                accepted.append(action)
            except ce.IllegalAction:
                pass
        assert accepted == np.flatnonzero(games.observe()[1]).tolist()
        games.step(act(GREEDY, games))
        games.reset(games.to_move < 0)
