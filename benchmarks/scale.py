"""Time and peak memory at the usual size and at ten times it, each in a process of its own."""

import subprocess
import sys
import tempfile

MEASURE = """
import resource, time, chinchon_agents as ca, chinchon_env as ce

def batch(n):
    games, player = ce.Games(n, seed=0), ca.load("greedy")
    seen = games.observe()
    for _ in range(100):
        games.reset(games.step(player.act(*seen)).terminated)
        games.observe(out=seen)

def duel(n):
    ca.duel("greedy", "greedy", matches=n, seed=0, progress=False)

def write(n):
    ca.duel("greedy", "greedy", matches=n, seed=0, progress=False, paired=False, record=f"{{n}}.jsonl")

def read(n):
    assert sum(1 for _ in ce.read_records(f"{{n}}.jsonl")) == n

{work}({size} // 1000 * 2)  # to load the kernels
start = time.perf_counter()
{work}({size})
print(f"{{time.perf_counter() - start:.2f}} s, {{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}} MB")
"""
WORK = [
    ("100 greedy steps of a batch", "batch", 4096),
    ("A duel", "duel", 100_000),
    ("A recorded duel", "write", 10_000),
    ("Reading and checking that record", "read", 10_000),
]

if __name__ == "__main__":
    print("| Work | Size | At that size | At ten times |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, work, size in WORK:
            programs = [MEASURE.format(work=work, size=n) for n in (size, 10 * size)]
            cells = [
                subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).strip()
                for code in programs
            ]
            print(f"| {title} | {size:,} | {' | '.join(cells)} |", flush=True)
