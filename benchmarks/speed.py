"""The speed table: ours and the peers', measured in turns in one run. Each figure is the median of its turns."""

import argparse
import itertools
import statistics
import subprocess
import sys
from functools import partial
from time import perf_counter

import measures as of
from first_use import USES

import chinchon_env as ce
from chinchon_env.kernels import state_of, terms_of

MATCHES = 10_000
RULE_SETS = ("standard", "argentina", "spain", "mini")
THREADS = {1: "one thread", 2: "two threads"}


def start_up():
    start = perf_counter()
    subprocess.run([sys.executable, "-c", USES["The first step"]], check=True, capture_output=True)
    return perf_counter() - start


def settled_rate(measure):
    """After a turn that is not counted: the other measures have meanwhile taken its caches and its free pages."""
    of.rate(measure)
    return of.rate(measure)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=7)
    turns = parser.parse_args().turns
    sizes, kinds = (1, 64, 65_536, 4096), {"float32": {}, "packed": {"packed": True}, "new": {"into": False}}
    batches = itertools.product(sizes, kinds, THREADS)
    measures = {
        **{(n, kind, threads): of.games(n, threads, **kinds[kind]) for n, kind, threads in batches},
        **{rules: of.games(4096, rules=rules) for rules in RULE_SETS},
        "open_spiel": of.open_spiel(),  # between the measures that it is compared with
        "aec": of.aec(),
        "rlcard": of.rlcard_gin(),
        "gym": of.gym_step(),
        "cart_pole": of.cart_pole(),
        "deadwood": of.deadwood(),
        "min_deadwood": of.open_spiel_deadwood(),
        "native": of.vector(),
        "sync": of.vector("sync"),
        "duel": of.duel("greedy", MATCHES),
    }
    speed = of.in_turns({name: partial(settled_rate, measure) for name, measure in measures.items()}, turns)

    words = {"float32": "float32 into `out=`", "packed": "packed into `out=`", "new": "new float32 arrays"}
    cores = [(kind, threads, f"{words[kind]}, {said}") for kind in kinds for threads, said in THREADS.items()]
    contests = [
        *((f"`Games(4096)`, {said}", (4096, *core), "OpenSpiel `gin_rummy`", "open_spiel") for *core, said in cores),
        (f"`Games(4096)`, {cores[0][2]}", (4096, "float32", 1), "RLCard `gin-rummy`", "rlcard"),
        ("The AEC loop", "aec", "OpenSpiel `gin_rummy`", "open_spiel"),
        ("A Gymnasium step against `greedy`", "gym", "`CartPole-v1`", "cart_pole"),
        ("`deadwood`, hands in an array", "deadwood", "OpenSpiel `min_deadwood`", "min_deadwood"),
        ("Native vector environment, 1,024", "native", "`SyncVectorEnv` over our single one", "sync"),
    ]
    of.show(
        ["Ours", "A second", "Peer", "A second", "Ratio"],
        [
            (ours, f"{speed[a]:,.0f}", peer, f"{speed[b]:,.0f}", f"{speed[a] / speed[b]:,.1f}×")
            for ours, a, peer, b in contests
        ],
    )
    of.show(
        ["Nanoseconds a decision", *(f"{n:,} game{'s' * (n > 1)}" for n in sorted(sizes))],
        [(said, *(f"{1e9 / speed[n, kind, threads]:,.0f}" for n in sorted(sizes))) for kind, threads, said in cores],
    )
    of.show(
        ["`Games(4096)`, float32, one thread", "Decisions a second", "Of the standard game's"],
        [(f"`{rules}`", f"{speed[rules]:,.0f}", f"{speed[rules] / speed['standard']:.0%}") for rules in RULE_SETS],
    )
    batch = ce.Games()
    of.show(
        ["Measure", "Ours"],
        [
            ("`greedy` against `greedy` through `duel`, matches a second", f"{MATCHES * speed['duel']:,.0f}"),
            ("State for each game", f"{state_of(batch).nbytes} bytes"),
            ("Tables in memory", f"{terms_of(batch.rules).nbytes / 1000:.1f} kB"),
            ("Import and first step, kernels cached", f"{statistics.median(start_up() for _ in range(3)):.1f} s"),
        ],
    )


if __name__ == "__main__":
    main()
