"""What PettingZoo, Gymnasium, Stable-Baselines3, TorchRL and Tianshou demand."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.vector import AutoresetMode

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from adapters import ID
from helpers import GREEDY

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.filterwarnings("ignore:The old environment creation API")
def test_pettingzoos_own_checks_pass():
    from pettingzoo.test import api_test, render_test, seed_test
    from pettingzoo.test.state_test import test_state, test_state_space

    api_test(pettingzoo.make("aec", "chinchon-v0"), num_cycles=1000)
    seed_test(ce.env)
    render_test(ce.env)
    test_state_space(ce.env())
    test_state(ce.env(), 20)


def test_the_waiting_seat_has_an_empty_mask_and_so_have_both_at_the_end():
    env = ce.env()
    env.reset(seed=0)
    for agent in env.agent_iter():
        observation, _, terminated, *_ = env.last()
        assert [other for other in env.possible_agents if env.observe(other)["action_mask"].any()] == [agent] * (
            not terminated
        )
        env.step(None if terminated else ca.choose(GREEDY, observation))
    with pytest.raises(RuntimeError, match="reset"):
        env.step(0)


def test_each_observation_is_new_and_is_the_asked_agents_own():
    env = ce.env()
    env.reset(seed=0)
    env.step(0)
    mover = env.agent_selection
    env.agent_selection = next(agent for agent in env.agents if agent != mover)  # as PettingZoo's wrappers do
    assert not env.last()[0]["action_mask"].any()
    first, second = env.observe(mover), env.observe(mover)
    assert_same(first, second)
    assert not any(np.shares_memory(first[key], second[key]) for key in first)


def test_gymnasiums_and_sb3s_own_checks_pass():
    from gymnasium.utils.env_checker import check_env
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gymnasium.make(ID, opponent="random").unwrapped)
    sb3_check_env(gymnasium.make(ID))


def assert_same(ours, theirs):
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other)
    else:
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("options", [{"episode": "round"}, {"rules": ce.Rules(max_rounds=2), "reward": "points"}])
def test_every_autoreset_mode_behaves_as_sync_vector_env_does(mode, options):
    native = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **options)
    sync = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] == mode
    assert_same(result := native.reset(seed=[5, 6, 7, 8, 9]), sync.reset(seed=5))
    ended, endings = np.zeros(5, bool), 0
    for _ in range(120):
        observation, *_, info = result
        assert info["action_mask"].any(axis=1).all()
        assert (native.action_masks() == info["action_mask"]).all()
        actions = np.full(5, 999)  # after an ending, the action is not judged
        actions[~ended] = GREEDY.act(observation[~ended], info["action_mask"][~ended])
        result, expected = native.step(actions), sync.step(actions)
        ended = result[2] | result[3]
        endings += ended.sum()
        assert_same(result, expected)
        if mode == AutoresetMode.DISABLED and ended.any():
            with pytest.raises(RuntimeError, match="reset_mask"):
                native.step(actions)
            result = native.reset(options=(asked := {"reset_mask": ended}))
            assert_same(result[0], sync.reset(options={"reset_mask": asked["reset_mask"]})[0])
        ended = ended & (mode == AutoresetMode.NEXT_STEP)
    assert endings > 15


def test_native_batches_seeded_one_apart_share_no_deals():
    def sb3(seed):
        return ct.make_vec_env(64, seed=seed).reset()

    for first in (lambda seed: gymnasium.make_vec(ID, 64).reset(seed=seed)[0], sb3):
        assert len({row.tobytes() for seed in (0, 1) for row in first(seed)}) == 128


def test_a_round_that_the_opponent_closes_at_once_is_paid_with_the_first_step():
    env = gymnasium.make_vec(ID, 4000, reward="points")
    observation, _ = env.reset(seed=0)
    margin = (observation[:, 416] - observation[:, 415]) * 64 / 100
    assert 0.02 < (margin != 0).mean() < 0.06
    assert env.step(np.zeros(4000, int))[1] == pytest.approx(margin)


@pytest.mark.parametrize("options", [{"episode": "round", "rules": "close_threshold=15"}, {"rules": "max_turns=1"}])
def test_no_episode_is_dealt_again_so_an_agent_against_itself_gets_nothing(options):
    env = gymnasium.make_vec(ID, 20_000, **options)
    observation, info = env.reset(seed=0)
    assert env.unwrapped.games.match.tolist() == list(range(20_000))
    results, wins, open_ = np.zeros(20_000), np.zeros(20_000, bool), np.ones(20_000, bool)
    while open_.any():
        observation, reward, terminated, truncated, info = env.step(GREEDY.act(observation, info["action_mask"]))
        results, wins = results + open_ * reward, wins | open_ & info["is_success"]
        open_ &= ~(terminated | truncated)
    assert abs(results.mean()) < 0.025
    assert np.array_equal(wins, results == 1)


@pytest.mark.kernels
@pytest.mark.parametrize("name", ["random", "greedy", "lookahead", "search:guesses=2", "champion", "master:guesses=2"])
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_each_of_our_agents_can_act_on_every_row_of_a_vector_environment(name, mode):
    agent, envs = ca.load(name), gymnasium.make_vec(ID, 6, mode, episode="round", rules="close_threshold=30")
    observations, info = envs.reset(seed=0)
    endings, keys = 0, info.keys()
    for _ in range(8):
        observations, _, terminated, _, info = envs.step(agent.act(observations, info["action_mask"]))
        endings += terminated.sum()
        assert info.keys() == keys
    assert endings > 5


@pytest.mark.kernels
def test_a_compiled_opponent_plays_as_its_act_does_on_any_threads():
    class Wrapped:
        act = GREEDY.act

    def sights(opponent, threads):
        envs = gymnasium.make_vec(ID, 600, opponent=opponent, threads=threads, reward="points", rules="score_limit=20")
        seen = [envs.reset(seed=0)]
        for _ in range(30):
            seen.append(envs.step(GREEDY.act(seen[-1][0], seen[-1][-1]["action_mask"])))
        return seen

    for other in (sights("greedy", 2), sights(Wrapped(), 1), sights(Wrapped(), 2)):
        assert_same(other, sights("greedy", 1))


def test_a_changed_greedy_is_asked_through_its_act():
    class Heir(type(GREEDY)):
        def act(self, observation, action_mask):
            raise LookupError

    patched = ca.load("greedy")
    patched.act = Heir(ce.Rules()).act
    for opponent in (Heir(ce.Rules()), patched):
        with pytest.raises(LookupError):
            gymnasium.make_vec(ID, 16, opponent=opponent).reset(seed=0)


def test_every_info_has_the_same_keys():
    from stable_baselines3.common.monitor import Monitor

    env = Monitor(gymnasium.make(ID, max_episode_steps=2), info_keywords=("is_success",))
    _, first = env.reset(seed=0)
    *_, second = env.step(0)
    *_, truncated, last = env.step(second["action_mask"].argmax())
    assert first.keys() == second.keys() == last.keys() - {"episode"}
    assert (truncated, last["episode"]["is_success"]) == (True, False)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_deals_and_the_opponents_chances_come_from_np_random(make):
    env = make(ID, opponent="random").unwrapped

    def deals(generator):
        env.np_random = generator
        return np.array([env.reset()[0] for _ in range(6)])

    first = env.reset()[0]
    assert np.array_equal(env.reset(seed=env.np_random_seed)[0], first)
    runs = [deals(np.random.default_rng(seed)) for seed in (0, 0, 1)]
    assert (np.array_equal(runs[0], runs[1]), np.array_equal(runs[0], runs[2])) == (True, False)
    assert len({deal.tobytes() for deal in runs[0]}) == 6


def test_a_model_goes_on_under_other_rules_whether_its_space_is_ours_or_a_plain_box(tmp_path):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", ct.make_vec_env(4, rules="score_limit=50,jokers=0"), n_steps=16)
    own = model.observation_space
    for space in (own, gymnasium.spaces.Box(own.low, own.high)):
        model.observation_space = space
        model.save(tmp_path / "model")
        MaskablePPO.load(tmp_path / "model", env=gymnasium.make(ID, rules="joker_points=99"))
        model.set_env(ct.make_vec_env(4))
    assert own != gymnasium.spaces.Box(-np.inf, np.inf, own.shape)


def test_sb3_is_told_returns_lengths_and_wins():
    env = ct.make_vec_env(200, seed=0, episode="round")
    observation, told = env.reset(), []
    for step in range(1, 7):
        observation, reward, done, infos = env.step(GREEDY.act(observation, env.env_method("action_masks")))
        told += [(step, reward[i], infos[i]) for i in np.flatnonzero(done)]
    assert len(told) > 50
    assert all(info["episode"]["l"] <= step for step, _, info in told)
    assert all((info["episode"]["r"], info["is_success"]) == (reward, reward > 0) for _, reward, info in told)


@pytest.mark.parametrize("kind", ["native", "dummy", "subprocess"])
def test_maskable_ppo_learns_and_evaluates_with_no_wrapper(kind):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    options = {"episode": "round", "on_illegal": "raise"}
    makers = [lambda: gymnasium.make(ID, **options)] * 2
    env = {
        "native": lambda: ct.make_vec_env(2, **options),
        "dummy": lambda: DummyVecEnv(makers),
        "subprocess": lambda: SubprocVecEnv(makers, "fork"),
    }[kind]()
    model = MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(256)
    returns, _ = evaluate_policy(model, env, 6, return_episode_rewards=True)
    env.close()
    assert len(returns) == 6
    assert set(returns) <= {-1, 0, 1}


def test_torchrl_plays_whole_matches():
    from torchrl.envs import PettingZooWrapper

    game = ce.env(on_illegal="raise")
    env = PettingZooWrapper(game, use_mask=True, categorical_actions=True, seed=0)
    for _ in range(2):
        rollout = env.rollout(20_000)
        assert rollout["next", "done"][-1].all()
        assert [rollout["next", agent, "reward"].sum().item() for agent in game.possible_agents] == (
            [-1, 1] if game.games.winner[0] else [1, -1]
        )


def test_tianshou_plays_whole_matches(monkeypatch):
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as Random
    from tianshou.data import Collector
    from tianshou.env import DummyVectorEnv, PettingZooEnv

    for owner in ("algorithm.algorithm_base.Policy", "data.buffer.manager.ReplayBufferManager"):
        monkeypatch.setattr(f"tianshou.{owner}._compile", lambda *_: None)  # it warms kernels that only learning uses
    env = PettingZooEnv(ce.env(on_illegal="raise"))
    players = MultiAgentOffPolicyAlgorithm(algorithms=[Random(env.action_space) for _ in env.agents], env=env)
    stats = Collector(players, DummyVectorEnv([lambda: env])).collect(n_episode=2, reset_before_collect=True)
    assert np.sort(stats.returns).tolist() == [[-1, 1], [-1, 1]]


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_step_limit_truncates_the_native_batch_as_it_does_single_environments(mode):
    options = {"max_episode_steps": 5, "episode": "round"}
    ours = gymnasium.make_vec(ID, 4, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    observation, info = ours.reset(seed=[0, 1, 2, 3])
    theirs.reset(seed=[0, 1, 2, 3])
    endings = np.zeros(2)
    for _ in range(40):
        actions = (
            GREEDY.act(observation, info["action_mask"])
            if mode == AutoresetMode.SAME_STEP
            else info["action_mask"].argmax(1)
        )
        observation, *rest, info = ours.step(actions)
        *expected, their_info = theirs.step(actions)
        assert_same([observation, *rest], expected)
        assert info.keys() == their_info.keys()
        endings += np.sum(rest[1:], axis=1)
    assert endings.all()


@pytest.mark.kernels
def test_the_native_batch_answers_calls_as_sync_does():
    ours, theirs = (gymnasium.make_vec(ID, 3, mode, render_mode="ansi") for mode in (None, "sync"))
    for envs in (ours, theirs):
        envs.reset(seed=[0, 1, 2])
    for name in ("action_masks", "render", "render_mode", "seats"):
        assert_same(ours.call(name), theirs.call(name))
    assert ours.get_attr("action_space") == theirs.get_attr("action_space")
    assert np.array_equal(ours.unwrapped.games.hands, [env.unwrapped.games.hands[0] for env in theirs.envs])
    ours.unwrapped.games.reset()
    assert_same(ours.call("render"), theirs.call("render"))


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_with_rules_goes_through_json(make):
    rules = ce.Rules(jokers=0, face_points=(10, 10, 10))
    spec = gymnasium.envs.registration.EnvSpec.from_json(make(ID, rules=rules, max_episode_steps=9).spec.to_json())
    (again := make(spec)).reset(seed=0)
    assert again.unwrapped.games.rules == rules


@pytest.mark.filterwarnings("ignore:.*forfeits")
@pytest.mark.parametrize(("rules", "paid"), [(None, -2), ("score_limit=10", -20), ("score_limit=400", -2)])
def test_a_forfeit_never_pays_more_than_the_worst_round(rules, paid):
    env = gymnasium.make("Chinchon-v0", episode="round", reward="points", rules=rules)
    env.reset(seed=0)
    assert env.step(83)[1] == paid
