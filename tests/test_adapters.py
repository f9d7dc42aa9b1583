"""Faults that similar libraries have had, looked for in every adapter."""

import copy
import pickle
import random
import warnings

import numpy as np
import pytest

import chinchon_env as ce
from adapters import ADAPTERS, Aec, Core, frozen
from helpers import AT, GREEDY, Drawer, Returner

pytestmark = pytest.mark.parametrize("adapter", ADAPTERS)
SHORT = ce.Rules(max_rounds=2, score_limit=1000, jokers=0)


def episodes(face, count, seed=0):
    played = []
    for number in range(count):
        face.reset(None if number else seed)
        played += frozen(face.episode())
    return played


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 4),
        ({"reward": "points"}, 4),
        ({"episode": "round", "reward": "points"}, 60),
        ({"rules": SHORT}, 4),
        ({"episode": "round", "rules": "close_threshold=40"}, 30),  # the opponent often closes first
        ({"rules": "max_turns=1,max_rounds=1", "reward": "points"}, 10),
    ],
)
def test_it_agrees_with_the_core_move_for_move(adapter, options, count):
    assert episodes(adapter(**options), count) == episodes(Core(**options), count)


def test_the_reward_follows_the_seat_whoever_moved_last(adapter):
    face, results = adapter(), set()
    for seed in range(16):
        face.reset(seed)
        *earlier, (observation, _, reward, *_) = face.episode()
        assert not any(step[2] for step in earlier)
        assert reward == np.sign(observation[AT.their_score] - observation[AT.my_score])
        moved_last = (observation[AT.turn] * 32 + observation[AT.moved_first]) % 2 == 0
        results.add((float(reward), bool(moved_last)))
    assert len(results) >= 3


def test_options_survive_seeded_resets_later_episodes_and_pickling(adapter):
    face = adapter(rules=SHORT, reward="points", on_illegal="raise")
    for seed in (1, None, 2):
        face = pickle.loads(pickle.dumps(face))
        face.reset(seed)
        with pytest.raises(ce.IllegalAction):
            face.step(50)
        steps = face.episode()
        assert steps[-1][4]
        assert 0 < max(abs(step[2]) for step in steps) < 0.2


@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_an_unknown_option_raises(adapter):
    with pytest.raises(TypeError, match="jokers"):
        adapter(jokers=0)
    for option in ("on_illegal", "render_mode", "episode"):
        with pytest.raises(ValueError, match=option):
            adapter(**{option: "other"})


def test_one_seed_fixes_everything_with_no_global_generator(adapter):
    opponent = "greedy" if adapter is Aec else "random"
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    runs = [episodes(adapter(opponent=opponent), 2, seed) for seed in (3, 3, 4)]
    assert runs[0] == runs[1] != runs[2]
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_returned_arrays_never_change_later(adapter):
    face = adapter()
    face.reset(0)
    first = face.step(0)
    kept = frozen([first])
    face.episode()
    face.reset()
    assert frozen([first]) == kept


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda face: pickle.loads(pickle.dumps(face))])
def test_a_copy_in_mid_turn_goes_on_identically_and_independently(adapter, duplicate):
    face = adapter(opponent="random")
    face.reset(0)
    face.step(0)
    twin = duplicate(face)
    assert frozen(face.episode()) == frozen(twin.episode())
    assert (face.reset()[0] == twin.reset()[0]).all()


@pytest.mark.parametrize("staller", [Returner(), Drawer()])
def test_episodes_end_even_if_nobody_closes(adapter, staller):
    face = adapter(opponent=staller, rules=SHORT)
    face.reset(0)
    steps = face.episode(staller)
    assert len(steps) == 200
    assert all(mask.any() for _, mask, *_ in steps[:-1])


@pytest.mark.parametrize(("reward", "penalty"), [("win", -1), ("points", -2)])
def test_an_illegal_action_forfeits_with_one_warning_and_poisons_nothing(adapter, reward, penalty):
    face = adapter(reward=reward)
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(2):
            face.reset(0)
            assert face.step(50)[2:] == (penalty, True, False)
    assert [("action mask" in str(warning.message)) for warning in caught] == [True]
    fresh = adapter(reward=reward)
    fresh.reset(0)
    fresh.episode()
    assert (face.reset()[0] == fresh.reset()[0]).all()
    assert frozen(face.episode()) == frozen(fresh.episode())


@pytest.mark.parametrize("action", [84, -1, 2.5, True, None, "0", [0, 1]])
def test_what_is_no_action_raises_and_changes_nothing(adapter, action):
    face, fresh = adapter(), adapter()
    face.reset(0), fresh.reset(0)
    with pytest.raises(ValueError, match="action"):
        face.step(action)
    assert frozen(face.episode()) == frozen(fresh.episode())


def test_stepping_before_reset_says_so(adapter):
    with pytest.raises(RuntimeError, match=r"reset\(\)"):
        adapter().step(0)


def test_hidden_cards_leak_into_nothing(adapter):
    def sights(hide_differently):
        face = adapter(opponent=Returner(), render_mode="ansi")
        face.reset(0)
        games = face.env._games if adapter is Aec else getattr(face.env, "_envs", face.env)._versus.games
        if hide_differently:
            game = games._state[0]
            them, spare = 1 - game["mover"], next(i for i, card in enumerate(game["stock"]) if card < 40)
            held = int(game["hands"][them])
            lowest = (held & -held).bit_length() - 1
            game["hands"][them] = held - (1 << lowest) + (1 << int(game["stock"][spare]))
            game["stock"][spare] = lowest
        seen = []
        for _ in range(4):
            step = face.step(int(Returner().act(*(part[None] for part in face.seen))[0]))
            seen += [
                frozen([step]),
                face.env.env_method("render") if hasattr(face.env, "env_method") else face.env.render(),
            ]
        return seen

    assert sights(False) == sights(True)


class Cheat:
    cheating = False

    def act(self, observation, action_mask):
        return np.full(len(observation), 83) if self.cheating else GREEDY.act(observation, action_mask)


def test_an_opponents_illegal_action_raises_and_takes_the_move_back(adapter):
    face, fresh = adapter(opponent=(cheat := Cheat())), adapter()
    face.reset(0), fresh.reset(0)
    face.step(0), fresh.step(0)
    cheat.cheating = True
    with pytest.raises(ce.IllegalAction, match="83"):
        face.step(int(face.seen[1].argmax()))
    cheat.cheating = False
    if adapter is not Aec:  # which has no opponent of its own
        assert frozen(face.episode()) == frozen(fresh.episode())
