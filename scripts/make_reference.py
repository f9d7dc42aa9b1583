"""Make the API reference from the docstrings, with pdoc."""

import sys
import warnings
from pathlib import Path

import pdoc
import pdoc.render

import chinchon_agents
import chinchon_env
import chinchon_train

PACKAGES = (chinchon_env, chinchon_agents, chinchon_train)

for package in PACKAGES:  # pdoc sees only what a module holds, and some names are imported when they are first used
    vars(package).update({name: getattr(package, name) for name in package.__all__})


def make(folder):
    pdoc.render.configure(docformat="google", show_source=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Error parsing type annotation ForwardRef")  # of a NamedTuple's constructor
        pdoc.pdoc(*(package.__name__ for package in PACKAGES), output_directory=Path(folder))


if __name__ == "__main__":
    make(sys.argv[1])
    print(f"Open {Path(sys.argv[1]) / 'index.html'}")
