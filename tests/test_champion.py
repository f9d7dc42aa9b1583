"""What the champion is promised to do."""

import itertools
import json

import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from helpers import AT, TAKE
from test_selfplay_kernels import _keep_torch_threads, learner_for  # noqa: F401

CHAMPION = ca.load("champion")
RUNS = [AT.card_names[suit + low :][:7] for suit in range(0, 40, 10) for low in range(4)]
SCORES = [(0, 0), (90, 0), (0, 100), (100, 100), (-40, 70)]


def chinchons():
    """Every Chinchón with every eighth card, to discard; and with each of its cards on the pile, to draw."""
    scores = itertools.cycle(SCORES)
    for run in RUNS:
        others = [card for card in AT.card_names if card not in run]
        for other in others:
            yield {"hand": " ".join([*run, other]), "scores": next(scores)}
        for missing, other in itertools.product(run, ("*", others[len(others) // 2], others[0], others[-2])):
            hand = [card for card in run if card != missing]
            yield {"hand": " ".join([*hand, other]), "up_card": missing, "scores": next(scores)}


TIE_BREAKS = [
    {"hand": "1o 2o 3o 5c 5e 5b 5o Kb", "scores": (104, 104)},
    {"hand": "1o 2o * Jc Qc Kc 7c 1b", "scores": (130, 130)},
    {"hand": "1o 2o 3o 5c 5e 5b Kb", "up_card": "4o", "scores": (101, 101)},
]


@pytest.fixture(scope="module")
def certain():
    """Positions that the mover can win on the spot, as observations and masks."""
    seen = [ce.Games.from_position(**position, seed=0).observe() for position in (*chinchons(), *TIE_BREAKS)]
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def test_the_champion_never_misses_a_certain_win_and_knows_that_it_has_one(certain):
    assert (CHAMPION.evaluate(*certain).value == 1).all()
    for player, wins_all in (
        (CHAMPION, True),
        (ca.load("champion:temperature=2", seed=0), True),
        (ca.load("champion-1"), False),
    ):
        games, drawing = ce.Games.from_observations(certain[0], seed=0), certain[1][:, TAKE] == 1
        games.step(player.act(*games.observe(rows=drawing)), rows=drawing)
        games.step(player.act(*games.observe()))
        assert (games.winner == 0).all() == wins_all


@pytest.mark.kernels
def test_training_offers_only_the_moves_that_the_policy_file_holds_certain(certain):
    near_misses = [
        ce.Games.from_position(**position).observe()[0]
        for position in (
            {"hand": "1c 2c 3c 4c 5c 6c * Kb"},
            {"hand": "5o 6o 7o Jo Qo Ko 1c 2c"},
            {"hand": "1c 2c 3c 4c 5c 6c Kb", "up_card": "Jc"},
            {"hand": "1o 2o 3o 5c 5e 5b 1c Kb", "scores": (104, 104)},
            {"hand": "1o 2o 3o 5c 5e 5b 5o Kb", "scores": (100, 100)},
        )
    ]
    games = ce.Games.from_observations(np.concatenate([certain[0], *near_misses]))
    learner = learner_for(games=len(games), horizon=4)
    learner.rollout.adopt(games)
    learner.rollout.describe(0)
    decisions, judged = learner.rollout.decisions[: len(games)], ct.as_agent(learner.network).evaluate(*games.observe())
    assert decisions["certain"].tolist() == (judged.value == 1).tolist() == [True] * len(certain[0]) + [False] * 5
    offered = np.zeros((len(games), 85), bool)
    np.put_along_axis(offered, decisions["actions"].astype(int), True, 1)
    assert (offered[:, :84] == (judged.probabilities > 0)).all()


@pytest.fixture(scope="module")
def own_games():
    """A sample of the positions in matches against itself: what the mover saw, what the other held, and who won."""
    games, generator, samples = ce.Games(600, seed=0), np.random.default_rng(0), []
    while len(live := np.flatnonzero(games.to_move >= 0)):
        rows = live[generator.random(len(live)) < 0.05]
        movers = games.to_move[rows]
        samples.append((*games.observe(rows=rows), games.observe(1 - movers, rows=rows)[0][:, AT.hand], rows, movers))
        games.step(CHAMPION.act(*games.observe(rows=live)), rows=live)
    observations, masks, held, rows, movers = map(np.concatenate, zip(*samples, strict=True))
    return observations, CHAMPION.evaluate(observations, masks), held, games.winner[rows] == movers


def test_its_chance_of_winning_is_borne_out(own_games):
    """As closely as 600 matches can tell. benchmarks/champion.py measures every tenth."""
    _, judged, _, won = own_games
    chances = (1 + judged.value) / 2
    for third in np.array_split(chances.argsort(), 3):
        assert won[third].mean() == pytest.approx(chances[third].mean(), abs=0.05)
    assert chances.std() > 0.15


def test_its_belief_is_a_possible_hand_and_beats_an_even_guess(own_games):
    observations, judged, held, _ = own_games
    known, belief = observations[:, AT.their_known], judged.their_cards
    unseen = np.append(np.ones(40), 2) - observations[:, AT.hand] - observations[:, AT.pile] - known
    assert belief.sum(1) == pytest.approx(7, abs=0.01)
    assert (known <= belief).all()
    assert (belief <= known + unseen).all()
    even = known + unseen * ((7 - known.sum(1)) / unseen.sum(1).clip(1))[:, None]
    assert np.square(belief - held).mean() < 0.93 * np.square(even - held).mean()


def test_its_file_names_its_architecture():
    assert json.loads(CHAMPION.metadata["chinchon.architecture"]) == ct.load_network(CHAMPION).architecture
