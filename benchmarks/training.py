"""Decisions a second of `selfplay` with its defaults, beside those of another checkout, measured in turns.

    python benchmarks/training.py ../another-checkout
    python benchmarks/training.py --autograd

Each turn is a whole run in a process of its own, with its checkpoints, and each figure is the median of its turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

RUN = """
import sys, tempfile, chinchon_train as ct
if sys.argv[3] == "autograd":
    from chinchon_train._selfplay import engines, learner
    engines.is_compiled = learner.is_compiled = lambda network: False
with tempfile.TemporaryDirectory() as out:
    settings = ct.SelfPlaySettings(out=out, minutes=float(sys.argv[1]) / 60, evaluations=1, evaluation_matches=2,
                                   device="cpu", threads=int(sys.argv[2]) or None)
    result = ct.selfplay(settings)
print(result.steps / result.seconds)
"""


def rate(checkout, engine, seconds, threads):
    folders = os.pathsep.join(str(checkout / folder) for folder in ("", "agents", "train"))
    command = [sys.executable, "-c", RUN, str(seconds), str(threads), engine]
    done = subprocess.run(
        command, cwd=checkout, env=os.environ | {"PYTHONPATH": folders}, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"the run in {checkout} failed:\n{done.stderr}")
    return float(done.stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", type=Path, nargs="?", help="a checkout of another release")
    parser.add_argument("--seconds", type=float, default=20, help="of training in each turn")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--threads", type=int, default=0, help="by default, each checkout's default")
    parser.add_argument("--autograd", action="store_true", help="beside this checkout on torch's autograd")
    options = parser.parse_args()
    checkouts = [(path.resolve(), "") for path in (Path(__file__).parent.parent, options.other) if path]
    checkouts += [(checkouts[0][0], "autograd")] * options.autograd
    turns = [
        [rate(*checkout, options.seconds, options.threads) for checkout in checkouts] for _ in range(options.turns)
    ]
    medians = [statistics.median(rates) for rates in zip(*turns, strict=True)]
    print("| Checkout | Decisions a second | Its turns | Ours over it |\n|---|---|---|---|")
    for (checkout, engine), median, rates in zip(checkouts, medians, zip(*turns, strict=True), strict=True):
        turns = f"{min(rates):,.0f} to {max(rates):,.0f}"
        print(f"| {engine or checkout.name} | {median:,.0f} | {turns} | {medians[0] / median:.1f}× |")
