"""Batched agents, recurrent ones, players and plain functions, wherever an agent can play."""

import asyncio
import copy
import functools
import importlib
import random
import sys
import threading
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from adapters import Sb3, Single, Vector, frozen
from helpers import AT, GREEDY


def as_greedy(position):
    return AT.action_names[ca.choose(GREEDY, position)]


class Remembering(ca.Player):
    """Plays as greedy does, and fails if what it remembers is not of the match in hand."""

    def __init__(self):
        self.last = 1, -1, 0

    def move(self, position):
        now = position.round, position.turn, len(position.hand)
        assert now > self.last
        assert self.last[1] >= 0 or position.turn <= 1
        assert len(position.history) == 2 * position.turn + len(position.hand) - 7
        self.last = now
        return as_greedy(position)


class Recurring:
    """Plays as greedy does. Its state is the hand that it drew to, which must come back with the discard."""

    def initial_state(self, n):
        return np.zeros((n, 42), np.float32)

    def act(self, observation, action_mask, state):
        hand, discarding = observation[:, AT.hand], observation[:, AT.to_discard.start] == 1
        assert ((hand - state[:, :41])[discarding] >= 0).all()
        assert np.array_equal(state[:, 41] % 2 == 1, discarding)
        assert (state[:, 41] < 2 * 100 * 100).all()
        return GREEDY.act(observation, action_mask), np.column_stack([hand, state[:, 41] + 1])


FORMS = [Recurring(), Remembering(), as_greedy]


@pytest.mark.parametrize("agent", FORMS)
def test_every_form_plays_a_duel_as_the_batched_one_does(agent):
    expected = ca.duel("lookahead", "greedy", matches=6, seed=0)
    assert ca.duel("lookahead", agent, matches=6, seed=0).styles == expected.styles


def test_every_form_plays_in_a_league_on_workers():
    table = ca.league([*FORMS, "greedy"], matches=2, seed=0, workers=2)
    assert set(table.agents) == {"Recurring", "Remembering", "as_greedy", "greedy"}
    assert {
        duel.styles for duel in table.duels.values() if duel.styles != table.duels["as_greedy", "greedy"].styles
    } == set()


@pytest.mark.parametrize("adapter", [Single, Vector, Sb3])
@pytest.mark.parametrize("agent", FORMS)
def test_every_form_is_an_opponent_that_starts_each_episode_afresh(adapter, agent):
    def episodes(opponent):
        face, steps = adapter(opponent=opponent, episode="round"), []
        for seed in (0, None, None):
            face.reset(seed)
            steps += frozen(face.episode())
        return steps

    assert episodes(agent) == episodes("greedy")


def test_a_driver_forgets_only_the_matches_that_it_is_told_to():
    class Counter:
        def initial_state(self, n):
            return np.zeros(n, int)

        def act(self, observation, action_mask, state):
            self.seen = state.tolist()
            return action_mask.argmax(axis=1), state + 1

    games, driver = ce.Games(3, seed=0), ce.Driver(counter := Counter(), 3)
    for rows in (None, [2, 0], [2]):
        driver.act(games, rows=rows)
    driver.reset([0])
    driver.act(games)
    assert counter.seen == [0, 1, 3]


def test_each_match_gets_its_own_chances_from_the_seed():
    class Dicer(ca.Player):
        seeds = []  # noqa: RUF012

        def reseed(self, seed):
            self.seeds.append(seed)

        move = staticmethod(as_greedy)

    for _ in range(2):
        ca.duel(Dicer(), "greedy", matches=6, seed=0, rules="max_rounds=1")
    assert len(set(Dicer.seeds)) == 6
    assert Dicer.seeds[:6] == Dicer.seeds[6:]


def torch_generator():
    import torch

    generator = torch.Generator()
    return generator, lambda own: torch.rand(1, generator=own).item()


