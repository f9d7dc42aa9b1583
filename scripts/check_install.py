"""Install the project into a new environment outside the checkout, and use it as a newcomer would.

The base install is used with its files read-only and no writable home. Then the [train] extra is added.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import urllib.request
import venv
from pathlib import Path

from project_venv import ROOT, programs_of


def run(*command, status=0, **options):
    print("$", *command, flush=True)
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace", **options)
    if done.returncode != status:
        raise SystemExit(f"FAILED with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr * bool(status)


def expect(holds, what):
    if not holds:
        raise SystemExit(f"FAILED: {what}")


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def set_writable(folder, writable):
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            mode = path.stat().st_mode
            path.chmod(mode | 0o200 if writable else mode & ~0o222)


def check_table(chinchon, options):
    command = [chinchon, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as table:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            page = direct.open(table.stdout.readline().split()[-1]).read().decode()
        finally:
            table.terminate()
    expect(all(f'"{script}":"data:' in page for script in ("board", "advice", "table")), "the table lacks its scripts")


def check_base(programs, work):
    chinchon, install = programs / "chinchon", programs.parent
    run(programs / "python", "-c", "import torch", status=1)
    expect(
        "[train]" in run(programs / "chinchon-train", "ppo", "--out", work / "run", status=2), "no advice on the extra"
    )

    # Root ignores permissions, so the home is put under a file, and the install is compared before and after.
    (work / "file").touch()
    homeless = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT", "TEMP") if name in os.environ}
    homeless |= dict.fromkeys(("HOME", "USERPROFILE"), str(work / "file" / "home"))
    before = files_in(install)
    set_writable(install, False)
    try:
        options = {"cwd": work, "env": homeless}
        duel = json.loads(run(chinchon, "duel", "champion", "greedy", "--seed", 0, "--json", **options))
        expect(duel["interval"][0] > 0.65, f"the champion won only {duel['win_rate']:.1%}")
        expect("You drew" in run(chinchon, "play", input="hint\ns\n", **options), "play did not take a move")
        run(chinchon, "replay", "chinchon-matches.jsonl", "--html", "match.html", **options)
        expect('id="card-7c"' in (work / "match.html").read_text("utf-8"), "the page has no cards")
        check_table(chinchon, options)
    finally:
        set_writable(install, True)
    expect(files_in(install) == before, "something wrote into the install")


def check_training(programs, work):
    run(programs / "chinchon-train", "ppo", "--steps", 200_000, "--evaluations", 1, "--out", "run", cwd=work)
    duel = json.loads(
        run(programs / "chinchon", "duel", "run/policy.onnx", "random", "--matches", 200, "--json", cwd=work)
    )
    expect(duel["win_rate"] > 0.9, "the trained policy does not beat random")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=["wheel", "git"])
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as folder:
        work, programs = Path(folder), programs_of(Path(folder) / "env")
        url = f"git+{ROOT.as_uri()}".replace("///", "//localhost/")  # older pips want a host
        if source == "wheel":
            run(sys.executable, "-m", "build", "--outdir", work / "dist", ROOT)  # an sdist, and the wheel from that
            url = next((work / "dist").glob("*.whl")).as_uri()
        venv.create(programs.parent, with_pip=True)
        install = [programs / "pip", "install", "--constraint", ROOT / "constraints.txt"]
        run(*install, f"chinchon-env @ {url}")
        check_base(programs, work)
        run(*install, f"chinchon-env[train] @ {url}")
        check_training(programs, work)
    print(f"The install from {source} works.")


if __name__ == "__main__":
    main()
