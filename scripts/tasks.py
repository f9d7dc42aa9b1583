"""Run one of the project's tasks in a virtual environment, after installing what that task uses.

`make TASK` runs this script. Like project_venv.py, it must start on any Python, to say which ones will do.
"""

import argparse
import time

from project_venv import EXTRAS, ROOT, Venv, refuse_unsupported_python

ON_TWO_CORES = "--numprocesses", 2, "--dist", "worksteal"


def install(venv, options):
    """install every extra and the test tools"""
    venv.install(*EXTRAS, "test")


def demo(venv, options):
    """train a bot, and duel it against greedy"""
    venv.install("train")
    run = time.strftime("runs/demo-%Y%m%d-%H%M%S")
    venv.run("chinchon-train", "selfplay", "--minutes", options.minutes, "--out", run)
    venv.run("chinchon", "duel", f"{run}/policy.onnx", "greedy", "--matches", 4000)


def test(venv, options):
    """run ruff, mypy and the tests, but for the slow ones"""
    install(venv, options)
    venv.run("ruff", "check", ".")
    venv.run("ruff", "format", "--check", ".")
    venv.run("mypy")
    venv.run("pytest", *ON_TWO_CORES, "-m", "not slow")


def test_slow(venv, options):
    """run the tests that test leaves out"""
    install(venv, options)
    venv.run("pytest", *ON_TWO_CORES, "-m", "slow")


def bounds(venv, options):
    """run the kernels' tests with bounds checks on"""
    install(venv, options)
    venv.run("pytest", "-m", "kernels", NUMBA_BOUNDSCHECK="1")


def soak(venv, options):
    """play a billion decisions with bounds checks on"""
    venv.install()
    venv.run("python", "scripts/soak.py", *(["--decisions", options.decisions] if options.decisions else []))


def benchmark(venv, options):
    """print the speed tables"""
    venv.install("train", "benchmark")
    venv.run("python", "benchmarks/speed.py")


def reference(venv, options):
    """make the API reference from the docstrings, in build/reference"""
    install(venv, options)
    venv.run("python", "scripts/make_reference.py", "build/reference")


def notebooks(venv, options):
    """run the notebooks at full size, and save their outputs"""
    venv.install("train", "notebooks")
    venv.run("jupyter", "execute", "--inplace", *sorted(ROOT.glob("notebooks/*.ipynb")))


def check_install(venv, options):
    """build the wheel, and use it in a new environment"""
    venv.install("packaging")
    venv.run("python", "scripts/check_install.py", "wheel")


def check_pins(venv, options):
    """resolve the pins for every Python and platform that is served"""
    venv.install("packaging")
    venv.run("python", "scripts/pins.py", "check")


def pins(venv, options):
    """bring constraints.txt into line with pyproject.toml"""
    venv.create()
    venv.pip("uv")  # not the project, whose requirements the old pins may contradict
    venv.run("python", "scripts/pins.py", "write")


TASKS = {
    task.__name__.replace("_", "-"): task
    for task in (
        *(install, demo, test, test_slow, bounds, soak, benchmark, reference, notebooks),
        *(check_install, check_pins, pins),
    )
}


def main(arguments=None):
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0],
        epilog="tasks:\n" + "\n".join(f"  {name:<15}{task.__doc__}" for name, task in TASKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=TASKS, metavar="task")
    parser.add_argument("--venv", default=ROOT / ".venv", help="the environment's folder (default: .venv)")
    parser.add_argument("--torch-index", help="the package index to take torch from, such as that of its CPU build")
    parser.add_argument("--minutes", type=float, default=2, help="how long the demo trains (default: 2)")
    parser.add_argument("--decisions", help="how long the soak plays")
    options = parser.parse_args(arguments)
    refuse_unsupported_python()
    try:
        TASKS[options.task](Venv(options.venv, torch_index=options.torch_index), options)
    except OSError as error:
        raise SystemExit(error) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None


if __name__ == "__main__":
    main()