@pytest.mark.parametrize(
    "make",
    [
        lambda: (random.Random(2), random.Random.random),
        lambda: (np.random.default_rng(), lambda own: own.spawn(1)[0].random()),
        lambda: ({"deep": [np.random.RandomState(0)]}, lambda own: own["deep"][0].rand()),
        torch_generator,
    ],
    ids=["python", "numpy", "nested", "torch"],
)
def test_a_players_own_generator_has_a_stream_for_each_match_that_the_seed_fixes(make):
    drawn = []

    class Dicer(ca.Player):
        def __init__(self):
            (self.generator, self.draw), self.new = make(), True

        def move(self, position):
            drawn.extend([self.draw(self.generator)] * self.new)
            self.new = False
            return as_greedy(position)

    for seed in (0, 0, 1):
        ca.duel(Dicer(), "greedy", matches=6, seed=seed, rules="max_rounds=1,first_turn_close=no")
    assert (len(set(drawn)), drawn[:6]) == (12, drawn[6:12])


SHARED = random.Random(0)


def dicing(position, generator=None):
    return (generator or SHARED).choice(position.legal)


class SharingDicer(ca.Player):
    def move(self, position):
        return dicing(position)


class BatchedDicer:
    def __init__(self):
        self.generator = np.random.default_rng()

    def act(self, observation, action_mask):
        return (self.generator.random(action_mask.shape) * action_mask).argmax(axis=1)


@pytest.mark.parametrize("agent", [dicing, functools.partial(dicing), SharingDicer(), BatchedDicer()])
def test_a_generator_that_matches_share_draws_from_the_seed_and_is_left_as_it_was(agent):
    def actions(seed):
        games, driver = ce.Games(40, seed=0), ce.Driver(agent, 40)
        driver.reseed(seed)
        return [driver.act(games).tolist() for _ in range(2)]

    before = SHARED.getstate()
    assert actions(0) == actions(0) != actions(1)
    assert actions(0)[0] != actions(0)[1]
    (driver := ce.Driver(agent, 40)).reseed(0)
    assert copy.deepcopy(driver).act(ce.Games(40, seed=0)).tolist() == actions(0)[0]
    assert SHARED.getstate() == before


async def slowly(position):
    await asyncio.sleep(0)
    return as_greedy(position)


class SlowPlayer(ca.Player):
    async def reseed(self, seed):
        self.loop = asyncio.get_running_loop()

    async def move(self, position):
        assert self.loop is asyncio.get_running_loop()
        return await slowly(position)


class SlowBatch:
    async def act(self, observation, action_mask):
        return GREEDY.act(observation, action_mask)


@pytest.mark.parametrize("agent", [slowly, SlowPlayer(), SlowBatch()])
def test_an_async_agent_plays_even_within_a_running_loop(agent):
    async def duel(first):
        return ca.duel(first, "lookahead", matches=2, seed=0, on_illegal="forfeit").styles

    assert asyncio.run(duel(agent)) == asyncio.run(duel("greedy"))


def test_choose_waits_for_an_async_agent_and_its_exit_stops_nothing():
    async def leaving(position):
        raise SystemExit

    position = ce.Games(seed=0).position()
    with pytest.raises(ca.AgentError, match="raised SystemExit"):
        ca.duel(leaving, "greedy", matches=2)
    assert ca.choose(slowly, position) == ca.choose(SlowBatch(), position) == ca.choose(GREEDY, position)


def test_a_player_that_raises_is_blamed_for_the_match_that_it_raised_in():
    hands = []

    def second_time(position):
        hands.append(ce.format_hand(position.hand))
        return position.legal[0] if len(hands) != 2 else 1 / 0

    with pytest.raises(ca.AgentError, match="ZeroDivision") as raised:
        ca.duel(second_time, "greedy", matches=4, seed=2)
    assert (len(hands), f"holding {hands[1]}" in str(raised.value)) == (2, True)


