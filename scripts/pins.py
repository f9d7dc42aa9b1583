"""Write constraints.txt, or check that it installs from wheels on every Python and platform that is served.

uv resolves for other machines from the packages' metadata, so nothing is installed.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tomllib

from project_venv import NEWEST, OLDEST, ROOT

PYTHONS = [f"3.{minor}.0" for minor in range(OLDEST[1], NEWEST[1] + 1)]  # packages may bar the first patch releases
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"]
OLDEST_MACOS = "14.0"
NEIGHBOUR = "ray[rllib]>=2.61"  # it pins Gymnasium exactly, so our range must hold its pin
GROUPS = list(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"])


def resolve(*options, groups=(), also=""):
    """The pins for the project with all its extras. `also` is a further requirement."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *["-"] * bool(also), "--all-extras"]
    command += ["--quiet", "--no-annotate", "--system-certs", "--python", sys.executable, *options]
    command += [f"--group={group}" for group in groups]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, cwd=ROOT, env=variables, input=also, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"FAILED to resolve with {' '.join(options)} {also}")
    return versions(done.stdout)


def versions(pins):
    return {line.split()[0] for line in pins.splitlines() if "==" in line}


def write(upgrade):
    """uv keeps the versions that are in the file wherever it can, but for those in `upgrade`."""
    options = ["--universal", "--python-version", PYTHONS[0], "--fork-strategy", "fewest"]
    options += ["--output-file", "constraints.txt", "--custom-compile-command", "make pins"]
    if upgrade is not None:
        options += [f"--upgrade-package={name}" for name in upgrade] or ["--upgrade"]
    resolve(*options, groups=GROUPS)


def check():
    pinned = versions((ROOT / "constraints.txt").read_text("utf-8"))
    groups = [group for group in GROUPS if group != "benchmark"]  # the peers are not built for every platform
    for python, platform in itertools.product(PYTHONS, PLATFORMS):
        machine = ["--python-version", python, "--python-platform", platform]
        chosen = resolve(*machine, "--constraints", "constraints.txt", "--only-binary", ":all:", groups=groups)
        if loose := chosen - pinned:
            raise SystemExit(f"FAILED: not pinned for Python {python} on {platform}: {' '.join(sorted(loose))}")
        print(f"Python {python} on {platform}: {len(chosen)} wheels", flush=True)
    resolve("--python-version", PYTHONS[0], "--python-platform", PLATFORMS[0], also=NEIGHBOUR)
    print(f"{NEIGHBOUR} resolves beside the project.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["write", "check"])
    parser.add_argument("--upgrade", nargs="*", metavar="PACKAGE", help="write the newest of these, or of all")
    options = parser.parse_args()
    if options.action == "write":
        write(options.upgrade)
    else:
        check()


if __name__ == "__main__":
    main()
