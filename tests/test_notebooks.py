import ast

import nbformat
import pytest
from nbclient import NotebookClient

from helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SMALL = "HANDS, STEPS, STAGES, MATCHES, GAMES, GUESSES, RULES = 1000, 2, 1, 60, 100, 8, 'tiny'"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


# What each notebook's text says, as far as a small run can bear it out.
CLAIMS = {
    "1-tour": "30 < deadwood.mean() < 45 and env.games.winner[0] >= 0 and len(history) > 20",
    "2-train": "curve[-1][0] >= STEPS and ca.load('policy.onnx').rules.describe() == ''",
    "3-your-agent": "results['closes, gain 4'].win_rate > results['waits'].win_rate",
    "4-strategy": "9 < np.polyfit(rounds.more_jokers, rounds.margin, 1)[0] < 19 and taken['mean'][1] < 50"
    " and dealt.value['a joker'] > dealt.value['a five'] + 0.03"
    " and np.diff(waiting['two runs, one with a joker'][[0, -1]]) > 3",
    "5-review": "len(rows) == len(record.decisions().action) and table[100][0] > 85 and round(belief.sum()) == 7",
    "6-exact": "found['random'].value > found['greedy'].value > solved.exploitability and solved.value > 0.4",
}


def shown(notebook):
    """By cell, the kinds of what it shows. Text on standard error, such as a warning, counts as a kind."""
    return [
        {kind for output in cell.outputs for kind in output.get("data", [output.get("name")])}
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.slow
@each_notebook
def test_it_runs_at_a_small_size_shows_what_was_saved_and_bears_out_its_text(path, tmp_path):
    notebook = nbformat.read(path, 4)
    saved = shown(notebook)
    [sizes] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    sizes.source = f"{SMALL}\nimport chinchon_env.kernels.waiting\nchinchon_env.kernels.waiting._QUIET = 1e9"
    notebook.cells.append(nbformat.v4.new_code_cell(f"assert {CLAIMS[path.stem]}"))
    NotebookClient(notebook, timeout=200, resources={"metadata": {"path": tmp_path}}).execute()
    assert shown(notebook)[:-1] == saved


@each_notebook
def test_it_uses_the_public_api_alone(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    nodes = list(ast.walk(ast.parse(code)))
    names = [getattr(node, "attr", None) or getattr(node, "module", None) or "" for node in nodes]
    assert [name for name in names if name.startswith("_") or "._" in name] == []
