"""The speed table: ours and the peers', measured in turns in one run. Each figure is the median of its turns.

A decision is a step plus a fresh float32 observation and mask, under random legal play. Choosing actions is not timed.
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
from rich import box
from rich.console import Console
from rich.table import Table

import chinchon_agents as ca
import chinchon_env as ce

RANDOM = ca.load("random", seed=0)
FIRST_STEP = "import chinchon_env as ce; env = ce.env(); env.reset(); env.last(); env.step(0)"

# Each measure is a generator of (seconds, units of work).


def games(n, threads=1, keep=False):
    """Observations are dropped once acted on, or with `keep` only when the next exist, which needs twice the cache."""
    batch = ce.Games(n, seed=0, threads=threads)
    seen = batch.observe()
    while True:
        actions = RANDOM.act(*seen)
        start = perf_counter()
        if not keep:
            del seen
        outcome = batch.step(actions)
        batch.reset(outcome.terminated | outcome.truncated)
        seen = batch.observe()
        yield perf_counter() - start, n


def fill(n):
    while True:
        start = perf_counter()
        np.empty((n, 419), np.float32).view(np.uint8).fill(0)
        np.empty((n, 84), np.int8).fill(0)
        yield perf_counter() - start, n


def open_spiel(as_arrays=True):
    game = pyspiel.load_game("gin_rummy")
    while True:
        state = game.new_initial_state()
        while not state.is_terminal():
            action, decision = random.choice(state.legal_actions()), not state.is_chance_node()
            start = perf_counter()
            if decision:
                seen = state.observation_tensor(), state.legal_actions_mask()
                if as_arrays:
                    seen = np.array(seen[0], np.float32), np.array(seen[1], np.int8)
            state.apply_action(action)
            yield perf_counter() - start, decision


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
    sizes = (1, 64, 4096, 65_536)
    measures = {
        **{("fill", n): fill(n) for n in sizes},
        **{("games", n, threads): games(n, threads) for n in (65_536, 1, 64, 4096) for threads in (1, 2)},
        "open_spiel": open_spiel(),  # next to what it is compared with, as a shared machine's speed drifts
        **{("keep", threads): games(4096, threads, keep=True) for threads in (1, 2)},
        "open_spiel_lists": open_spiel(as_arrays=False),
        "rlcard": rlcard_gin(),
        "aec": aec("chinchon-v0"),
        "tictactoe": aec("classic/tictactoe-v3"),
        "deadwood": deadwood(),
        "min_deadwood": open_spiel_deadwood(),
        "native": vector("vector_entry_point"),
        "sync": vector("sync"),
        "duel": duel(),
    }
    rates = [{name: rate(measure, 0.25) for name, measure in measures.items()} for _ in range(1 + turns)][1:]
    speed = {name: statistics.median(turn[name] for turn in rates) for name in measures}

    one, two = ("games", 4096, 1), ("games", 4096, 2)
    contests = [
        ("`Games(4096)`, one thread", one, "OpenSpiel `gin_rummy`", "open_spiel", "200×"),
        ("`Games(4096)`, two threads", two, "OpenSpiel `gin_rummy`", "open_spiel", "330×"),
        ("One thread, keeping the last arrays", ("keep", 1), "OpenSpiel `gin_rummy`", "open_spiel", ""),
        ("Two threads, keeping the last arrays", ("keep", 2), "OpenSpiel `gin_rummy`", "open_spiel", ""),
        ("`Games(4096)`, one thread", one, "OpenSpiel, leaving its lists as lists", "open_spiel_lists", ""),
        ("`Games(4096)`, one thread", one, "RLCard `gin-rummy`", "rlcard", ""),
        ("The AEC loop", "aec", "PettingZoo `classic/tictactoe-v3`", "tictactoe", "3×"),
        ("`deadwood`, hands in an array", "deadwood", "OpenSpiel `min_deadwood`", "min_deadwood", "30×"),
        ("Native vector environment, 1,024", "native", "`SyncVectorEnv` over our single one", "sync", "20×"),
    ]
    show(
        ["Ours", "A second", "Peer", "A second", "Ratio", "Floor"],
        [
            (ours, f"{speed[a]:,.0f}", peer, f"{speed[b]:,.0f}", f"{speed[a] / speed[b]:,.1f}×", floor)
            for ours, a, peer, b, floor in contests
        ],
    )
    show(
        ["Games", "One thread", "Two threads", "Only filling the outputs, one thread"],
        [
            (f"{n:,}", *(f"{speed[name]:,.0f}" for name in (("games", n, 1), ("games", n, 2), ("fill", n))))
            for n in sizes
        ],
    )
    batch = ce.Games()
    with tempfile.TemporaryDirectory() as empty:
        first_ever = start_up(NUMBA_CACHE_DIR=empty)
    show(
        ["Measure", "Ours", "Bound"],
        [
            (
                "`greedy` against `greedy` through `duel`, matches a second",
                f"{speed['duel']:,.0f}",
                f"at least {speed[one] / 500:,.0f}",
            ),
            ("State for each game", f"{batch._state.nbytes + batch._all.nbytes} bytes", "256 bytes"),
            ("Tables in memory", f"{batch._terms.nbytes / 1000:.1f} kB", "8 MB"),
            (
                "Import and first step, kernels cached",
                f"{statistics.median(start_up() for _ in range(3)):.1f} s",
                "2 s",
            ),
            ("Import and first step, the first time ever", f"{first_ever:.1f} s", "30 s"),
        ],
    )


if __name__ == "__main__":
    main()
