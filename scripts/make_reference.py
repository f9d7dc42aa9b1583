"""Make the API reference from the docstrings, with pdoc."""

import sys
from pathlib import Path

import pdoc
import pdoc.render

import chinchon_train

PACKAGES = ("chinchon_env", "chinchon_agents", "chinchon_train")

# pdoc sees only what a module holds, and this one imports its names when they are first used.
vars(chinchon_train).update({name: getattr(chinchon_train, name) for name in chinchon_train.__all__})


def make(folder):
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc(*PACKAGES, output_directory=Path(folder))


if __name__ == "__main__":
    make(sys.argv[1])
    print(f"Open {Path(sys.argv[1]) / 'index.html'}")
