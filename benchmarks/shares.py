"""Where the time goes, by cProfile: the core, the vector environment, the arena and the trainers."""

import cProfile
import pstats

import gymnasium
import torch

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_train._sb3.ppo import _MaskedLearner
from chinchon_train._selfplay.learner import Learner
from chinchon_train._selfplay.network import Network

RANDOM = ca.load("random", seed=0)
CORE = {"stepping": "games.py:step", "observing": "games.py:observe", "resets": "games.py:reset"}
ARENA = {"stepping": "played.py:step_and_count", "observing": "games.py:_observe", "choosing": "baselines.py:act"}


def report(title, work, parts):
    """`work` takes a profiler, which it enables around what counts. A part is "file:function"."""
    work(cProfile.Profile())  # to warm up
    work(profiler := cProfile.Profile())
    stats = pstats.Stats(profiler)
    shares = {
        name: sum(row[3] for (file, _, function), row in stats.stats.items() if f"{file}:{function}".endswith(place))
        / stats.total_tt
        for name, place in parts.items()
    }
    shares["the rest"] = 1 - sum(shares.values())
    print(f"| {title} | {', '.join(f'{name} {share:.0%}' for name, share in shares.items())} |", flush=True)


def core(profiler):
    games = ce.Games(4096, seed=0)
    seen = games.observe()
    for _ in range(1000):
        actions = RANDOM.act(*seen)
        with profiler:
            games.reset(games.step(actions).terminated)
            games.observe(out=seen)


def vector(profiler):
    env = gymnasium.make_vec("Chinchon-v0", 1024)
    observation, info = env.reset(seed=0)
    for _ in range(500):
        observation, *_, info = profiler.runcall(env.step, RANDOM.act(observation, info["action_mask"]))


def arena(profiler):
    profiler.runcall(ca.duel, "greedy", "greedy", matches=10_000, progress=False)


def training(trainee):
    trainee.deal()
    return lambda profiler: profiler.runcall(trainee.improve, 0.0)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Path | Shares of the time |\n|---|---|")
    report("`Games(4096)`", core, CORE)
    report("Vector environment, 1,024", vector, {"playing and observing": "threads.py:share"})
    report("`duel` of `greedy`", arena, ARENA)
    ppo = _MaskedLearner(ct.PPOSettings(out="unused"), "greedy", torch.device("cpu"))
    parts = {
        "environment and opponent": "vec_env.py:step_wait",
        "acting": "policies.py:forward",
        "learning": "ppo_mask.py:train",
    }
    report("`ppo`", training(ppo), parts)
    settings = ct.SelfPlaySettings(out="unused")
    parts = {
        "playing": "opponents.py:play",
        "gradients": "passes.py:learn",
        "Muon": "descent.py:muon",
    }
    report("`selfplay`", training(Learner(Network(32, 2, ce.Rules()), settings, {"self": 1}, {})), parts)
