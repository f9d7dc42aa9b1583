"""Seconds for the first use of each part, from an empty cache, in this checkout and in any others that are named."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import measures as of

USES = {
    "The first step": "import chinchon_env as ce; env = ce.env(); env.reset(); env.last(); env.step(0)",
    "`luck=True`": "import chinchon_agents as ca; ca.duel('greedy', 'lookahead', matches=20, luck=True)",
    "Advice": "import chinchon_agents as ca; print(ca.advise('master', hand='4c 5c Qo Qe 2o 3b Ke', up_card='7c'))",
    "`search`": "import chinchon_agents as ca; ca.duel('search', 'greedy', matches=2)",
    "Self-play": "import chinchon_train as ct; ct.selfplay(ct.SelfPlaySettings(out='run', steps=1, device='cpu'))",
}


def seconds(checkout):
    """Each use is a new process, and finds what those before it compiled."""
    with tempfile.TemporaryDirectory() as folder:
        paths = os.pathsep.join(str(checkout / package) for package in ("", "agents", "train"))
        settings = os.environ | {"PYTHONPATH": paths, "NUMBA_CACHE_DIR": folder}
        for code in USES.values():
            start = perf_counter()
            subprocess.run([sys.executable, "-c", code], cwd=folder, env=settings, check=True, capture_output=True)
            yield perf_counter() - start


if __name__ == "__main__":
    checkouts = [path.resolve() for path in (Path(__file__).parent.parent, *map(Path, sys.argv[1:]))]
    columns = [[*times, sum(times)] for times in map(list, map(seconds, checkouts))]
    rows = [(use, *(f"{own:.1f}" for own in row)) for use, *row in zip([*USES, "All five"], *columns, strict=True)]
    of.show(["Seconds", *(checkout.name for checkout in checkouts)], rows)
