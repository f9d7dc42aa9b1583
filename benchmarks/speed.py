"""The speed table: ours and the peers', measured in turns in one run. Each figure is the median of its turns.

A decision is a step plus the next observation and mask, under random legal play. Choosing actions is not timed.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
from time import perf_counter

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import rlcard
from open_spiel.python.observation import make_observation
from rich import box
from rich.console import Console
from rich.table import Table

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env.kernels import state_of, terms_of

RANDOM = ca.load("random", seed=0)
THREADS = {1: "one thread", 2: "two threads"}
FIRST_STEP = "import chinchon_env as ce; env = ce.env(); env.reset(); env.last(); env.step(0)"

# Each measure is a generator of (seconds, units of work).


def games(n, threads=1, packed=False, into=True):
    """The docs' loop. Without `into`, each batch is new arrays, and the last is held until the next exists."""
    batch = ce.Games(n, seed=0, threads=threads)
    seen, unread = batch.observe(packed=packed), np.empty((n, 419), np.float32)
    while True:
        actions = RANDOM.act(unread, seen[1])
        start = perf_counter()
        outcome = batch.step(actions)
        batch.reset(outcome.terminated | outcome.truncated)
        seen = batch.observe(out=seen if into else None, packed=packed)
        yield perf_counter() - start, n


def open_spiel():
    """Its fastest route from Python, which writes the observation in place."""
    game = pyspiel.load_game("gin_rummy")
    observation = make_observation(game)
    while True:
        state = game.new_initial_state()
        while not state.is_terminal():
            player, start = state.current_player(), perf_counter()
            legal = state.legal_actions()
            if player >= 0:  # and not chance, whose choices are not timed either
                observation.set_from(state, player)
                yield perf_counter() - start, 1
            action, start = random.choice(legal), perf_counter()
            state.apply_action(action)
            yield perf_counter() - start, 0


def rlcard_gin():
    env = rlcard.make("gin-rummy", {"seed": 0})
    state, _ = env.reset()
    while True:
        action = random.choice(list(state["legal_actions"]))
        start = perf_counter()
        state, _ = env.step(action)
        if env.is_over():
            state, _ = env.reset()
        yield perf_counter() - start, 1


def aec(name):
    env = pettingzoo.make("aec", name)
    while True:
        start = perf_counter()
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            yield perf_counter() - start, not over
            action = None if over else int(random.choice(np.flatnonzero(seen["action_mask"])))
            start = perf_counter()
            env.step(action)
        yield perf_counter() - start, 0


def deadwood():
    hands = (1 << np.random.default_rng(0).random((100_000, 42)).argsort(axis=1)[:, :7]).sum(axis=1)
    while True:
        start = perf_counter()
        ce.deadwood(hands)
        yield perf_counter() - start, len(hands)


def open_spiel_deadwood():
    solver, hands = pyspiel.gin_rummy.GinRummyUtils(13, 4, 7), [random.sample(range(52), 7) for _ in range(2000)]
    while True:
        start = perf_counter()
        for hand in hands:
            solver.min_deadwood(hand)
        yield perf_counter() - start, len(hands)


def vector(mode):
    env = gymnasium.make_vec("chinchon_env:Chinchon-v0", 1024, mode, opponent="greedy")
    observation, info = env.reset(seed=0)
    while True:
        masks = info["action_mask"].copy()
        masks[:, 0] |= ~masks.any(axis=1)  # SyncVectorEnv leaves the mask of a row that awaits its reset empty
        actions = RANDOM.act(observation, masks)
        start = perf_counter()
        observation, *_, info = env.step(actions)
        yield perf_counter() - start, 1024


def duel():
    while True:
        start = perf_counter()
        result = ca.duel("greedy", "greedy", matches=10_000, progress=False)
        yield perf_counter() - start, result.matches


def rate(measure, seconds):
    spent = done = 0
    while spent < seconds:
        more_time, more_work = next(measure)
        spent, done = spent + more_time, done + more_work
    return done / spent


def start_up(**environment):
    start = perf_counter()
    subprocess.run([sys.executable, "-c", FIRST_STEP], check=True, env=os.environ | environment, capture_output=True)
    return perf_counter() - start


def show(header, rows):
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=160).print(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=7)
    turns = parser.parse_args().turns
    sizes, kinds = (1, 64, 65_536, 4096), {"float32": {}, "packed": {"packed": True}, "new": {"into": False}}
    measures = {
        **{(n, kind, threads): games(n, threads, **kinds[kind]) for n in sizes for kind in kinds for threads in (1, 2)},
        "open_spiel": open_spiel(),  # next to what it is compared with, as a shared machine's speed drifts
        "rlcard": rlcard_gin(),
        "aec": aec("chinchon-v0"),
        "tictactoe": aec("classic/tictactoe-v3"),
        "deadwood": deadwood(),
        "min_deadwood": open_spiel_deadwood(),
        "native": vector("vector_entry_point"),
        "sync": vector("sync"),
        "duel": duel(),
    }
    rates = [{name: rate(measure, 0.15) for name, measure in measures.items()} for _ in range(1 + turns)][1:]
    speed = {name: statistics.median(turn[name] for turn in rates) for name in measures}

    words = {"float32": "float32 into `out=`", "packed": "packed into `out=`", "new": "new float32 arrays"}
    cores = [(kind, threads, f"{words[kind]}, {said}") for kind in kinds for threads, said in THREADS.items()]
    contests = [
        *((f"`Games(4096)`, {said}", (4096, *core), "OpenSpiel `gin_rummy`", "open_spiel") for *core, said in cores),
        (f"`Games(4096)`, {cores[0][2]}", (4096, "float32", 1), "RLCard `gin-rummy`", "rlcard"),
        ("The AEC loop", "aec", "PettingZoo `classic/tictactoe-v3`", "tictactoe"),
        ("`deadwood`, hands in an array", "deadwood", "OpenSpiel `min_deadwood`", "min_deadwood"),
        ("Native vector environment, 1,024", "native", "`SyncVectorEnv` over our single one", "sync"),
    ]
    show(
        ["Ours", "A second", "Peer", "A second", "Ratio"],
        [
            (ours, f"{speed[a]:,.0f}", peer, f"{speed[b]:,.0f}", f"{speed[a] / speed[b]:,.1f}×")
            for ours, a, peer, b in contests
        ],
    )
    show(
        ["Nanoseconds a decision", *(f"{n:,} game{'s' * (n > 1)}" for n in sorted(sizes))],
        [(said, *(f"{1e9 / speed[n, kind, threads]:,.0f}" for n in sorted(sizes))) for kind, threads, said in cores],
    )
    batch = ce.Games()
    with tempfile.TemporaryDirectory() as empty:
        first_ever = start_up(NUMBA_CACHE_DIR=empty)
    show(
        ["Measure", "Ours"],
        [
            ("`greedy` against `greedy` through `duel`, matches a second", f"{speed['duel']:,.0f}"),
            ("State for each game", f"{state_of(batch).nbytes} bytes"),
            ("Tables in memory", f"{terms_of(batch.rules).nbytes / 1000:.1f} kB"),
            ("Import and first step, kernels cached", f"{statistics.median(start_up() for _ in range(3)):.1f} s"),
            ("Import and first step, the first time ever", f"{first_ever:.1f} s"),
        ],
    )


if __name__ == "__main__":
    main()
