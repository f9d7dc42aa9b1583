import ast

import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SMALL = "HANDS, STEPS, STAGES, MATCHES, GAMES, GUESSES = 1000, 2, 1, 60, 100, 8"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))


@each_notebook
def test_it_runs_at_a_small_size_and_draws_what_was_saved(path, tmp_path):
    notebook = nbformat.read(path, 4)
    saved = pictures(notebook)
    [sizes] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    sizes.source = SMALL
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures(notebook) == saved > 0


@each_notebook
def test_it_uses_the_public_api_alone(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    nodes = list(ast.walk(ast.parse(code)))
    names = [getattr(node, "attr", None) or getattr(node, "module", None) or "" for node in nodes]
    assert [name for name in names if name.startswith("_") or "._" in name] == []