def test_every_form_loads_by_name_and_a_callable_with_no_argument_is_still_a_factory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("forms.py").write_text(
        "from test_any_agent import *\nmade = Remembering()\ndef factory(option=None):\n    return Recurring()\n"
    )
    names = ["Recurring", "Remembering", "as_greedy", "made", "factory"]
    forms = [ce.Driver(ca.load(f"forms:{name}")).form for name in names]
    assert forms == ["recurrent", "player", "player", "player", "recurrent"]


class WithDefault(Recurring):
    def act(self, observation, action_mask, state=None):
        return super().act(observation, action_mask, state)


def test_an_agent_with_an_initial_state_is_recurrent_even_if_its_state_has_a_default():
    assert ce.Driver(WithDefault()).form == "recurrent"


def recurrent(act, initial_state=lambda _, n: np.zeros(n, int)):
    return type("Odd", (), {"act": act, "initial_state": initial_state})()


class Locked(Remembering):
    def __init__(self):
        self.client = threading.Lock()


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (recurrent(lambda _, seen, mask, state: mask.argmax(1)), r"return \(actions, state\)"),
        (recurrent(lambda _, seen, mask, state: (mask.argmax(1), seen)), "keep its shape"),
        (recurrent(lambda _, seen, mask, state: (mask.argmax(1), state + 0.5)), "keep its dtype"),
        (recurrent(lambda _, seen, mask: mask.argmax(1)), "so it needs act"),
        (recurrent(lambda _, seen, mask, state: 0, lambda _, n: (0, 0)), "one array of 1 rows"),
        (Locked(), "cannot be copied"),
        (lambda position: position.hand[0], "is a card, not a move"),
        (lambda position: "pass", "it answered 'pass'"),
        (lambda position: None, "one of position.legal"),
        (lambda observation, mask: 0, "not a function of a position"),
    ],
)
def test_an_agent_that_breaks_its_form_is_told_how(agent, cause):
    with pytest.raises(ValueError, match=cause):
        ca.duel(agent, "greedy", matches=2, seed=0)


def test_choose_takes_a_position_and_says_what_else_an_agent_needs():
    env = ce.env()
    env.reset(seed=0)
    assert ca.choose(Remembering(), env.position()) == ca.choose(GREEDY, env.last()[0])
    for agent, seen, cause in ((Remembering(), env.last()[0], "Position"), (Recurring(), env.position(), "Driver")):
        with pytest.raises(ValueError, match=cause):
            ca.choose(agent, seen)


@pytest.mark.parametrize("name", ["champion-1", "champion", "master", "greedy"])
def test_a_name_means_the_built_in_agent_even_beside_a_folder_of_that_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).mkdir()
    assert ca.load(name).name == name
    assert ca.load(name).lasting_name.startswith(name)
    with pytest.raises(ValueError, match="no policy file"):
        ca.load(f"./{name}")


@pytest.mark.parametrize("module", ["test", "random"])
def test_a_users_file_comes_before_a_library_of_its_name_and_hides_it_from_nobody(tmp_path, monkeypatch, module):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=rf"{module}:play of \S*{module}\S*\.py: AttributeError"):
        ca.load(f"{module}:play")
    Path(f"{module}.py").write_text("def play(position):\n    return position.legal[-1]\n")
    agent, position = ca.load(f"{module}:play"), ce.Games(seed=0).position()
    assert not hasattr(importlib.import_module(module), "play")
    sent = cloudpickle.dumps(agent)
    monkeypatch.delitem(sys.modules, agent.__module__)  # as in a worker
    assert agent(position) == cloudpickle.loads(sent)(position) == position.legal[-1]


@pytest.mark.parametrize("make", [random.Random, np.random.default_rng])
def test_a_generator_that_a_player_makes_as_it_plays_has_a_stream_for_each_match(make):
    draws = []

    class Late(ca.Player):
        @functools.cached_property
        def rng(self):
            return make(2)

        def move(self, position):
            draws.append(self.rng.random())
            return position.legal[0]

    games, driver = ce.Games(20, history=True), ce.Driver(Late(), 20)
    for _ in range(2):
        driver.act(games)
    assert len(set(draws[20:])) == 20
