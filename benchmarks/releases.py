"""This checkout's speed beside another's, such as a release's: python benchmarks/releases.py REVISION

Each checkout runs in a process of its own, and they take turns. A row is a measure from `measures.py` and its peer.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import measures as of

ROOT = Path(__file__).resolve().parent.parent
ROWS = {
    "The AEC loop, a decision": (of.aec, of.open_spiel),
    "A Gymnasium step against `greedy`": (of.gym_step, of.cart_pole),
    "A duel of `tidy`, a decision of its own": (of.bot_in_cards, None),
    "A duel of 20 matches of the champion": (partial(of.duel, "champion", 20), None),
    "The native vector environment, 1,024 games, a step of one": (of.vector, None),
    "Reading and checking a record, a match": (of.reading, None),
    "`Games(4096)` on one thread, float32, a decision": (partial(of.games, 4096), of.open_spiel),
    "`Games(4096)` on one thread, packed, a decision": (partial(of.games, 4096, packed=True), of.open_spiel),
    "`Games(4096)` on two threads, float32, a decision": (partial(of.games, 4096, threads=2), of.open_spiel),
    "`Games(4096)` on two threads, packed, a decision": (partial(of.games, 4096, 2, packed=True), of.open_spiel),
    "`champion-2`'s `act` on 2,048 rows, a row": (partial(of.act, 2048), None),
    "`champion-2`'s `act` on one row": (partial(of.act, 1), None),
    "Search: `master` against `champion-2`, a round": (of.searching, None),
    "Search: a review": (of.reviewing, None),
}


def serve():
    """Answer each row's name with the rate of one turn."""
    running = {name: measure() for name, (measure, _) in ROWS.items()}
    for name in sys.stdin:
        print(of.rate(running[name.strip()]), flush=True)


@contextlib.contextmanager
def checkout(where):
    """A function from a row's name to its rate, in a folder or at a git revision."""
    with tempfile.TemporaryDirectory() as folder:
        if Path(where).is_dir():
            folder = Path(where).resolve()
        else:
            archive = subprocess.check_output(["git", "archive", "--format=zip", where], cwd=ROOT)
            zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
        paths = os.pathsep.join(str(Path(folder, package)) for package in ("", "agents", "train"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, __file__], env=os.environ | {"PYTHONPATH": paths}, **pipes) as server:

            def ask(name):
                print(name, file=server.stdin, flush=True)
                return float(server.stdout.readline())

            yield ask


def duration(rate):
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")) if pair[0] > rate or pair[1] == "ns"
    )
    return f"{scale / rate:.3g} {unit}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", nargs="?", help="a folder or a git revision; without one, it serves turns")
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--only", default="", help="the rows whose names have this text")
    parser.add_argument("--best", action="store_true", help="the best turn and not the median, for a busy machine")
    asked = parser.parse_args()
    if asked.other is None:
        return serve()
    table = []
    with checkout(asked.other) as theirs, checkout(ROOT) as ours:
        for name, (_, peer) in ROWS.items():
            if asked.only in name:
                turns = {"theirs": partial(theirs, name), "ours": partial(ours, name)}
                speed = of.in_turns(
                    turns | ({"peer": partial(of.rate, peer())} if peer else {}), asked.turns, asked.best
                )
                old, new = speed["theirs"], speed["ours"]
                versus = f"{old / speed['peer']:.2f}× → {new / speed['peer']:.2f}× {peer.__name__}" if peer else ""
                table.append((name, duration(old), duration(new), f"{new / old:.2f}×", versus))
    of.show(["Work", asked.other, "This", "Faster", "Against the peer"], table)


if __name__ == "__main__":
    main()
