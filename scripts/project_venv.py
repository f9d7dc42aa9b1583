"""The virtual environment that the tasks run in: making it, and installing the pinned versions into it.

This runs before anything is installed, so it uses the standard library alone, in syntax that older Pythons can read.
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST, NEWEST = (3, 11), (3, 14)
EXTRAS = ("train", "cluster", "notebooks", "openspiel")  # any other part is a dependency group
WHICH_PYTHON = "import os, sys; print(ascii((sys.version, os.path.realpath(sys.base_prefix))))"


def programs_of(folder):
    return folder / ("Scripts" if os.name == "nt" else "bin")


def refuse_unsupported_python():
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        raise SystemExit(
            f"chinchon-env needs Python 3.{OLDEST[1]} to 3.{NEWEST[1]}, and {sys.executable} is "
            f"{platform.python_version()}. Name another, as in `make demo PYTHON=python3.12` or "
            "`py -3.12 scripts/tasks.py demo`."
        )


def identify(python):
    """What tells one installation of Python from another, or None if it does not start."""
    try:
        return subprocess.check_output([str(python), "-I", "-c", WHICH_PYTHON], stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None


def wait_for(process):
    """Its exit status. It hears Ctrl-C itself, and `subprocess.run` would kill it then, before it saved its work."""
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    terminate = signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    status = process.wait()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, terminate)
    return status


def read(path):
    return path.read_text("utf-8") if path.is_file() else ""


class Venv:
    def __init__(self, folder, *, torch_index=None):
        self.folder, self.torch_index = Path(folder).resolve(), torch_index
        self.programs = programs_of(self.folder)
        # Only a folder that was made here has this mark, and no other is ever deleted. It holds the folder's path,
        # because an environment's programs stop working when it moves.
        self.mark = self.folder / "made-by-chinchon-env"
        self.stamp = self.folder / ".installed"  # a digest of the requirements, then the parts that are installed

    def run(self, program, *arguments, **variables):
        """Run one of the environment's programs in the checkout, as if the environment were active."""
        arguments = [str(argument) for argument in arguments]
        print("$", program, *arguments, flush=True)
        path = os.pathsep.join([str(self.programs), os.environ.get("PATH", os.defpath)])
        variables = {**os.environ, "PATH": path, **variables}
        status = wait_for(subprocess.Popen([str(self.programs / program), *arguments], cwd=ROOT, env=variables))
        if status:
            raise SystemExit(f"Stopped: {program} ended with status {status}.")

    def create(self):
        """See that the folder holds an environment of the running Python, with pip."""
        same_python = identify(self.programs / "python") == identify(sys.executable)
        is_venv = (self.folder / "pyvenv.cfg").is_file()
        if self.mark.is_file():
            if not same_python or read(self.mark) != str(self.folder):
                print(f"Replacing {self.folder}, which was made by another Python or in another place.", flush=True)
                shutil.rmtree(self.folder)
        elif self.folder.is_file() or (any(self.folder.glob("*")) and not (is_venv and same_python)):
            cause = "an environment of another Python" if is_venv else "not a virtual environment"
            raise SystemExit(f"{self.folder} is {cause}. Remove it, or name another folder with VENV= or --venv.")
        if not any(self.folder.glob("*")):
            self.folder.mkdir(parents=True, exist_ok=True)
            self.mark.write_text(str(self.folder), "utf-8")
        if not shutil.which("pip", path=str(self.programs)):
            venv.create(self.folder, with_pip=True, symlinks=os.name != "nt")

    def pip(self, *requirements):
        # Wheels alone, so that a platform without them fails at once and not in a compiler. RLCard has no wheel.
        wheels = ["--only-binary", ":all:", "--no-binary", "rlcard"]
        self.run("python", "-m", "pip", "install", "--constraint", "constraints.txt", *wheels, *requirements)

    def install(self, *parts):
        """Install the project with these extras and dependency groups, unless they are there already."""
        self.create()
        requirements = [str(ROOT), read(ROOT / "pyproject.toml"), read(ROOT / "constraints.txt")]
        digest = hashlib.sha256(repr(requirements).encode()).hexdigest()
        stamp = read(self.stamp).split()
        installed = stamp[1:] if stamp[:1] == [digest] else None
        if installed is not None and set(parts) <= set(installed):
            return
        extras = ",".join(part for part in parts if part in EXTRAS)
        groups = [f"--group={part}" for part in parts if part not in EXTRAS]
        if groups:
            self.pip("pip>=25.1")  # the first to know dependency groups
        if self.torch_index and "train" in parts:
            self.pip("--index-url", self.torch_index, "--no-deps", "torch")  # that index lacks most of the other pins
        self.pip("--editable", f".[{extras}]" if extras else ".", *groups)
        self.stamp.write_text(" ".join([digest, *sorted({*parts, *(installed or [])})]), "utf-8")
