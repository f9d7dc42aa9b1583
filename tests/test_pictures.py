import io
import itertools

import gymnasium
import numpy as np
import pytest
from PIL import Image

import chinchon_env as ce
from adapters import ID
from chinchon_env._pictures import deck, geometry
from helpers import GREEDY, Drawer, advance

POSITION = {
    "hand": "4c 5c 6c Qo Qe * 3b",
    "up_card": "7c",
    "their_hand": "1o 2o 3o Kb Kc 1e",
    "their_known": "7b",
    "scores": (80, 95),
}


def test_a_table_shows_melds_deadwood_stock_pile_scores_and_the_last_move():
    games = ce.Games.from_position(**POSITION, pile="Ko")
    games.step([1])
    assert str(games.view()).splitlines() == [
        "Round 1, turn 2",
        "  player_1: 95 points   ## ## ## ## ## ##   known: 7b",
        "                        stock: 26   up-card: Ko",
        "  player_0: 80 points   [4c 5c 6c 7c]   [Qo Qe *]   3b   deadwood 0 after the best discard",
        "player_0 took 7c. player_0 to discard.",
    ]
    assert "[1o 2o 3o]" in str(games.view(reveal=True))


def test_a_showdown_shows_the_melds_the_layoffs_and_the_sum():
    assert str(ce.settle("5c 6c 7c 2o 2e 2b 1b", "Jc Qc 4o 6e 7b Ko 3b")).splitlines()[1:] == [
        "  closer: +1      [5c 6c 7c]   [2o 2e 2b]   1b   deadwood 1",
        "  defender: +30   (Jc Qc laid off on meld 1)   4o Ko 6e 3b 7b   deadwood 4 + 10 + 6 + 3 + 7 = 30",
    ]


def test_hands_arrangements_settlements_and_games_display_themselves():
    hand = "5c 6c 7c 2o 2e 2b 1b"
    shown = (
        ce.parse_hand(hand),
        ce.arrange(hand),
        ce.settle(hand, "Jc Qc 4o 6e 7b Ko 3b"),
        ce.Games(),
        ce.parse_hand(""),
    )
    widths = [Image.open(io.BytesIO(thing._repr_png_())).width for thing in shown]
    assert widths == [540, 572, 720, 720, 108]


def test_the_suits_differ_in_shape_and_not_only_in_colour():
    inked = [np.asarray(deck.sprite(card).convert("L"))[30:80] < 235 for card in (0, 10, 20, 30, 40)]
    assert all((one != other).mean() > 0.08 for one, other in itertools.combinations(inked, 2))


def test_every_table_has_one_size_and_every_card_fits_on_it():
    games = ce.Games(seed=0)
    for agent in [Drawer()] * 60 + [GREEDY] * 200:
        size, marks = geometry.place(advance(games, 1, agent).view(reveal=True, names=["W" * 99, "x"])._scene)
        assert size == (720, 544)
        assert max(mark.x + deck.WIDTH for mark in marks if isinstance(mark, geometry.Face)) <= 720


def test_human_mode_prints_each_step_with_no_screen(capsys):
    env = ce.env(render_mode="human")
    env.reset(seed=0)
    env.step(0)
    assert capsys.readouterr().out.count("Round 1, turn 1") == 2


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.wrappers.RecordVideo(gymnasium.make(ID, render_mode="rgb_array", episode="round"), str(tmp_path))
    (observation, info), done = env.reset(seed=0), False
    while not done:
        observation, _, done, _, info = env.step(GREEDY.act(observation[None], info["action_mask"][None])[0])
    env.close()
    [video] = tmp_path.glob("*.mp4")
    assert video.stat().st_size > 10_000
